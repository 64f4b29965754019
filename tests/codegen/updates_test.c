/* Updates in place, against the evaluator. Random nests of loops and cases pass a few tables and
 * scalars around, so that old versions are read late, swapped, yielded twice and kept
 * as variables. */
#include "ir/builder.h"
#include "tests/support/compiled.h"
#include "tests/support/test.h"

#include <inttypes.h>
#include <string.h>

enum { TABLES = 3, SCALARS = 2, HELD = TABLES + SCALARS, ROWS = 9, COLUMNS = 11 };

/* The tables, then the scalars. All are int32, whose sums are exact in any order. */
typedef struct Held {
    Value values[HELD];
} Held;

typedef struct Author {
    Builder *b;
    uint64_t seed;
} Author;

static int draw(Author *a, int count)
{
    return (int)random_between(&a->seed, 0, count - 1);
}

static Value *any_table(Author *a, Held *held)
{
    return &held->values[draw(a, TABLES)];
}

static Value *any_scalar(Author *a, Held *held)
{
    return &held->values[TABLES + draw(a, SCALARS)];
}

static Value low_bits(Author *a, Held *held, int mask)
{
    Value scalar = *any_scalar(a, held);
    return ir_and(a->b, scalar, ir_int(a->b, TYPE_I32, mask));
}

static Value any_row(Author *a, Held *held)
{
    Value table = *any_table(a, held);
    if (!draw(a, 4))
        return ir_take(a->b, table, 0, ir_int(a->b, TYPE_I32, draw(a, ROWS)));
    return ir_take(a->b, table, 0, low_bits(a, held, 7));
}

static void write_steps(Author *a, Held *held, int depth);

static void write_loop(Author *a, Held *held, int depth)
{
    Held outside = *held;
    IR_FOR (a->b, loop, low_bits(a, held, 3), held->values, HELD) {
        int forgotten = draw(a, 4 * HELD);
        if (forgotten < HELD)
            held->values[forgotten] = outside.values[forgotten];
        Value *scalar = any_scalar(a, held);
        *scalar = ir_add(a->b, *scalar, loop.index);
        write_steps(a, held, depth + 1);
    }
}

static void write_case(Author *a, Held *held, int depth)
{
    int branches = 2 + draw(a, 2);
    Choice choice = ir_case_begin(a->b, low_bits(a, held, 3), branches);
    for (int branch = 0; branch < branches; branch++) {
        Held inside = *held;
        ir_case_enter(a->b, &choice, branch);
        write_steps(a, &inside, depth + 1);
        for (int i = 0; i < HELD; i++)
            ir_case_yield(a->b, inside.values[i]);
    }
    memcpy(held->values, ir_case_end(a->b, &choice), sizeof held->values);
}

static void write_step(Author *a, Held *held, Held *before, int depth)
{
    Builder *b = a->b;
    Held *source = draw(a, 3) ? held : before;
    Value *table = any_table(a, held), *other = any_table(a, source), old = *table;
    Value row = any_row(a, source), position = low_bits(a, held, 15);
    Value *scalar = any_scalar(a, held);
    switch (draw(a, depth < 2 ? 10 : 6)) {
    case 0:
    case 1:
        row = ir_add(b, row, any_row(a, held));
        *table = ir_put(b, draw(a, 2) ? OP_ADD : OP_SELECT, old, 0, position, row);
        break;
    case 2:
        *table = ir_put(b, OP_SELECT, *other, 0, position, row);
        break;
    case 3:
        *scalar = ir_add(b, *scalar, ir_reduce_away(b, OP_ADD, row, AXIS(0)));
        break;
    case 4:
        *table = draw(a, 2) ? *other : ir_add(b, *other, *scalar);
        break;
    case 5:
        *table = *other;
        *other = old;
        break;
    case 6:
    case 7:
        write_loop(a, held, depth);
        break;
    default:
        write_case(a, held, depth);
    }
}

static void write_steps(Author *a, Held *held, int depth)
{
    Held before = *held;
    for (int steps = draw(a, 4) + (depth ? 0 : 2); steps > 0; steps--)
        write_step(a, held, &before, depth);
}

static Program *random_updates(Arena *arena, uint64_t seed)
{
    Diag diag = {arena};
    Builder b = builder_create(program_create(arena), &diag);
    Author author = {&b, seed << 32};
    Program *program = b.program;
    int inputs = draw(&author, 2) ? HELD : 1;
    Held held;
    for (int i = 0; i < HELD; i++) {
        held.values[i] =
            ir_parameter(&b, TYPE_I32, i < TABLES ? SHAPE(DIM(ROWS), DIM(COLUMNS)) : SCALAR);
        Ports *ports = i < inputs ? &program->inputs : &program->variables;
        PUSH(arena, *ports, ((Port){"x", .value = held.values[i]}));
    }
    write_steps(&author, &held, 0);
    for (int i = 0; i < HELD; i++) {
        PUSH(arena, program->body->yields, held.values[i]);
        if (i < inputs)
            PUSH(arena, program->outputs, ((Port){"y"}));
    }
    assert_null(diag.message);
    return program;
}

static void try_seed(Arena *arena, uint64_t seed)
{
    const Program *program = random_updates(arena, seed);
    Compilation settings = {COPY_ARRAY(arena, &(Diag){arena}, 1)};
    Compiled compiled = compile_for_test(random_updates(arena, seed), settings);
    uint64_t stream = ~seed;
    for (int round = 0; round < 12; round++) {
        const Literal *arguments[HELD];
        for (int i = 0; i < HELD; i++) {
            Literal *x = literal_create(arena, TYPE_I32, program->body->parameters.items[i]->shape);
            for (int64_t at = 0; at < x->count; at++)
                literal_set_int(x, at, random_between(&stream, 0, 999));
            arguments[i] = x;
        }
        Evaluation expected = evaluate_program(arena, program, NULL, arguments);
        Evaluation actual = call_compiled(arena, &compiled, NULL, arguments, 1);
        assert_non_null(actual.results);
        for (int i = 0; i < HELD; i++)
            if (memcmp(actual.results[i]->data, expected.results[i]->data,
                       literal_bytes(expected.results[i])) != 0)
                fail_msg("seed %" PRIu64 ": result %d differs", seed, i);
    }
}

static void updates_agree_with_the_evaluator(void **state)
{
    (void)state;
    for (int64_t trial = 0; trial < test_repeats(30); trial++) {
        Arena *arena = arena_create(NULL);
        try_seed(arena, test_first_seed() + (uint64_t)trial);
        arena_destroy(arena);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {TEST(updates_agree_with_the_evaluator)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
