/* The plainest kernel: every element of the root, in order, a vector at a time. */
#include "base/integer.h"
#include "codegen/kernels/kernels.h"

static void store_element(Emitter *e, const Kernel *kernel, Shape at)
{
    Value root = kernel->root;
    Reg element = element_at(e, root, index_reshape(at, kernel->map.loops, root->shape));
    store_at(e, pointer_to(e, root), root->type, root_offset(e, at, kernel->map.loops), element);
}

/* `count` positions of the inner axis, from the one in `first`. */
static void emit_run(Emitter *e, const Kernel *kernel, Shape first, Dim count, const Span *rounds)
{
    enum { INNER = 2 };
    int lanes = kernel->lanes;
    Dim start = first.dims[INNER];
    if (kernel->map.unroll == 1) {
        FOR_TILES (e, j, rounds, count, lanes, REMAINDER_MASKED)
            store_element(e, kernel, shape_with(first, INNER, dim_add(start, j.at)));
        return;
    }
    FOR_TILES (e, round, rounds, count, lanes * kernel->map.unroll, REMAINDER_PADDED) {
        Dim begin = dim_add(start, round.first);
        if (round.is_padded) {
            FOR_LANES (e, j, dim_sub(count, round.first), lanes)
                store_element(e, kernel, shape_with(first, INNER, dim_add(begin, j.at)));
        }
        for (int done = 0; done < round.size && !round.is_padded; done += lanes) {
            use_lanes(e, (int)min_int(lanes, round.size - done));
            Dim at = dim_add(dim_add(begin, DIM(done)), e->lanes.index);
            store_element(e, kernel, shape_with(first, INNER, at));
        }
    }
}

void emit_map(Emitter *e, const Kernel *kernel, Span steps)
{
    const MapSchedule *map = &kernel->map;
    Dim inner = map->loops.dims[2];
    if (map->is_flat) {
        emit_run(e, kernel, SHAPE(DIM(0), DIM(0), DIM(0)), inner, &steps);
        return;
    }
    FOR_RANGE (e, outer, steps.begin, steps.end) {
        FOR (e, middle, map->loops.dims[1]) {
            for (int piece = 0; piece <= map->cut_count; piece++) {
                Dim begin = piece ? DIM(map->cuts[piece - 1]) : DIM(0);
                Dim end = piece < map->cut_count ? DIM(map->cuts[piece]) : inner;
                emit_run(e, kernel, SHAPE(outer.at, middle.at, begin), dim_sub(end, begin), NULL);
            }
        }
    }
}
