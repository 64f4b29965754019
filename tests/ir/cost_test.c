#include "ir/builder.h"
#include "ir/cost.h"
#include "tests/support/test.h"

/* Eight float lanes, and peaks of which a kernel attains 40 FLOPs and 20 bytes a nanosecond. */
static const Target target = {.vector_bytes = 32,
                              .l2_bytes = 1 << 19,
                              .flops_per_ns = 64,
                              .l2_bytes_per_ns = 32,
                              .memory_bytes_per_ns = 4};

typedef struct Fixture {
    Builder b;
    Dim n;
    Assumed ten; /* n is 10 */
} Fixture;

static Fixture fixture_create(Arena *arena)
{
    Diag *diag = NEW(arena, Diag);
    diag->arena = arena;
    Program *program = program_create(arena);
    Symbol *n = symbol_create(program->pool, "n", SYMBOL_ENTRY, 0, DIM_SYMBOL_LIMIT);
    PUSH(arena, program->entry_symbols, n);
    return (Fixture){builder_create(program, diag), n->dim,
                     assume_entry_sizes(arena, program, (const int64_t[]){10})};
}

static void a_product_counts_its_multiply_adds(void **state)
{
    Fixture f = fixture_create(*state);
    Value x = ir_parameter(&f.b, TYPE_F32, SHAPE(f.n, DIM(64)));
    Value w = ir_parameter(&f.b, TYPE_F32, SHAPE(DIM(64), DIM(16)));
    Value product = ir_dot(&f.b, x, w);

    Cost cost = inst_cost(product, &target, f.ten);
    assert_int_equal(cost.flops, 2 * 10 * 64 * 16);
    assert_int_equal(cost.compute_ns, 2 * 10 * 64 * 16 / 40);
    assert_int_equal(cost.bytes, 4 * (10 * 64 + 64 * 16 + 10 * 16));
    assert_int_equal(cost.memory_ns, cost.bytes / 20);
    assert_false(cost.inaccurate);

    Cost guess = inst_cost(product, &target, (Assumed){.fallback = 1});
    assert_int_equal(guess.flops, 2 * 64 * 16);
    assert_true(guess.inaccurate);
}

static void doubles_take_twice_as_long_and_a_broadcast_is_read_once(void **state)
{
    Fixture f = fixture_create(*state);
    Value x = ir_parameter(&f.b, TYPE_F64, SHAPE(f.n, DIM(64)));
    Value row = ir_parameter(&f.b, TYPE_F64, SHAPE(DIM(64)));
    Cost cost = inst_cost(ir_add(&f.b, x, row), &target, f.ten);
    assert_int_equal(cost.flops, 640);
    assert_int_equal(cost.compute_ns, 640 / 10);
    assert_int_equal(cost.bytes, 8 * (640 + 64 + 640));
    Value flat = ir_reshape(&f.b, x, SHAPE(dim_mul(f.n, DIM(64))));
    assert_int_equal(cost_time(inst_cost(flat, &target, f.ten)), 0);
}

static void a_counted_loop_repeats_its_body(void **state)
{
    Fixture f = fixture_create(*state);
    Value x = ir_parameter(&f.b, TYPE_F32, SHAPE(DIM(4)));
    Value fed_trips = ir_parameter(&f.b, TYPE_I32, SCALAR);
    Loop outer = ir_for_begin(&f.b, ir_dim(&f.b, TYPE_I32, f.n), &x, 1);
    Loop inner = ir_for_begin(&f.b, ir_int(&f.b, TYPE_I32, 7), &x, 1);
    Value counted = x = ir_exp(&f.b, x);
    ir_for_end(&f.b, &inner);
    ir_for_end(&f.b, &outer);
    Loop open = ir_for_begin(&f.b, fed_trips, &x, 1);
    Value unknown = x = ir_exp(&f.b, x);
    ir_for_end(&f.b, &open);

    bool guessed = false;
    assert_int_equal(region_runs(counted->region, f.ten, &guessed), 70);
    assert_false(guessed);
    assert_int_equal(region_runs(unknown->region, f.ten, &guessed), 1);
    assert_true(guessed);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(a_product_counts_its_multiply_adds),
        TEST(doubles_take_twice_as_long_and_a_broadcast_is_read_once),
        TEST(a_counted_loop_repeats_its_body),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
