/* Movement on top of movement: two steps become one, or none. */
#include "passes/simplify/rules.h"

#include "base/integer.h"

#include <string.h>

/* Each merge copies the operands, so a long chain of concats would take quadratic time. */
enum { MAX_MERGED_PARTS = 64, MAX_SEARCHED_PARTS = 1024 };

bool match_axes(Shape from, Shape to, int *axes)
{
    int next = 0;
    for (int axis = 0; axis <= to.rank; axis++) {
        while (next < from.rank && dim_is(from.dims[next], 1))
            next++;
        if (axis == to.rank)
            break;
        axes[axis] = dim_is(to.dims[axis], 1) ? NONE : next++;
        if (next > from.rank ||
            (axes[axis] != NONE && !dim_equal(from.dims[next - 1], to.dims[axis])))
            return false;
    }
    return next == from.rank;
}

static Value merge_transposes(Builder *b, const Inst *outer, const Inst *inner)
{
    int permutation[MAX_RANK];
    for (int axis = 0; axis < outer->shape.rank; axis++)
        permutation[axis] = inner->permutation[outer->permutation[axis]];
    return ir_transpose(b, inner->in[0], permutation);
}

/* Axes of size 1 come and go before a transpose, which leaves the transpose free to sink. */
static Value reshape_before_transpose(Builder *b, const Inst *transpose, Shape shape)
{
    int axes[MAX_RANK], permutation[MAX_RANK];
    if (!match_axes(transpose->shape, shape, axes))
        return NULL;
    int places[MAX_RANK], count = 0; /* the axes of `shape` that are not of size 1 */
    for (int axis = 0; axis < shape.rank; axis++) {
        permutation[axis] = axis;
        if (axes[axis] != NONE)
            places[count++] = axis;
    }
    Shape source = shape;
    for (int i = 0; i < count; i++) {
        int earlier = 0;
        for (int j = 0; j < count; j++)
            earlier +=
                transpose->permutation[axes[places[j]]] < transpose->permutation[axes[places[i]]];
        permutation[places[i]] = places[earlier];
        source.dims[places[earlier]] = shape.dims[places[i]];
    }
    return ir_transpose(b, ir_reshape(b, transpose->in[0], source), permutation);
}

static Value merge_slices(Builder *b, const Inst *outer, const Inst *inner)
{
    Range ranges[MAX_RANK];
    for (int axis = 0; axis < outer->shape.rank; axis++) {
        Range first = inner->ranges[axis], second = outer->ranges[axis];
        ranges[axis].start = dim_add(first.start, dim_mul(second.start, DIM(first.stride)));
        ranges[axis].stride = saturating_mul(first.stride, second.stride);
        if (ranges[axis].stride > DIM_SYMBOL_LIMIT || ranges[axis].stride < -DIM_SYMBOL_LIMIT)
            return NULL;
    }
    return ir_slice(b, inner->in[0], ranges, outer->shape);
}

/* Whether the slice reads, on `axis`, only the `size` positions from `offset`. */
static bool reads_within(const Inst *slice, int axis, Dim offset, Dim size)
{
    Range range = slice->ranges[axis];
    Dim first = dim_sub(range.start, offset);
    Dim last = dim_add(first, dim_mul(dim_sub(slice->shape.dims[axis], DIM(1)), DIM(range.stride)));
    return dim_at_most(DIM(0), range.stride > 0 ? first : last) &&
           dim_less(range.stride > 0 ? last : first, size);
}

static Value slice_of_concat(Builder *b, const Inst *slice, const Inst *concat)
{
    int axis = concat->axis;
    Dim offset = DIM(0);
    for (int i = 0; i < min_int(concat->in_count, MAX_SEARCHED_PARTS); i++) {
        Value part = concat->in[i];
        if (reads_within(slice, axis, offset, dim_of(part, axis))) {
            Range *ranges = COPY_ARRAY(b->arena, slice->ranges, slice->shape.rank);
            ranges[axis].start = dim_sub(ranges[axis].start, offset);
            return ir_slice(b, part, ranges, slice->shape);
        }
        offset = dim_add(offset, dim_of(part, axis));
    }
    return NULL;
}

static Value slice_of_pad(Builder *b, const Inst *slice, const Inst *pad)
{
    Range ranges[MAX_RANK];
    for (int axis = 0; axis < slice->shape.rank; axis++) {
        Padding padding = pad->padding[axis];
        if (padding.interior || !reads_within(slice, axis, padding.low, dim_of(pad->in[0], axis)))
            return NULL;
        ranges[axis] = slice->ranges[axis];
        ranges[axis].start = dim_sub(ranges[axis].start, padding.low);
    }
    return ir_slice(b, pad->in[0], ranges, slice->shape);
}

static bool is_same_fill(Value x, Value y)
{
    const Literal *left = value_as_splat(x), *right = value_as_splat(y);
    return x == y || (left && right && !memcmp(left->data, right->data, literal_bytes(left)));
}

static Value merge_pads(Builder *b, const Inst *outer, const Inst *inner)
{
    Padding padding[MAX_RANK];
    for (int axis = 0; axis < outer->shape.rank; axis++) {
        if (outer->padding[axis].interior)
            return NULL;
        padding[axis] = inner->padding[axis];
        padding[axis].low = dim_add(padding[axis].low, outer->padding[axis].low);
        padding[axis].high = dim_add(padding[axis].high, outer->padding[axis].high);
    }
    if (!is_same_fill(outer->in[1], inner->in[1]))
        return NULL;
    return ir_pad(b, inner->in[0], padding, inner->in[1]);
}

static Value merge_concats(Rewriter *r, Builder *b, const Inst *outer)
{
    Value parts[MAX_MERGED_PARTS];
    int count = 0;
    for (int i = 0; i < outer->in_count; i++) {
        Value part = outer->in[i];
        bool opens = part->op == OP_CONCAT && part->axis == outer->axis && use_count(r, part) == 1;
        for (int j = 0; j < (opens ? part->in_count : 1); j++) {
            if (count == MAX_MERGED_PARTS)
                return NULL;
            parts[count++] = opens ? part->in[j] : part;
        }
    }
    return count > outer->in_count ? ir_concat(b, parts, count, outer->axis) : NULL;
}

Value simplify_movement(Rewriter *r, Builder *b, Inst *inst)
{
    Value x = inst->in_count ? inst->in[0] : NULL;
    switch (inst->op) {
    case OP_BROADCAST:
        return x->op == OP_BROADCAST ? ir_broadcast(b, x->in[0], inst->shape) : NULL;
    case OP_RESHAPE:
        if (shape_equal(x->shape, inst->shape))
            return x;
        if (x->op == OP_TRANSPOSE)
            return reshape_before_transpose(b, x, inst->shape);
        return x->op == OP_RESHAPE ? ir_reshape(b, x->in[0], inst->shape) : NULL;
    case OP_TRANSPOSE:
        return x->op == OP_TRANSPOSE ? merge_transposes(b, inst, x) : NULL;
    case OP_SLICE:
        if (x->op == OP_SLICE)
            return merge_slices(b, inst, x);
        if (x->op == OP_CONCAT)
            return slice_of_concat(b, inst, x);
        return x->op == OP_PAD ? slice_of_pad(b, inst, x) : NULL;
    case OP_PAD:
        return x->op == OP_PAD ? merge_pads(b, inst, x) : NULL;
    case OP_CONCAT:
        return merge_concats(r, b, inst);
    default:
        return NULL;
    }
}
