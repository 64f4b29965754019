#include "compose/quantization.h"

#include "compose/basics.h"
#include "compose/checks.h"
#include "compose/formula.h"

#include <math.h>

/* A tensor with its blocks along an axis of their own, and parameters that broadcast to it. */
typedef struct Aligned {
    Value x, scale, zero;
    int axis; /* that was cut into blocks, or NONE */
    Shape shape;
} Aligned;

/* [..., size, ...] becomes [..., blocks, block, ...]. */
static Value cut_into_blocks(Builder *b, Value x, int axis, int64_t block)
{
    Dim size = dim_of(x, axis), blocks = dim_ceil_div(size, DIM(block));
    x = ir_pad_axis(b, x, axis, DIM(0), dim_sub(dim_mul(blocks, DIM(block)), size),
                    ir_like(b, x, 0));
    Shape head = shape_join(shape_range(x->shape, 0, axis), SHAPE(blocks, DIM(block)));
    return ir_reshape(b, x, shape_join(head, shape_range(x->shape, axis + 1, MAX_RANK)));
}

static Value join_blocks(Builder *b, Value x, int axis, Shape shape)
{
    if (axis == NONE)
        return x;
    x = ir_reshape(b, x, shape_with(shape, axis, dim_mul(dim_of(x, axis), dim_of(x, axis + 1))));
    return ir_slice_axis(b, x, axis, DIM(0), shape.dims[axis]);
}

static Value aligned_parameter(Builder *b, Value parameter, Value x, Quantization how)
{
    if (dim_is(shape_count(parameter->shape), 1))
        return ir_reshape(b, parameter, SCALAR);
    int axis = resolve_axis(b, how.axis, rank_of(x));
    if (how.block <= 0)
        return along_axis(b, parameter, x, axis);
    Shape blocks = shape_with(x->shape, axis, dim_ceil_div(dim_of(x, axis), DIM(how.block)));
    return ir_insert_axis(b, ir_ensure_shape(b, parameter, blocks), axis + 1);
}

static Aligned align(Builder *b, Value x, Quantization how, Type whole)
{
    Value zero = how.zero ? ir_convert(b, how.zero, whole) : ir_int(b, whole, 0);
    Aligned a = {x, ir_convert(b, aligned_parameter(b, how.scale, x, how), TYPE_F32),
                 aligned_parameter(b, zero, x, how), NONE, x->shape};
    if (how.block > 0 && (rank_of(a.scale) || rank_of(a.zero)) && !ir_failed(b)) {
        a.axis = resolve_axis(b, how.axis, rank_of(x));
        a.x = cut_into_blocks(b, x, a.axis, how.block);
    }
    return a;
}

Value quantize(Builder *b, Value x, Quantization how, Type type, Ties ties)
{
    if (!type_is(type, CLASS_INTEGER) || type_bytes(type) > 4)
        return ir_fail(b, "%s is not a quantised type", type_name(type));
    Aligned a = align(b, ir_convert(b, x, TYPE_F32), how, type);
    Value steps = a.x, scale = a.scale, zero = a.zero;
    if (ties == TIES_AWAY) {
        steps = FORMULA(b, "round_away(steps / scale)", steps, scale);
        scale = ir_like(b, scale, 1);
    }
    if (type_bytes(type) <= 2)
        return join_blocks(b, ir_quantize(b, steps, scale, zero), a.axis, a.shape);
    Value least = ir_scalar(b, TYPE_F64, (double)type_least(type));
    Value most = ir_scalar(b, TYPE_F64, (double)type_most(type));
    steps = FORMULA(b, "clamp(float64(round(steps / scale)) + float64(zero), least, most)", steps,
                    scale, zero, least, most);
    return join_blocks(b, ir_convert(b, steps, type), a.axis, a.shape);
}

Value dequantize(Builder *b, Value q, Quantization how)
{
    Aligned a = align(b, q, how, q->type);
    return join_blocks(b, ir_dequantize(b, a.x, a.scale, a.zero), a.axis, a.shape);
}

Value rounded_to_steps(Builder *b, Value x, Quantization how, Type type)
{
    return dequantize(b, quantize(b, x, how, type, TIES_TO_EVEN), how);
}

Quantization spanning_quantization(Builder *b, Value x, int axis, Type type)
{
    AxisSet others = ALL_AXES(rank_of(x)) & ~(axis == NONE ? 0 : AXIS(axis));
    Value low = ir_reduce_away(b, OP_MIN, x, others), high = ir_reduce_away(b, OP_MAX, x, others);
    Value least = ir_like(b, x, (double)type_least(type));
    Value most = ir_like(b, x, (double)type_most(type));
    Formulas f = FORMULAS(b, low, high, least, most);
    Value scale = compute(&f, "low = min(low, 0); high = max(high, 0);"
                              "scale = high == low ? 1 : (high - low) / (most - least)");
    Value zero = compute(&f, "round(clamp(least - low / scale, least, most))");
    return (Quantization){scale, ir_convert(b, zero, type), axis == NONE ? 0 : axis};
}

Value centred(Builder *b, Value q, Value zero, Type sums)
{
    Value wide = ir_convert(b, q, sums);
    return zero ? ir_sub(b, wide, ir_convert(b, zero, sums)) : wide;
}

Value round_to_bytes(Builder *b, Value x, int64_t block)
{
    if (!require_min_rank(b, x, 1, "the input"))
        return b->poison;
    int axis = block > 0 ? rank_of(x) - 1 : NONE;
    Value real = ir_convert(b, x, TYPE_F32);
    real = axis == NONE ? real : cut_into_blocks(b, real, axis, block);
    Value reach = ir_reduce(b, OP_MAX, ir_abs(b, real), AXIS(rank_of(real) - 1));
    Value scale = ir_mul(b, reach, ir_like(b, reach, 1.0 / INT8_MAX)), zero = ir_int(b, TYPE_I8, 0);
    /* Whatever steps a block of zeros gets, its scale makes zeros of them. */
    Value rounded = ir_dequantize(b, ir_quantize(b, real, scale, zero), scale, zero);
    return join_blocks(b, rounded, axis, x->shape);
}

Value rounded_dynamically(Builder *b, Value x, DynamicRange range)
{
    if (range == RANGE_NONE)
        return x;
    if (range == RANGE_OF_TENSOR)
        return rounded_to_steps(b, x, spanning_quantization(b, x, NONE, TYPE_U8), TYPE_U8);
    if (range == RANGE_OF_ROW_CENTRED || !require_min_rank(b, x, 1, "the input"))
        return round_to_bytes(b, x, 0);
    Dim count = shape_count(shape_range(x->shape, 0, rank_of(x) - 1));
    Value rows = ir_reshape(b, x, SHAPE(count, dim_of(x, -1)));
    rows = rounded_to_steps(b, rows, spanning_quantization(b, rows, 0, TYPE_I8), TYPE_I8);
    return ir_reshape(b, rows, x->shape);
}

FixedPoint fixed_point(double factor)
{
    if (!isfinite(factor))
        return (FixedPoint){0};
    int shift = 0;
    double multiplier = round(frexp(factor, &shift) * 0x1p31);
    if (multiplier == 0x1p31) {
        multiplier /= 2;
        shift++;
    }
    return shift < -31 ? (FixedPoint){0} : (FixedPoint){(int32_t)multiplier, shift};
}

Value rescale(Builder *b, Value x, const FixedPoint *factors, int64_t count)
{
    Shape shape = count == 1 ? SCALAR : SHAPE(DIM(count));
    Literal *multipliers = literal_create(b->arena, TYPE_I32, shape);
    Literal *shifts = literal_create(b->arena, TYPE_I32, shape);
    for (int64_t at = 0; at < count; at++) {
        literal_set_int(multipliers, at, factors[at].multiplier);
        literal_set_int(shifts, at, factors[at].shift);
    }
    Value multiplier = ir_constant(b, multipliers), shift = ir_constant(b, shifts);
    if (x->type != TYPE_I64)
        return ir_rescale(b, x, multiplier, shift);
    /* The multiplier keeps 15 bits, so that the product fits. */
    multiplier = ir_convert(b, multiplier, TYPE_I64);
    shift = ir_convert(b, shift, TYPE_I64);
    return ir_convert(b,
                      FORMULA(b,
                              "short = min((multiplier + 32768) >> 16, 32767);"
                              "(x * short + (1 << (14 - shift))) >> (15 - shift)",
                              x, multiplier, shift),
                      TYPE_I32);
}

Value requantize(Builder *b, Value sums, Requantization how)
{
    Value steps =
        ir_add(b, rescale(b, sums, how.factors, how.count), ir_int(b, TYPE_I32, how.zero));
    steps = ir_clamp(b, steps, ir_int(b, TYPE_I32, how.least), ir_int(b, TYPE_I32, how.most));
    return ir_convert(b, steps, how.type);
}
