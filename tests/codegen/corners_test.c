/* What small random programs do not reach: kernels that are nearly twins, reads that leave a band's
 * course, huge sizes, and callers on several threads at once. */
#include "tests/support/compiled.h"
#include "tests/support/ir_text.h"
#include "tests/support/test.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

/* Tiny caches and a slow core make small programs worth bands and threads. */
static Compiled compile_text(Arena *arena, const char *text)
{
    Compilation settings = {COPY_ARRAY(arena, &(Diag){arena}, 1)};
    assert_true(compilation_set_targets(&settings, NULL, "native", NULL));
    Target *target = settings.targets.items;
    target->l1_bytes = 1024;
    target->l2_bytes = 4096;
    target->flops_per_ns /= 1e4;
    target->l2_bytes_per_ns /= 1e4;
    target->memory_bytes_per_ns /= 1e4;
    return compile_for_test(program_from(arena, text), settings);
}

/* Small whole numbers, whose sums are exact in any order. Every symbol is `size`. */
static const Literal **draw_inputs(const Program *program, int64_t size, uint64_t seed)
{
    Values parameters = program->body->parameters;
    const Literal **inputs = NEW_ARRAY(program->arena, const Literal *, parameters.count);
    for (int i = 0; i < parameters.count; i++) {
        Shape shape = parameters.items[i]->shape;
        for (int axis = 0; axis < shape.rank; axis++)
            shape.dims[axis] = DIM(dim_estimate(shape.dims[axis], size));
        Literal *input = literal_create(program->arena, parameters.items[i]->type, shape);
        for (int64_t at = 0; at < input->count; at++)
            literal_set_int(input, at, random_between(&seed, 0, 3));
        inputs[i] = input;
    }
    return inputs;
}

static void expect_agreement(Arena *arena, const char *text)
{
    const Program *program = program_from(arena, text);
    Compiled compiled = compile_text(arena, text);
    for (uint64_t seed = 0; seed < 12; seed++) {
        const Literal **inputs = draw_inputs(program, 0, seed);
        Evaluation expected = evaluate_program(arena, program, NULL, inputs);
        Evaluation actual = call_compiled(arena, &compiled, NULL, inputs, seed % 2 ? 3 : 1);
        assert_non_null(actual.results);
        for (int i = 0; i < program->outputs.count; i++)
            assert_memory_equal(actual.results[i]->data, expected.results[i]->data,
                                literal_bytes(expected.results[i]));
    }
}

static void a_stored_bias_is_an_input_like_any_other(void **state)
{
    expect_agreement(*state, "input \"x\"\ninput \"w\"\ninput \"y\"\ninput \"z\"\n"
                             "output \"biased\"\noutput \"summed\"\noutput \"bias\"\n"
                             "%x = parameter float32[3, 5]\n"
                             "%w = parameter float32[5, 4]\n"
                             "%y = parameter float32[3, 5]\n"
                             "%z = parameter float32[3, 4]\n"
                             "%row = constant float32[1, 4] {1, 2, 3, 4}\n"
                             "%bias = broadcast float32[3, 4] %row\n"
                             "%xw = dot float32[3, 4] %x %w\n"
                             "%biased = add float32[3, 4] %xw %bias\n"
                             "%yw = dot float32[3, 4] %y %w\n"
                             "%summed = add float32[3, 4] %yw %z\n"
                             "yield %biased %summed %bias\n");
}

static void stored_indices_may_collide(void **state)
{
    expect_agreement(
        *state, "input \"x\"\ninput \"updates\"\ninput \"shift\"\ninput \"shifts\"\n"
                "output \"even\"\noutput \"uneven\"\noutput \"same\"\n"
                "%x = parameter float32[12]\n"
                "%updates = parameter float32[8]\n"
                "%shift = parameter int32[1]\n"
                "%shifts = parameter int32[8]\n"
                "%same = broadcast int32[8] %shift\n"
                "%even = scatter float32[12] %x %updates %same combine=add axis=[0] operand=[2]\n"
                "%uneven = scatter float32[12] %x %updates %shifts combine=add axis=[0] "
                "operand=[2]\n"
                "yield %even %uneven %same\n");
}

/* One branch stores its 7, which so becomes an argument of its kernel, and the other does not. */
static void twins_take_the_same_arguments(void **state)
{
    expect_agreement(*state, "input \"which\"\ninput \"x\"\noutput \"first\"\noutput \"second\"\n"
                             "%which = parameter int32[]\n"
                             "%x = parameter int32[]\n"
                             "%choice = case %which {\n"
                             "    %seven = constant int32[] {7}\n"
                             "    %sum = add int32[] %x %seven\n"
                             "    yield %sum %x\n"
                             "} {\n"
                             "    %other_seven = constant int32[] {7}\n"
                             "    %other_sum = add int32[] %which %other_seven\n"
                             "    yield %other_sum %other_seven\n"
                             "}\n"
                             "%first = result int32[] %choice index=0\n"
                             "%second = result int32[] %choice index=1\n"
                             "yield %first %second\n");
}

static void a_gather_in_a_band_still_finds_the_last_row(void **state)
{
    expect_agreement(*state,
                     "input \"x\"\noutput \"longer\"\n"
                     "%x = parameter float32[400, 16]\n"
                     "%squares = mul float32[400, 16] %x %x\n"
                     "%longer = gather float32[600, 16] %squares axis=[0, 1] operand=[-1, -1]\n"
                     "yield %longer\n");
}

static void impossible_dims_give_a_status(void **state)
{
    Compiled compiled = compile_text(*state, "symbol n\nsymbol m\ninput \"x\"\ninput \"y\"\n"
                                             "output \"outer\"\n"
                                             "%x = parameter float32[n, 1]\n"
                                             "%y = parameter float32[1, m]\n"
                                             "%outer = dot float32[n, m] %x %y\n"
                                             "yield %outer\n");
    const LoadedModel *model = &compiled.model;
    const int64_t cases[][2] = {
        {-1, 1},
        {1, INT64_MIN},
        {-2, -2},
        {0, INT64_MAX},
        {INT64_C(1) << 31, 1},
        {INT64_C(1) << 32, INT64_C(1) << 32},
        {INT32_MAX, INT32_MAX},
    };
    for (int i = 0; i < COUNT_OF(cases); i++) {
        int64_t shape[2];
        int status = model->run(&(ModelArgs){.dims = cases[i]});
        assert_string_equal(
            model->strerror(status),
            "a dimension is negative, or so large that a tensor cannot be addressed");
        assert_int_equal(model->output_shape(cases[i], 0, shape), status);
        assert_int_equal(model->workspace_size(cases[i], 4), SIZE_MAX);
    }
}

/* So many symbols that the prologue comes in parts. The output is the sum of all the inputs. */
static void each_of_many_dims_is_read_and_checked(void **state)
{
    enum { INPUTS = 100 };
    Text text = {*state};
    for (int i = 0; i < INPUTS; i++)
        text_printf(&text, "symbol n%d\n", i);
    for (int i = 0; i < INPUTS; i++)
        text_printf(&text, "input \"x%d\"\n", i);
    text_printf(&text, "output \"total\"\n");
    for (int i = 0; i < INPUTS; i++)
        text_printf(&text, "%%x%d = parameter int32[n%d]\n", i, i);
    text_printf(&text, "%%total0 = constant int32[1] {0}\n");
    for (int i = 0; i < INPUTS; i++) {
        text_printf(&text, "%%sum%d = reduce int32[1] %%x%d combine=add axes=[0]\n", i, i);
        text_printf(&text, "%%total%d = add int32[1] %%total%d %%sum%d\n", i + 1, i, i);
    }
    text_printf(&text, "yield %%total%d\n", INPUTS);
    Compiled compiled = compile_text(*state, text.data);

    int64_t dims[INPUTS], expected = 0;
    const Literal *inputs[INPUTS];
    for (int i = 0; i < INPUTS; i++) {
        dims[i] = i % 7;
        Literal *input = literal_create(*state, TYPE_I32, SHAPE(DIM(dims[i])));
        for (int at = 0; at < dims[i]; at++)
            literal_set_int(input, at, i);
        inputs[i] = input;
        expected += dims[i] * i;
    }
    Evaluation actual = call_compiled(*state, &compiled, dims, inputs, 1);
    assert_non_null(actual.results);
    assert_int_equal(literal_int(actual.results[0], 0), expected);
    for (int i = 0; i < INPUTS; i++) {
        dims[i] = -1;
        assert_int_equal(compiled.model.workspace_size(dims, 1), SIZE_MAX);
        dims[i] = 1;
    }
}

/* Only the pages that are read ever exist. */
static void offsets_pass_32_bits(void **state)
{
    enum { ROWS = 33, PICKS = 16, ROW_BYTES = 1 << 27 };
    Compiled compiled = compile_text(
        *state, "symbol n\ninput \"x\"\ninput \"rows\"\noutput \"picked\"\noutput \"column\"\n"
                "%x = parameter uint8[n, 134217728]\n"
                "%rows = parameter int32[16]\n"
                "%picked = gather uint8[16] %x %rows axis=[-1, 0] operand=[1, -1]\n"
                "%column = slice uint8[n, 1] %x\n"
                "yield %picked %column\n");
    uint8_t *x = calloc(ROWS, ROW_BYTES), picked[PICKS], column[ROWS];
    if (!x) {
        skip();
        return;
    }
    int32_t rows[PICKS];
    for (int row = 0; row < ROWS; row++)
        memset(x + (size_t)row * ROW_BYTES, row + 1, PICKS);
    for (int i = 0; i < PICKS; i++)
        rows[i] = 2 * i + 2;
    int status = compiled.model.run(&(ModelArgs){.dims = (int64_t[]){ROWS},
                                                 .inputs = (const void *[]){x, rows},
                                                 .outputs = (void *[]){picked, column}});
    free(x);
    assert_int_equal(status, 0);
    for (int i = 0; i < PICKS; i++)
        assert_int_equal(picked[i], rows[i] + 1);
    for (int row = 0; row < ROWS; row++)
        assert_int_equal(column[row], row + 1);
}

typedef struct Caller {
    const LoadedModel *model;
    int64_t size;
    const void *inputs[2];
    const Literal *expected;
    void *output, *workspace;
    int faults;
} Caller;

static void *call_repeatedly(void *context)
{
    Caller *c = context;
    size_t bytes = literal_bytes(c->expected);
    const ModelArgs args = {&c->size, c->inputs, &c->output, .workspace = c->workspace};
    for (int round = 0; round < 300; round++) {
        memset(c->output, 0xff, bytes);
        c->faults += c->model->run(&args) != 0 || memcmp(c->output, c->expected->data, bytes) != 0;
    }
    return NULL;
}

static void eight_callers_share_one_model(void **state)
{
    enum { CALLERS = 8, ALIGNMENT = 64 };
    static const char text[] = "symbol n\ninput \"x\"\ninput \"w\"\noutput \"twice\"\n"
                               "%x = parameter float32[n, 24]\n"
                               "%w = parameter float32[24, 24]\n"
                               "%once = dot float32[n, 24] %x %w\n"
                               "%twice = dot float32[n, 24] %once %w\n"
                               "yield %twice\n";
    Arena *arena = *state;
    const Program *program = program_from(arena, text);
    Compiled compiled = compile_text(arena, text);
    Caller callers[CALLERS];
    for (int i = 0; i < CALLERS; i++) {
        int64_t size = 300 + 37 * i;
        const Literal **inputs = draw_inputs(program, size, (uint64_t)i);
        const Literal *expected = evaluate_program(arena, program, &size, inputs).results[0];
        char *room = arena_alloc(arena, compiled.model.workspace_size(&size, 1) + ALIGNMENT, 1);
        callers[i] = (Caller){&compiled.model,
                              size,
                              {inputs[0]->data, inputs[1]->data},
                              expected,
                              literal_create(arena, expected->type, expected->shape)->data,
                              room + (-(uintptr_t)room & (ALIGNMENT - 1))};
    }
    pthread_t threads[CALLERS];
    for (int i = 0; i < CALLERS; i++)
        assert_int_equal(pthread_create(&threads[i], NULL, call_repeatedly, &callers[i]), 0);
    for (int i = 0; i < CALLERS; i++)
        assert_int_equal(pthread_join(threads[i], NULL), 0);
    for (int i = 0; i < CALLERS; i++)
        assert_int_equal(callers[i].faults, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(a_stored_bias_is_an_input_like_any_other),
        TEST(stored_indices_may_collide),
        TEST(twins_take_the_same_arguments),
        TEST(a_gather_in_a_band_still_finds_the_last_row),
        TEST(impossible_dims_give_a_status),
        TEST(each_of_many_dims_is_read_and_checked),
        TEST(offsets_pass_32_bits),
        TEST(eight_callers_share_one_model),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
