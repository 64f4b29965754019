/* Random expressions are built twice: as dimensions, and as plain integers at sample points. */
#include "base/integer.h"
#include "ir/dim.h"
#include "tests/support/test.h"

#include <inttypes.h>
#include <stdlib.h>

enum { SYMBOLS = 4, POINTS = 24, TERMS = 22, LARGEST = 1 << 24 };

typedef struct Term {
    Dim dim;
    int64_t values[POINTS];
} Term;

typedef struct Trial {
    Arena *arena;
    uint64_t seed, first_seed;
    Term terms[TERMS]; /* the symbols come first */
    int count;
} Trial;

typedef struct Point {
    const Trial *trial;
    int index;
} Point;

static Dim value_of_symbol(const Symbol *symbol, void *context)
{
    const Point *point = context;
    return DIM(point->trial->terms[symbol->id].values[point->index]);
}

static int64_t value_at(const Trial *t, Dim dim, int point)
{
    Dim value = dim_rewrite(dim, value_of_symbol, &(Point){t, point});
    assert_true(dim_is_static(value));
    return value.constant;
}

static void expect(const Trial *t, bool holds, const char *claim, Dim a, Dim b)
{
    if (!holds)
        fail_msg("seed %" PRIu64 ": %s is wrong for %s and %s", t->first_seed, claim,
                 dim_string(t->arena, a), dim_string(t->arena, b));
}

/* An unbounded size, a positive one, an index, and a data-dependent size below twice the first. */
static void add_symbols(Trial *t)
{
    DimPool *pool = dim_pool_create(t->arena);
    Symbol *n = symbol_create(pool, "n", SYMBOL_ENTRY, 0, DIM_SYMBOL_LIMIT);
    Symbol *m = symbol_create(pool, "m", SYMBOL_ENTRY, 1, DIM_SYMBOL_LIMIT);
    Symbol *i = symbol_create(pool, "i", SYMBOL_INDEX, 0, 7);
    Symbol *d = symbol_create(pool, "d", SYMBOL_DATA, 0, DIM_SYMBOL_LIMIT);
    d->bound = dim_mul(n->dim, DIM(2));
    const Symbol *all[SYMBOLS] = {n, m, i, d};
    for (int s = 0; s < SYMBOLS; s++) {
        t->terms[s].dim = all[s]->dim;
        for (int p = 0; p < POINTS; p++) {
            int64_t high =
                all[s] == d ? 2 * t->terms[0].values[p] : min_int(all[s]->high, p % 2 ? 70 : 2);
            t->terms[s].values[p] = random_between(&t->seed, all[s]->low, high);
        }
    }
    t->count = SYMBOLS;
}

static Term pick(Trial *t)
{
    static const int64_t numbers[] = {-3, -1, 0, 1, 1, 2, 2, 3, 4, 4, 6, 8, 16, 24};
    if (random_between(&t->seed, 0, 2))
        return t->terms[random_between(&t->seed, 0, t->count - 1)];
    Term number = {DIM(numbers[random_between(&t->seed, 0, COUNT_OF(numbers) - 1)])};
    for (int p = 0; p < POINTS; p++)
        number.values[p] = number.dim.constant;
    return number;
}

/* X(function, where it is defined, its value) */
#define OPERATIONS(X)                                            \
    X(dim_add, true, a + b)                                      \
    X(dim_sub, true, a - b)                                      \
    X(dim_mul, true, a *b)                                       \
    X(dim_div, b > 0, floor_div(a, b))                           \
    X(dim_ceil_div, b > 0, ceil_div(a, b))                       \
    X(dim_mod, b > 0, a - b * floor_div(a, b))                   \
    X(dim_min, true, min_int(a, b))                              \
    X(dim_max, true, max_int(a, b))                              \
    X(dim_broadcast, a == b || a == 1 || b == 1, a == 1 ? b : a) \
    X(dim_if_at_most, true, a <= b)                              \
    X(dim_if_equal, true, a == b)

#define X(function, is_defined, value)                                  \
    static bool plain_##function(int64_t a, int64_t b, int64_t *result) \
    {                                                                   \
        *result = (is_defined) ? (value) : LARGEST;                     \
        return llabs(*result) < LARGEST;                                \
    }
OPERATIONS(X)
#undef X

static const struct {
    const char *name;
    Dim (*symbolic)(Dim a, Dim b);
    bool (*plain)(int64_t a, int64_t b, int64_t *result);
} operations[] = {
#define X(function, is_defined, value) {#function, function, plain_##function},
    OPERATIONS(X)
#undef X
};

/* A result that is defined at every point becomes a term. */
static void add_operation(Trial *t)
{
    int64_t chosen = random_between(&t->seed, 0, COUNT_OF(operations) + 3) % COUNT_OF(operations);
    Term a = pick(t), b = pick(t), result = {operations[chosen].symbolic(a.dim, b.dim)};
    bool is_total = true;
    for (int p = 0; p < POINTS; p++) {
        bool is_defined = operations[chosen].plain(a.values[p], b.values[p], &result.values[p]);
        expect(t, !is_defined || value_at(t, result.dim, p) == result.values[p],
               operations[chosen].name, a.dim, b.dim);
        is_total &= is_defined;
    }
    if (is_total)
        t->terms[t->count++] = result;
}

static void check_bounds(const Trial *t, const Term *a)
{
    Dim bound = dim_bound(a->dim);
    expect(t, !dim_mentions_kind(bound, SYMBOL_DATA), "dim_bound", a->dim, bound);
    for (int p = 0; p < POINTS; p++) {
        expect(t, dim_low(a->dim) <= a->values[p], "dim_low", a->dim, DIM(dim_low(a->dim)));
        expect(t, dim_high(a->dim) >= a->values[p], "dim_high", a->dim, DIM(dim_high(a->dim)));
        expect(t, value_at(t, bound, p) >= a->values[p], "dim_bound", a->dim, bound);
    }
}

static void check_predicates(const Trial *t, const Term *a, const Term *b)
{
    Dim quotient;
    bool is_at_most = dim_at_most(a->dim, b->dim), is_less = dim_less(a->dim, b->dim);
    bool divides = dim_divide_exactly(a->dim, b->dim, &quotient);
    Dim larger = dim_select(dim_if_at_most(a->dim, b->dim), b->dim, a->dim);
    for (int p = 0; p < POINTS; p++) {
        int64_t x = a->values[p], y = b->values[p];
        expect(t, !is_at_most || x <= y, "dim_at_most", a->dim, b->dim);
        expect(t, !is_less || x < y, "dim_less", a->dim, b->dim);
        expect(t, !divides || x == y * value_at(t, quotient, p), "dim_divide_exactly", a->dim,
               b->dim);
        expect(t, value_at(t, larger, p) == max_int(x, y), "dim_select", a->dim, b->dim);
    }
}

static void agrees_with_plain_integers(void **state)
{
    (void)state;
    for (uint64_t seed = 0; seed < (uint64_t)test_repeats(600); seed++) {
        Trial t = {arena_create(NULL), seed << 20, seed};
        add_symbols(&t);
        while (t.count < TERMS)
            add_operation(&t);
        for (int i = 0; i < TERMS; i++) {
            check_bounds(&t, &t.terms[i]);
            for (int round = 0; round < 3; round++) {
                Term other = pick(&t);
                check_predicates(&t, &t.terms[i], &other);
                check_predicates(&t, &other, &t.terms[i]);
            }
        }
        arena_destroy(t.arena);
    }
}

static void has_one_form_for_equal_sizes(void **state)
{
    DimPool *pool = dim_pool_create(*state);
    Dim n = symbol_create(pool, "n", SYMBOL_ENTRY, 0, DIM_SYMBOL_LIMIT)->dim;
    Dim m = symbol_create(pool, "m", SYMBOL_ENTRY, 1, DIM_SYMBOL_LIMIT)->dim;
    assert_true(dim_equal(dim_mul(dim_add(n, m), DIM(2)), dim_add(dim_add(m, n), dim_add(n, m))));
    assert_true(dim_equal(dim_div(dim_mul(dim_mul(n, m), DIM(6)), dim_mul(m, DIM(6))), n));
    assert_true(dim_equal(dim_ceil_div(dim_ceil_div(n, DIM(2)), DIM(2)), dim_ceil_div(n, DIM(4))));
    assert_true(dim_equal(dim_max(n, m), dim_max(m, n)));
    assert_true(dim_is(dim_mod(dim_mul(n, DIM(8)), DIM(4)), 0));
    assert_true(dim_at_most(dim_min(n, m), n));
    assert_int_equal(dim_estimate(dim_substitute(dim_mul(n, m), dim_as_symbol(n), DIM(3)), 5), 15);
}

int main(void)
{
    const struct CMUnitTest tests[] = {TEST(agrees_with_plain_integers),
                                       TEST(has_one_form_for_equal_sizes)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
