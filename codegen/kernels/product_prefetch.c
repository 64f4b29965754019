/* Fetches what a product needs next while it computes: the next panel of weights, and the next
 * block's rows of every value that is too large for the cache. */
#include "base/integer.h"
#include "codegen/kernels/product.h"

enum { CACHE_LINE = 64, MOST_PREFETCHES = 8 };

static Dim piece_depth(const Product *p)
{
    return dim_div(p->shape.depth, DIM(p->kernel->product.depth_pieces));
}

static Dim current_weights(const Product *p)
{
    return panel_offset(p, dim_mul(p->piece, piece_depth(p)), DIM(0));
}

/* Where the weights begin that follow this piece of this panel. */
static Dim next_weights(const Product *p)
{
    Dim here = current_weights(p);
    Dim panel = dim_mul(p->shape.depth, DIM(p->kernel->lanes));
    if (p->kernel->product.depth_pieces == 1 || p->shape.groups > 1)
        return dim_add(here, panel);
    Dim back = dim_mul(dim_sub(p->panels.begin, p->columns.number), panel);
    Dim deeper = dim_add(back, dim_mul(piece_depth(p), DIM(p->kernel->lanes)));
    Dim is_last = dim_if_at_most(p->panels.end, dim_add(p->columns.number, DIM(1)));
    return dim_add(here, dim_select(is_last, deeper, panel));
}

/* Of the turns that share the fetching of `size` elements from `first` on, this is `turn`. Each
 * spreads its part over its depth, since a burst of prefetches would stall. */
static void prefetch_share(Product *p, Value value, Dim first, int64_t size, Dim turn,
                           int64_t turns, Span depths)
{
    Emitter *e = p->e;
    int64_t depth = max_int(dim_estimate(piece_depth(p), 1), 1);
    int64_t part = ceil_div(size, max_int(turns, 1));
    int64_t pace = ceil_div(part, depth), line = CACHE_LINE / type_bytes(value->type);
    Dim start = computed(e, dim_add(first, dim_mul(turn, DIM(part))));
    Dim here = dim_add(start, dim_mul(depths.begin, DIM(pace)));
    int64_t reach =
        min_int(pace * dim_sub(depths.end, depths.begin).constant, MOST_PREFETCHES * line);
    for (int64_t at = 0; at < reach; at += line)
        prefetch(e, address_at(e, pointer_to(e, value), value->type, dim_add(here, DIM(at))));
}

/* While a block works on one panel, it fetches the next. A lone row is bound by memory, and does
 * best to look just a page ahead. */
static void prefetch_weights(Product *p, Dim turn, Span depths)
{
    enum { PAGE_BYTES = 4096 };
    const ProductSchedule *schedule = &p->kernel->product;
    int64_t size = dim_estimate(piece_depth(p), 1) * p->kernel->lanes;
    bool is_lone =
        schedule->typical_tiles == 1 || (p->rows.size == 1 && !dim_is_static(p->shape.rows));
    if (p->weights->op != OP_PACK || schedule->weights_level <= (is_lone ? 2 : 1))
        return;
    if (is_lone)
        prefetch_share(p, p->weights,
                       dim_add(current_weights(p), DIM(PAGE_BYTES / type_bytes(p->type))), size,
                       DIM(0), 1, depths);
    else
        prefetch_share(p, p->weights, next_weights(p), size, turn, schedule->typical_tiles, depths);
}

/* A group's part of each row is a short run, far from the next, which no hardware foresees. So each
 * round along the depth fetches a few lines of the next group's runs, one row after another. */
static void prefetch_next_group(Product *p, Stream stream, Span depths)
{
    Emitter *e = p->e;
    Type type = stream.value->type;
    int64_t run = stream.row_elements / p->shape.groups, line = CACHE_LINE / type_bytes(type);
    int64_t lines = max_int(ceil_div(run, line), 1),
            step = dim_sub(depths.end, depths.begin).constant;
    int64_t count = ceil_div(p->rows.size * lines, max_int(p->shape.depth.constant / step, 1));
    Dim corner = dim_add(dim_mul(p->rows.first, DIM(stream.row_elements)),
                         dim_mul(dim_add(p->group, DIM(1)), DIM(run)));
    Reg first = address_at(e, pointer_to(e, stream.value), type, corner);
    for (int64_t i = 0; i < min_int(count, MOST_PREFETCHES); i++) {
        Dim turn = dim_add(dim_mul(dim_div(depths.begin, DIM(step)), DIM(count)), DIM(i));
        Dim row = dim_mul(dim_div(turn, DIM(lines)), DIM(stream.row_elements));
        prefetch(e, address_at(e, first, type,
                               dim_add(row, dim_mul(dim_mod(turn, DIM(lines)), DIM(line)))));
    }
}

void prefetch_ahead(Product *p, Span depths)
{
    const ProductSchedule *schedule = &p->kernel->product;
    int64_t tiles = schedule->typical_tiles;
    Dim turn = dim_min(dim_sub(p->rows.number, p->block.begin), DIM(tiles - 1));
    prefetch_weights(p, turn, depths);
    EACH (stream, schedule->streams) {
        if (schedule->streams_by_group) {
            prefetch_next_group(p, *stream, depths);
            continue;
        }
        if (p->rows.is_in_remainder)
            continue; /* no rows follow, and a prefetch of unmapped memory is slow */
        int64_t panels = ceil_div(p->shape.columns.constant, p->kernel->lanes);
        int64_t tile = stream->row_elements * schedule->tile_rows;
        Dim panel = dim_add(dim_mul(p->group, DIM(panels)), p->columns.number);
        Dim next = dim_add(p->block.begin, DIM(max_int(tiles, 2)));
        prefetch_share(p, stream->value, dim_mul(next, DIM(tile)), tiles * tile,
                       dim_add(dim_mul(panel, DIM(tiles)), turn), tiles * panels * p->shape.groups,
                       depths);
    }
}
