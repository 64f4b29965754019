/* Applies updates in order, in place: the root's buffer already holds the first operand. */
#include "codegen/kernels/kernels.h"

/* Looks no further than a stored value: a twin may be given anything in its place. */
static bool is_constant_along(const Plan *plan, Value value, int axis)
{
    while (value->op == OP_CONVERT && !plan->is_stored[value->id])
        value = value->in[0];
    return value->op == OP_BROADCAST && !plan->is_stored[value->id] &&
           dim_is(dim_of(value->in[0], axis), 1);
}

/* Updates along this axis cannot collide if it moves the position and no index moves with it. */
static bool allows_vectors(const Plan *plan, Value scatter, int update_axis)
{
    bool moves = false;
    for (int axis = 0; axis < rank_of(scatter); axis++) {
        Pick pick = scatter->picks[axis];
        moves |= pick.axis == update_axis;
        if (pick.operand != NONE &&
            !is_constant_along(plan, scatter->in[pick.operand], update_axis))
            return false;
    }
    return moves;
}

static void apply_update(Emitter *e, Value scatter, Shape index)
{
    Shape position = {rank_of(scatter)};
    Reg is_inside = truth(e, true), base = pointer_to(e, scatter);
    for (int axis = 0; axis < position.rank; axis++)
        position.dims[axis] = picked_position(e, scatter, axis, index, &is_inside);
    Dim offset = index_offset(position, scatter->shape);
    IF (e, is_inside) {
        Reg update = element_at(e, scatter->in[1], index);
        if (scatter->combine != OP_SELECT) {
            Reg old = load_at(e, base, scatter->type, offset);
            update = emit_binary(e, scatter->combine, scatter->type, old, update);
        }
        store_at(e, base, scatter->type, offset, update);
    }
}

static void apply_updates(Emitter *e, const Kernel *kernel, Shape index)
{
    Value scatter = kernel->root;
    Shape updates = scatter->in[1]->shape;
    int axis = index.rank;
    if (axis == updates.rank) {
        apply_update(e, scatter, index);
    } else if (axis == updates.rank - 1 && allows_vectors(e->plan, scatter, axis)) {
        FOR_LANES (e, j, updates.dims[axis], kernel->lanes)
            apply_update(e, scatter, shape_join(index, SHAPE(j.at)));
    } else {
        FOR (e, i, updates.dims[axis])
            apply_updates(e, kernel, shape_join(index, SHAPE(i.at)));
    }
}

void emit_scatter(Emitter *e, const Kernel *kernel)
{
    apply_updates(e, kernel, SCALAR);
}
