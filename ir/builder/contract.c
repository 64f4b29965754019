/* Instructions that combine many elements into each result. */
#include "ir/builder/internal.h"

bool accept_combine(Builder *b, Opcode *combine, Value x)
{
    if (x->type == TYPE_BOOL && (*combine == OP_MIN || *combine == OP_MAX))
        *combine = *combine == OP_MIN ? OP_AND : OP_OR;
    return accept_class(b, opcode_name(*combine), x, opcode_classes(*combine));
}

/* Computes half and bfloat16 in float, and makes a combination of nothing the identity. */
static Value contract(Builder *b, Inst draft)
{
    if (!accept_shape(b, draft.shape))
        return b->poison;
    Type type = draft.type;
    for (int i = 0; i < draft.in_count; i++) {
        if (shape_is_empty(draft.in[i]->shape)) {
            Opcode combine = draft.op == OP_DOT || draft.op == OP_CONV ? OP_ADD : draft.combine;
            return build_splat(b, combine_identity(b->arena, combine, type), draft.shape);
        }
        draft.in[i] = ir_widen(b, draft.in[i]);
    }
    draft.type = draft.in[0]->type;
    return ir_convert(b, build(b, draft), type);
}

/* Only elementwise instructions run at shape time, so a few scaled sizes are combined one
 * by one. */
static Value reduce_at_shape_time(Builder *b, Opcode combine, Value x, Shape shape)
{
    enum { MOST = 8 };
    int64_t count = static_count(x->shape);
    if (count < 1 || count > MOST || static_count(shape) != 1 || type_is_narrow_float(x->type) ||
        x->op == OP_CONSTANT || x->op == OP_DIMS || !ir_is_known_at_shape_time(x))
        return NULL;
    Value list = ir_flatten(b, x), total = ir_slice_axis(b, list, 0, DIM(0), DIM(1));
    for (int at = 1; at < count; at++)
        total = ir_binary(b, combine, total, ir_slice_axis(b, list, 0, DIM(at), DIM(1)));
    return ir_reshape(b, total, shape);
}

Value ir_reduce(Builder *b, Opcode combine, Value x, AxisSet axes)
{
    if (!accept_combine(b, &combine, x))
        return b->poison;
    if (axes & ~ALL_AXES(rank_of(x)))
        return ir_fail(b, "a reduced axis is out of range for rank %d", rank_of(x));
    Shape shape = x->shape;
    for (int axis = 0; axis < shape.rank; axis++)
        if (axes & AXIS(axis))
            shape.dims[axis] = DIM(1);
    if (shape_equal(shape, x->shape))
        return x;
    Value early = reduce_at_shape_time(b, combine, x, shape);
    if (early)
        return early;
    return contract(b, (Inst){OP_REDUCE, x->type, OPERANDS(x), .combine = combine, .reduced = axes,
                              .shape = shape});
}

Value ir_reduce_away(Builder *b, Opcode combine, Value x, AxisSet axes)
{
    return ir_drop_axes(b, ir_reduce(b, combine, x, axes), axes);
}

Value ir_scan(Builder *b, Opcode combine, Value x, int axis)
{
    if (!accept_combine(b, &combine, x) || !accept_axis(b, rank_of(x), axis))
        return b->poison;
    if (dim_is(dim_of(x, axis), 1))
        return x;
    return contract(b, (Inst){OP_SCAN, x->type, OPERANDS(x), .combine = combine, .axis = axis,
                              .shape = x->shape});
}

Dim strided_extent(Dim count, int64_t step)
{
    return dim_add(dim_mul(dim_sub(count, DIM(1)), DIM(step)), DIM(1));
}

Dim window_output_size(Window window, Dim input)
{
    Dim spaced =
        window.spacing > 1 ? dim_max(strided_extent(input, window.spacing), DIM(0)) : input;
    Dim padded = dim_add(dim_add(spaced, window.low), window.high);
    Dim room = dim_sub(padded, strided_extent(window.size, window.dilation));
    Dim steps = window.stride > 1 ? dim_div(room, DIM(window.stride)) : room;
    return dim_max(dim_add(steps, DIM(1)), DIM(0));
}

static bool is_step(int64_t step)
{
    return step >= 1 && step <= DIM_SYMBOL_LIMIT;
}

static bool is_too_far(Dim distance)
{
    return dim_low(distance) > ELEMENT_LIMIT || dim_high(distance) < -ELEMENT_LIMIT;
}

/* Gives the draft its windows, and its spatial sizes. */
static bool add_windows(Builder *b, Inst *draft, const Window *windows)
{
    for (int axis = 1; axis < draft->shape.rank - 1 && !ir_failed(b); axis++) {
        Window window = windows[axis - 1];
        if (!is_step(window.stride) || !is_step(window.dilation) || !is_step(window.spacing))
            ir_fail(b, "strides and dilations must be positive and below 2^31");
        else if (dim_high(window.size) < 0)
            ir_fail(b, "a window's size is negative");
        else if (is_too_far(window.low) || is_too_far(window.high) ||
                 is_too_far(strided_extent(window.size, window.dilation)))
            ir_fail(b, "a window or its padding spans more than 2^48 elements");
        else
            draft->shape.dims[axis] = window_output_size(window, draft->shape.dims[axis]);
        ir_require_at_most(b, DIM(0), window.size, "a window's size is negative");
    }
    if (draft->shape.rank > 2)
        draft->windows = COPY_ARRAY(b->arena, windows, draft->shape.rank - 2);
    return !ir_failed(b);
}

static bool accept_matrix(Builder *b, Value x)
{
    if (!ir_failed(b) && rank_of(x) < 2)
        ir_fail(b, "needs a rank of at least 2, but has shape %s",
                shape_string(b->arena, x->shape));
    return !ir_failed(b);
}

Value ir_window(Builder *b, Opcode combine, Value x, const Window *windows)
{
    if (!accept_combine(b, &combine, x) || !accept_matrix(b, x))
        return b->poison;
    Inst draft = {OP_WINDOW, x->type, OPERANDS(x), .combine = combine, .shape = x->shape};
    if (!add_windows(b, &draft, windows))
        return b->poison;
    bool is_identity = true;
    for (int axis = 0; axis < rank_of(x) - 2; axis++) {
        Window window = windows[axis];
        if (window.spacing != 1)
            return ir_fail(b, "only a convolution may space its input");
        is_identity &= dim_is(window.size, 1) && window.stride == 1 && dim_is(window.low, 0) &&
                       dim_is(window.high, 0);
    }
    return is_identity && !window_skips_nan(combine, x->type) ? x : contract(b, draft);
}

static bool accept_factors(Builder *b, const char *operation, Value x, Value y)
{
    return accept_same_type(b, operation, x, y) && accept_class(b, operation, x, CLASS_NUMBER) &&
           accept_matrix(b, x) && accept_matrix(b, y);
}

Value ir_dot(Builder *b, Value x, Value y)
{
    if (!accept_factors(b, "a product", x, y))
        return b->poison;
    Dim rows = dim_of(x, -2), columns = dim_of(y, -1);
    Dim depth = ir_require_equal(b, dim_of(x, -1), dim_of(y, -2), "the inner sizes differ");
    x = ir_ensure_shape(b, x, shape_with(x->shape, rank_of(x) - 1, depth));
    y = ir_ensure_shape(b, y, shape_with(y->shape, rank_of(y) - 2, depth));
    Shape y_batch = shape_range(y->shape, 0, rank_of(y) - 2);
    Shape batch = ir_broadcast_shape(b, shape_range(x->shape, 0, rank_of(x) - 2), y_batch);
    Shape shape = shape_join(batch, SHAPE(rows, columns));

    /* Where the whole batch shares y, it is only more rows. */
    if (static_count(y_batch) == 1) {
        rows = dim_mul(shape_count(batch), rows);
        batch = SCALAR;
        x = ir_reshape(b, x, SHAPE(rows, depth));
        y = ir_reshape(b, y, SHAPE(depth, columns));
    }
    x = broadcast_unchecked(b, x, shape_join(batch, SHAPE(rows, depth)));
    y = broadcast_unchecked(b, y, shape_join(batch, SHAPE(depth, columns)));
    Inst draft = {OP_DOT, x->type, OPERANDS(x, y),
                  .shape = shape_join(batch, SHAPE(rows, columns))};
    return ir_reshape(b, contract(b, draft), shape);
}

Value ir_attention(Builder *b, const Value *operands, int axis, bool is_capped, bool zeroes_nan)
{
    Value queries = operands[ATTENTION_QUERIES];
    Dim width = dim_of(operands[ATTENTION_VALUES], -1);
    return build(b, (Inst){OP_ATTENTION, queries->type, .in = (Value *)operands,
                           .in_count = ATTENTION_OPERANDS, .axis = axis, .is_capped = is_capped,
                           .zeroes_nan = zeroes_nan,
                           .shape = shape_with(queries->shape, rank_of(queries) - 1, width)});
}

Value ir_conv(Builder *b, Value x, Value filter, const Window *windows, int groups)
{
    if (!accept_factors(b, "a convolution", x, filter))
        return b->poison;
    int rank = rank_of(x);
    if (rank_of(filter) != rank)
        return ir_fail(b, "needs a filter of rank %d, but has rank %d", rank, rank_of(filter));
    Dim outputs = dim_of(filter, -1);
    if (groups < 1 || !require(b, dim_if_equal(dim_mod(outputs, DIM(groups)), DIM(0)),
                               "the output channels do not divide into %d groups", groups))
        return ir_fail(b, "the output channels do not divide into %d groups", groups);
    Dim inputs = dim_mul(dim_of(filter, -2), DIM(groups));
    ir_require_equal(b, dim_of(x, -1), inputs, "the input's and the filter's channels differ");
    x = ir_ensure_shape(b, x, shape_with(x->shape, rank - 1, inputs));

    Window sized[MAX_RANK] = {0};
    for (int axis = 0; axis < rank - 2; axis++) {
        sized[axis] = windows[axis];
        sized[axis].size = dim_of(filter, axis);
    }
    Inst draft = {OP_CONV, x->type, OPERANDS(x, filter), .groups = groups};
    draft.shape = shape_with(x->shape, rank - 1, outputs);
    return add_windows(b, &draft, sized) ? contract(b, draft) : b->poison;
}

Value ir_pack(Builder *b, Value x, Panels panels)
{
    const Panels *kept = COPY_ARRAY(b->arena, &panels, 1);
    return build(b, (Inst){OP_PACK, x->type, OPERANDS(x), .panels = kept, .shape = x->shape});
}

Value ir_tile_transform(Builder *b, const Value *operands, Transform transform, Shape shape)
{
    int count = transform.into_tiles ? 1 : 3;
    return build(b, (Inst){OP_TILE_TRANSFORM, operands[0]->type, .in_count = count,
                           .in = COPY_ARRAY(b->arena, operands, count),
                           .transform = COPY_ARRAY(b->arena, &transform, 1), .shape = shape});
}
