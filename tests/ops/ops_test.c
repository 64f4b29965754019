/* Checks every op against its reference's results, in the evaluator and in compiled code, with
 * fixed sizes and with symbolic ones.
 *
 * usage: ops_ops_test [PATTERN [evaluate | thorough]]
 * PATTERN is FAMILY/NAME, with wildcards. LLVM takes nearly all of the time, so each case is
 * compiled with only one kind of sizes; `thorough` compiles both, and `evaluate` neither.
 * Under the sanitizers, only `thorough` compiles more than a quarter of the cases. */
#include "tests/support/compiled.h"
#include "tests/support/op_case.h"
#include "tests/support/test.h"

#include "frontend/formats.h"
#include "ir/verify.h"

#include <fnmatch.h>
#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Which sizes of the feeds are symbols. With all of them open, a graph is refused only where
 * needs_fixed_sizes.txt says so. */
typedef enum Openness { FIXED, BATCH_OPEN, ALL_OPEN } Openness;

static const char *const openness_names[] = {"fixed sizes", "an open batch", "all sizes open"};

typedef struct Suite {
    OpCases cases;
    Map refusals;     /* by a case's name, part of the message */
    int compilations; /* of each case: 0, 1 or 2 */
    int damage_rounds;
} Suite;

typedef struct Trial {
    const Suite *suite;
    const OpCase *c;
    Arena *arena;
    Diag diag;
    Openness openness;
    bool in_fixed_point;
    ARRAY(int64_t) symbols;
} Trial;

static int create_trial(void **state)
{
    ((Trial *)*state)->arena = arena_create(NULL);
    return 0;
}

static int destroy_trial(void **state)
{
    arena_destroy(((Trial *)*state)->arena);
    return 0;
}

/* The batch is the first feed's first size, and that of the feeds that look like it. */
static bool is_batch(const OpCase *c, const CaseTensor *feed, int axis)
{
    Shape first = c->feeds.items[0].shape;
    return axis == 0 && feed->shape.rank == first.rank &&
           dim_equal(feed->shape.dims[0], first.dims[0]);
}

static const char *feed_flag(Trial *t, const CaseTensor *feed)
{
    Text flag = {.arena = t->arena};
    text_printf(&flag, "%s=%s", feed->name, feed->shape.rank ? "" : "scalar");
    for (int a = 0; a < feed->shape.rank; a++) {
        int64_t size = feed->shape.dims[a].constant;
        bool is_open = t->openness == BATCH_OPEN ? is_batch(t->c, feed, a) : t->openness != FIXED;
        if (is_open && (t->openness == ALL_OPEN || !t->symbols.count))
            PUSH(t->arena, t->symbols, size);
        text_printf(&flag, "%s%s%lld", a ? "," : "", is_open ? "s" : "",
                    (long long)(is_open ? t->symbols.count : size));
    }
    return text_string(&flag);
}

static Model *parse_case(Trial *t, const OpCase *c)
{
    t->diag = (Diag){.arena = t->arena};
    File file = {SOURCE_DIR "/tests/ops/case", {c->graph.data, c->graph.size}}; /* beside assets */
    return model_parse(file, (ReadOptions){0}, &t->diag);
}

/* NULL where the graph is refused. */
static Program *lower_case(Trial *t, Openness openness)
{
    Model *model = parse_case(t, t->c);
    Source source = {.path = t->c->name};
    t->openness = openness;
    t->symbols.count = 0;
    EACH (feed, t->c->feeds)
        PUSH(t->arena, source.request.feeds, feed_flag(t, feed));
    EACH (fetch, t->c->fetches)
        PUSH(t->arena, source.request.fetches, fetch->name);
    PUSH(t->arena, source.request.bounds, "32");
    Selection *selection = model ? source_select_in(model, &source, &t->diag) : NULL;
    if (selection)
        selection->in_fixed_point = t->in_fixed_point;
    Program *program = selection ? source_lower(selection, NULL, &t->diag) : NULL;
    if (program && !program_verify(program, &t->diag))
        fail_msg("%s, with %s: %s", t->c->name, openness_names[openness], t->diag.message);
    return program;
}

static const Literal **arguments_for(Trial *t, const Program *program)
{
    int count = 0;
    const Literal **arguments =
        NEW_ARRAY(t->arena, const Literal *, t->c->feeds.count + program->variables.count);
    EACH (feed, t->c->feeds)
        arguments[count++] = feed->value;
    EACH (port, program->variables)
        arguments[count++] = port->initial
                                 ? port->initial
                                 : literal_create(t->arena, port->value->type, port->value->shape);
    return arguments;
}

static void judge(Trial *t, const char *engine, Evaluation outcome)
{
    const OpCase *c = t->c;
    const char *how = arena_printf(t->arena, "%s, with %s", engine, openness_names[t->openness]);
    if (outcome.failure && !(c->failure && strstr(outcome.failure, c->failure)))
        fail_msg("%s: %s", how, outcome.failure);
    if (c->failure && !outcome.failure)
        fail_msg("%s: did not fail", how);
    for (int i = 0; i < c->fetches.count && !c->failure; i++) {
        const CaseTensor *fetch = &c->fetches.items[i];
        const char *mismatch =
            op_case_mismatch(t->arena, c, fetch->value, outcome.results[i], t->in_fixed_point);
        if (mismatch)
            fail_msg("%s: %s %s", how, fetch->name, mismatch);
    }
}

/* Returns the program, or NULL where it was rightly refused. */
static Program *check_evaluated(Trial *t, Openness openness)
{
    Program *program = lower_case(t, openness);
    const char *name = t->c->name;
    const char *refusal =
        openness == ALL_OPEN ? map_get(&t->suite->refusals, name, strlen(name)) : NULL;
    if (refusal && (program || !strstr(t->diag.message, refusal)))
        fail_msg("with all sizes open, expected '%s', but: %s", refusal,
                 program ? "it was not refused" : t->diag.message);
    if (program)
        judge(t, "evaluated",
              evaluate_program(t->arena, program, t->symbols.items, arguments_for(t, program)));
    else if (!refusal)
        judge(t, "lowered", (Evaluation){.failure = t->diag.message});
    return program;
}

static void check_compiled(Trial *t, Program *program)
{
#ifdef __SANITIZE_ADDRESS__ /* LLVM then takes twice as long, and is not what is being checked */
    enum { ONE_IN = 4 };
#else
    enum { ONE_IN = 1 };
#endif
    bool is_sampled = hash_bytes(1, t->c->name, strlen(t->c->name)) % ONE_IN == 0;
    if (!program || t->suite->compilations < (is_sampled ? 1 : 2))
        return;
    const Literal **arguments = arguments_for(t, program);
    Compiled compiled = compile_for_test(program, (Compilation){.diag = &t->diag});
    judge(t, "compiled", call_compiled(t->arena, &compiled, t->symbols.items, arguments, 1));
}

static void matches_reference(void **state)
{
    Trial *t = *state;
    const OpCase *c = t->c;
    bool can_open = false, compiles_both = t->suite->compilations == 2;
    EACH (feed, c->feeds)
        can_open |= feed->shape.rank && !c->is_static && !c->failure;
    bool prefers_open = can_open && hash_bytes(0, c->name, strlen(c->name)) % 2;

    Program *fixed = check_evaluated(t, FIXED);
    if (compiles_both || !prefers_open)
        check_compiled(t, fixed);
    if (c->format == CASE_TFLITE && c->steps != STEPS_EQUAL) {
        t->in_fixed_point = true;
        check_compiled(t, check_evaluated(t, FIXED));
        t->in_fixed_point = false;
    }
    if (!can_open)
        return;
    Program *open = check_evaluated(t, ALL_OPEN);
    if (compiles_both || prefers_open)
        check_compiled(t, open);
    Program *batched = check_evaluated(t, BATCH_OPEN);
    if (!open && (compiles_both || prefers_open))
        check_compiled(t, batched);
}

/* A damaged graph is refused with a message, or else lowers to valid IR. */
static void survives_damage(void **state)
{
    const Suite *suite = ((Trial *)*state)->suite;
    uint64_t seed = 0;
    for (int round = 0; round < suite->damage_rounds; round++)
        EACH (c, suite->cases) {
            Trial t = {suite, .arena = arena_create(NULL)};
            OpCase damaged = op_case_damaged(t.arena, c, &seed);
            t.c = &damaged;
            assert_true(lower_case(&t, (Openness)(round % 3)) || t.diag.message);
            arena_destroy(t.arena);
        }
}

static const char *op_key(Arena *arena, const Dialect *dialect, const char *op)
{
    return arena_printf(arena, "%s:%s", dialect->name, op);
}

static void note_ops(Trial *t, Map *seen, const Model *model, const Graph *graph)
{
    EACH (node, graph->nodes) {
        const char *key = op_key(t->arena, model->format->dialect, (*node)->op);
        *map_slot(t->arena, seen, key, strlen(key)) = *node;
    }
}

static void every_op_has_a_case(void **state)
{
    Trial *t = *state;
    Map seen = {0};
    EACH (c, t->suite->cases) {
        Model *model = c->failure ? NULL : parse_case(t, c);
        if (!model)
            continue;
        note_ops(t, &seen, model, &model->file.graph);
        EACH (function, model->file.functions)
            note_ops(t, &seen, model, &(*function)->body);
    }
    Text missing = {.arena = t->arena};
    for (const Format *const *format = formats; *format; format++) {
        for (const OpDef *const *table = (*format)->dialect->tables; *table; table++) {
            for (const OpDef *row = *table; row->name; row++) {
                const char *key = op_key(t->arena, (*format)->dialect, row->name);
                bool leaves_no_node = !strcmp(key, "tflite:CALL_ONCE");
                if (!leaves_no_node && !map_get(&seen, key, strlen(key)))
                    text_printf(&missing, " %s", key);
            }
        }
    }
    if (missing.size)
        fail_msg("no case checks the values of:%s", text_string(&missing));
}

/* Each line has a case's name, a space, and part of the message. */
static bool read_refusals(Suite *suite, Arena *arena)
{
    FILE *file = fopen(SOURCE_DIR "/tests/ops/needs_fixed_sizes.txt", "r");
    char line[256], name[128], message[128];
    while (file && fgets(line, sizeof line, file))
        if (line[0] != '#' && sscanf(line, "%127s %127[^\n]", name, message) == 2)
            *map_slot(arena, &suite->refusals, name, strlen(name)) =
                arena_printf(arena, "%s", message);
    return file && !fclose(file);
}

static struct CMUnitTest trial_test(Arena *arena, const char *name, CMUnitTestFunction test,
                                    Trial trial)
{
    return (struct CMUnitTest){name, test, create_trial, destroy_trial,
                               COPY_ARRAY(arena, &trial, 1)};
}

int main(int argc, char **argv)
{
    Arena *arena = arena_create(NULL);
    Diag diag = {.arena = arena};
    const char *rounds = getenv("INGOT_DAMAGE_ROUNDS");
    Suite suite = {.compilations = argc < 3                      ? 1
                                   : strcmp(argv[2], "evaluate") ? 2
                                                                 : 0,
                   .damage_rounds = rounds ? (int)strtol(rounds, NULL, 10) : 6};
    glob_t files = {0};
    bool found = !glob(SOURCE_DIR "/tests/ops/expected/*.txt", 0, NULL, &files);
    for (size_t i = 0; i < files.gl_pathc; i++)
        found &= read_op_cases(files.gl_pathv[i], &suite.cases, &diag);
    globfree(&files);
    found &= read_refusals(&suite, arena);

    ARRAY(struct CMUnitTest) tests = {0};
    EACH (c, suite.cases)
        PUSH(arena, tests, trial_test(arena, c->name, matches_reference, (Trial){&suite, c}));
    PUSH(arena, tests, trial_test(arena, "all/survives_damage", survives_damage, (Trial){&suite}));
    PUSH(arena, tests,
         trial_test(arena, "all/every_op_has_a_case", every_op_has_a_case, (Trial){&suite}));
    size_t chosen = 0;
    EACH (test, tests)
        if (argc < 2 || !fnmatch(argv[1], test->name, 0))
            tests.items[chosen++] = *test;
    if (!chosen)
        fprintf(stderr, "no case is named %s\n", argv[1]);
    bool passed = chosen && !_cmocka_run_group_tests("ops", tests.items, chosen, NULL, NULL);
    arena_destroy(arena);
    return found && passed ? EXIT_SUCCESS : EXIT_FAILURE;
}
