/* Compiled code against the evaluator, on random programs. Each seed also draws how to compile:
 * the CPU, the sizes of its caches, and the passes that are switched off.
 * INGOT_TEST_SEED and INGOT_TEST_EFFORT choose the first seed and multiply their number. */
#include "ir/text/print.h"
#include "passes/passes.h"
#include "tests/support/compiled.h"
#include "tests/support/random_program.h"
#include "tests/support/test.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

/* Plans that few programs get. The test proves nothing of them unless they occur. */
enum {
    BAND = 1,
    HOUSE = 2,
    WINOGRAD = 4,
    SKIPS_ZEROS = 8,
    HOLES = 16,
    SKIPS_PADDING = 32,
    ALL_FEATURES = 63
};

typedef struct Trial {
    Arena *arena;
    uint64_t seed;
    Text settings;
    unsigned features;
} Trial;

static void draw_target(Trial *t, Compilation *settings, uint64_t *stream)
{
#ifdef __x86_64__
    static const char *const cpus[] = {"native", "native", "x86-64-v3", "x86-64"};
#else
    static const char *const cpus[] = {"native"};
#endif
    const char *cpu = cpus[random_between(stream, 0, COUNT_OF(cpus) - 1)];
    assert_true(compilation_set_targets(settings, NULL, cpu, NULL));
    /* Small caches and a slow core make small programs worth bands and threads. */
    Target *target = settings->targets.items;
    target->is_frugal = !random_between(stream, 0, 3);
    if (random_between(stream, 0, 2)) {
        target->l1_bytes = 1024 << random_between(stream, 0, 4);
        target->l2_bytes = target->l1_bytes << random_between(stream, 1, 3);
    }
    if (random_between(stream, 0, 2)) {
        target->flops_per_ns /= random_between(stream, 0, 1) ? 1e4 : 1e6;
        target->l2_bytes_per_ns /= 1e4;
        target->memory_bytes_per_ns /= 1e4;
    }
    text_printf(&t->settings, "for %s with caches of %" PRId64 " and %" PRId64, cpu,
                target->l1_bytes, target->l2_bytes);
}

static Compilation draw_settings(Trial *t)
{
    uint64_t stream = ~(t->seed << 32);
    Compilation settings = {COPY_ARRAY(t->arena, &(Diag){t->arena}, 1)};
    draw_target(t, &settings, &stream);
    settings.exact = random_between(&stream, 0, 5) == 0;
    bool is_whole = random_between(&stream, 0, 2) > 0;
    for (const Pass *pass = ir_passes; pass->name && !is_whole; pass++)
        if (!pass->is_required && random_between(&stream, 0, 4) == 0)
            PUSH(t->arena, settings.disabled, pass->name);
    for (int i = 0; i < 2 && !is_whole; i++)
        if (random_between(&stream, 0, 3) == 0)
            PUSH(t->arena, settings.disabled, i ? "band" : "fuse");
    EACH (name, settings.disabled)
        text_printf(&t->settings, ", without %s", *name);
    return settings;
}

static void expect_no_fault(const Trial *t, const Compiled *compiled, const int64_t *sizes,
                            const char *fault)
{
    if (!fault)
        return;
    Text text = {.arena = t->arena};
    program_print(&text, compiled->program);
    (void)fputs(text_string(&text), stderr);
    fail_msg("seed %" PRIu64 " %s, at sizes %" PRId64 ", %" PRId64 ", %" PRId64 ": %s", t->seed,
             text_string(&t->settings), sizes[0], sizes[1], sizes[2], fault);
}

static bool have_same_bits(Evaluation a, Evaluation b, int count)
{
    for (int i = 0; i < count && a.results && b.results; i++)
        if (a.results[i]->count != b.results[i]->count ||
            memcmp(a.results[i]->data, b.results[i]->data, literal_bytes(a.results[i])) != 0)
            return false;
    return !a.results == !b.results;
}

static unsigned features_of(const Plan *plan)
{
    unsigned features = 0;
    EACH (it, plan->kernels) {
        const Kernel *kernel = *it;
        bool is_product = kernel->kind == KERNEL_PRODUCT;
        features |= kernel->banded.count ? BAND : 0;
        features |= plan->housings[kernel->root->id].house ? HOUSE : 0;
        features |= kernel->kind == KERNEL_TRANSFORM ? WINOGRAD : 0;
        features |= is_product && kernel->product.skips_zeros ? SKIPS_ZEROS : 0;
        features |= is_product && kernel->product.skips_padding ? SKIPS_PADDING : 0;
        features |= is_product && kernel->hero->has_holes ? HOLES : 0;
    }
    return features;
}

static void try_seed(Trial *t)
{
    RandomProgram random = random_program(t->arena, t->seed);
    Compiled compiled =
        compile_for_test(random_program(t->arena, t->seed).program, draw_settings(t));
    t->features = features_of(compiled.plan);
    for (uint64_t round = 0; round < 3; round++) {
        const int64_t *sizes =
            round ? random_sizes(&random, 3 * t->seed + round) : random.sizes.items;
        const Literal *const *inputs = random_inputs(&random, sizes, 3 * t->seed + round);
        Evaluation expected = evaluate_program(t->arena, random.program, sizes, inputs);
        Evaluation alone = call_compiled(t->arena, &compiled, sizes, inputs, 1);
        expect_no_fault(t, &compiled, sizes, compare_evaluations(&random, alone, expected));
        Evaluation shared = call_compiled(t->arena, &compiled, sizes, inputs, 3);
        bool is_same = have_same_bits(alone, shared, random.tolerances.count);
        expect_no_fault(t, &compiled, sizes,
                        is_same ? NULL : "three threads give other bits than one");
    }
}

static void agrees_with_the_evaluator(void **state)
{
    (void)state;
    enum { MOST_EXTRA_TRIALS = 200 };
    unsigned missing = ALL_FEATURES;
    for (int64_t trial = 0; trial < test_repeats(40) + (missing ? MOST_EXTRA_TRIALS : 0); trial++) {
        Arena *arena = arena_create(NULL);
        Trial t = {arena, test_first_seed() + (uint64_t)trial, {arena}};
        /* A crash then shows its seed. */
        (void)fprintf(stderr, "%" PRIu64 " ", t.seed);
        try_seed(&t);
        missing &= ~t.features;
        arena_destroy(arena);
    }
    assert_int_equal(missing, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {TEST(agrees_with_the_evaluator)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
