/* Transposes and reshapes sink below the instructions that do not care about layout. A network in
 * NCHW has a transpose on each side of every convolution, and these meet and cancel; a bias and an
 * activation end up directly on their product. */
#include "passes/simplify/rules.h"

#include <string.h>

/* Folding will compute it, in whatever layout. */
static bool is_moved_constant(Value x)
{
    for (int step = 0; step < 4 && (x->op == OP_RESHAPE || x->op == OP_TRANSPOSE); step++)
        x = x->in[0];
    return x->op == OP_CONSTANT;
}

static bool moves_alike(const Inst *mover, Value x)
{
    if (x->op != mover->op)
        return false;
    if (x->op == OP_RESHAPE)
        return shape_equal(x->in[0]->shape, mover->in[0]->shape);
    return !memcmp(x->permutation, mover->permutation, (size_t)x->shape.rank * sizeof(int));
}

/* Undoing the move on another operand must cost nothing. But a product's layout is worth a move of
 * something else, such as a residual, since all that follows can then stay in that layout. */
static bool can_undo(Rewriter *r, const Inst *mover, Value x)
{
    Shape part;
    if (moves_alike(mover, x) || is_moved_constant(x))
        return true;
    if (x->op == OP_BROADCAST)
        return mover->op == OP_TRANSPOSE ||
               reshape_part(x->in[0]->shape, x->shape, mover->in[0]->shape, &part);
    return follows_product(r, mover->in[0]) &&
           !follows_product(r, x->op == mover->op ? x->in[0] : x);
}

/* The operand with opcode `op` that can sink below `inst`, or NULL. */
static Value find_mover(Rewriter *r, const Inst *inst, Opcode op, int operand_count)
{
    enum { CANDIDATES = 3 };
    for (int i = 0; i < operand_count && i < CANDIDATES; i++) {
        Value mover = inst->in[i];
        bool sinks = mover->op == op && !is_moved_constant(mover);
        for (int j = 0; j < operand_count && sinks; j++)
            sinks = can_undo(r, mover, inst->in[j]);
        if (sinks)
            return mover;
    }
    return NULL;
}

static Shape permuted(Shape shape, const int *permutation)
{
    Shape result = shape;
    for (int axis = 0; axis < shape.rank; axis++)
        result.dims[axis] = shape.dims[permutation[axis]];
    return result;
}

/* `inst` as it is before the transpose: axis a becomes permutation[a]. */
static Value before_transpose(Builder *b, const Inst *inst, const Value *in, const int *permutation,
                              Shape shape)
{
    Range ranges[MAX_RANK];
    Padding padding[MAX_RANK];
    AxisSet reduced = 0;
    switch (inst->op) {
    case OP_SLICE:
        for (int axis = 0; axis < shape.rank; axis++)
            ranges[permutation[axis]] = inst->ranges[axis];
        return ir_slice(b, in[0], ranges, shape);
    case OP_PAD:
        for (int axis = 0; axis < shape.rank; axis++)
            padding[permutation[axis]] = inst->padding[axis];
        return ir_pad(b, in[0], padding, inst->in[1]);
    case OP_REDUCE:
        for (int axis = 0; axis < shape.rank; axis++)
            reduced |= inst->reduced & AXIS(axis) ? AXIS(permutation[axis]) : 0;
        return ir_reduce(b, inst->combine, in[0], reduced);
    case OP_CONCAT:
        return ir_concat(b, in, inst->in_count, permutation[inst->axis]);
    default:
        return rebuild(b, inst, in, shape);
    }
}

Value sink_transpose(Rewriter *r, Builder *b, Inst *inst)
{
    int count = inst->op == OP_SLICE || inst->op == OP_PAD || inst->op == OP_REDUCE;
    if (opcode_is_elementwise(inst->op) || inst->op == OP_CONCAT)
        count = inst->in_count;
    Value mover = find_mover(r, inst, OP_TRANSPOSE, count);
    if (!mover)
        return NULL;
    int inverse[MAX_RANK] = {0};
    for (int axis = 0; axis < inst->shape.rank; axis++)
        inverse[mover->permutation[axis]] = axis;
    Value *in = NEW_ARRAY(rewriter_scratch(r), Value, count);
    for (int i = 0; i < count; i++) {
        Value x = inst->in[i];
        in[i] = moves_alike(mover, x) ? x->in[0] : ir_transpose(b, x, inverse);
    }
    Value sunk = before_transpose(b, inst, in, mover->permutation, permuted(inst->shape, inverse));
    return ir_transpose(b, sunk, mover->permutation);
}

static Value reduce_before_reshape(Builder *b, const Inst *reduce, Value x)
{
    Shape shape;
    if (!reshape_part(reduce->shape, reduce->in[0]->shape, x->shape, &shape))
        return NULL;
    AxisSet axes = 0;
    for (int axis = 0; axis < shape.rank; axis++)
        axes |= dim_equal(shape.dims[axis], dim_of(x, axis)) ? 0 : AXIS(axis);
    return ir_reduce(b, reduce->combine, x, axes);
}

static Value slice_before_reshape(Builder *b, const Inst *slice, Value x)
{
    int axes[MAX_RANK];
    Range ranges[MAX_RANK];
    Shape shape = x->shape;
    if (!match_axes(slice->in[0]->shape, x->shape, axes))
        return NULL;
    for (int axis = 0; axis < shape.rank; axis++) {
        ranges[axis] = axes[axis] == NONE ? (Range){DIM(0), 1} : slice->ranges[axes[axis]];
        shape.dims[axis] = axes[axis] == NONE ? DIM(1) : slice->shape.dims[axes[axis]];
    }
    if (!dim_equal(shape_count(shape), shape_count(slice->shape)))
        return NULL;
    return ir_slice(b, x, ranges, shape);
}

static Value elementwise_before_reshape(Builder *b, const Inst *inst, Shape shape)
{
    Value in[3];
    for (int i = 0; i < inst->in_count; i++)
        in[i] = ir_reshape(b, inst->in[i], shape);
    return rebuild(b, inst, in, shape);
}

/* Made of broadcasts alone, such a value has no layout of its own to keep. */
static bool takes_any_shape(Rewriter *r, Value x, Shape shape)
{
    Shape part;
    bool takes = opcode_is_elementwise(x->op) && use_count(r, x) == 1;
    for (int i = 0; i < x->in_count && takes; i++)
        takes = x->in[i]->op == OP_BROADCAST &&
                reshape_part(x->in[i]->in[0]->shape, x->shape, shape, &part);
    return takes;
}

Value sink_reshape(Rewriter *r, Builder *b, Inst *inst)
{
    if (inst->op == OP_RESHAPE && takes_any_shape(r, inst->in[0], inst->shape))
        return elementwise_before_reshape(b, inst->in[0], inst->shape);
    bool is_elementwise = opcode_is_elementwise(inst->op);
    int count = is_elementwise ? inst->in_count : inst->op == OP_REDUCE || inst->op == OP_SLICE;
    Value mover = find_mover(r, inst, OP_RESHAPE, count);
    if (!mover)
        return NULL;
    Value x = mover->in[0];
    Value sunk = is_elementwise         ? elementwise_before_reshape(b, inst, x->shape)
                 : inst->op == OP_SLICE ? slice_before_reshape(b, inst, x)
                                        : reduce_before_reshape(b, inst, x);
    return sunk ? ir_reshape(b, sunk, inst->shape) : NULL;
}
