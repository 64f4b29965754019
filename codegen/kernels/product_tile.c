/* One register tile of a product: its first sums, its run along the depth, and its epilogue. */
#include "base/integer.h"
#include "codegen/kernels/product.h"
#include "codegen/kernels/product_prefetch.h"

Shape result_index(const Product *p, int row, Dim column)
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

/* Where a row's run begins in the input, which may be on its padding. */
static Shape input_index(Product *p, int row, Shape taps, Reg *is_inside)
{
    Emitter *e = p->e;
    Shape index = result_index(p, row, DIM(0));
    index.dims[index.rank - 1] = dim_mul(p->group, dim_of(p->weights, -2));
    *is_inside = truth(e, true);
    for (int axis = 1; p->hero->op == OP_CONV && axis < index.rank - 1; axis++) {
        Window window = p->hero->windows[axis - 1];
        Dim tap = axis <= taps.rank ? taps.dims[axis - 1] : DIM(0);
        index.dims[axis] = window_position(window, index.dims[axis], tap);
        if (window_is_padded(window))
            *is_inside = both(e, *is_inside, within(e, index.dims[axis], dim_of(p->input, axis)));
    }
    return index;
}

Reg row_pointer(Product *p, int row, Shape taps)
{
    Reg is_inside;
    Shape index = input_index(p, row, taps, &is_inside);
    return row_or_fill(p->e, is_inside, p->input, index, p->run_length, p->hero->fill);
}

static Reg is_worth_reading(Product *p, Shape taps)
{
    Reg all_outside = truth(p->e, p->kernel->product.skips_padding);
    for (int r = 0; r < p->rows.size && !is_false(all_outside); r++) {
        Reg is_inside;
        input_index(p, r, taps, &is_inside);
        all_outside = both(p->e, all_outside, negated(p->e, is_inside));
    }
    return negated(p->e, all_outside);
}

static int vector_lanes(const Product *p, int vector)
{
    return (int)min_int(p->lanes, p->columns.size - vector * p->lanes);
}

/* Panels are padded, so their last vector is loaded whole: mixed widths make LLVM spill. */
int sum_lanes(const Product *p, int vector)
{
    int lanes = vector_lanes(p, vector);
    if (p->weights->op != OP_PACK)
        return lanes;
    return vector || p->step.run > 1 ? p->lanes : (int)power_of_two_at_least(lanes);
}

Dim vector_columns(const Product *p, int vector)
{
    return dim_add(dim_add(p->columns.first, DIM(vector * p->lanes)), p->e->lanes.index);
}

/* Enough multiplications in each round to hide the loop's own instructions. */
static int unroll_factor(const Product *p, Dim length)
{
    enum { LEAST_PRODUCTS = 40, MOST_STEPS = 4 };
    int products = p->rows.size * p->vectors * p->step.multiplies << p->step.has_nibbles;
    int steps = (int)min_int(ceil_div(LEAST_PRODUCTS, products), MOST_STEPS);
    if (p->step.instruction == DOT_SPLIT_QUADS) /* there even a counter's register is missed */
        steps = 2 * MOST_STEPS;
    if (!dim_is_static(length) || p->skips_holes)
        return p->chains;
    while (steps > p->chains && length.constant % steps)
        steps--;
    return (int)max_int(steps, p->chains);
}

/* Listing the positions first keeps branches out of both loops. */
static void accumulate_nonzeros(Product *p, Reg row)
{
    Emitter *e = p->e;
    Dim depth = p->shape.depth, last = dim_sub(depth, DIM(1));
    Reg positions = stack_array(e, memory_type(e, TYPE_I16), depth.constant);
    Reg count = variable(e, LLVMConstNull(e->size));
    FOR_TILES (e, k, NULL, depth, 4, REMAINDER_SMALLER) {
        for (int step = 0; step < k.size; step++) {
            Dim position = dim_add(k.first, DIM(step));
            Reg listed = get(e, count);
            Reg x = load_at(e, row, p->type, dim_mul(position, p->run_stride));
            store_at(e, positions, TYPE_I16, dim_between(e, listed, DIM(0), last),
                     dim_value(e, position, memory_type(e, TYPE_I16)));
            Type bits = type_bytes(p->type) == 8 ? TYPE_U64 : TYPE_U32;
            Reg is_nonzero = emit_convert(e, emit_bitcast(e, x, bits), bits, TYPE_BOOL);
            Reg more = LLVMBuildZExt(e->builder, is_nonzero, e->size, "");
            set(e, count, LLVMBuildAdd(e->builder, listed, more, ""));
        }
    }
    FOR_TILES (e, i, NULL, dim_between(e, get(e, count), DIM(0), depth), p->chains,
               REMAINDER_SMALLER) {
        for (int step = 0; step < i.size; step++) {
            Reg k = load_at(e, positions, TYPE_I16, dim_add(i.first, DIM(step)));
            accumulate_step(p, p->sums[step], &row, DIM(0), dim_between(e, k, DIM(0), last));
        }
    }
}

/* The part of `extent` that this piece of the depth covers. */
static Span piece_of(const Product *p, Dim extent)
{
    Dim size = dim_div(extent, DIM(p->kernel->product.depth_pieces));
    return (Span){dim_mul(p->piece, size), dim_mul(dim_add(p->piece, DIM(1)), size)};
}

static void accumulate_run(Product *p, Shape taps)
{
    Emitter *e = p->e;
    Reg pointers[MAX_ROWS];
    for (int r = 0; r < p->rows.size; r++)
        pointers[r] = row_pointer(p, r, taps);
    Dim depth =
        dim_mul(index_offset(taps, shape_range(p->weights->shape, 0, taps.rank)), p->run_length);
    Span run = taps.rank ? (Span){DIM(0), p->run_length} : piece_of(p, p->run_length);
    Dim step = DIM(step_depth(p->step)), length = dim_div(dim_sub(run.end, run.begin), step);
    int unroll = unroll_factor(p, length);
    Span rounds = {DIM(0), dim_ceil_div(length, DIM(unroll))};
    FOR_BLOCKS (&p->long_sum, block, rounds) {
        FOR_TILES (e, k, &block.rounds, length, unroll, REMAINDER_SMALLER) {
            Dim first = dim_add(run.begin, dim_mul(k.first, step));
            Dim in_piece = dim_sub(dim_add(depth, first), piece_of(p, p->shape.depth).begin);
            emit_prefetches(p, (Span){in_piece, dim_add(in_piece, dim_mul(DIM(k.size), step))});
            for (int i = 0; i < k.size; i++)
                accumulate_step(p, p->sums[i % p->chains], pointers, depth,
                                dim_add(first, dim_mul(DIM(i), step)));
        }
    }
}

static void accumulate_taps(Product *p, Shape taps)
{
    Emitter *e = p->e;
    if (taps.rank == p->tap_rank) {
        IF (e, is_worth_reading(p, taps))
            accumulate_run(p, taps);
        return;
    }
    Dim size = p->hero->windows[taps.rank].size;
    Span span = taps.rank ? (Span){DIM(0), size} : piece_of(p, size);
    FOR (e, tap, dim_sub(span.end, span.begin))
        accumulate_taps(p, shape_join(taps, SHAPE(dim_add(span.begin, tap.at))));
}

static void accumulate_piece(Product *p)
{
    /* Rounds between two carries, which move a whole tile through memory. */
    enum { BLOCK = 256 };
    Reg *sums = NEW_ARRAY(p->e->arena, Reg, p->chains * p->rows.size * p->vectors);
    int count = 0;
    for (int chain = 0; chain < p->chains; chain++)
        for (int at = 0; at < p->rows.size * p->vectors; at++)
            sums[count++] = p->sums[chain][at / p->vectors][at % p->vectors];
    p->long_sum = long_sum_begin(p->e, OP_ADD, p->type, sums, count, piece_depth(p), BLOCK);
    reorder_sums(p, p->sums[0]);
    accumulate_taps(p, SCALAR);
    reorder_sums(p, p->sums[0]);
    long_sum_end(&p->long_sum);
}

static Dim result_offset(const Product *p, int row, int vector)
{
    return root_offset(p->e, result_index(p, row, vector_columns(p, vector)), p->hero->shape);
}

static Reg as_sum(const Product *p, Reg x, int vector)
{
    Reg zero = LLVMConstNull(register_type(p->e, p->type));
    return pad_lanes(p->e, splat(p->e, x, p->e->lanes.count), sum_lanes(p, vector), zero);
}

static void declare_sums(Product *p)
{
    int rows = (int)round_up(p->rows.size, p->step.instruction == DOT_SIGNED_OCTETS ? 2 : 1);
    for (int v = 0; v < p->vectors; v++) {
        Reg zeros = LLVMConstNull(with_lanes(register_type(p->e, p->type), sum_lanes(p, v)));
        for (int chain = 0; chain < p->chains; chain++)
            for (int r = 0; r < rows; r++)
                p->sums[chain][r][v] = variable(p->e, zeros);
    }
}

/* The first piece of the depth begins at the bias, and each later one at zero. */
static void begin_sums(Product *p)
{
    Emitter *e = p->e;
    Value bias_sum = p->kernel->product.bias_sum;
    Reg zero = LLVMConstNull(register_type(e, p->type));
    for (int v = 0; v < p->vectors; v++) {
        Reg start = zero;
        use_lanes(e, vector_lanes(p, v));
        if (bias_sum) {
            Value bias = bias_sum->in[bias_sum->in[0] == p->hero];
            start = element_at(e, bias, result_index(p, 0, vector_columns(p, v)));
            start = as_sum(p, choose(e, below(e, DIM(0), p->piece), zero, start), v);
        }
        for (int chain = 0; chain < p->chains; chain++)
            for (int r = 0; r < p->rows.size; r++)
                set(e, p->sums[chain][r][v], chain ? zero : start);
    }
    use_lanes(e, 1);
}

static void add_earlier_pieces(Product *p)
{
    Emitter *e = p->e;
    for (int at = 0; at < p->rows.size * p->vectors; at++) {
        int r = at / p->vectors, v = at % p->vectors;
        use_lanes(e, vector_lanes(p, v));
        Reg so_far = load_at(e, pointer_to(e, p->kernel->root), p->type, result_offset(p, r, v));
        so_far = as_sum(p, so_far, v);
        Reg sum = p->sums[0][r][v];
        set(e, sum, emit_binary(e, OP_ADD, p->type, get(e, sum), so_far));
    }
}

/* Adding all the sums up finds a NaN in any of them with one test. */
static Reg has_nan(Product *p)
{
    Emitter *e = p->e;
    Reg zero = LLVMConstNull(register_type(e, p->type)), all = NULL;
    for (int chain = 0; chain < p->chains; chain++) {
        for (int at = 0; at < p->rows.size * p->vectors; at++) {
            Reg sum = get(e, p->sums[chain][at / p->vectors][at % p->vectors]);
            all = all ? emit_binary(e, OP_ADD, p->type, all, pad_lanes(e, sum, lanes_of(all), zero))
                      : sum;
        }
    }
    return any_lane(e, emit_binary(e, OP_NE, p->type, all, all));
}

static void finish_sums(Product *p, bool is_complete)
{
    Emitter *e = p->e;
    Value finished = p->kernel->product.bias_sum ? p->kernel->product.bias_sum : p->hero;
    for (int at = 0; at < p->rows.size * p->vectors; at++) {
        int r = at / p->vectors, v = at % p->vectors;
        Reg sum = get(e, p->sums[0][r][v]);
        for (int chain = 1; chain < p->chains; chain++)
            sum = emit_binary(e, OP_ADD, p->type, sum, get(e, p->sums[chain][r][v]));
        use_lanes(e, vector_lanes(p, v));
        sum = lane_range(e, sum, 0, e->lanes.count);
        Dim column = vector_columns(p, v);
        IF (e, p->columns.is_padded ? below(e, column, p->shape.columns) : truth(e, true)) {
            if (is_complete)
                finish_element(e, finished, result_index(p, r, column), sum);
            else
                store_at(e, pointer_to(e, p->kernel->root), p->type, result_offset(p, r, v), sum);
        }
    }
}

void emit_product_tile(Product *p)
{
    /* A multiplier takes several cycles, so a small tile splits its depth over separate sums. */
    enum { LEAST_SUMS = 8 };
    p->vectors = (int)ceil_div(p->columns.size, p->lanes);
    p->chains = (int)min_int(max_int(LEAST_SUMS / (p->rows.size * p->vectors), 1), MAX_CHAINS);
    bool has_blocks = p->hero->in_count > PRODUCT_SCALES;
    if (has_blocks || p->step.instruction == DOT_SIGNED_OCTETS ||
        (!p->e->target->vector_bytes && type_is(p->type, CLASS_INTEGER)))
        p->chains = 1;
    declare_sums(p);
    begin_sums(p);
    if (has_blocks)
        accumulate_blocks(p);
    else if (p->kernel->product.skips_zeros && p->rows.size == 1)
        accumulate_nonzeros(p, row_pointer(p, 0, SCALAR));
    else
        accumulate_piece(p);
    /* Holes were multiplied as zeros, which is right unless one met a NaN or an infinity. */
    IF (p->e, p->hero->has_holes ? has_nan(p) : truth(p->e, false)) {
        p->skips_holes = true;
        begin_sums(p);
        accumulate_piece(p);
        p->skips_holes = false;
    }
    IF (p->e, below(p->e, DIM(0), p->piece))
        add_earlier_pieces(p);
    Reg is_complete = at_most(p->e, DIM(p->kernel->product.depth_pieces - 1), p->piece);
    IF (p->e, is_complete)
        finish_sums(p, true);
    IF (p->e, negated(p->e, is_complete))
        finish_sums(p, false);
}
