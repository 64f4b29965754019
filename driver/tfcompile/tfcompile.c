/* tfcompile's command line: a GraphDef and a config. */
#include "base/escape.h"
#include "driver/tfcompile/job.h"

#include <stdlib.h>
#include <string.h>

static const FlagGroup own_flags = {
    "Inputs and outputs",
    (const Flag[]){
        {"--graph", "FILE", "a GraphDef, binary or text", true},
        {"--config", "FILE", "a tf2xla.Config: feeds, fetches and variables", true},
        {"--entry_point", "NAME", "starts every symbol (entry)", true},
        {"--out_function_object", "FILE", "the code and the weights (out_model.o)", true},
        {"--out_header", "FILE", "the class (out.h)", true},
        {"--out_metadata_object", "FILE", "an empty object (out_helper.o)", true},
        {"--out_constant_buffers_object", "FILE", "an empty object", true},
        {"--out_session_module", "FILE", "an empty file", true},
        {"--gen_name_to_index", "[=BOOL]", "what HasNameIndices returns", true},
        {"--dump_fetch_nodes", "[=BOOL]", "only print the fetched nodes", true},
        {0},
    },
};

static const FlagGroup ignored_flags = {
    "Accepted and ignored, like every --xla_ flag",
    (const Flag[]){
        {"--gen_program_shape", "[=BOOL]", "ProgramShape returns null", true},
        {"--debug_info", "FILE", "", true},
        {"--debug_info_path_begin_marker", "TEXT", "", true},
        {"--mlir_components", "LIST", "", true},
        {"--experimental_quantize", "[=BOOL]", "", true},
        {"--sanitize_dataflow", "[=BOOL]", "", true},
        {"--sanitize_abilists_dataflow", "LIST", "", true},
        {"--use_xla_nanort_runtime", "[=BOOL]", "", true},
        {"--vmodule", "LIST", "", true},
        {"--v", "LEVEL", "", true},
        {0},
    },
};

static bool is_on(const Arguments *arguments, const char *name, Diag *diag)
{
    const char *value = flag_or(arguments, name, "false");
    if (!*value || !strcmp(value, "true") || !strcmp(value, "1"))
        return true;
    if (strcmp(value, "false") != 0 && strcmp(value, "0") != 0)
        diag_fail(diag, "%s is true or false, not '%s'", name, value);
    return false;
}

static int by_node(const void *a, const void *b)
{
    return strcmp(((const ConfigEntry *)a)->node, ((const ConfigEntry *)b)->node);
}

/* Bazel's rule pastes this into the command that freezes a graph. */
static ExitStatus dump_fetch_nodes(const char *path, Diag *diag)
{
    Config *config = config_read(path, diag);
    if (!config)
        return EXIT_REFUSED;
    ConfigEntry *fetches = config->fetches.items;
    if (fetches)
        qsort(fetches, (size_t)config->fetches.count, sizeof *fetches, by_node);
    Text text = {.arena = diag->arena};
    for (int i = 0; i < config->fetches.count; i++)
        if (i == 0 || by_node(&fetches[i - 1], &fetches[i]))
            text_printf(&text, "%s%s", i ? "," : "", escape_terminal(diag->arena, fetches[i].node));
    print_text(text_string(&text));
    return EXIT_DONE;
}

static Output output_at(const Arguments *arguments, const char *flag, const char *usual,
                        OutputKind kind)
{
    const char *named = flag_value(arguments, flag);
    return named ? (Output){named} : (Output){usual, .kind = kind, .flag = flag};
}

static ExitStatus run(const Arguments *arguments, Diag *diag)
{
    Arena *arena = diag->arena;
    Source source = {flag_value(arguments, "--graph"), flag_value(arguments, "--config")};
    if (source.config && is_on(arguments, "--dump_fetch_nodes", diag))
        return dump_fetch_nodes(source.config, diag);

    Job job = {
        .source = &source,
        .entry_point = flag_or(arguments, "--entry_point", "entry"),
        .class_options.has_name_indices = is_on(arguments, "--gen_name_to_index", diag),
        .object = output_at(arguments, "--out_function_object", "out_model.o", OUTPUT_OBJECT),
        .header = output_at(arguments, "--out_header", "out.h", OUTPUT_HEADER),
    };
    PUSH(arena, job.empty_objects,
         output_at(arguments, "--out_metadata_object", "out_helper.o", OUTPUT_EMPTY_OBJECT));
    const char *constants = flag_value(arguments, "--out_constant_buffers_object");
    if (constants)
        PUSH(arena, job.empty_objects, (Output){constants});
    const char *session_module = flag_value(arguments, "--out_session_module");
    if (session_module)
        PUSH(arena, job.other_files, (Output){session_module});

    static const char *const required[] = {"--graph", "--config", "--cpp_class", NULL};
    if (diag_failed(diag) || !require_flags(arguments, required, diag))
        return EXIT_USAGE;
    const Selection *selection = source_select(&source, diag);
    return selection ? job_run(&job, selection, arguments, diag) : EXIT_REFUSED;
}

const Imitation tfcompile_imitation = {
    .synopsis = "--graph=FILE --config=FILE --cpp_class=NAME [FLAG...]\n"
                "       ingot-tfcompile aot_compile_cpu FLAG...",
    .flags = (const FlagGroup *const[]){&own_flags, &job_flags, &ignored_flags, NULL},
    .run = run,
};
