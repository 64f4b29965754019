/* Pooling and depthwise convolution. Vectors run along the channels, and a tile of neighbouring
 * pixels shares the inputs that their windows have in common. Taps on padding are skipped: by the
 * bounds of a loop, or along the width by emitting the tiles at each edge separately. */
#include "base/integer.h"
#include "codegen/kernels/kernels.h"
#include "codegen/kernels/long_sum.h"

enum { MAX_PIXELS = 8, MOST_UNROLLED_TAPS = 7, MOST_EDGE_TILES = 3 };

typedef struct Sweep {
    Emitter *e;
    Value hero;
    int lanes;
    int width_axis;
    Window across; /* the window along the width */

    Shape first; /* the result's index of the tile's first pixel */
    int pixels;
    bool is_interior; /* along the width */
    Reg totals[MAX_PIXELS];
    LongSum sum;
} Sweep;

/* The taps that fall inside the input, for one output position. */
static Span taps_inside(Window window, Dim output, Dim size)
{
    Dim start = window_position(window, output, DIM(0)), dilation = DIM(window.dilation);
    Span taps = {DIM(0), window.size};
    if (dim_high(window.low) > 0)
        taps.begin = dim_max(taps.begin, dim_ceil_div(dim_sub(DIM(0), start), dilation));
    if (dim_high(window.high) > 0)
        taps.end = dim_min(taps.end, dim_ceil_div(dim_sub(size, start), dilation));
    return taps;
}

static Reg weight_at(const Sweep *s, Shape taps, Dim tap)
{
    if (s->hero->op != OP_CONV)
        return NULL;
    Dim channels = s->first.dims[s->width_axis + 1];
    Value filter = s->hero->in[1];
    Reg weight = element_at(s->e, filter, shape_join(taps, SHAPE(tap, DIM(0), channels)));
    return emit_convert(s->e, weight, filter->type, s->hero->type);
}

static Dim column_of(const Sweep *s, int pixel, Dim tap)
{
    return window_position(s->across, dim_add(s->first.dims[s->width_axis], DIM(pixel)), tap);
}

static Reg pool_step(Emitter *e, Value pool, Reg x, Reg total)
{
    if (!window_skips_nan(pool->combine, pool->type))
        return emit_binary(e, pool->combine, pool->type, x, total);
    return emit_extreme_number(e, pool->combine, x, total);
}

static void accumulate(const Sweep *s, Shape input, int pixel, Dim tap, Reg weight)
{
    Emitter *e = s->e;
    Reg x =
        element_at(e, s->hero->in[0], shape_with(input, s->width_axis, column_of(s, pixel, tap)));
    x = emit_convert(e, x, s->hero->in[0]->type, s->hero->type);
    if (s->hero->input_zero)
        x = emit_binary(e, OP_SUB, s->hero->type, x, int_like(e, x, s->hero->input_zero));
    Reg total = get(e, s->totals[pixel]);
    set(e, s->totals[pixel],
        weight ? emit_multiply_add(e, s->hero->type, x, weight, total)
               : pool_step(e, s->hero, x, total));
}

static bool has_few_taps(Window window)
{
    return dim_is_static(window.size) && window.size.constant <= MOST_UNROLLED_TAPS;
}

/* In the order of the input's columns, so that each is loaded once and is soon dead. */
static void accumulate_unrolled(const Sweep *s, Shape input, Shape taps)
{
    int count = (int)s->across.size.constant, next_pixels[MOST_UNROLLED_TAPS] = {0};
    Reg weights[MOST_UNROLLED_TAPS] = {0};
    for (int tap = 0; tap < count; tap++)
        weights[tap] = weight_at(s, taps, DIM(tap));
    for (int left = count * s->pixels; left > 0; left--) {
        int best = count - 1;
        for (int tap = count - 2; tap >= 0; tap--)
            if (next_pixels[tap] < s->pixels &&
                (next_pixels[best] == s->pixels ||
                 dim_less(column_of(s, next_pixels[tap], DIM(tap)),
                          column_of(s, next_pixels[best], DIM(best)))))
                best = tap;
        int pixel = next_pixels[best]++;
        Dim column = column_of(s, pixel, DIM(best)), width = dim_of(s->hero->in[0], s->width_axis);
        IF (s->e, s->is_interior ? truth(s->e, true) : within(s->e, column, width))
            accumulate(s, input, pixel, DIM(best), weights[best]);
    }
}

static void accumulate_taps(const Sweep *s, Shape input, Shape taps)
{
    int axis = taps.rank + 1;
    bool is_across = axis == s->width_axis;
    if (is_across && has_few_taps(s->across) && (s->is_interior || s->pixels > 1)) {
        FOR_BLOCKS (&s->sum, block, ((Span){DIM(0), s->across.size}))
            accumulate_unrolled(s, input, taps);
        return;
    }
    Window window = s->hero->windows[taps.rank];
    Span inside = is_across && s->is_interior
                      ? (Span){DIM(0), window.size}
                      : taps_inside(window, s->first.dims[axis], dim_of(s->hero->in[0], axis));
    if (!is_across) {
        FOR_RANGE (s->e, tap, inside.begin, inside.end) {
            Dim position = window_position(window, s->first.dims[axis], tap.at);
            accumulate_taps(s, shape_with(input, axis, position), shape_join(taps, SHAPE(tap.at)));
        }
        return;
    }
    FOR_BLOCKS (&s->sum, block, inside) {
        FOR_RANGE (s->e, tap, block.rounds.begin, block.rounds.end) {
            Reg weight = weight_at(s, taps, tap.at);
            for (int pixel = 0; pixel < s->pixels; pixel++)
                accumulate(s, input, pixel, tap.at, weight);
        }
    }
}

static Dim count_taps(const Sweep *s)
{
    Dim taps = DIM(1);
    for (int axis = 0; axis < s->width_axis; axis++)
        taps = dim_mul(taps, s->hero->windows[axis].size);
    return taps;
}

static void emit_tile(Sweep *s, Shape row, Dim x, int pixels, bool is_interior)
{
    Emitter *e = s->e;
    Opcode combine = s->hero->op == OP_CONV ? OP_ADD : s->hero->combine;
    s->pixels = pixels;
    s->is_interior = is_interior;
    FOR_LANES (e, channels, dim_of(s->hero, -1), s->lanes) {
        s->first = shape_join(row, SHAPE(x, channels.at));
        for (int pixel = 0; pixel < pixels; pixel++)
            s->totals[pixel] =
                variable(e, splat(e, emit_identity(e, combine, s->hero->type), channels.size));
        s->sum =
            long_sum_begin(e, combine, s->hero->type, s->totals, pixels, count_taps(s), SUM_BLOCK);
        accumulate_taps(s, s->first, SCALAR);
        long_sum_end(&s->sum);
        for (int pixel = 0; pixel < pixels; pixel++)
            finish_element(e, s->hero, shape_with(s->first, s->width_axis, dim_add(x, DIM(pixel))),
                           get(e, s->totals[pixel]));
    }
}

static void emit_edge(Sweep *s, Shape row, Dim begin, Dim end, int pixels)
{
    if (has_few_taps(s->across) && dim_is_static(begin) && dim_is_static(end) &&
        end.constant - begin.constant <= (int64_t)MOST_EDGE_TILES * pixels) {
        for (int64_t x = begin.constant; x < end.constant; x += pixels)
            emit_tile(s, row, DIM(x), (int)min_int(pixels, end.constant - x), false);
        return;
    }
    FOR_RANGE (s->e, x, begin, end)
        emit_tile(s, row, x.at, 1, false);
}

void emit_window(Emitter *e, const Kernel *kernel, Span steps)
{
    Value hero = kernel->hero;
    int axis = rank_of(hero) - 2, pixels = kernel->tile_pixels;
    Sweep s = {e, hero, kernel->lanes, axis, hero->windows[axis - 1]};

    /* The outputs from `begin` to `end` read no padding along the width. */
    Dim width = dim_of(hero, axis), stride = DIM(s.across.stride), tile = DIM(pixels);
    Dim reach = window_position(s.across, DIM(0), dim_sub(s.across.size, DIM(1)));
    Dim begin = dim_ceil_div(s.across.low, stride);
    Dim end = dim_min(dim_ceil_div(dim_sub(dim_of(hero->in[0], axis), reach), stride), width);
    if (dim_is_static(width) && has_few_taps(s.across))
        begin = dim_mul(dim_ceil_div(begin, tile), tile);
    begin = computed(e, dim_clamp(begin, DIM(0), width));
    Dim tiles = computed(e, dim_max(dim_div(dim_sub(end, begin), tile), DIM(0)));

    FOR_RANGE (e, step, steps.begin, steps.end) {
        Shape row = index_unflatten(step.at, shape_range(hero->shape, 0, axis));
        emit_edge(&s, row, DIM(0), begin, pixels);
        FOR (e, t, tiles)
            emit_tile(&s, row, dim_add(begin, dim_mul(t.at, tile)), pixels, true);
        emit_edge(&s, row, dim_add(begin, dim_mul(tiles, tile)), width, pixels);
    }
}
