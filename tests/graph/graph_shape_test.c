#include "graph/graph_shape.h"
#include "tests/support/test.h"

#define S(...) ((GraphShape){COUNT_OF(((int64_t[]){__VA_ARGS__})), (int64_t[]){__VA_ARGS__}})
#define NO_AXES ((GraphShape){0})
#define NO_RANK ((GraphShape){-1})
#define SYMBOLS(state) (&(GraphSymbols){*(state), dim_pool_create(*(state))})

static void tells_what_is_known(void **state)
{
    assert_int_equal(graph_shape_knowledge(S(2, 0)), SIZE_KNOWN);
    assert_int_equal(graph_shape_knowledge(NO_AXES), SIZE_KNOWN);
    assert_int_equal(graph_shape_knowledge(S(-2, 3)), SIZE_SYMBOLIC);
    assert_int_equal(graph_shape_knowledge(S(-2, -1, 3)), SIZE_UNKNOWN);
    assert_int_equal(graph_shape_knowledge(NO_RANK), SIZE_UNKNOWN);

    Shape shape;
    assert_false(graph_shape_read(SYMBOLS(state), NO_RANK, &shape));
    assert_true(graph_shape_read(SYMBOLS(state), S(-2, -1, 5, -2, -1), &shape));
    assert_string_equal(shape_string(*state, shape), "[d0, d1, 5, d0, d2]");
}

static void counts_elements(void **state)
{
    (void)state;
    assert_int_equal(graph_shape_count(S(2, 3)), 6);
    assert_int_equal(graph_shape_count(NO_AXES), 1);
    assert_int_equal(graph_shape_count(S(-2, 3)), -1);
    assert_int_equal(graph_shape_count(NO_RANK), -1);
    assert_int_equal(graph_shape_count(S(INT64_MAX, 2)), INT64_MAX);
    assert_int_equal(graph_shape_least_count(S(-2, 3, -1, 4)), 12);
}

static void compares_symbolically(void **state)
{
    GraphSymbols *s = SYMBOLS(state);
    assert_true(graph_shapes_equal(s, S(-2, 3), S(-2, 3)));
    assert_false(graph_shapes_equal(s, S(-2, 3), S(-3, 3)));
    assert_false(graph_shapes_equal(s, S(-1, 3), S(-1, 3)));
    assert_false(graph_shapes_equal(s, S(1, 3), S(3)));
    assert_false(graph_shapes_equal(s, NO_RANK, NO_RANK));
}

static void broadcasts(void **state)
{
    GraphSymbols *s = SYMBOLS(state);
    GraphShape result;
    assert_true(graph_shapes_broadcast(s, S(-2, 1, 0), S(4, 1), &result));
    assert_true(graph_shapes_equal(s, result, S(-2, 4, 0)));
    assert_true(graph_shapes_broadcast(s, NO_AXES, S(-1), &result));
    assert_int_equal(result.sizes[0], -1);
    assert_true(graph_shapes_broadcast(s, S(-2), S(-2), &result));
    assert_false(graph_shapes_broadcast(s, S(-2), S(-3), &result));
    assert_false(graph_shapes_broadcast(s, S(-1), S(-1), &result));
    assert_false(graph_shapes_broadcast(s, S(2), S(3), &result));
    assert_false(graph_shapes_broadcast(s, NO_RANK, S(1), &result));
}

static void proves_one_smaller(void **state)
{
    GraphSymbols *s = SYMBOLS(state);
    assert_true(graph_shape_is_smaller(s, S(2, 3), S(7)));
    assert_true(graph_shape_is_smaller(s, S(-2, 16), S(32, -3, -2)));
    assert_true(graph_shape_is_smaller(s, S(0, -2), S(-3)));
    assert_false(graph_shape_is_smaller(s, S(-2, 32), S(32, -3, -2)));
    assert_false(graph_shape_is_smaller(s, S(-2, -2), S(-2, 64)));
    assert_false(graph_shape_is_smaller(s, S(-1), S(-1, 2)));
    assert_false(graph_shape_is_smaller(s, NO_RANK, S(2)));
}

static void divides_where_symbols_cancel(void **state)
{
    GraphSymbols *s = SYMBOLS(state);
    assert_int_equal(graph_shape_ratio(s, S(-2, 32, -3), S(-3, -2, 4)), 8);
    assert_int_equal(graph_shape_ratio(s, S(6), NO_AXES), 6);
    assert_int_equal(graph_shape_ratio(s, S(-2, -2), S(-2)), -1);
    assert_int_equal(graph_shape_ratio(s, S(8), S(-2)), -1);
    assert_int_equal(graph_shape_ratio(s, S(-1, 4), S(-1, 2)), -1);
    assert_int_equal(graph_shape_ratio(s, S(4), S(0)), -1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(tells_what_is_known), TEST(counts_elements),    TEST(compares_symbolically),
        TEST(broadcasts),          TEST(proves_one_smaller), TEST(divides_where_symbols_cancel),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
