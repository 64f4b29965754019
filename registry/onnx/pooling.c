/* Pools over windows, over whole images and over regions of interest. */
#include "compose/pooling.h"
#include "compose/elementary.h"
#include "compose/indexing.h"
#include "registry/common.h"
#include "registry/onnx/common.h"
#include "registry/onnx/windows.h"

#include <math.h>
#include <string.h>

/* x has its channels last. */
static Windows read_windows(Builder *b, Op *op, Value x)
{
    int spatial = ir_failed(b) ? 0 : rank_of(x) - 2;
    WindowOptions options = read_window_options(b, op, spatial, false);
    return slide_windows(b, x->shape, required_sizes(b, op, "kernel_shape", spatial), &options);
}

/* Renumbers pixels from row-major order, so that the first spatial axis counts fastest. */
static Value in_column_major_order(Builder *b, Value pixel, Shape sizes)
{
    Value renumbered = ir_like(b, pixel, 0);
    for (int a = sizes.rank - 1; a >= 0; a--) {
        Value size = size_like(b, pixel, dim_max(sizes.dims[a], DIM(1)));
        renumbered = FORMULA(b, "renumbered * size + pixel % size", renumbered, size, pixel);
        pixel = ir_div(b, pixel, size);
    }
    return renumbered;
}

/* An index counts the elements of the whole input, as ONNX lays it out. */
static Value maximum_indices(Builder *b, Op *op, Value x, const Windows *windows)
{
    int rank = rank_of(x);
    Shape sizes = shape_range(x->shape, 1, rank - 1);
    Value pixel = find_maxima(b, x, windows);
    if (attr_flag(op, "storage_order", false))
        pixel = in_column_major_order(b, pixel, sizes);
    Value image = positions_along(b, TYPE_I64, dim_of(x, 0), 0, rank);
    Value channel = positions_along(b, TYPE_I64, dim_of(x, -1), rank - 1, rank);
    Value depth = ir_dim(b, TYPE_I64, dim_of(x, -1)),
          area = ir_dim(b, TYPE_I64, shape_count(sizes));
    return FORMULA(b, "(image * depth + channel) * area + int64(pixel)", image, depth, channel,
                   area, pixel);
}

static void lower_max_pool(Builder *b, Op *op)
{
    Value x = channels_last(b, input(op, 0));
    Windows windows = read_windows(b, op, x);
    set_output(op, 0, channels_first(b, max_pool(b, x, &windows)));
    if (has_output(op, 1) && !ir_failed(b))
        set_output(op, 1, channels_first(b, maximum_indices(b, op, x, &windows)));
}

Value averaged_as_node_says(Builder *b, Op *op, Value image)
{
    Windows windows = read_windows(b, op, image);
    Counted counted =
        attr_flag(op, "count_include_pad", false) ? COUNTS_PADDING_TOO : COUNTS_PIXELS;
    return average_pool(b, image, &windows, counted);
}

static void lower_average_pool(Builder *b, Op *op)
{
    Value y = averaged_as_node_says(b, op, channels_last(b, input(op, 0)));
    set_narrowed_output(b, op, 0, channels_first(b, y));
}

/* The first opset gave it as a float. */
static double norm_order(Builder *b, Op *op)
{
    double p = dialect_version(op) < 2 ? attr_float(op, "p", 2) : (double)attr_int(op, "p", 2);
    if (!(p > 0))
        ir_fail(b, "p must be positive");
    return p;
}

static Value to_the(Builder *b, Value x, double exponent)
{
    return raised_to(b, x, ir_like(b, x, exponent));
}

static void lower_lp_pool(Builder *b, Op *op)
{
    Value x = channels_last(b, wide_input(b, op, 0));
    Windows windows = read_windows(b, op, x);
    double p = norm_order(b, op);
    Value sums = ir_window(b, OP_ADD, to_the(b, ir_abs(b, x), p), windows.axes);
    set_narrowed_output(b, op, 0, channels_first(b, to_the(b, sums, 1 / p)));
}

static AxisSet spatial_axes(Builder *b, Value x)
{
    require_min_rank(b, x, 3, "the input");
    return ALL_AXES(rank_of(x)) & ~ALL_AXES(2);
}

static void lower_global_average_pool(Builder *b, Op *op)
{
    Value x = wide_input(b, op, 0);
    set_narrowed_output(b, op, 0, mean_over(b, x, spatial_axes(b, x)));
}

static void lower_global_max_pool(Builder *b, Op *op)
{
    Value x = input(op, 0);
    set_output(op, 0, ir_reduce(b, OP_MAX, without_nan(b, x), spatial_axes(b, x)));
}

static void lower_global_lp_pool(Builder *b, Op *op)
{
    Value x = wide_input(b, op, 0);
    double p = norm_order(b, op);
    Value powers = to_the(b, ir_abs(b, x), p);
    set_narrowed_output(b, op, 0,
                        to_the(b, ir_reduce(b, OP_ADD, powers, spatial_axes(b, x)), 1 / p));
}

/* The least shape that a pool with the node's attrs takes to x's. */
static Shape unpooled_shape(Builder *b, Op *op, Value x)
{
    Value image = channels_last(b, x);
    int spatial = ir_failed(b) ? 0 : rank_of(image) - 2;
    WindowOptions options = read_window_options(b, op, spatial, false);
    Shape taps = required_sizes(b, op, "kernel_shape", spatial), shape = x->shape;
    for (int a = 0; a < spatial; a++) {
        Dim last_start = dim_mul(dim_sub(dim_of(x, a + 2), DIM(1)), DIM(options.strides[a]));
        shape.dims[a + 2] =
            dim_sub(dim_add(last_start, taps.dims[a]), dim_add(options.low[a], options.high[a]));
        ir_require_at_most(b, DIM(0), shape.dims[a + 2], "the pads are larger than the output");
    }
    return shape;
}

/* Exporters put a little arithmetic between the pool and its inverse. */
static bool comes_from_max_pool(const Edge *edge, int steps)
{
    if (!edge->source)
        return false;
    if (!strcmp(edge->source->op, "MaxPool"))
        return edge->index == 1;
    for (int i = 0; steps > 0 && i < 2 && i < edge->source->inputs.count; i++)
        if (comes_from_max_pool(&edge->source->inputs.items[i], steps - 1))
            return true;
    return false;
}

/* A MaxPool's indices count in its own input, whose shape output_shape restores. The specification
 * has any others count in the least shape, which is then padded at its ends to output_shape. */
static void lower_max_unpool(Builder *b, Op *op)
{
    enum { MOST_STEPS = 6 };
    Value x = input(op, 0), at = ir_ensure_shape(b, input(op, 1), x->shape);
    Shape least = unpooled_shape(b, op, x), shape = has_input(op, 2) ? shape_input(op, 2) : least;
    if (!require_count(b, shape.rank, rank_of(x), "output_shape"))
        return;
    Shape counted = comes_from_max_pool(&op->node->inputs.items[1], MOST_STEPS) ? shape : least;
    check_indices(b, at, shape_count(counted));
    Value zeros = ir_full(b, x->type, SHAPE(shape_count(counted)), 0);
    Value y = ir_reshape(b, ir_put(b, OP_SELECT, zeros, 0, at, x), counted);
    Padding ends[MAX_RANK] = {0};
    for (int a = 0; a < shape.rank; a++) {
        ir_require_at_most(b, counted.dims[a], shape.dims[a], "output_shape is too small");
        ends[a].high = dim_sub(shape.dims[a], counted.dims[a]);
    }
    set_output(op, 0, ir_pad(b, y, ends, ir_like(b, y, 0)));
}

/* The pixels that each region's bins cover along one axis, as int32 [regions, rows, columns, 1]
 * with a size of 1 for the other axis. */
typedef struct Bins {
    Value first, end;
    Value widest; /* a scalar */
} Bins;

/* A region is (image, left, top, right, bottom), with both ends included. */
static Bins find_bins(Builder *b, Op *op, Value regions, int axis, Dim pixels, Dim bins)
{
    Shape each = SHAPE(dim_of(regions, 0), DIM(1), DIM(1), DIM(1));
    Value from = ir_reshape(b, component(b, regions, 3 - axis), each);
    Value to = ir_reshape(b, component(b, regions, 5 - axis), each);
    Value scale = attr_like(op, "spatial_scale", 1, from), size = size_like(b, from, pixels);
    Value bin = positions_along(b, from->type, bins, axis, 4), count = size_like(b, from, bins);
    Formulas f = FORMULAS(b, from, to, scale, size, bin, count);
    compute(&f, "start = round_away(rounded_product(from, scale));"
                "width = max(round_away(rounded_product(to, scale)) - start + 1, 1) / count;"
                "first = clamp(int32(floor(bin * width) + start), 0, int32(size));"
                "end = clamp(int32(ceil((bin + 1) * width) + start), 0, int32(size))");
    Values ends = values_named(&f, "first end");
    Value widest = ir_reduce_away(b, OP_MAX, compute(&f, "end - first"), ALL_AXES(4));
    return (Bins){ends.items[0], ends.items[1], widest};
}

static Value pixel_in(Builder *b, Bins bins, Value step)
{
    return FORMULA(b, "min(bins.first + step, bins.end - 1)", bins.first, step, bins.end);
}

/* All bins step through their pixels together, and the smaller ones stay on their last. */
static void lower_max_roi_pool(Builder *b, Op *op)
{
    Value x = without_nan(b, channels_last(b, ir_widen(b, input_of_rank(op, 0, 4))));
    Value regions = ir_widen(b, input_of_rank(op, 1, 2));
    regions = ir_ensure_shape(b, regions, SHAPE(dim_of(regions, 0), DIM(5)));
    Shape pooled = required_sizes(b, op, "pooled_shape", 2);
    Bins rows = find_bins(b, op, regions, 1, dim_of(x, 1), pooled.dims[0]);
    Bins columns = find_bins(b, op, regions, 2, dim_of(x, 2), pooled.dims[1]);
    Value at[3] = {ir_convert(b, component(b, regions, 0), TYPE_I32)};
    check_indices(b, at[0], dim_of(x, 0));
    at[0] = ir_reshape(b, at[0], SHAPE(dim_of(regions, 0), DIM(1), DIM(1), DIM(1)));
    Shape shape = SHAPE(dim_of(regions, 0), pooled.dims[0], pooled.dims[1], dim_of(x, 3));
    const Pick picks[] = {{NONE, 0}, {NONE, 1}, {NONE, 2}, {3, NONE}};
    Value best = ir_full(b, x->type, shape, -INFINITY);
    IR_FOR (b, down, rows.widest, &best, 1) {
        at[1] = pixel_in(b, rows, down.index);
        IR_FOR (b, across, columns.widest, &best, 1) {
            at[2] = pixel_in(b, columns, across.index);
            best = ir_max(b, best, ir_gather(b, x, picks, at, shape));
        }
    }
    Value y = FORMULA(b, "rows.first < rows.end && columns.first < columns.end ? best : 0", best,
                      rows.first, rows.end, columns.first, columns.end);
    set_narrowed_output(b, op, 0, channels_first(b, y));
}

const OpDef onnx_pooling_ops[] = {
    {"AveragePool", lower_average_pool},
    {"GlobalAveragePool", lower_global_average_pool},
    {"GlobalLpPool", lower_global_lp_pool},
    {"GlobalMaxPool", lower_global_max_pool},
    {"LpPool", lower_lp_pool},
    {"MaxPool", lower_max_pool, .outputs = "Y Indices"},
    {"MaxRoiPool", lower_max_roi_pool, .inputs = 2},
    {"MaxUnpool", lower_max_unpool, .since = 9, .inputs = 3, .optional_inputs = IN(2),
     .size_inputs = IN(2)},
    {0},
};
