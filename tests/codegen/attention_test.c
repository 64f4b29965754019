/* Attention, spelled out in products and a softmax, must become the primitive. Its kernel and its
 * definition must then both give what the evaluator gives for the spelling. */
#include "compose/activation.h"
#include "compose/attention.h"
#include "compose/formula.h"
#include "compose/matmul.h"
#include "tests/support/compiled.h"
#include "tests/support/test.h"

#include <math.h>

enum { INPUTS = 4 };

typedef struct Spelling {
    /* Of `s`, the scores; `age`, which is negative for later keys; and `m`, a fed mask. */
    const char *logits;
    const char *weights; /* of `p`, the softmax, `m` and `age` */
    Type type;
    int depth, width;
    int heads, groups;  /* of the queries, and of the keys and values */
    bool is_transposed; /* the keys stand first in one product, and the values in the other */
} Spelling;

static const Spelling spellings[] = {
    {"s", "p", TYPE_F32, 16, 16, 6, 2},
    {"s + (age < 0 ? -1e9 : m)", "p", TYPE_F32, 20, 7, 4, 2},
    {"(age < 0 ? -1e4 : s - m) / 3", "p * (m + 1)", TYPE_F64, 3, 9, 6, 1},
    {"age < 1 ? log(0) : s", "p != p ? 0 : p", TYPE_F32, 1, 70, 2, 2},
    {"age < 0 ? -1e9 : s", "age < 0 ? 0 : p", TYPE_F32, 5, 18, 2, 2, .is_transposed = true},
    {"m < 0 ? s + -1e3 : s", "p", TYPE_F64, 4, 4, 3, 3, .is_transposed = true},
    {"s * (age < 0 ? 0 : m) + (age < 0 ? -1e4 : 0)", "p", TYPE_F32, 6, 6, 2, 1},
    {"(age < 0 ? -1e9 : tanh(s / 2) * 2) / 3", "p", TYPE_F32, 9, 4, 2, 2},
    {"age < 1 ? log(0) : s", "p", TYPE_F32, 8, 1, 10, 1},
};

static Dim entry_size(Program *program, const char *name)
{
    Symbol *symbol = symbol_create(program->pool, name, SYMBOL_ENTRY, 0, DIM_SYMBOL_LIMIT);
    PUSH(program->arena, program->entry_symbols, symbol);
    return symbol->dim;
}

static Shape input_shape(Spelling spelling, int input, Dim queries, Dim keys)
{
    const Shape shapes[INPUTS] = {SHAPE(DIM(1), DIM(spelling.heads), queries, DIM(spelling.depth)),
                                  SHAPE(DIM(1), DIM(spelling.groups), keys, DIM(spelling.depth)),
                                  SHAPE(DIM(1), DIM(spelling.groups), keys, DIM(spelling.width)),
                                  SHAPE(queries, keys)};
    return shapes[input];
}

static Value transposed_product(Builder *b, Value x, Value y)
{
    Value left = matrix_transpose(b, y), right = matrix_transpose(b, x);
    return matrix_transpose(b, ir_dot(b, left, right));
}

/* `sizes` are the queries and the keys, or NULL to leave them open. */
static Program *program_for(Arena *arena, Spelling spelling, const int64_t *sizes)
{
    Builder builder = builder_create(program_create(arena), COPY_ARRAY(arena, &(Diag){arena}, 1));
    Builder *b = &builder;
    Dim queries = sizes ? DIM(sizes[0]) : entry_size(b->program, "queries");
    Dim keys = sizes ? DIM(sizes[1]) : entry_size(b->program, "keys");
    Value in[INPUTS];
    for (int i = 0; i < INPUTS; i++) {
        in[i] = ir_parameter(b, spelling.type, input_shape(spelling, i, queries, keys));
        PUSH(arena, b->program->inputs, ((Port){"x", .value = in[i]}));
    }
    Value m = in[3], s = spelling.is_transposed
                             ? matrix_transpose(b, attention_scores(b, in[1], in[0], 0))
                             : attention_scores(b, in[0], in[1], 0);
    Value age = ir_convert(b, key_ages(b, s, ir_int(b, TYPE_I64, 0)), spelling.type);
    Value p = softmax(b, FORMULA(b, spelling.logits, s, age, m)).probabilities;
    Value weights = FORMULA(b, spelling.weights, p, m, age);
    Value y = spelling.is_transposed ? transposed_product(b, weights, in[2])
                                     : weighted_values(b, weights, in[2]);
    PUSH(arena, b->program->outputs, ((Port){"y"}));
    PUSH(arena, b->program->body->yields, merge_heads(b, y));
    assert_null(b->diag->message);
    return b->program;
}

/* The last element of the `spoiled` input, which a causal mask hides from most queries, is NaN. */
static void draw_inputs(Arena *arena, Spelling spelling, const int64_t *sizes, int spoiled,
                        const Literal **inputs)
{
    uint64_t seed = (uint64_t)(sizes[0] + sizes[1]);
    for (int i = 0; i < INPUTS; i++) {
        Shape shape = input_shape(spelling, i, DIM(sizes[0]), DIM(sizes[1]));
        Literal *x = literal_create(arena, spelling.type, shape);
        for (int64_t at = 0; at < x->count; at++)
            literal_set_real(x, at, (double)random_between(&seed, -1000, 1000) / 400);
        if (i == spoiled && x->count)
            literal_set_real(x, x->count - 1, NAN);
        inputs[i] = x;
    }
}

static void expect_close(Evaluation actual, const Literal *expected)
{
    assert_non_null(actual.results);
    assert_int_equal(actual.results[0]->count, expected->count);
    for (int64_t at = 0; at < expected->count; at++) {
        double x = literal_real(actual.results[0], at), y = literal_real(expected, at);
        if (isnan(y) ? !isnan(x) : !(fabs(x - y) <= (expected->type == TYPE_F32 ? 2e-5 : 1e-11)))
            fail_msg("element %d is %g, not %g", (int)at, x, y);
    }
}

static Compiled compile_fused(Arena *arena, Spelling spelling, const int64_t *sizes,
                              const char *cpu)
{
    Compilation settings = {COPY_ARRAY(arena, &(Diag){arena}, 1)};
    assert_true(compilation_set_targets(&settings, NULL, cpu, NULL));
    Compiled compiled = compile_for_test(program_for(arena, spelling, sizes), settings);
    int fused = 0;
    EACH (kernel, compiled.plan->kernels)
        fused += (*kernel)->kind == KERNEL_ATTENTION;
    assert_int_equal(fused, 1);
    return compiled;
}

static void try_sizes(Arena *arena, Spelling spelling, const Compiled *compiled,
                      const int64_t *sizes, int spoiled)
{
    const Literal *inputs[INPUTS];
    draw_inputs(arena, spelling, sizes, spoiled, inputs);
    const Literal *expected =
        evaluate_program(arena, program_for(arena, spelling, sizes), NULL, inputs).results[0];
    Evaluation alone = call_compiled(arena, compiled, sizes, inputs, 1);
    expect_close(alone, expected);
    expect_close(evaluate_program(arena, compiled->program, sizes, inputs), expected);
    const Literal *shared = call_compiled(arena, compiled, sizes, inputs, 3).results[0];
    assert_memory_equal(shared->data, alone.results[0]->data, literal_bytes(shared));
}

static const char *cpu_for(int trial)
{
#ifdef __x86_64__
    return trial % 2 ? "x86-64-v2" : "native";
#else
    (void)trial;
    return "native";
#endif
}

/* Around the edges of a vector of queries, of their tile, and of a block of keys. */
static void open_sizes(void **state)
{
    static const int64_t sizes[][2] = {{1, 1},  {1, 401}, {3, 0},   {0, 5},   {5, 96},
                                       {17, 7}, {53, 97}, {64, 13}, {85, 200}};
    for (int i = 0; i < COUNT_OF(spellings); i++) {
        Compiled compiled = compile_fused(*state, spellings[i], NULL, cpu_for(i));
        for (int k = 0; k < COUNT_OF(sizes); k++)
            try_sizes(*state, spellings[i], &compiled, sizes[k], NONE);
    }
}

static void a_nan_spreads_from_behind_a_mask_as_it_does_in_the_graph(void **state)
{
    static const int64_t sizes[] = {18, 110};
    for (int i = 1; i < COUNT_OF(spellings) - 1; i++) {
        Compiled compiled = compile_fused(*state, spellings[i], sizes, cpu_for(i + 1));
        for (int spoiled = 0; spoiled < INPUTS; spoiled++)
            try_sizes(*state, spellings[i], &compiled, sizes, spoiled);
    }
}

static Value projected(Builder *b, Value x, uint64_t seed, bool has_bias)
{
    Literal *w = literal_create(b->arena, TYPE_F32, SHAPE(DIM(9), DIM(8)));
    for (int64_t at = 0; at < w->count; at++)
        literal_set_real(w, at, (double)random_between(&seed, -1000, 1000) / 3001);
    Value all = ir_constant(b, w), y = ir_dot(b, x, ir_slice_axis(b, all, 0, DIM(0), DIM(8)));
    return split_heads(b, has_bias ? ir_add(b, y, ir_slice_axis(b, all, 0, DIM(8), DIM(1))) : y, 2);
}

static Program *self_attention(Arena *arena)
{
    Builder builder = builder_create(program_create(arena), COPY_ARRAY(arena, &(Diag){arena}, 1));
    Builder *b = &builder;
    Value x = ir_parameter(b, TYPE_F32, SHAPE(DIM(2), DIM(100), DIM(8)));
    Value queries = projected(b, x, 1, true), keys = projected(b, x, 2, false);
    Value weights = softmax(b, attention_scores(b, queries, keys, 0)).probabilities;
    Value y = weighted_values(b, weights, projected(b, x, 3, true));
    PUSH(arena, b->program->inputs, ((Port){"x", .value = x}));
    PUSH(arena, b->program->outputs, ((Port){"y"}));
    PUSH(arena, b->program->body->yields, merge_heads(b, y));
    return b->program;
}

static void a_whole_layer_is_one_product_and_one_attention(void **state)
{
    Literal *x = literal_create(*state, TYPE_F32, SHAPE(DIM(2), DIM(100), DIM(8)));
    for (int64_t at = 0; at < x->count; at++)
        literal_set_real(x, at, sin((double)at));
    const Literal *inputs[] = {x};
    Compiled compiled = compile_for_test(self_attention(*state), (Compilation){&(Diag){*state}});
    assert_int_equal(compiled.plan->kernels.count, 2);
    expect_close(call_compiled(*state, &compiled, NULL, inputs, 1),
                 evaluate_program(*state, self_attention(*state), NULL, inputs).results[0]);
}

static void the_workspace_is_linear_in_the_length(void **state)
{
    Compiled compiled = compile_fused(*state, spellings[3], NULL, "native");
    const int64_t length = 100000;
    size_t bytes = compiled.model.workspace_size((const int64_t[]){length, length}, 1);
    assert_in_range(bytes, 0, (size_t)length * (size_t)spellings[3].heads * 100 * sizeof(float));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(open_sizes),
        TEST(a_nan_spreads_from_behind_a_mask_as_it_does_in_the_graph),
        TEST(a_whole_layer_is_one_product_and_one_attention),
        TEST(the_workspace_is_linear_in_the_length),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
