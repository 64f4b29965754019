/* A gather or a scatter at a constant position is plain movement. Such positions appear where a
 * loop of one trip has been opened up, or a list has one element. */
#include "passes/simplify/rules.h"

#include "base/integer.h"

/* The block of in[0] that `inst` picks over `domain`, where it is one: in order, and inside. */
static bool find_block(const Inst *inst, Shape domain, Range *ranges, Shape *block)
{
    *block = inst->in[0]->shape;
    for (int axis = 0, latest = NONE; axis < block->rank; axis++) {
        Pick pick = inst->picks[axis];
        const Literal *index = pick.operand == NONE ? NULL : value_as_splat(inst->in[pick.operand]);
        int64_t start = index ? literal_int(index, 0) : 0;
        Dim size = pick.axis == NONE ? DIM(1) : domain.dims[pick.axis];
        if ((pick.operand != NONE && !index) || (pick.axis != NONE && pick.axis <= latest) ||
            start < 0 || start > DIM_SYMBOL_LIMIT ||
            !dim_at_most(dim_add(size, DIM(start)), block->dims[axis]))
            return false;
        latest = (int)max_int(latest, pick.axis);
        ranges[axis] = (Range){DIM(start), 1};
        block->dims[axis] = size;
    }
    return dim_equal(shape_count(*block), shape_count(domain));
}

Value simplify_indexed(Rewriter *r, Builder *b, Inst *inst)
{
    (void)r;
    Range ranges[MAX_RANK];
    Shape block;
    if (inst->op == OP_GATHER && find_block(inst, inst->shape, ranges, &block))
        return ir_reshape(b, ir_slice(b, inst->in[0], ranges, block), inst->shape);
    bool replaces_all = inst->op == OP_SCATTER && inst->combine == OP_SELECT &&
                        find_block(inst, inst->in[1]->shape, ranges, &block) &&
                        shape_equal(block, inst->shape);
    return replaces_all ? ir_reshape(b, inst->in[1], inst->shape) : NULL;
}
