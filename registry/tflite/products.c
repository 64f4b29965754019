/* Matrix products and convolutions. Each reads its operands through begin_product and writes its
 * sums through end_product, so one formula serves floats, quantised tensors and fixed point. */
#include "compose/convolution.h"
#include "compose/matmul.h"
#include "registry/tflite/weights.h"

typedef struct Product {
    int data_input, bias_input;
    Weights weights; /* with the outputs last */
    Value x, w;      /* what to multiply */
    bool is_integer;
    bool rounds_unit; /* the product of the two scales is a float32, as some kernels have it */
} Product;

/* 16-bit inputs can overflow 32 bits. */
static Type sums_type(Value x)
{
    return type_bytes(x->type) == 1 ? TYPE_I32 : TYPE_I64;
}

static Value per_output(Builder *b, const Product *p, Value numbers)
{
    if (rank_of(numbers) && (p->weights.how.block || p->weights.how.axis != rank_of(p->w) - 1))
        ir_fail(b, "the weights need one scale, or one for each output");
    return numbers;
}

static Product begin_product(Builder *b, Op *op, int data_input, Weights weights, int bias_input)
{
    Product p = {data_input, bias_input, weights, input(op, data_input), weights.values};
    p.is_integer = in_fixed_point(op, data_input) && weights.how.scale;
    if (p.is_integer) {
        Type sums = sums_type(p.x);
        p.x = centred(b, p.x, ir_int(b, sums, input_steps(b, op, data_input).zero), sums);
        p.w = centred(b, p.w, weights.how.zero ? per_output(b, &p, weights.how.zero) : NULL, sums);
        p.rounds_unit = weights.values->type == TYPE_U8;
        return p;
    }
    p.x = real_input(b, op, data_input);
    p.w = weights_as_reals(b, weights);
    if (!type_is(p.x->type, CLASS_FLOAT))
        ir_fail(b, "input %d is %s, but has no scale", data_input, type_name(p.x->type));
    return p;
}

static Value bias_of(Builder *b, Op *op, const Product *p, Value sums)
{
    Value bias = ir_reshape(b, wide_input(b, op, p->bias_input), SHAPE(dim_of(sums, -1)));
    if (p->is_integer)
        return ir_convert(b, bias, sums->type);
    if (type_is(bias->type, CLASS_FLOAT) || !p->weights.how.scale)
        return bias;
    /* It counts in the unit of the sums, whatever the file says. */
    Value unit = ir_scalar(b, TYPE_F32, input_steps(b, op, p->data_input).scale);
    unit = ir_mul(b, unit, per_output(b, p, p->weights.how.scale));
    return dequantize(b, bias, (Quantization){unit});
}

static void rescale_sums(Builder *b, Op *op, const Product *p, Value sums)
{
    const Literal *scales = ir_known_literal(b, per_output(b, p, p->weights.how.scale));
    double from = input_steps(b, op, p->data_input).scale, to = output_steps(b, op, 0).scale;
    if (!scales || ir_failed(b))
        return;
    FixedPoint *factors = NEW_ARRAY(b->arena, FixedPoint, scales->count);
    for (int64_t i = 0; i < scales->count; i++) {
        double unit = from * literal_real(scales, i);
        factors[i] = fixed_point((p->rounds_unit ? (float)unit : unit) / to);
    }
    set_rescaled_output(b, op, sums, factors, scales->count);
}

static void end_product(Builder *b, Op *op, const Product *p, Value sums)
{
    if (p->bias_input != NONE && has_input(op, p->bias_input))
        sums = ir_add(b, sums, bias_of(b, op, p, sums));
    if (p->is_integer)
        rescale_sums(b, op, p, sums);
    else if (is_quantized_input(op, p->data_input) && output_type(b, op, 0) == TYPE_I32)
        set_output(op, 0, quantize(b, sums, output_quantization(b, op, sums), TYPE_I32, TIES_AWAY));
    else
        set_activated_output(b, op, sums);
}

/* Dynamic-range quantisation: floats that meet integer weights are rounded to bytes. */
static bool is_dynamic(Op *op, const Product *p)
{
    return p->weights.how.scale && !is_quantized_input(op, p->data_input) && !p->weights.how.block;
}

static Value rows_for(Builder *b, Op *op, const Product *p, Value rows)
{
    return is_dynamic(op, p) ? rounded_dynamically(b, rows, dynamic_range(op)) : rows;
}

/* Each image is rounded as one row, and about 0 only by the oldest of the kernels. */
static Value images_for(Builder *b, Op *op, const Product *p, bool is_centred)
{
    if (!is_dynamic(op, p) || rank_of(p->x) != 4)
        return p->x;
    if (!is_centred)
        return rounded_to_steps(b, p->x, spanning_quantization(b, p->x, 0, TYPE_I8), TYPE_I8);
    Dim size = shape_count(shape_range(p->x->shape, 1, MAX_RANK));
    Value rows = ir_reshape(b, p->x, SHAPE(dim_of(p->x, 0), size));
    return ir_reshape(b, round_to_bytes(b, rows, 0), p->x->shape);
}

static void lower_fully_connected(Builder *b, Op *op)
{
    if (attr_int(op, "weights_format", 0)) {
        ir_fail(b, "its weights are shuffled, which is not supported");
        diag_hint(b->diag, "convert the model again with a current converter");
    }
    Product p = begin_product(b, op, 0, weights_moved(b, weights_input(b, op, 1, 2, 0), 0, 1), 2);
    p.rounds_unit = p.weights.how.scale && !rank_of(p.weights.how.scale);
    Dim depth = dim_of(p.w, 0), count = shape_count(p.x->shape), rows;
    if (!dim_divide_exactly(count, depth, &rows))
        rows = dim_div(count, dim_max(depth, DIM(1)));
    Value sums = ir_dot(b, rows_for(b, op, &p, ir_reshape(b, p.x, SHAPE(rows, depth))), p.w);
    if (attr_int(op, "keep_num_dims", 0) && require_min_rank(b, p.x, 1, "the input"))
        sums = ir_reshape(b, sums, shape_with(p.x->shape, rank_of(p.x) - 1, dim_of(p.w, 1)));
    end_product(b, op, &p, sums);
}

/* Bytes without a scale give their sums as they are. */
static void multiply_plain_integers(Builder *b, Op *op)
{
    Value sides[2];
    for (int i = 0; i < 2; i++) {
        sides[i] = ir_convert(b, input(op, i), TYPE_I32);
        if (attr_int(op, i ? "adj_y" : "adj_x", 0))
            sides[i] = matrix_transpose(b, sides[i]);
    }
    if (output_type(b, op, 0) != TYPE_I32)
        ir_fail(b, "integers that have no scale can only be summed as int32");
    set_output(op, 0, ir_dot(b, sides[0], sides[1]));
}

static void lower_batch_matmul(Builder *b, Op *op)
{
    int rank = rank_of(input(op, 1));
    if (!require_min_rank(b, input(op, 0), 2, "input 0") ||
        !require_min_rank(b, input(op, 1), 2, "input 1"))
        return;
    if (!is_quantized_input(op, 0) && type_is(input(op, 0)->type, CLASS_INTEGER)) {
        multiply_plain_integers(b, op);
        return;
    }
    Weights right = weights_input(b, op, 1, rank, 0);
    if (attr_int(op, "adj_y", 0))
        right = weights_moved(b, right, rank - 2, rank - 1);
    Product p = begin_product(b, op, 0, right, NONE);
    p.rounds_unit = true;
    Value left = attr_int(op, "adj_x", 0) ? matrix_transpose(b, p.x) : p.x;
    end_product(b, op, &p, ir_dot(b, rows_for(b, op, &p, left), p.w));
}

/* Where a convolution's filter has its outputs. */
enum { OUTPUTS_FIRST, OUTPUTS_LAST, DEPTHWISE };

static void lower_convolution(Builder *b, Op *op)
{
    int rank = op->def->tag == OUTPUTS_LAST ? 5 : 4;
    Weights filter = weights_input(b, op, 1, rank, 0);
    if (op->def->tag != OUTPUTS_LAST)
        filter = weights_moved(b, filter, 0, op->def->tag == DEPTHWISE ? 2 : 3);
    Product p = begin_product(b, op, 0, filter, 2);
    ConvolutionOptions options = {strided_window_options(op, rank - 2)};
    bool is_centred = op->def->tag == OUTPUTS_FIRST && filter.how.scale &&
                      value_as_splat(filter.how.scale) &&
                      dim_equal(dim_of(p.x, -1), dim_of(p.w, -2));
    end_product(b, op, &p, convolve(b, images_for(b, op, &p, is_centred), p.w, &options));
}

/* The inputs are the result's shape, the filter, the image and the bias. */
static void lower_transposed(Builder *b, Op *op)
{
    int rank = op->def->tag == OUTPUTS_LAST ? 5 : 4;
    Weights filter = weights_input(b, op, 1, rank, 2);
    filter = weights_moved(b, filter, op->def->tag == OUTPUTS_LAST ? 3 : 0, rank - 1);
    Product p = begin_product(b, op, 2, filter, 3);
    Shape result = shape_input(op, 0);
    if (!require_count(b, result.rank, rank, "the output's shape"))
        return;
    result.dims[0] = dim_of(p.x, 0);
    ConvolutionOptions options = {strided_window_options(op, rank - 2)};
    Value x = images_for(b, op, &p, false);
    end_product(b, op, &p,
                transposed_convolution(b, x, matrix_transpose(b, p.w), result, &options));
}

#define WITH_BIAS .inputs = 3, .optional_inputs = IN(2)
#define TRANSPOSED .inputs = 4, .optional_inputs = IN(3), .size_inputs = IN(0)

const OpDef tflite_products_ops[] = {
    {"BATCH_MATMUL", lower_batch_matmul, .inputs = 2},
    {"CONV_2D", lower_convolution, OUTPUTS_FIRST, WITH_BIAS},
    {"CONV_3D", lower_convolution, OUTPUTS_LAST, WITH_BIAS},
    {"CONV_3D_TRANSPOSE", lower_transposed, OUTPUTS_LAST, TRANSPOSED},
    {"DEPTHWISE_CONV_2D", lower_convolution, DEPTHWISE, WITH_BIAS},
    {"FULLY_CONNECTED", lower_fully_connected, WITH_BIAS},
    {"TRANSPOSE_CONV", lower_transposed, OUTPUTS_FIRST, TRANSPOSED},
    {0},
};
