/* Blocks a product so that its operands are reused from cache. */
#include "base/integer.h"
#include "ir/builder.h"
#include "ir/index.h"
#include "plan/planner.h"

#include <math.h>

/* A stored one does not count: a twin may be given anything in its place. */
static bool is_bias(const Plan *plan, Value value)
{
    return value->op == OP_BROADCAST && !plan->is_stored[value->id] &&
           (without_reshapes(value->in[0])->op == OP_CONSTANT ||
            type_is(value->type, CLASS_INTEGER)) &&
           dim_equal(shape_count(value->in[0]->shape), dim_of(value->in[0], -1));
}

/* Sums that begin at their bias save an add for each register. */
static Value find_bias_sum(const Plan *plan, const Kernel *kernel)
{
    Value sum = NULL;
    EACH (user, kernel->body) {
        for (int i = 0; i < (*user)->in_count; i++) {
            if ((*user)->in[i] != kernel->hero)
                continue;
            if (sum || (*user)->op != OP_ADD || !is_bias(plan, (*user)->in[1 - i]))
                return NULL;
            sum = *user;
        }
    }
    return sum;
}

static bool is_rectified(Value value)
{
    value = without_reshapes(value);
    return value->op == OP_MAX && (is_splat_of(value->in[0], 0) || is_splat_of(value->in[1], 0));
}

/* So that a zero times any of them is zero. */
static bool are_finite(Value weights)
{
    if (weights->op != OP_PACK || !is_weight(weights))
        return false;
    const Literal *literal = without_reshapes(weights->in[0])->literal;
    for (int64_t at = 0; at < literal->count; at++)
        if (!isfinite(literal_real(literal, at)))
            return false;
    return true;
}

/* A single row is bound by reading the weights, and after a rectifier about half of it is zero.
 * Listing the rest pays where each zero saves several cache lines. */
static bool should_skip_zeros(const Plan *plan, const Kernel *kernel)
{
    enum { LEAST_BYTES = 256, LEAST_DEPTH = 64, MOST_DEPTH = 4096 };
    Value hero = kernel->hero, weights = hero->in[1];
    ProductShape shape = kernel->product.shape;
    return hero->op == OP_DOT && type_is(hero->type, CLASS_FLOAT) && !is_narrow_product(hero) &&
           dim_estimate(shape.rows, 1) == 1 && is_rectified(hero->in[0]) &&
           kernel->product.depth_pieces == 1 &&
           min_int(kernel->product.panel_width, shape.columns.constant) * type_bytes(hero->type) >=
               LEAST_BYTES &&
           shape.depth.constant >= LEAST_DEPTH && shape.depth.constant <= MOST_DEPTH &&
           plan->target->vector_bytes && are_finite(weights);
}

/* Of the window's taps, along one axis with `size` results. */
static double share_on_padding(Window window, Dim size)
{
    double low = (double)dim_estimate(window.low, 0), high = (double)dim_estimate(window.high, 0);
    double reach = (double)window.dilation * (double)(dim_estimate(window.size, 1) - 1);
    double rows = (double)dim_estimate(size, TYPICAL_SIZE) * (double)window.stride;
    return (low * low + high * high) / fmax(2 * reach * rows, 1);
}

/* On a small image, or with a wide dilation, many taps fall outside. */
static bool should_skip_padding(const Plan *plan, Value hero)
{
    const double least_share = 0.04;
    return hero->op == OP_CONV && rank_of(hero) > 2 && !hero->fill && !plan->target->is_frugal &&
           share_on_padding(hero->windows[0], dim_of(hero, 1)) >= least_share &&
           are_finite(hero->in[1]);
}

/* The product's rows, or what its epilogue reads for each result: not a table that it
 * picks from. */
static bool is_read_in_order(const Plan *plan, const Kernel *kernel, Value input)
{
    Value rows = stored_under_views(plan, kernel->hero->in[0]);
    return input != kernel->hero->in[1] &&
           (input == rows ||
            dim_equal(shape_count(input->shape), shape_count(kernel->root->shape)));
}

static void add_stream(const Plan *plan, Kernel *kernel, Value value, Assumed sizes)
{
    ProductSchedule *product = &kernel->product;
    Dim row;
    if (!plan->housings[value->id].house &&
        dim_divide_exactly(shape_count(value->shape), product->shape.rows, &row) &&
        dim_is_static(row) &&
        assumed_bytes(value, sizes, NULL) > (double)plan->target->l2_bytes * 0.3)
        PUSH(plan->program->arena, product->streams, ((Stream){value, row.constant}));
}

/* A panel that is too deep to stay in cache, beside the next one, is cut into equal pieces: at a
 * convolution's taps, or anywhere along a plain product's depth. */
static int64_t count_depth_pieces(const Plan *plan, const Kernel *kernel)
{
    Value hero = kernel->hero;
    ProductShape shape = kernel->product.shape;
    if (!dim_is_static(shape.depth) || !dim_is_static(shape.columns) ||
        hero->in[1]->op != OP_PACK || kernel->root->type != hero->type || is_narrow_product(hero) ||
        dim_at_most(shape.rows, DIM(kernel->product.tile_rows)))
        return 1;
    int64_t depth = shape.depth.constant, run = dim_of(hero->in[1], -2).constant;
    int64_t panel = depth * kernel->product.panel_width * type_bytes(hero->type);
    if (panel <= plan->target->l2_bytes / 4)
        return 1;
    int64_t cuttable = depth > run ? dim_of(hero->in[1], 0).constant : depth;
    int64_t least = ceil_div(8 * panel, plan->target->l2_bytes);
    for (int64_t pieces = min_int(least, cuttable); pieces <= 2 * least; pieces++)
        if (cuttable % pieces == 0)
            return pieces;
    return 1;
}

/* Rows are taken in blocks, and a block meets one panel of weights at a time. Weights that stay in
 * the first cache need no blocks. Those that stay in the second need only enough rows to pay for
 * moving a panel up. Larger ones are read from memory for each block, so blocks fill that cache. */
static void choose_blocks(const Plan *plan, Kernel *kernel)
{
    const double l1 = (double)plan->target->l1_bytes, l2 = (double)plan->target->l2_bytes;
    Value hero = kernel->hero;
    ProductSchedule *product = &kernel->product;
    Assumed sizes = typical_sizes(hero->shape);
    double batch = fmax((double)assumed_size(product->shape.batch, sizes, NULL), 1);
    double tiles =
        batch *
        fmax((double)assumed_size(product->shape.rows, sizes, NULL) / product->tile_rows, 1);
    double weights = assumed_bytes(hero->in[1], sizes, NULL) / batch;
    double tile_in = assumed_bytes(hero->in[0], sizes, NULL) / tiles + 1;
    double tile_out = assumed_bytes(hero, sizes, NULL) / tiles;
    bool depth_cut = dim_equal(product->shape.depth, dim_of(hero->in[1], -2));
    bool weights_stay = weights <= l2 * 0.3;
    double block = weights_stay ? l2 * 0.1 / (tile_in + tile_out)
                                : l2 * 0.4 * product->shape.groups *
                                      (depth_cut ? (double)product->depth_pieces : 1) / tile_in;
    double blocks = fmax(round(tiles / batch / fmax(block, 1)), 1);
    if (dim_is_static(product->shape.rows))
        block = tiles / batch / blocks;
    product->block_tiles = weights <= l1 * 0.6 ? 1 : (int64_t)fmin(block, INT32_MAX) + 1;
    product->typical_tiles = min_int((int64_t)ceil(tiles / batch), product->block_tiles);
    bool leave_l2 = weights > l2 / 2 || kernel->has_cold_weights;
    product->weights_level = weights > l1 ? 2 + leave_l2 : 1;

    product->streams_by_group = !weights_stay && product->shape.groups > 1;
    if ((!weights_stay && !product->streams_by_group) || product->depth_pieces > 1 ||
        !dim_is(product->shape.batch, 1) || !dim_is_static(product->shape.depth) ||
        !dim_is_static(product->shape.columns))
        return;
    add_stream(plan, kernel, kernel->root, sizes);
    EACH (input, kernel->inputs)
        if (is_read_in_order(plan, kernel, *input))
            add_stream(plan, kernel, *input, sizes);
}

void schedule_product(const Plan *plan, Kernel *kernel)
{
    Value hero = kernel->hero, weights = hero->in[1];
    ProductSchedule *product = &kernel->product;
    ProductShape shape = product->shape = product_shape(hero);
    int lanes = target_lanes(plan->target, type_bytes(hero->type));
    Tile tile = choose_tile(hero, plan->target,
                            weights->op == OP_PACK ? weights->panels->width / lanes : 0);
    product->tile_rows = tile.rows;
    product->bias_sum = find_bias_sum(plan, kernel);
    product->panel_width = tile.vectors * lanes;
    kernel->panels = shape.groups > 1 ? DIM(shape.groups)
                                      : dim_ceil_div(shape.columns, DIM(product->panel_width));

    bool has_batch = !dim_is(shape.batch, 1);
    kernel->steps = has_batch ? shape.batch : dim_ceil_div(shape.rows, DIM(tile.rows));
    kernel->step_elements = dim_mul(has_batch ? shape.rows : DIM(tile.rows), dim_of(hero, -1));
    product->depth_pieces = count_depth_pieces(plan, kernel);
    product->skips_zeros = should_skip_zeros(plan, kernel);
    product->skips_padding = should_skip_padding(plan, hero);
    choose_blocks(plan, kernel);
}
