/* Software prefetching, spread evenly over a product's arithmetic.
 *
 * The loops are: a block of rows, in it a panel of weights, in that a tile of rows, and in that
 * rounds of a few steps along the depth. The first tile to meet a panel would wait for memory, and
 * the others would leave it idle. So while the tiles use one panel they fetch the next, each an
 * equal part. Take four tiles in a block, and panels of 256 steps by 16 floats:
 *
 *     tile 0 fetches elements 0 to 1023 of the next panel, tile 1 those from 1024, and so on;
 *     1024 elements over 256 steps are 4 a step, so a round of 4 steps fetches one 64-byte line.
 *
 * A stream, which is an input or a result too large for the cache, is fetched in the same way, one
 * block of rows ahead.
 *
 * No address here is tested, and after the last panel or block they do lie outside their buffers.
 * That is safe: a prefetch is a hint, which never faults and changes no byte, and address_at does
 * not tell LLVM that its result is in bounds. A wrong address can only cost time. */
#include "codegen/kernels/product_prefetch.h"

#include "base/integer.h"
#include "ir/product_step.h"

/* For each value in each round. A longer burst would stall the arithmetic. */
enum { MOST_PREFETCHES = 8 };

typedef struct Chooser {
    const Product *p;
    const ProductSchedule *schedule;
    Span round;
    int64_t steps; /* in the round */
    Dim tile;      /* its number within the block */
    Arena *arena;
    Prefetches chosen;
} Chooser;

/* `size` elements of a value, from `first` on. */
typedef struct Stretch {
    Value value;
    Dim first;
    int64_t size;
    CacheLevel level;
} Stretch;

static bool has_nibbles(Value value)
{
    return value->op == OP_PACK && value->panels->has_nibbles;
}

static int64_t line_elements(Value value)
{
    return CACHE_LINE / type_bytes(value->type) << has_nibbles(value);
}

/* Cuts the stretch into equal parts, and spreads one of them over the current tile's depth. */
static void fetch_part(Chooser *c, Stretch stretch, Dim part, int64_t parts)
{
    int64_t depth = max_int(dim_estimate(piece_depth(c->p), 1), 1);
    int64_t part_size = ceil_div(stretch.size, max_int(parts, 1));
    int64_t each_step = ceil_div(part_size, depth), line = line_elements(stretch.value);
    Dim start = dim_add(stretch.first, dim_mul(part, DIM(part_size)));
    Dim done = dim_mul(c->round.begin, DIM(each_step));
    for (int64_t at = 0; at < min_int(each_step * c->steps, MOST_PREFETCHES * line); at += line)
        PUSH(c->arena, c->chosen,
             ((Prefetch){stretch.value, start, dim_add(done, DIM(at)), stretch.level}));
}

/* From the weights in use to those that come next. Panels lie one after another, each in its full
 * depth, but a deep product takes piece 0 of all its panels before piece 1 of the first:
 *
 *     in memory    [panel 0: piece 0, piece 1] [panel 1: piece 0, piece 1]
 *     used                   1st      3rd                2nd      4th */
static Dim distance_to_next_weights(const Product *p)
{
    Dim width = DIM(p->kernel->product.panel_width);
    Dim panel = dim_mul(p->shape.depth, width), piece = dim_mul(piece_depth(p), width);
    if (p->kernel->product.depth_pieces == 1 || p->shape.groups > 1)
        return panel;
    Dim to_first_panel = dim_mul(dim_sub(p->panels.begin, p->columns.number), panel);
    Dim is_last_panel = dim_if_at_most(p->panels.end, dim_add(p->columns.number, DIM(1)));
    return dim_select(is_last_panel, dim_add(to_first_panel, piece), panel);
}

/* A lone tile reads each weight once and is bound by memory. It does best to look a page ahead,
 * unless the core follows such a stream better by itself. Decoding narrow weights holds the loads
 * back, so those are always fetched. */
static void fetch_weights(Chooser *c)
{
    enum { PAGE_LINES = 64 };
    const Product *p = c->p;
    int64_t tiles = c->schedule->typical_tiles;
    bool is_lone = tiles == 1 || (p->rows.size == 1 && !dim_is_static(p->shape.rows));
    if (p->weights->op != OP_PACK || c->schedule->weights_level <= (is_lone ? 2 : 1))
        return;
    if (is_lone && !is_narrow_product(p->hero) && p->e->target->core.streams_best_unaided)
        return;
    Dim in_use = panel_offset(p, dim_mul(p->piece, piece_depth(p)), DIM(0));
    Dim ahead = is_lone ? DIM(PAGE_LINES * line_elements(p->weights)) : distance_to_next_weights(p);
    Stretch next = {p->weights, dim_add(in_use, ahead),
                    dim_estimate(piece_depth(p), 1) * c->schedule->panel_width,
                    is_lone ? FIRST_CACHE : SECOND_CACHE};
    fetch_part(c, next, is_lone ? DIM(0) : c->tile, is_lone ? 1 : tiles);
}

/* Each tile of the block takes a part for each panel that it meets. A block of one tile is over too
 * soon, so it looks two tiles ahead. */
static void fetch_next_block(Chooser *c, Stream stream)
{
    const Product *p = c->p;
    int64_t tiles = c->schedule->typical_tiles;
    int64_t tile_size = stream.row_elements * c->schedule->tile_rows;
    Dim first_tile = dim_add(p->block.begin, DIM(max_int(tiles, 2)));
    Stretch next = {stream.value, dim_mul(first_tile, DIM(tile_size)), tiles * tile_size,
                    SECOND_CACHE};

    int64_t group_panels = ceil_div(p->shape.columns.constant, c->schedule->panel_width);
    Dim panel = dim_add(dim_mul(p->group, DIM(group_panels)), p->columns.number);
    Dim part = dim_add(dim_mul(panel, DIM(tiles)), c->tile);
    fetch_part(c, next, part, p->shape.groups * group_panels * tiles);
}

/* A group's part of a row is a short run, far from its part of the next row, which no hardware
 * foresees. So a tile fetches its own rows' runs of the next group. With runs of two lines, its
 * lines 0, 1, 2, 3 are row 0's first and second, and then row 1's. */
static void fetch_next_group(Chooser *c, Stream stream)
{
    const Product *p = c->p;
    Dim row_size = DIM(stream.row_elements);
    int64_t run = stream.row_elements / p->shape.groups, line = line_elements(stream.value);
    Dim start =
        dim_add(dim_mul(p->rows.first, row_size), dim_mul(dim_add(p->group, DIM(1)), DIM(run)));

    Dim run_lines = DIM(max_int(ceil_div(run, line), 1));
    int64_t rounds = max_int(p->shape.depth.constant / c->steps, 1);
    int64_t each_round = ceil_div(p->rows.size * run_lines.constant, rounds);
    Dim done = dim_mul(dim_div(c->round.begin, DIM(c->steps)), DIM(each_round));
    for (int64_t i = 0; i < min_int(each_round, MOST_PREFETCHES); i++) {
        Dim number = dim_add(done, DIM(i));
        Dim row = dim_div(number, run_lines), line_in_run = dim_mod(number, run_lines);
        Dim offset = dim_add(dim_mul(row, row_size), dim_mul(line_in_run, DIM(line)));
        PUSH(c->arena, c->chosen, ((Prefetch){stream.value, start, offset, SECOND_CACHE}));
    }
}

Prefetches choose_prefetches(Arena *arena, const Product *p, Span round)
{
    const ProductSchedule *schedule = &p->kernel->product;
    Dim tile = dim_min(dim_sub(p->rows.number, p->block.begin), DIM(schedule->typical_tiles - 1));
    Chooser c = {p, schedule, round, dim_sub(round.end, round.begin).constant, tile, arena};
    fetch_weights(&c);
    EACH (stream, schedule->streams) {
        if (schedule->streams_by_group)
            fetch_next_group(&c, *stream);
        else if (!p->rows.is_in_remainder) /* no rows follow, and unmapped memory is slow */
            fetch_next_block(&c, *stream);
    }
    return c.chosen;
}

void emit_prefetches(const Product *p, Span round)
{
    Emitter *e = p->e;
    if (e->target->is_frugal && !e->target->vector_bytes)
        return;
    Prefetches chosen = choose_prefetches(e->arena, p, round);
    EACH (line, chosen) {
        Type type = line->value->type;
        Dim sharing = DIM(1 + has_nibbles(line->value)); /* elements in one of the type */
        Reg start = address_at(e, pointer_to(e, line->value), type,
                               computed(e, dim_div(line->start, sharing)));
        prefetch(e, address_at(e, start, type, dim_div(line->offset, sharing)), line->level);
    }
}
