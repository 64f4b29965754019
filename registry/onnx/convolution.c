/* Convolutions, and the ops that rearrange an image's patches and blocks. */
#include "compose/convolution.h"
#include "compose/blocks.h"
#include "compose/einsum.h"
#include "compose/indexing.h"
#include "registry/common.h"
#include "registry/onnx/common.h"
#include "registry/onnx/windows.h"

/* A node's image and filter, with the channels last. */
typedef struct Convolution {
    Value x, filter;
    int spatial;
    ConvolutionOptions options;
    bool is_transposed;
} Convolution;

static int64_t count_attr(Builder *b, Op *op, const char *name)
{
    int64_t count = attr_int(op, name, 1);
    if (count >= 1 && count <= INT32_MAX)
        return count;
    ir_fail(b, "%s must be a positive 32-bit number", name);
    return 1;
}

/* The weights are [outputs, inputs of one group, taps...]. False after an error. */
static bool read_convolution(Builder *b, Op *op, Value image, Value weights, Convolution *c)
{
    c->x = channels_last(b, image);
    if (rank_of(weights) != rank_of(image))
        ir_fail(b, "the weights must have rank %d, not %d", rank_of(image), rank_of(weights));
    if (ir_failed(b))
        return false;
    c->spatial = rank_of(c->x) - 2;
    int order[MAX_SPATIAL + 2];
    for (int a = 0; a < rank_of(weights); a++)
        order[a] = a < c->spatial ? a + 2 : c->spatial + 1 - a;
    c->filter = ir_transpose(b, weights, order);
    if (attr_ints(op, "kernel_shape").count) {
        Shape taps = required_sizes(b, op, "kernel_shape", c->spatial);
        for (int a = 0; a < c->spatial; a++)
            ir_require_equal(b, dim_of(c->filter, a), taps.dims[a],
                             "kernel_shape differs from the weights' shape");
    }
    c->options.window = read_window_options(b, op, c->spatial, c->is_transposed);
    c->options.groups = count_attr(b, op, "group");
    return !ir_failed(b);
}

static void set_biased_output(Builder *b, Op *op, Value y, int bias)
{
    if (has_input(op, bias))
        y = ir_add(b, y, ir_ensure_shape(b, wide_input(b, op, bias), SHAPE(dim_of(y, -1))));
    set_output(op, 0, channels_first(b, ir_convert(b, y, input(op, 0)->type)));
}

Value convolved_as_node_says(Builder *b, Op *op, Value image, Value weights)
{
    Convolution c = {0};
    return read_convolution(b, op, image, weights, &c) ? convolve(b, c.x, c.filter, &c.options)
                                                       : b->poison;
}

static void lower_conv(Builder *b, Op *op)
{
    Value image = wide_input(b, op, 0);
    set_biased_output(b, op, convolved_as_node_says(b, op, image, wide_input(b, op, 1)), 2);
}

/* The result's spatial sizes. Sets the padding of the convolution that leads from those back to x:
 * the taps reach over `full` positions, and the padding is what the result leaves out of them. */
static Shape transposed_sizes(Builder *b, Op *op, Convolution *c)
{
    WindowOptions *window = &c->options.window;
    int64_t extra[MAX_SPATIAL], wanted[MAX_SPATIAL + 2];
    read_list(b, op, "output_padding", c->spatial, 0, extra);
    int listed = attr_ints(op, "output_shape").count, skipped = listed == c->spatial + 2 ? 2 : 0;
    read_list(b, op, "output_shape", skipped + c->spatial, 0, wanted);
    Shape sizes = SCALAR;
    for (int a = 0; a < c->spatial; a++) {
        Dim inputs = dim_of(c->x, a + 1);
        Dim full = dim_add(strided_extent(inputs, window->strides[a]),
                           strided_extent(dim_of(c->filter, a), window->dilations[a]));
        full = dim_sub(full, DIM(1));
        Dim most = dim_add(full, DIM(extra[a]));
        Dim size = dim_sub(most, dim_add(window->low[a], window->high[a]));
        if (listed || window->padding != PADDING_GIVEN) {
            size = listed ? DIM(wanted[skipped + a]) : dim_mul(inputs, DIM(window->strides[a]));
            Dim total = dim_max(dim_sub(most, size), DIM(0));
            window->low[a] =
                (window->padding == PADDING_SAME ? dim_div : dim_ceil_div)(total, DIM(2));
        }
        ir_require_at_most(b, DIM(0), size, "the pads are larger than the output");
        window->high[a] = dim_sub(dim_sub(full, window->low[a]), size);
        shape_push(&sizes, size);
    }
    window->padding = PADDING_GIVEN;
    return sizes;
}

static void lower_conv_transpose(Builder *b, Op *op)
{
    Convolution c = {.is_transposed = true};
    Value x = wide_input(b, op, 0);
    if (!read_convolution(b, op, x, wide_input(b, op, 1), &c))
        return;
    Shape image = shape_join(SHAPE(dim_of(c.x, 0)), transposed_sizes(b, op, &c));
    shape_push(&image, dim_mul(dim_of(c.filter, -2), DIM(c.options.groups)));
    set_biased_output(b, op, transposed_convolution(b, c.x, c.filter, image, &c.options), 2);
}

/* From [batch, groups * taps * each, places...] to [batch, places..., taps..., groups, each]. */
static Value per_tap_input(Builder *b, Op *op, int index, const Windows *windows, Shape taps,
                           Dim groups, int each)
{
    Dim batch = windows->image.dims[0], count = shape_count(taps);
    Shape given = SHAPE(batch, dim_mul(dim_mul(groups, count), DIM(each)));
    Value x = ir_ensure_shape(b, wide_input(b, op, index), shape_join(given, windows->places));
    x = ir_reshape(b, x, SHAPE(batch, groups, count, DIM(each), shape_count(windows->places)));
    Shape wanted = shape_join(shape_join(SHAPE(batch), windows->places), taps);
    return ir_reshape(b, ir_transpose(b, x, (int[]){0, 4, 2, 1, 3}),
                      shape_join(wanted, SHAPE(groups, DIM(each))));
}

/* Interpolates x [batch, spatial..., groups, members] between the pixels around each of the
 * `positions`, which have one tensor for each spatial axis. It is zero outside. */
static Value interpolate(Builder *b, Value x, const Value *positions, int spatial)
{
    int rank = rank_of(positions[0]);
    Shape shape = shape_with(positions[0]->shape, rank - 1, dim_of(x, -1));
    Pick picks[MAX_SPATIAL + 3] = {{0, NONE}};
    picks[spatial + 1] = (Pick){rank - 2, NONE};
    picks[spatial + 2] = (Pick){rank - 1, NONE};
    Value sum = ir_like(b, x, 0);
    for (int corner = 0; corner < 1 << spatial; corner++) {
        Value pixel[MAX_SPATIAL], share = ir_like(b, x, 1), inside = ir_scalar(b, TYPE_BOOL, 1);
        for (int a = 0; a < spatial; a++) {
            Value position = positions[a], step = ir_like(b, x, corner >> a & 1);
            Value size = size_like(b, x, dim_of(x, a + 1));
            Formulas f = FORMULAS(b, position, step, size, share, inside);
            pixel[a] = compute(&f, "at = floor(position) + step; int32(at)");
            share = compute(&f, "share * (1 - abs(position - at))");
            inside = compute(&f, "inside && at >= 0 && at < size");
            picks[a + 1] = (Pick){NONE, a};
        }
        Value values = ir_gather(b, x, picks, pixel, shape);
        sum = FORMULA(b, "sum + (inside ? values * share : 0)", sum, inside, values, share);
    }
    return sum;
}

/* [batch, places..., taps..., offset groups, their channels], each tap moved by its offset. */
static Value deformed_patches(Builder *b, Op *op, const Convolution *c, const Windows *windows)
{
    int spatial = c->spatial, rank = 2 * spatial + 3;
    Dim groups = DIM(count_attr(b, op, "offset_group"));
    Shape taps = shape_range(c->filter->shape, 0, spatial);
    Value offsets = per_tap_input(b, op, 2, windows, taps, groups, spatial), positions[MAX_SPATIAL];
    for (int a = 0; a < spatial; a++) {
        Value at = ir_convert(b, tap_positions(b, windows, a, rank), offsets->type);
        positions[a] = ir_add(b, at, ir_slice_axis(b, offsets, rank - 1, DIM(a), DIM(1)));
    }
    Shape grouped = shape_with(c->x->shape, spatial + 1, groups);
    shape_push(&grouped, dim_div(dim_of(c->x, -1), groups));
    Value x = ir_reshape(b, c->x, grouped);
    if (ir_failed(b))
        return b->poison;
    Value patches = interpolate(b, x, positions, spatial);
    return has_input(op, 4) ? ir_mul(b, patches, per_tap_input(b, op, 4, windows, taps, groups, 1))
                            : patches;
}

static void lower_deform_conv(Builder *b, Op *op)
{
    Convolution c = {0};
    Value x = wide_input(b, op, 0);
    if (!read_convolution(b, op, x, wide_input(b, op, 1), &c))
        return;
    Windows windows = slide_windows(b, c.x->shape, c.filter->shape, &c.options.window);
    Dim groups = DIM(c.options.groups), inputs = dim_of(c.filter, -2),
        outputs = dim_of(c.filter, -1);
    ir_require_equal(b, dim_mul(groups, inputs), dim_of(c.x, -1),
                     "the input's and the weights' channels differ");
    if (ir_failed(b))
        return;
    Dim taps = shape_count(shape_range(c.filter->shape, 0, c.spatial));
    Dim pixels = shape_count(windows_result(&windows, DIM(1)));
    Value factors[2];
    factors[0] =
        ir_reshape(b, deformed_patches(b, op, &c, &windows), SHAPE(pixels, taps, groups, inputs));
    factors[1] = ir_reshape(b, c.filter, SHAPE(taps, inputs, groups, dim_div(outputs, groups)));
    Value y = einsum(b, factors, 2, (EinsumOptions){"ptgi,tigo->pgo"});
    set_biased_output(b, op, ir_reshape(b, y, windows_result(&windows, outputs)), 3);
}

/* Adds each column, [channels * taps], to the window that it stands for. */
static void lower_col2im(Builder *b, Op *op)
{
    Value columns = ir_widen(b, input_of_rank(op, 0, 3));
    Shape sizes = shape_input(op, 1), taps = shape_input(op, 2);
    if (sizes.rank < 1 || sizes.rank > MAX_SPATIAL)
        ir_fail(b, "image_shape must have 1 to %d sizes, but has %d", MAX_SPATIAL, sizes.rank);
    if (!require_count(b, taps.rank, sizes.rank, "block_shape"))
        return;
    Dim batch = dim_of(columns, 0), area = shape_count(taps);
    Dim channels = dim_div(dim_of(columns, 1), dim_max(area, DIM(1)));
    Shape image = shape_join(shape_join(SHAPE(batch), sizes), SHAPE(channels));
    WindowOptions options = read_window_options(b, op, sizes.rank, false);
    Windows windows = slide_windows(b, image, taps, &options);
    Dim places = shape_count(windows.places);
    columns = ir_ensure_shape(b, columns, SHAPE(batch, dim_mul(channels, area), places));
    columns = ir_reshape(b, columns, SHAPE(batch, channels, area, places));
    Patches p = extract_patches(b, ir_full(b, columns->type, image, 0), &windows);
    Value updates = ir_reshape(b, ir_transpose(b, columns, (int[]){0, 3, 2, 1}), p.values->shape);
    Value pixels = FORMULA(b, "p.inside ? p.positions : -1", p.positions, p.inside);
    set_narrowed_output(b, op, 0, channels_first(b, add_to_pixels(b, image, pixels, updates)));
}

static void lower_depth_to_space(Builder *b, Op *op)
{
    Value x = channels_last(b, input_of_rank(op, 0, 4));
    BlockOrder order =
        attr_choice(op, "mode", "DCR|CRD") ? CHANNEL_BEFORE_BLOCK : BLOCK_BEFORE_CHANNEL;
    set_output(op, 0,
               channels_first(b, depth_to_space(b, x, required_int(op, "blocksize"), order)));
}

static void lower_space_to_depth(Builder *b, Op *op)
{
    Value x = channels_last(b, input_of_rank(op, 0, 4));
    set_output(op, 0, channels_first(b, space_to_depth(b, x, required_int(op, "blocksize"))));
}

const OpDef onnx_convolution_ops[] = {
    {"Col2Im", lower_col2im, .since = 18, .inputs = 3, .size_inputs = IN(1) | IN(2)},
    {"Conv", lower_conv, .inputs = 3, .optional_inputs = IN(2)},
    {"ConvTranspose", lower_conv_transpose, .inputs = 3, .optional_inputs = IN(2)},
    {"DeformConv", lower_deform_conv, .since = 19, .inputs = 5, .optional_inputs = IN(3) | IN(4)},
    {"DepthToSpace", lower_depth_to_space},
    {"SpaceToDepth", lower_space_to_depth},
    {0},
};
