/* Ops that read shapes, or give a tensor another one. */
#include "base/integer.h"
#include "compose/arrays.h"
#include "compose/reshape.h"
#include "registry/common.h"
#include "registry/onnx/common.h"

/* A bound of a range of axes, as Python takes it. */
static int axis_bound(Op *op, const char *name, int fallback, int rank)
{
    int64_t bound = attr_int(op, name, fallback);
    return (int)max_int(min_int(bound < 0 ? bound + rank : bound, rank), 0);
}

static void lower_shape(Builder *b, Op *op)
{
    Shape shape = input(op, 0)->shape;
    int start = axis_bound(op, "start", 0, shape.rank);
    int end = axis_bound(op, "end", shape.rank, shape.rank);
    set_output(op, 0, ir_dims(b, TYPE_I64, shape.dims + start, end > start ? end - start : 0));
}

static void lower_size(Builder *b, Op *op)
{
    set_output(op, 0, ir_dim(b, TYPE_I64, shape_count(input(op, 0)->shape)));
}

/* A size of 0 stands for the input's own on that axis. Choosing between the two during the run
 * would hide every computed size from the algebra, so one that turns out as 0 must agree
 * with it. */
static Value with_zeros_copied(Builder *b, Value sizes, Shape own)
{
    const Dim *known = ir_known_dims(b, sizes);
    Dim count = dim_of(sizes, 0);
    if (!dim_is_static(count) || count.constant > MAX_RANK)
        return sizes;
    Dim copied[MAX_RANK] = {0};
    for (int a = 0; a < min_int(count.constant, own.rank); a++)
        copied[a] = own.dims[a];
    if (!known) {
        Value others = ir_dims(b, sizes->type, copied, (int)count.constant);
        return FORMULA(b, "sizes == 0 ? others : sizes", sizes, others);
    }
    for (int a = 0; a < count.constant; a++) {
        if (!dim_is_static(known[a]) && !dim_equal(known[a], copied[a]))
            ir_require(b,
                       dim_max(dim_if_at_most(DIM(1), known[a]), dim_if_equal(copied[a], DIM(0))),
                       "a computed size is 0, which ONNX reads as the input's size on that axis");
        copied[a] = dim_is(known[a], 0) ? copied[a] : known[a];
    }
    return ir_dims(b, sizes->type, copied, (int)count.constant);
}

static void lower_reshape(Builder *b, Op *op)
{
    Value x = input(op, 0), wanted = ir_flatten(b, input(op, 1));
    if (!attr_flag(op, "allowzero", false))
        wanted = with_zeros_copied(b, wanted, x->shape);
    Sizes sizes = partition_of(op, 1, wanted, OP_MUL, shape_count(x->shape));
    set_output(op, 0, reshaped(b, x, sizes.items, sizes.count));
}

static void lower_flatten(Builder *b, Op *op)
{
    Value x = input(op, 0);
    int rank = rank_of(x);
    int axis = attr_int(op, "axis", 1) == rank ? rank : attr_axis(op, "axis", 1, rank);
    Dim rows = shape_count(shape_range(x->shape, 0, axis));
    Dim columns = shape_count(shape_range(x->shape, axis, rank));
    set_output(op, 0, ir_reshape(b, x, SHAPE(rows, columns)));
}

static void lower_squeeze(Builder *b, Op *op)
{
    Value x = input(op, 0);
    Ints axes = attr_or_const_ints(op, "axes", 1);
    set_output(op, 0, squeezed(b, x, axes.items, axes.count));
}

static void lower_unsqueeze(Builder *b, Op *op)
{
    Value x = input(op, 0);
    Ints axes = attr_or_const_ints(op, "axes", 1);
    int rank = rank_of(x) + axes.count;
    if (rank > MAX_RANK)
        ir_fail(b, "rank %d is above the limit of %d", rank, MAX_RANK);
    AxisSet added = axis_set(op, axes, rank);
    Shape shape = SCALAR;
    for (int a = 0, own = 0; a < rank && !ir_failed(b); a++)
        shape_push(&shape, added & AXIS(a) ? DIM(1) : dim_of(x, own++));
    set_output(op, 0, ir_reshape(b, x, shape));
}

static void lower_expand(Builder *b, Op *op)
{
    Value x = input(op, 0);
    set_output(op, 0, ir_broadcast(b, x, ir_broadcast_shape(b, x->shape, shape_input(op, 1))));
}

static void lower_transpose(Builder *b, Op *op)
{
    Value x = input(op, 0);
    int64_t reversed[MAX_RANK];
    for (int a = 0; a < rank_of(x); a++)
        reversed[a] = rank_of(x) - 1 - a;
    Ints order = has_attr(op, "perm") ? attr_ints(op, "perm") : (Ints){reversed, rank_of(x)};
    set_output(op, 0, permuted(b, x, order.items, order.count));
}

#define AXES_INPUT .inputs = 2, .optional_inputs = IN(1), .const_inputs = IN(1)

const OpDef onnx_shape_ops[] = {
    {"Expand", lower_expand, .inputs = 2, .size_inputs = IN(1)},
    {"Flatten", lower_flatten},
    {"Reshape", lower_reshape, .since = 5, .inputs = 2, .size_inputs = IN(1)},
    {"Shape", lower_shape, .is_metadata = true},
    {"Size", lower_size, .is_metadata = true},
    {"Squeeze", lower_squeeze, AXES_INPUT},
    {"Transpose", lower_transpose},
    {"Unsqueeze", lower_unsqueeze, AXES_INPUT},
    {0},
};
