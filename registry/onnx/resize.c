/* Resize, and Upsample before it. Any axis may change. */
#include "compose/resize.h"

#include "compose/indexing.h"
#include "registry/common.h"
#include "registry/onnx/common.h"

#include <math.h>

enum { ROI = 1, SCALES, SIZES };

/* The axes that the node lists, in its order. */
typedef struct Listed {
    ResizedAxis axes[MAX_RANK];
    int count;
} Listed;

static Listed listed_axes(Op *op, Value x)
{
    Ints given = attr_ints(op, "axes");
    Listed listed = {.count = given.count ? given.count : rank_of(x)};
    if (given.count && !axis_set(op, given, rank_of(x)))
        return (Listed){0};
    for (int i = 0; i < listed.count; i++)
        listed.axes[i].axis = given.count ? checked_axis(op, given.items[i], rank_of(x)) : i;
    return listed;
}

static Value vector_of(Builder *b, Value x, int count)
{
    return ir_ensure_shape(b, ir_convert(b, x, TYPE_F32), SHAPE(DIM(count)));
}

/* A scale such as 2 or 0.25 rounds nowhere, so the size stays an expression. */
static Dim scaled_size(Builder *b, Op *op, Dim size, Value scale)
{
    enum { DENOMINATOR = 64 };
    const Literal *known = ir_known_literal(b, scale);
    double numerator = known ? literal_real(known, 0) * DENOMINATOR : 0;
    if (numerator >= 1 && numerator <= INT16_MAX && numerator == floor(numerator))
        return dim_div(dim_mul(size, DIM(numerator)), DIM(DENOMINATOR));
    Value from = size_like(b, scale, size);
    return data_size(op, FORMULA(b, "int64(from * scale)", from, scale));
}

static void use_scales(Builder *b, Op *op, Value x, Value scales, Listed *listed)
{
    scales = vector_of(b, scales, listed->count);
    ir_check(b, FORMULA(b, "scales > 0", scales), "a scale must be positive");
    for (int i = 0; i < listed->count; i++) {
        ResizedAxis *axis = &listed->axes[i];
        axis->scale = component(b, scales, i);
        axis->size = scaled_size(b, op, dim_of(x, axis->axis), axis->scale);
    }
}

static void use_sizes(Builder *b, Op *op, Value x, Listed *listed)
{
    static const Opcode choosers[] = {OP_SELECT, OP_MIN, OP_MAX};
    int policy = attr_choice(op, "keep_aspect_ratio_policy", "stretch|not_larger|not_smaller");
    Shape sizes = shape_input(op, SIZES);
    if (!require_count(b, sizes.rank, listed->count, "sizes"))
        return;
    Value common = NULL;
    for (int i = 0; i < listed->count; i++) {
        ResizedAxis *axis = &listed->axes[i];
        Value from = ir_dim(b, TYPE_F32, dim_of(x, axis->axis));
        axis->size = sizes.dims[i];
        axis->scale = dim_equal(axis->size, dim_of(x, axis->axis))
                          ? ir_like(b, from, 1)
                          : ir_div(b, size_like(b, from, axis->size), from);
        common =
            policy && common ? ir_binary(b, choosers[policy], common, axis->scale) : axis->scale;
    }
    for (int i = 0; policy && i < listed->count; i++) {
        Value from = ir_dim(b, TYPE_F32, dim_of(x, listed->axes[i].axis));
        listed->axes[i].scale = common;
        listed->axes[i].size =
            data_size(op, FORMULA(b, "int64(round_away(from * common))", from, common));
    }
}

static bool is_known_as(Builder *b, Value scalar, double value)
{
    const Literal *known = ir_known_literal(b, scalar);
    return known && literal_real(known, 0) == value;
}

static bool stays(Builder *b, ResizedAxis axis)
{
    return is_known_as(b, axis.scale, 1) &&
           (!axis.start || (is_known_as(b, axis.start, 0) && is_known_as(b, axis.end, 1)));
}

/* ONNX Runtime truncates integers that it has interpolated, and rounds those that it
 * has filtered. */
static Value as_type(Builder *b, Value x, Type type, const ResizeOptions *options)
{
    if (type_is(type, CLASS_INTEGER) && (options->antialias || options->method == RESIZE_CUBIC)) {
        Value low =
            ir_convert(b, ir_constant(b, combine_identity(b->arena, OP_MAX, type)), x->type);
        Value high =
            ir_convert(b, ir_constant(b, combine_identity(b->arena, OP_MIN, type)), x->type);
        x = FORMULA(b, "clamp(round(x), low, high)", x, low, high);
    }
    return ir_convert(b, x, type);
}

static Value resize_listed(Builder *b, Value x, const Listed *listed, const ResizeOptions *options)
{
    ResizedAxis axes[MAX_RANK];
    int count = 0;
    for (int axis = 0; axis < rank_of(x) && !ir_failed(b); axis++)
        for (int i = 0; i < listed->count; i++)
            if (listed->axes[i].axis == axis && !stays(b, listed->axes[i]))
                axes[count++] = listed->axes[i];
    if (options->method == RESIZE_NEAREST || !count)
        return resize_axes(b, x, axes, count, options);
    bool fits_float = x->type == TYPE_F32 || type_bytes(x->type) < 4;
    Value reals = ir_convert(b, x, fits_float ? TYPE_F32 : TYPE_F64);
    return as_type(b, resize_axes(b, reals, axes, count, options), x->type, options);
}

static ResizeMethod read_method(Op *op)
{
    static const ResizeMethod methods[] = {RESIZE_NEAREST, RESIZE_LINEAR, RESIZE_CUBIC,
                                           RESIZE_LINEAR};
    return methods[attr_choice(op, "mode", "nearest|linear|cubic|bilinear")];
}

static Value early_scales(Builder *b, Op *op)
{
    if (has_input(op, 1))
        return input(op, 1);
    if (has_attr(op, "scales"))
        return floats_constant(b, attr_floats(op, "scales"));
    float scales[] = {1, 1, attr_float(op, "height_scale", 0), attr_float(op, "width_scale", 0)};
    return floats_constant(b, (Floats){scales, COUNT_OF(scales)});
}

/* Before opset 11 there is one kind of coordinates. */
static void lower_early_resize(Builder *b, Op *op)
{
    Value x = input(op, 0);
    Listed listed = listed_axes(op, x);
    use_scales(b, op, x, early_scales(b, op), &listed);
    ResizeOptions options = {read_method(op), COORDINATES_ASYMMETRIC, NEAREST_ABOVE_IF_SHRINKING};
    set_output(op, 0, resize_listed(b, x, &listed, &options));
}

static ResizeOptions read_options(Op *op)
{
    static const Coordinates coordinates[] = {COORDINATES_HALF_PIXEL,
                                              COORDINATES_HALF_PIXEL_SYMMETRIC,
                                              COORDINATES_HALF_PIXEL_OR_FIRST,
                                              COORDINATES_ALIGN_CORNERS,
                                              COORDINATES_ASYMMETRIC,
                                              COORDINATES_CENTRES,
                                              COORDINATES_CROPPED};
    static const NearestPixel pixels[] = {NEAREST_TIES_BELOW, NEAREST_TIES_ABOVE, NEAREST_BELOW,
                                          NEAREST_ABOVE};
    ResizeOptions options = {read_method(op)};
    options.coordinates = coordinates[attr_choice(
        op, "coordinate_transformation_mode",
        "half_pixel|half_pixel_symmetric|pytorch_half_pixel|align_corners|asymmetric|"
        "tf_half_pixel_for_nn|tf_crop_and_resize")];
    options.nearest =
        pixels[attr_choice(op, "nearest_mode", "round_prefer_floor|round_prefer_ceil|floor|ceil")];
    options.cubic_coefficient = attr_float(op, "cubic_coeff_a", -0.75F);
    options.antialias = attr_flag(op, "antialias", false) && options.method != RESIZE_NEAREST;
    options.excludes_outside = attr_flag(op, "exclude_outside", false);
    options.outside = attr_float(op, "extrapolation_value", 0);
    return options;
}

/* Opset 11 leaves an input out by making it empty. */
static bool is_given(Op *op, int index)
{
    return has_input(op, index) && !dim_is(shape_count(input(op, index)->shape), 0);
}

static void lower_resize(Builder *b, Op *op)
{
    Value x = input(op, 0);
    ResizeOptions options = read_options(op);
    Listed listed = listed_axes(op, x);
    if (is_given(op, SCALES) == is_given(op, SIZES))
        ir_fail(b, "needs either scales or sizes");
    else if (is_given(op, SCALES))
        use_scales(b, op, x, input(op, SCALES), &listed);
    else
        use_sizes(b, op, x, &listed);
    if (options.coordinates == COORDINATES_CROPPED && is_given(op, ROI)) {
        Value roi = vector_of(b, input(op, ROI), 2 * listed.count);
        for (int i = 0; i < listed.count; i++) {
            listed.axes[i].start = component(b, roi, i);
            listed.axes[i].end = component(b, roi, listed.count + i);
        }
    }
    set_output(op, 0, resize_listed(b, x, &listed, &options));
}

const OpDef onnx_resize_ops[] = {
    {"Resize", lower_early_resize, .inputs = 2, .size_inputs = IN(1)},
    {"Resize", lower_resize, .since = 11, .inputs = 4, .optional_inputs = IN_FROM(ROI),
     .size_inputs = IN(SCALES) | IN(SIZES)},
    {"Upsample", lower_early_resize},
    {"Upsample", lower_early_resize, .since = 9, .inputs = 2, .size_inputs = IN(1)},
    {0},
};
