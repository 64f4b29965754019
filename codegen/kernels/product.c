/* Matrix products and direct convolutions. A tile of sums stays in registers while it runs along
 * the depth: each step loads a few vectors of weights and broadcasts one input from each row.
 * A convolution's rows are its output pixels. For each tap a row gets a pointer into the image, or
 * into zeros where the tap falls on padding, so no im2col matrix is ever built. */
#include "base/integer.h"
#include "codegen/kernels/kernels.h"

enum { MAX_ROWS = 16, MAX_VECTORS = 8, MAX_CHAINS = 4, CACHE_LINE = 64 };

typedef struct Product {
    Emitter *e;
    const Kernel *kernel;
    Value hero, input, weights;
    ProductShape shape;
    Type type;
    int lanes; /* of one register */

    /* The depth is read in runs: one for each tap of the first `tap_rank` spatial axes. */
    int tap_rank;
    Dim run_length, run_stride;

    /* Where the loops stand. */
    Dim batch, group;
    Span block;
    Tiles rows, columns;
    int vectors, chains;
    Reg sums[MAX_CHAINS][MAX_ROWS][MAX_VECTORS];
} Product;

static bool is_padded(Window window)
{
    return dim_high(window.low) > 0 || dim_high(window.high) > 0;
}

static Dim stride_along(Product *p, Shape index, int axis)
{
    const Symbol *symbol = dim_as_symbol(index.dims[axis]);
    Dim stride = DIM(1);
    if (symbol && !index_stride(place_of(p->e, p->input, index).offset, symbol, &stride))
        return DIM(0);
    return stride;
}

/* Where neighbouring taps read neighbouring pixels, they make one longer run. */
static void find_runs(Product *p)
{
    int rank = rank_of(p->input);
    Shape index = index_symbols(p->e->pool, p->input->shape);
    p->run_length = dim_of(p->weights, -2);
    p->run_stride = stride_along(p, index, rank - 1);
    p->tap_rank = p->hero->op == OP_CONV ? rank - 2 : 0;
    if (!p->tap_rank || p->shape.groups > 1)
        return;
    Window last = p->hero->windows[p->tap_rank - 1];
    if (!is_padded(last) && last.dilation == 1 && dim_is_static(last.size) &&
        dim_equal(stride_along(p, index, rank - 2), p->run_length)) {
        p->tap_rank--;
        p->run_length = dim_mul(p->run_length, last.size);
    }
}

static Shape result_index(const Product *p, int row, Dim column)
{
    Shape shape = p->hero->shape;
    Dim position = dim_add(p->rows.first, DIM(row));
    Shape index = p->hero->op == OP_CONV
                      ? index_unflatten(position, shape_range(shape, 0, shape.rank - 1))
                      : shape_join(index_unflatten(p->batch, shape_range(shape, 0, shape.rank - 2)),
                                   SHAPE(position));
    shape_push(&index, dim_add(dim_mul(p->group, p->shape.columns), column));
    return index;
}

static Reg row_pointer(Product *p, int row, Shape taps)
{
    Emitter *e = p->e;
    Shape index = result_index(p, row, DIM(0));
    index.dims[index.rank - 1] = dim_mul(p->group, dim_of(p->weights, -2));
    Reg is_inside = truth(e, true);
    for (int axis = 1; p->hero->op == OP_CONV && axis < index.rank - 1; axis++) {
        Window window = p->hero->windows[axis - 1];
        Dim tap = axis <= taps.rank ? taps.dims[axis - 1] : DIM(0);
        index.dims[axis] = window_position(window, index.dims[axis], tap);
        if (is_padded(window))
            is_inside = both(e, is_inside, within(e, index.dims[axis], dim_of(p->input, axis)));
    }
    return row_or_zeros(e, is_inside, p->input, index, p->run_length);
}

static int vector_lanes(const Product *p, int vector)
{
    return (int)min_int(p->lanes, p->columns.size - vector * p->lanes);
}

/* Panels are padded, so even their last vector is loaded whole. */
static int sum_lanes(const Product *p, int vector)
{
    int lanes = vector_lanes(p, vector);
    return p->weights->op == OP_PACK ? (int)power_of_two_at_least(lanes) : lanes;
}

static Dim vector_columns(const Product *p, int vector)
{
    return dim_add(dim_add(p->columns.first, DIM(vector * p->lanes)), p->e->lanes.index);
}

static Dim panel_offset(const Product *p, Dim depth, Dim column)
{
    Shape index = SHAPE(p->batch, p->group, p->columns.number, depth, column);
    return index_offset(index, packed_shape(p->weights));
}

static Reg load_weights(Product *p, Dim depth, int vector)
{
    Emitter *e = p->e;
    use_lanes(e, sum_lanes(p, vector));
    if (p->weights->op == OP_PACK) {
        Dim column = dim_add(DIM(vector * p->lanes), e->lanes.index);
        return load_at(e, pointer_to(e, p->weights), p->type, panel_offset(p, depth, column));
    }
    Shape index = result_index(p, 0, vector_columns(p, vector));
    return element_at(e, p->weights, shape_with(index, index.rank - 2, depth));
}

/* Weights come from far away on first use. So while a block of tiles works on one panel, each of
 * them fetches its share of the next. */
static void prefetch_weights(Product *p, Dim depth, int steps)
{
    Emitter *e = p->e;
    int64_t tiles = ceil_div(dim_estimate(p->shape.rows, 1), p->kernel->product.tile_rows);
    tiles = max_int(min_int(tiles, p->kernel->product.block_tiles), 1);
    int64_t share = ceil_div(p->kernel->lanes, tiles);
    Dim turn = computed(e, dim_min(dim_sub(p->rows.number, p->block.begin), DIM(tiles - 1)));
    Dim ahead = dim_mul(dim_add(dim_mul(turn, p->shape.depth), depth), DIM(share));
    Dim first = panel_offset(p, p->shape.depth, ahead);
    for (int64_t at = 0; at < share * steps; at += CACHE_LINE / type_bytes(p->type))
        prefetch(e, address_at(e, pointer_to(e, p->weights), p->type, dim_add(first, DIM(at))));
}

static void accumulate_step(Product *p, const Reg *pointers, Dim depth, Dim k, int chain)
{
    Emitter *e = p->e;
    Reg weights[MAX_VECTORS];
    for (int v = 0; v < p->vectors; v++)
        weights[v] = load_weights(p, dim_add(depth, k), v);
    use_lanes(e, 1);
    for (int r = 0; r < p->rows.size; r++) {
        Reg x = load_at(e, pointers[r], p->type, dim_mul(k, p->run_stride));
        for (int v = 0; v < p->vectors; v++) {
            Reg sum = p->sums[chain][r][v];
            set(e, sum, emit_multiply_add(e, p->type, x, weights[v], get(e, sum)));
        }
    }
}

/* Enough multiplications in each round to hide the loop's own instructions. */
static int unroll_factor(const Product *p)
{
    enum { LEAST_PRODUCTS = 20, MOST_STEPS = 4 };
    int steps =
        (int)min_int(ceil_div(LEAST_PRODUCTS, (int64_t)p->rows.size * p->vectors), MOST_STEPS);
    if (!dim_is_static(p->run_length))
        return p->chains;
    while (steps > p->chains && p->run_length.constant % steps)
        steps--;
    return (int)max_int(steps, p->chains);
}

static void accumulate_taps(Product *p, Shape taps)
{
    Emitter *e = p->e;
    if (taps.rank < p->tap_rank) {
        FOR (e, tap, p->hero->windows[taps.rank].size)
            accumulate_taps(p, shape_join(taps, SHAPE(tap.at)));
        return;
    }
    Reg pointers[MAX_ROWS];
    for (int r = 0; r < p->rows.size; r++)
        pointers[r] = row_pointer(p, r, taps);
    Dim depth =
        dim_mul(index_offset(taps, shape_range(p->weights->shape, 0, taps.rank)), p->run_length);
    FOR_TILES (e, k, NULL, p->run_length, unroll_factor(p), REMAINDER_SMALLER) {
        if (p->kernel->product.prefetches)
            prefetch_weights(p, dim_add(depth, k.first), k.size);
        for (int step = 0; step < k.size; step++)
            accumulate_step(p, pointers, depth, dim_add(k.first, DIM(step)), step % p->chains);
    }
}

static void begin_sums(Product *p)
{
    Emitter *e = p->e;
    Value bias_sum = p->kernel->product.bias_sum;
    for (int v = 0; v < p->vectors; v++) {
        Reg zero = LLVMConstNull(register_type(e, p->type)), start = zero;
        use_lanes(e, vector_lanes(p, v));
        if (bias_sum) {
            Value bias = bias_sum->in[bias_sum->in[0] == p->hero];
            start = element_at(e, bias, result_index(p, 0, vector_columns(p, v)));
        }
        start = pad_lanes(e, splat(e, start, e->lanes.count), sum_lanes(p, v), zero);
        for (int chain = 0; chain < p->chains; chain++)
            for (int r = 0; r < p->rows.size; r++)
                p->sums[chain][r][v] =
                    variable(e, chain ? LLVMConstNull(LLVMTypeOf(start)) : start);
    }
    use_lanes(e, 1);
}

static void finish_sums(Product *p)
{
    Emitter *e = p->e;
    Value finished = p->kernel->product.bias_sum ? p->kernel->product.bias_sum : p->hero;
    for (int r = 0; r < p->rows.size; r++) {
        for (int v = 0; v < p->vectors; v++) {
            Reg sum = get(e, p->sums[0][r][v]);
            for (int chain = 1; chain < p->chains; chain++)
                sum = emit_binary(e, OP_ADD, p->type, sum, get(e, p->sums[chain][r][v]));
            use_lanes(e, vector_lanes(p, v));
            Dim column = vector_columns(p, v);
            IF (e, p->columns.is_padded ? below(e, column, p->shape.columns) : truth(e, true))
                finish_element(e, finished, result_index(p, r, column),
                               lane_range(e, sum, 0, e->lanes.count));
        }
    }
    use_lanes(e, 1);
}

static void emit_tile(Product *p)
{
    /* A multiplier takes several cycles, so a small tile splits its depth over separate sums. */
    enum { LEAST_SUMS = 8 };
    p->vectors = (int)ceil_div(p->columns.size, p->lanes);
    p->chains = (int)min_int(max_int(LEAST_SUMS / (p->rows.size * p->vectors), 1), MAX_CHAINS);
    begin_sums(p);
    accumulate_taps(p, SCALAR);
    finish_sums(p);
}

static void emit_matrix(Product *p, Span tiles, Span panels)
{
    Emitter *e = p->e;
    const Kernel *kernel = p->kernel;
    bool has_groups = p->shape.groups > 1;
    Span groups = has_groups ? panels : (Span){DIM(0), DIM(1)};
    Dim block_size = DIM(kernel->product.block_tiles), count = dim_sub(tiles.end, tiles.begin);
    bool is_one_block = dim_at_most(count, block_size);
    FOR (e, block, is_one_block ? DIM(1) : dim_ceil_div(count, block_size)) {
        p->block = tiles;
        if (!is_one_block) {
            Reg begin = dim_value(e, dim_add(tiles.begin, dim_mul(block.at, block_size)), e->size);
            p->block.begin = dim_between(e, begin, DIM(0), dim_sub(tiles.end, DIM(1)));
            p->block.end = dim_min(dim_add(p->block.begin, block_size), tiles.end);
        }
        FOR_RANGE (e, group, groups.begin, groups.end) {
            FOR_TILES (e, columns, has_groups ? NULL : &panels, p->shape.columns, kernel->lanes,
                       REMAINDER_PADDED) {
                FOR_TILES (e, rows, &p->block, p->shape.rows, kernel->product.tile_rows,
                           REMAINDER_SMALLER) {
                    p->group = group.at;
                    p->columns = columns;
                    p->rows = rows;
                    emit_tile(p);
                }
            }
        }
    }
}

void emit_product(Emitter *e, const Kernel *kernel, Span steps, Span panels)
{
    Value hero = kernel->hero;
    Product p = {e,           kernel,
                 hero,        hero->in[0],
                 hero->in[1], kernel->product.shape,
                 hero->type,  target_lanes(e->target, type_bytes(hero->type))};
    find_runs(&p);
    if (dim_is(p.shape.batch, 1)) {
        emit_matrix(&p, steps, panels);
        return;
    }
    Span all_tiles = {DIM(0), dim_ceil_div(p.shape.rows, DIM(kernel->product.tile_rows))};
    FOR_RANGE (e, batch, steps.begin, steps.end) {
        p.batch = batch.at;
        emit_matrix(&p, all_tiles, panels);
    }
}
