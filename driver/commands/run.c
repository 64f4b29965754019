/* ingot run: executes the object that `compile` would write, and can check it. */
#include "base/integer.h"
#include "driver/outputs.h"
#include "driver/session/ports.h"
#include "driver/session/session.h"
#include "frontend/npy/npy.h"
#include "ir/eval/evaluate.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

static const char *format_element(Arena *arena, const Literal *literal, int64_t at)
{
    if (literal->type == TYPE_BOOL)
        return literal_int(literal, at) ? "true" : "false";
    if (literal->type == TYPE_U64)
        return arena_printf(arena, "%" PRIu64, (uint64_t)literal_int(literal, at));
    if (type_is(literal->type, CLASS_INTEGER))
        return arena_printf(arena, "%" PRId64, literal_int(literal, at));
    return arena_printf(arena, "%.5g", literal_real(literal, at));
}

/* The first rows of the last axis, and the first elements of each. */
static void print_tensor(Arena *arena, const Port *port, const Literal *literal)
{
    enum { MOST_ROWS = 6, MOST_COLUMNS = 10 };
    DataType type = port_data_type(port, literal->type);
    print_line(arena, "%s: %s", port->name, describe_tensor(arena, type, literal->shape));
    if (!literal->count)
        return;
    int64_t width = literal->shape.rank ? literal->shape.dims[literal->shape.rank - 1].constant : 1;
    int64_t rows = literal->count / width, columns = min_int(width, MOST_COLUMNS);
    char alignments[MOST_COLUMNS + 2] = {0};
    memset(alignments, 'r', (size_t)columns + 1);
    Table table = table_create(arena, alignments, NULL);
    for (int64_t row = 0; row < min_int(rows, MOST_ROWS); row++) {
        for (int64_t column = 0; column < columns; column++)
            table_cell(&table, "%s", format_element(arena, literal, row * width + column));
        table_cell(&table, "%s", width > columns ? "..." : "");
    }
    print_table(&table);
    if (rows > MOST_ROWS)
        print_line(arena, "  ...");
}

/* What errors are measured against, so that an element near zero is not judged by itself. */
static double typical_magnitude(const Literal *literal)
{
    double squares = 0, count = 0;
    for (int64_t i = 0; i < literal->count; i++) {
        double value = literal_real(literal, i);
        squares += isfinite(value * value) ? value * value : 0;
        count += isfinite(value * value);
    }
    return fmax(count > 0 ? sqrt(squares / count) : 0, 1e-2);
}

static double element_error(const Literal *got, const Literal *want, int64_t at, double magnitude)
{
    if (!type_is(want->type, CLASS_FLOAT))
        return literal_int(got, at) == literal_int(want, at) ? 0 : INFINITY;
    double x = literal_real(got, at), y = literal_real(want, at);
    if (x == y || (isnan(x) && isnan(y)))
        return 0;
    return isfinite(x) && isfinite(y) ? fabs(x - y) / (fabs(y) + magnitude) : INFINITY;
}

/* A result is only as precise as the narrowest type on the way to it. */
static double tolerance_of(const Region *region)
{
    double tolerance = 1e-8;
    EACH_INST (inst, region) {
        if (inst->type == TYPE_F32 || type_is_narrow_float(inst->type))
            tolerance = fmax(tolerance, inst->type == TYPE_F32 ? 1e-3 : 3e-2);
        EACH (inner, inst->regions)
            tolerance = fmax(tolerance, tolerance_of(*inner));
    }
    return tolerance;
}

static bool compare(const char *name, const Literal *got, const Literal *want, double tolerance,
                    double *largest, Diag *diag)
{
    Arena *arena = diag->arena;
    if (!shape_equal(got->shape, want->shape))
        return diag_fail(diag, "check: '%s' has shape %s, but the evaluator gives %s", name,
                         shape_string(arena, got->shape), shape_string(arena, want->shape));
    double magnitude = typical_magnitude(want);
    for (int64_t i = 0; i < want->count; i++) {
        double error = element_error(got, want, i, magnitude);
        *largest = fmax(*largest, error);
        if (error <= tolerance)
            continue;
        diag_fail(diag, "check: element %" PRId64 " of '%s' is %s, but the evaluator gives %s", i,
                  name, format_element(arena, got, i), format_element(arena, want, i));
        diag_hint(diag, "try --exact, or find the pass at fault with --disable");
        return false;
    }
    return true;
}

static bool quantizes(const Region *region)
{
    bool found = false;
    EACH_INST (inst, region) {
        found |= inst->op == OP_QUANTIZE;
        EACH (inner, inst->regions)
            found |= quantizes(*inner);
    }
    return found;
}

/* Where roundings to few bits compound, no tolerance is right for every model. */
static void report_error(Text *report, const char *name, const Literal *got, const Literal *want)
{
    double squares = 0, largest = 0;
    for (int64_t i = 0; i < want->count && shape_equal(got->shape, want->shape); i++) {
        double x = literal_real(got, i), y = literal_real(want, i);
        double error = x == y || (isnan(x) && isnan(y)) ? 0 : fabs(x - y);
        squares += error * error / (double)want->count;
        largest = isnan(error) ? error : fmax(largest, error);
    }
    text_printf(report, "%s'%s' ", report->size ? "; " : "", name);
    if (shape_equal(got->shape, want->shape))
        text_printf(report, "is off by %.2g (RMS) and at most %.2g, where it is typically %.2g",
                    sqrt(squares), largest, typical_magnitude(want));
    else
        text_printf(report, "has another shape");
}

/* The reference is lowered afresh, so no pass has touched it. */
static bool check_results(const Session *s, Text *report, Diag *diag)
{
    Arena *arena = diag->arena;
    const Program *program = source_lower(s->selection, NULL, diag);
    if (!program)
        return false;
    ARRAY(const Literal *) arguments = {0};
    for (int i = 0; i < program->inputs.count; i++)
        PUSH(arena, arguments, s->inputs.values[i]);
    EACH (variable, program->variables) {
        const Literal *given = s->inputs.values[arguments.count];
        const Literal *initial = given ? given : variable->initial;
        if (!initial)
            initial = literal_create(arena, variable->value->type, variable->value->shape);
        PUSH(arena, arguments, initial);
    }
    show_progress("evaluate");
    Evaluation reference = evaluate_program(arena, program, s->inputs.dims, arguments.items);
    show_progress(NULL);
    if (!reference.results)
        return diag_fail(diag, "check: the run succeeded, but the evaluator fails: %s",
                         reference.failure);
    bool is_approximate = s->compilation.weights || quantizes(program->body);
    double tolerance = tolerance_of(program->body), largest = 0;
    for (int i = 0; i < program->body->yields.count; i++) {
        const char *name = session_result_port(s, i)->name;
        if (is_approximate)
            report_error(report, name, s->results[i], reference.results[i]);
        else if (!compare(name, s->results[i], reference.results[i], tolerance, &largest, diag))
            return false;
    }
    if (!is_approximate)
        text_printf(report, "agrees with the evaluator; the largest error is %.1e", largest);
    return true;
}

static bool encode_results(const Session *s, Words flags, Outputs *files, Diag *diag)
{
    Ports ports = {0};
    for (int i = 0; i < s->program->body->yields.count; i++)
        PUSH(diag->arena, ports, *session_result_port(s, i));
    EACH (flag, flags) {
        Assignment output = flag_assignment(diag->arena, *flag);
        if (!output.name && s->program->outputs.count != 1)
            return diag_fail(diag, "%s: say which output this is, with --output NAME=FILE", *flag);
        int index = output.name ? find_port(ports, output.name) : 0;
        if (index < 0)
            return fail_unknown_port(ports, "output", output.name, diag);
        const Literal *result = s->results[index];
        Bytes content = npy_encode(
            diag->arena, data_type_of(result->type, ports.items[index].is_complex), result);
        PUSH(diag->arena, *files, ((Output){output.value, content_from(diag->arena, content)}));
    }
    return true;
}

static ExitStatus save_results(const Session *s, const Arguments *arguments, Diag *diag)
{
    Outputs files = {0};
    if (!encode_results(s, flag_values(arguments, "--output"), &files, diag))
        return EXIT_REFUSED;
    Source source = source_from_flags(arguments);
    Paths inputs = files_read(diag->arena, &source, s->selection);
    EACH (path, s->inputs.files_read)
        PUSH(diag->arena, inputs, *path);
    return outputs_write(files, inputs, diag);
}

static ExitStatus run(const Arguments *arguments, Diag *diag)
{
    Session s;
    ExitStatus status = session_open(&s, arguments, false, diag);
    if (status != EXIT_DONE)
        return status;
    bool checks = flag_value(arguments, "--check");
    Words outputs = flag_values(arguments, "--output");
    Text report = {.arena = diag->arena};
    if (!session_load(&s, NULL, diag) || !session_run(&s, diag) ||
        (checks && !check_results(&s, &report, diag)))
        return EXIT_REFUSED;
    status = save_results(&s, arguments, diag);
    if (status != EXIT_DONE)
        return status;

    for (int i = 0; !outputs.count && i < s.program->outputs.count; i++)
        print_tensor(diag->arena, session_result_port(&s, i), s.results[i]);
    if (checks)
        print_line(diag->arena, "check: %s", text_string(&report));
    return EXIT_DONE;
}

const Command run_command = {
    .name = "run",
    .synopsis = "MODEL [FLAG...] --input NAME=x.npy",
    .summary = "Compile a model and run it here, on NumPy files.",
    .examples = "  ingot run model.pb --input image=x.npy --output logits=y.npy\n"
                "  ingot run saved_model/ --input inputs.npz --check\n",
    .flags =
        (const Flag[]){
            {"--input", "[NAME=]FILE", "a .npy, or a .npz whose keys name inputs or state", true},
            {"--output", "[NAME=]FILE", "save an output as .npy instead of printing it", true},
            {"--dim", "SYMBOL=SIZE", "the length of carried state (0)", true},
            {"--entry", "KEY", "which of several signatures to call (the first)"},
            {"--check", NULL, "compare with the evaluator"},
            {"--threads", "N", "how many threads to use (1)"},
            {0},
        },
    .takes_model = true,
    .run = run,
};
