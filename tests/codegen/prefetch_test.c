/* A prefetch changes no result, so no other test would notice a wrong one. These walk a product's
 * loops with plain numbers, and check that all that comes next is fetched, and nothing else. */
#include "codegen/kernels/product_prefetch.h"
#include "tests/support/test.h"

#include <string.h>

enum { DEPTH = 256, WIDTH = 16, PANELS = 3, TILE_ROWS = 6, TILES = 4, ROUND = 4 };
enum { LINE = CACHE_LINE / 4, PANEL = DEPTH * WIDTH, MOST_LINES = 1 << 13 };

typedef struct Walk {
    Arena *arena;
    Inst weights, input, dot;
    Value operands[2];
    Panels panels;
    Kernel kernel;
    Target target;
    Emitter emitter;
    Product p;
    bool is_fetched[MOST_LINES];
} Walk;

static Walk *begin(Arena *arena, int groups)
{
    Walk *w = NEW(arena, Walk);
    Dim columns = DIM(PANELS * WIDTH);
    ProductShape shape = {DIM(1), DIM(100 * TILE_ROWS), DIM(DEPTH), columns, groups};
    w->arena = arena;
    w->panels = (Panels){0, groups, WIDTH};
    w->weights = (Inst){OP_PACK, TYPE_F32, .panels = &w->panels,
                        .shape = SHAPE(DIM(DEPTH), dim_mul(columns, DIM(groups)))};
    w->input = (Inst){OP_PARAMETER, TYPE_F32};
    w->operands[0] = &w->input;
    w->operands[1] = &w->weights;
    w->dot = (Inst){OP_DOT, TYPE_F32, .in_count = 2, .in = w->operands};
    w->kernel.product = (ProductSchedule){shape,
                                          .tile_rows = TILE_ROWS,
                                          .panel_width = WIDTH,
                                          .depth_pieces = 1,
                                          .typical_tiles = TILES,
                                          .weights_level = 3};
    w->emitter.target = &w->target;
    w->p = (Product){.e = &w->emitter,
                     .kernel = &w->kernel,
                     .hero = &w->dot,
                     .weights = &w->weights,
                     .shape = shape,
                     .type = TYPE_F32,
                     .panels = {DIM(0), DIM(PANELS)}};
    return w;
}

/* One block meets one panel. */
static void run_block(Walk *w, int64_t panel, Value watched)
{
    Product *p = &w->p;
    p->columns.number = DIM(panel);
    for (int64_t tile = 0; tile < w->kernel.product.typical_tiles; tile++) {
        Dim number = dim_add(p->block.begin, DIM(tile));
        p->rows =
            (Tiles){.number = number, .first = dim_mul(number, DIM(TILE_ROWS)), .size = TILE_ROWS};
        for (int64_t k = 0; k < piece_depth(p).constant; k += ROUND) {
            Prefetches chosen = choose_prefetches(w->arena, p, (Span){DIM(k), DIM(k + ROUND)});
            EACH (it, chosen) {
                int64_t line = dim_add(it->start, it->offset).constant / LINE;
                assert_in_range(line, 0, MOST_LINES - 1);
                w->is_fetched[line] |= it->value == watched;
            }
        }
    }
}

/* Exactly these elements have been fetched since the last call. */
static void expect_fetched(Walk *w, int first, int size)
{
    for (int line = 0; line < MOST_LINES; line++)
        if (w->is_fetched[line] != (line * LINE >= first && line * LINE < first + size))
            fail_msg("line %d was %s", line, w->is_fetched[line] ? "fetched" : "missed");
    memset(w->is_fetched, 0, sizeof w->is_fetched);
}

static void a_block_fetches_the_next_panel(void **state)
{
    Walk *w = begin(*state, 1);
    w->p.block.begin = DIM(2 * TILES);
    run_block(w, 1, &w->weights);
    expect_fetched(w, 2 * PANEL, PANEL);

    w->kernel.product.weights_level = 1;
    run_block(w, 1, &w->weights);
    expect_fetched(w, 0, 0);
}

static void the_last_panel_fetches_the_next_piece_of_the_first(void **state)
{
    Walk *w = begin(*state, 1);
    w->kernel.product.depth_pieces = 2;
    run_block(w, 0, &w->weights);
    expect_fetched(w, PANEL, PANEL / 2);
    run_block(w, PANELS - 1, &w->weights);
    expect_fetched(w, PANEL / 2, PANEL / 2);
}

static void a_lone_tile_looks_a_page_ahead(void **state)
{
    Walk *w = begin(*state, 1);
    w->kernel.product.typical_tiles = 1;
    run_block(w, 1, &w->weights);
    expect_fetched(w, PANEL + 1024, PANEL);

    w->target.core.streams_best_unaided = true;
    run_block(w, 1, &w->weights);
    expect_fetched(w, 0, 0);

    w->weights.type = TYPE_F16; /* a page now holds twice as many */
    run_block(w, 1, &w->weights);
    assert_true(w->is_fetched[(PANEL + 2048) / LINE]);
}

static void a_block_fetches_the_next_rows_of_a_stream(void **state)
{
    enum { ROW = 512, BLOCK = TILES * TILE_ROWS * ROW };
    Walk *w = begin(*state, 1);
    PUSH(w->arena, w->kernel.product.streams, ((Stream){&w->input, ROW}));
    w->p.block.begin = DIM(TILES);
    for (int panel = 0; panel < PANELS; panel++)
        run_block(w, panel, &w->input);
    expect_fetched(w, 2 * BLOCK, BLOCK);
}

static void a_group_fetches_the_runs_of_the_next(void **state)
{
    enum { GROUPS = 4, ROW = GROUPS * DEPTH };
    Walk *w = begin(*state, GROUPS);
    PUSH(w->arena, w->kernel.product.streams, ((Stream){&w->input, ROW}));
    w->kernel.product.streams_by_group = true;
    w->p.group = DIM(1);
    run_block(w, 0, &w->input);
    /* Rounding up may take the last tile into later rows, but never into another group. */
    for (int line = 0; line < MOST_LINES; line++) {
        bool is_next_group = line * LINE % ROW / DEPTH == 2;
        if (!is_next_group || line * LINE / ROW < TILES * TILE_ROWS)
            assert_int_equal(w->is_fetched[line], is_next_group);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(a_block_fetches_the_next_panel),
        TEST(the_last_panel_fetches_the_next_piece_of_the_first),
        TEST(a_lone_tile_looks_a_page_ahead),
        TEST(a_block_fetches_the_next_rows_of_a_stream),
        TEST(a_group_fetches_the_runs_of_the_next),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
