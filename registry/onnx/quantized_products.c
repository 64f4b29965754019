/* Products and look-ups with quantised weights. Each is written on reals, or on centred integers,
 * and passes/quantized finds the narrow numbers behind those. */
#include "compose/gather.h"
#include "compose/indexing.h"
#include "compose/matmul.h"
#include "registry/common.h"
#include "registry/onnx/common.h"
#include "registry/onnx/quantized.h"
#include "registry/onnx/windows.h"

enum { ROWS = -2, COLUMNS = -1 };

static void lower_matmul_integer(Builder *b, Op *op)
{
    Value x = dequantized_matrix(b, op, 0, NONE, 2, ROWS);
    set_output(op, 0, matmul(b, x, dequantized_matrix(b, op, 1, NONE, 3, COLUMNS)));
}

static void lower_linear_matmul(Builder *b, Op *op)
{
    Value x = dequantized_matrix(b, op, 0, 1, 2, ROWS);
    set_quantized_output(b, op, matmul(b, x, dequantized_matrix(b, op, 3, 4, 5, COLUMNS)), 6, 0);
}

static void lower_matmul_to_float(Builder *b, Op *op)
{
    Value x = dequantized_matrix(b, op, 0, 2, 4, ROWS);
    Value y = plus_input(b, op, matmul(b, x, dequantized_matrix(b, op, 1, 3, 5, COLUMNS)), 6);
    set_output(op, 0, ir_convert(b, y, input(op, 2)->type));
}

static void lower_dynamic_matmul(Builder *b, Op *op)
{
    Value x = rounded_dynamically(b, input(op, 0), RANGE_OF_TENSOR);
    Value y = matmul(b, x, dequantized_matrix(b, op, 1, 2, 3, COLUMNS));
    set_output(op, 0, plus_input(b, op, y, 4));
}

/* A bias counts in the unit of the sums, which is the product of two scales. */
static Value plus_integer_bias(Builder *b, Op *op, Value y, int bias, int scale, int other_scale)
{
    if (!has_input(op, bias))
        return y;
    Value unit = ir_flatten(b, wide_input(b, op, scale));
    unit = ir_mul(b, unit, ir_flatten(b, wide_input(b, op, other_scale)));
    Value term = ir_mul(b, ir_convert(b, input(op, bias), TYPE_F32), unit);
    return ir_add(b, y, ir_broadcast(b, term, y->shape));
}

static void lower_gemm(Builder *b, Op *op)
{
    enum { A, A_SCALE, A_ZERO, B, B_SCALE, B_ZERO, BIAS, Y_SCALE };
    input_of_rank(op, A, 2);
    input_of_rank(op, B, 2);
    bool turns_b = attr_flag(op, "transB", false);
    Value x = dequantized_matrix(b, op, A, A_SCALE, A_ZERO, ROWS);
    Value w = dequantized_matrix(b, op, B, B_SCALE, B_ZERO, turns_b ? ROWS : COLUMNS);
    x = attr_flag(op, "transA", false) ? matrix_transpose(b, x) : x;
    Value y = ir_dot(b, x, turns_b ? matrix_transpose(b, w) : w);
    y = plus_integer_bias(b, op, y, BIAS, A_SCALE, B_SCALE);
    y = ir_mul(b, y, attr_like(op, "alpha", 1, y));
    if (has_input(op, Y_SCALE))
        set_quantized_output(b, op, y, Y_SCALE, A);
    else
        set_output(op, 0, y);
}

static Value centred_along(Builder *b, Op *op, int index, int zero, int axis)
{
    Value q = input(op, index), zeros = has_input(op, zero) ? input(op, zero) : NULL;
    if (zeros)
        zeros = along_axis(b, zeros, q, dim_is(shape_count(zeros->shape), 1) ? NONE : axis);
    return centred(b, q, zeros, TYPE_I32);
}

static void lower_conv_integer(Builder *b, Op *op)
{
    Value x = centred_along(b, op, 0, 2, NONE), w = centred_along(b, op, 1, 3, 0);
    set_output(op, 0, channels_first(b, convolved_as_node_says(b, op, x, w)));
}

static void lower_linear_conv(Builder *b, Op *op)
{
    enum { X, X_SCALE, W = 3, W_SCALE, Y_SCALE = 6, BIAS = 8 };
    bool is_last = attr_flag(op, "channels_last", false);
    Value x = dequantized_input(b, op, X, 0), w = dequantized_input(b, op, W, 0);
    Value y = convolved_as_node_says(b, op, is_last ? channels_first(b, x) : x, w);
    y = plus_integer_bias(b, op, y, BIAS, X_SCALE, W_SCALE);
    set_quantized_output(b, op, is_last ? y : channels_first(b, y), Y_SCALE, X);
}

/* `rows` rows of `length` fields. Each row starts on a byte, and its first field is lowest. */
static Value unpacked_input(Builder *b, Op *op, int index, int bits, int64_t rows, int64_t length)
{
    const Literal *packed = const_input(op, index);
    int per_byte = 8 / bits;
    if (ir_failed(b) || packed->type != TYPE_U8 || rows < 1 || packed->count % rows ||
        packed->count / rows * per_byte < length)
        return ir_fail(b, "input %d must hold %d-bit numbers for its shape, as uint8", index, bits);
    Literal *fields = literal_create(b->arena, TYPE_U8, SHAPE(DIM(rows), DIM(length)));
    uint8_t *to = fields->data;
    for (int64_t row = 0; row < rows; row++) {
        const uint8_t *from = (const uint8_t *)packed->data + row * (packed->count / rows);
        for (int64_t at = 0; at < length; at++)
            *to++ = from[at * bits / 8] >> (at * bits % 8) & ((1 << bits) - 1);
    }
    return ir_constant(b, fields);
}

static int64_t size_attr(Builder *b, Op *op, const char *name, int64_t fallback)
{
    int64_t size = attr_int(op, name, fallback);
    if (size < 1 || size > INT32_MAX)
        ir_fail(b, "%s must be a positive 32-bit number", name);
    return ir_failed(b) ? 1 : size;
}

static int bits_attr(Builder *b, Op *op)
{
    int64_t bits = attr_int(op, "bits", 4);
    if (bits != 2 && bits != 4 && bits != 8)
        ir_fail(b, "bits must be 2, 4 or 8");
    return ir_failed(b) ? 8 : (int)bits;
}

/* The weights are [N, K], in blocks along K. */
static Value blocked_weights(Builder *b, Op *op, int64_t block)
{
    enum { WEIGHTS = 1, SCALES, ZEROS, GROUPS };
    int bits = bits_attr(b, op);
    int64_t n = size_attr(b, op, "N", 0), k = size_attr(b, op, "K", 0),
            blocks = (k - 1) / block + 1;
    Value steps = unpacked_input(b, op, WEIGHTS, bits, n, k);
    Shape shape = SHAPE(DIM(n), DIM(blocks));
    Quantization how = {ir_reshape(b, input(op, SCALES), shape), .axis = 1, .block = block};
    bool has_real_zeros = has_input(op, ZEROS) && input(op, ZEROS)->type != TYPE_U8;
    if (has_real_zeros)
        how.zero = ir_reshape(b, wide_input(b, op, ZEROS), shape);
    else if (has_input(op, ZEROS))
        how.zero = unpacked_input(b, op, ZEROS, bits, n, blocks);
    else
        how.zero = ir_full(b, TYPE_U8, shape, 1 << (bits - 1));
    if (!has_input(op, GROUPS) && !has_real_zeros)
        return dequantize(b, steps, how);

    Value group = ir_div(b, ir_iota(b, TYPE_I32, SHAPE(DIM(k)), 0), ir_int(b, TYPE_I32, block));
    if (has_input(op, GROUPS))
        group = ir_slice_axis(b, input_of_rank(op, GROUPS, 1), 0, DIM(0), DIM(k));
    Value scale = gather_slices(b, how.scale, group, (GatherOptions){1});
    Value zero = gather_slices(b, how.zero, group, (GatherOptions){1});
    return FORMULA(b, "(float32(steps) - float32(zero)) * float32(scale)", steps, zero, scale);
}

static void lower_matmul_n_bits(Builder *b, Op *op)
{
    enum { BIAS = 5, ACCURACY_OF_BYTES = 4 };
    int64_t block = size_attr(b, op, "block_size", 0);
    Value x = wide_input(b, op, 0), weights = blocked_weights(b, op, block);
    if (attr_int(op, "accuracy_level", 0) == ACCURACY_OF_BYTES)
        x = round_to_bytes(b, x, block);
    Value y = matmul(b, x, matrix_transpose(b, weights));
    set_narrowed_output(b, op, 0, plus_input(b, op, y, BIAS));
}

/* Bytes that hold several numbers do so along the last axis. */
static Value unpacked_like(Builder *b, Op *op, int index, int bits, Shape shape)
{
    if (!shape_is_static(shape) || !shape.rank)
        return ir_fail(b, "input %d needs a fixed shape", index);
    int64_t rows = shape_count(shape_range(shape, 0, shape.rank - 1)).constant;
    Value fields = unpacked_input(b, op, index, bits, rows, shape.dims[shape.rank - 1].constant);
    return ir_reshape(b, fields, shape);
}

static void lower_gather_blocks(Builder *b, Op *op)
{
    enum { DATA, INDICES, SCALES, ZEROS };
    Value table = input(op, DATA);
    int rank = rank_of(table), bits = bits_attr(b, op);
    Quantization how = quantization_input(op, SCALES, attr_axis(op, "quantize_axis", 1, rank));
    how.block = size_attr(b, op, "block_size", 128);
    if (declared_input_type(op, DATA) == DT_UINT8) {
        Dim length = dim_mul(dim_of(table, -1), DIM(8 / bits));
        table = unpacked_like(b, op, DATA, bits, shape_with(table->shape, rank - 1, length));
        how.zero = how.zero ? unpacked_like(b, op, ZEROS, bits, how.scale->shape)
                            : ir_int(b, TYPE_U8, 1 << (bits - 1));
    }
    int axis = attr_axis(op, "gather_axis", 0, rank);
    Value indices = counted_from_start(b, input(op, INDICES), dim_of(table, axis));
    Value rows = gather_slices(b, dequantize(b, table, how), indices, (GatherOptions){axis});
    set_output(op, 0, ir_convert(b, rows, how.scale->type));
}

#define LINEAR_CONV .inputs = 9, .optional_inputs = IN(8)

const OpDef onnx_quantized_products_ops[] = {
    {"ConvInteger", lower_conv_integer, .since = 10, .inputs = 4, .optional_inputs = IN_FROM(2)},
    {"MatMulInteger", lower_matmul_integer, .since = 10, .inputs = 4,
     .optional_inputs = IN_FROM(2)},
    {"QLinearConv", lower_linear_conv, .since = 10, LINEAR_CONV},
    {"QLinearMatMul", lower_linear_matmul, .since = 10, .inputs = 8},
    {"com.microsoft.DynamicQuantizeMatMul", lower_dynamic_matmul, .inputs = 5,
     .optional_inputs = IN_FROM(3)},
    {"com.microsoft.GatherBlockQuantized", lower_gather_blocks, .inputs = 4,
     .optional_inputs = IN(3), .const_inputs = IN(0) | IN(3)},
    {"com.microsoft.MatMulIntegerToFloat", lower_matmul_to_float, .inputs = 7,
     .optional_inputs = IN_FROM(4)},
    {"com.microsoft.MatMulNBits", lower_matmul_n_bits, .inputs = 6, .optional_inputs = IN_FROM(3),
     .const_inputs = IN(1) | IN(3)},
    {"com.microsoft.QGemm", lower_gemm, .inputs = 9, .optional_inputs = IN_FROM(6)},
    {"com.microsoft.QLinearConv", lower_linear_conv, LINEAR_CONV},
    {0},
};
