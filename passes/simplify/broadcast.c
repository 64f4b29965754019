/* Work on a broadcast is repeated work, so it is done first and broadcast afterwards. */
#include "passes/simplify/rules.h"

/* Runs of axes that `part` keeps, and runs that it does not, must each fill whole axes of `to`. */
bool reshape_part(Shape part, Shape from, Shape to, Shape *reshaped)
{
    *reshaped = to;
    for (int axis = 0, next = 0; axis < from.rank;) {
        bool keeps = !dim_is(part.dims[axis], 1);
        Dim run = DIM(1);
        for (; axis < from.rank; axis++) {
            if (!dim_equal(part.dims[axis], keeps ? from.dims[axis] : DIM(1)))
                break;
            run = dim_mul(run, from.dims[axis]);
        }
        if (keeps && dim_is(run, 1))
            return false; /* a size that is 1 or not only at run time */
        for (Dim filled = DIM(1); !dim_equal(filled, run); next++) {
            if (next == to.rank)
                return false;
            filled = dim_mul(filled, to.dims[next]);
            reshaped->dims[next] = keeps ? to.dims[next] : DIM(1);
        }
    }
    return dim_equal(shape_count(part), shape_count(*reshaped));
}

static Value narrow_elementwise(Builder *b, const Inst *inst)
{
    Value operands[3];
    Shape narrow = inst->shape;
    for (int axis = 0; axis < narrow.rank; axis++) {
        bool is_repeated = true;
        for (int i = 0; i < inst->in_count; i++)
            is_repeated &= dim_is(dim_of(unbroadcast(inst->in[i]), axis), 1);
        if (is_repeated)
            narrow.dims[axis] = DIM(1);
    }
    if (shape_equal(narrow, inst->shape))
        return NULL;
    for (int i = 0; i < inst->in_count; i++)
        operands[i] = ir_broadcast(b, unbroadcast(inst->in[i]), narrow);
    return rebuild(b, inst, operands, narrow);
}

static Value narrow_slice(Builder *b, const Inst *slice, Value x)
{
    Range ranges[MAX_RANK];
    Shape shape = x->shape;
    for (int axis = 0; axis < shape.rank; axis++) {
        ranges[axis] = (Range){DIM(0), 1};
        if (dim_is(shape.dims[axis], 1))
            continue;
        if (!dim_equal(shape.dims[axis], dim_of(slice->in[0], axis)))
            return NULL;
        ranges[axis] = slice->ranges[axis];
        shape.dims[axis] = slice->shape.dims[axis];
    }
    /* An empty slice may start anywhere, which the smaller one must not. */
    for (int axis = 0; axis < shape.rank && !shape_equal(shape, x->shape); axis++)
        if (dim_is(shape.dims[axis], 1) && dim_low(slice->shape.dims[axis]) < 1 &&
            !dim_equal(slice->shape.dims[axis], dim_of(slice->in[0], axis)))
            return NULL;
    return ir_slice(b, x, ranges, shape);
}

static Value narrow_movement(Builder *b, const Inst *inst)
{
    Value x = inst->in[0]->in[0];
    Shape shape;
    if (inst->op == OP_TRANSPOSE)
        return ir_transpose(b, x, inst->permutation);
    if (inst->op == OP_SLICE)
        return narrow_slice(b, inst, x);
    if (inst->op == OP_RESHAPE && reshape_part(x->shape, inst->in[0]->shape, inst->shape, &shape))
        return ir_reshape(b, x, shape);
    return NULL;
}

/* Where the whole batch shares its right side, the builder makes it one product with more rows. */
static Value unbatch_dot(Builder *b, const Inst *dot)
{
    Value y = unbroadcast(dot->in[1]);
    int batch_rank = dot->shape.rank - 2;
    if (!batch_rank || !dim_is(shape_count(shape_range(y->shape, 0, batch_rank)), 1))
        return NULL;
    Value matrix = ir_reshape(b, y, shape_range(y->shape, batch_rank, MAX_RANK));
    matrix = ir_broadcast(b, matrix, shape_range(dot->in[1]->shape, batch_rank, MAX_RANK));
    return ir_dot(b, dot->in[0], matrix);
}

Value sink_broadcast(Rewriter *r, Builder *b, Inst *inst)
{
    (void)r;
    if (inst->op == OP_DOT)
        return unbatch_dot(b, inst);
    Value narrow = NULL;
    if (opcode_is_elementwise(inst->op))
        narrow = narrow_elementwise(b, inst);
    else if (inst->in_count && inst->in[0]->op == OP_BROADCAST)
        narrow = narrow_movement(b, inst);
    return narrow ? ir_broadcast(b, narrow, inst->shape) : NULL;
}
