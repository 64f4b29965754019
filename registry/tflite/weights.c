#include "registry/tflite/weights.h"

Weights weights_input(Builder *b, Op *op, int index, int rank, int data_input)
{
    Weights weights = {ir_widen(b, input_of_rank(op, index, rank))};
    if (type_is(weights.values->type, CLASS_FLOAT))
        return weights;
    weights.how = input_quantization(b, op, index);
    /* Beside floats, old converters stored int8 under the name of uint8. */
    if (weights.values->type == TYPE_U8 && !is_quantized_input(op, data_input)) {
        weights.values = ir_bitcast(b, weights.values, TYPE_I8);
        weights.how.zero = NULL;
    }
    return weights;
}

Weights weights_moved(Builder *b, Weights weights, int from, int to)
{
    Quantization *how = &weights.how;
    weights.values = ir_move_axis(b, weights.values, from, to);
    int without = how->axis - (how->axis > from);
    how->axis = how->axis == from ? to : without + (without >= to);
    if (how->block) {
        how->scale = ir_move_axis(b, how->scale, from, to);
        how->zero = how->zero ? ir_move_axis(b, how->zero, from, to) : NULL;
    }
    return weights;
}

Value weights_as_reals(Builder *b, Weights weights)
{
    return weights.how.scale ? dequantize(b, weights.values, weights.how) : weights.values;
}

static bool has_scale_for_each_row(Weights matrix)
{
    Quantization how = matrix.how;
    return how.scale && !how.block && (!rank_of(how.scale) || how.axis == 0);
}

Weights weights_side_by_side(Builder *b, const Weights *parts, int count)
{
    bool stays_integer = true;
    for (int i = 0; i < count; i++)
        stays_integer &= has_scale_for_each_row(parts[i]);
    Value *values = NEW_ARRAY(b->arena, Value, 3 * count), *scales = values + count;
    Value *zeros = scales + count;
    for (int i = 0; i < count; i++) {
        values[i] = stays_integer ? parts[i].values : weights_as_reals(b, parts[i]);
        if (!stays_integer)
            continue;
        Shape rows = SHAPE(dim_of(values[i], 0));
        Value zero = parts[i].how.zero ? parts[i].how.zero : ir_int(b, TYPE_I64, 0);
        scales[i] = ir_broadcast(b, parts[i].how.scale, rows);
        zeros[i] = ir_broadcast(b, zero, rows);
    }
    Weights joined = {ir_concat(b, values, count, 0)};
    if (stays_integer) {
        joined.how.scale = ir_concat(b, scales, count, 0);
        joined.how.zero = ir_concat(b, zeros, count, 0);
    }
    return weights_moved(b, joined, 0, 1);
}

DynamicRange dynamic_range(Op *op)
{
    return attr_int(op, "asymmetric_quantize_inputs", 0) ? RANGE_OF_ROW : RANGE_OF_ROW_CENTRED;
}
