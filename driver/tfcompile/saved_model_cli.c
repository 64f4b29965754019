/* The command line of `saved_model_cli aot_compile_cpu`: a SavedModel and one of its signatures. */
#include "driver/tfcompile/job.h"
#include "driver/tfcompile/unused_feeds.h"

#include <ctype.h>
#include <string.h>

static const FlagGroup own_flags = {
    "Inputs and outputs",
    (const Flag[]){
        {"--dir", "DIR", "the SavedModel", true},
        {"--tag_set", "A,B", "which of its graphs, usually serve", true},
        {"--signature_def_key", "KEY", "(serving_default)", true},
        {"--checkpoint_path", "PREFIX", "(DIR/variables/variables)", true},
        {"--variables_to_feed", "all|A,B", "the variables that are not frozen", true},
        {"--output_prefix", "PREFIX", "of the .h, .o, _metadata.o and _makefile.inc", true},
        {"--multithreading", "BOOL", "ignored: set_thread_pool always works", true},
        {0},
    },
};

static const char *accessor_name(Arena *arena, const char *kind, const char *name)
{
    char *joined = arena_printf(arena, "%s_%s", kind, name);
    for (char *c = joined; *c; c++)
        if (!isalnum((unsigned char)*c))
            *c = '_';
    return joined;
}

/* Each run of other characters becomes one underscore. */
static const char *entry_point(Arena *arena, const char *prefix, const char *cpp_class)
{
    Text text = {.arena = arena};
    for (const char *c = arena_printf(arena, "_xla_%s_%s", prefix, cpp_class); *c; c++) {
        if (isalnum((unsigned char)*c))
            text_append(&text, c, 1);
        else if (!text.size || text.data[text.size - 1] != '_')
            text_append(&text, "_", 1);
    }
    return text_string(&text);
}

static bool is_variable(const Node *node)
{
    return node && !strcmp(node->op, "VarHandleOp");
}

/* Its type and shape are left to the node. */
static void feed_variable(Arena *arena, Selection *selection, const Node *node)
{
    ConfigEntry entry = {.node = node->name, .name = accessor_name(arena, "param", node->name)};
    PUSH(arena, selection->variables, entry);
}

static bool feed_variables(Selection *selection, const char *list, Diag *diag)
{
    if (!strcmp(list, "all")) {
        EACH (node, selection->main.body.nodes)
            if (is_variable(*node))
                feed_variable(diag->arena, selection, *node);
        return true;
    }
    while (*list) {
        Bytes name = {list, strcspn(list, ",")};
        const Node *node = graph_find_node(&selection->model->file.graph, name);
        if (!is_variable(node))
            return diag_fail(diag, "%s: there is no variable named '%.*s'", selection->model->path,
                             (int)name.size, name.data);
        feed_variable(diag->arena, selection, node);
        list += name.size + (list[name.size] == ',');
    }
    return true;
}

static Output output_at(Arena *arena, const char *prefix, const char *suffix, OutputKind kind)
{
    return (Output){arena_printf(arena, "%s%s", prefix, suffix), .kind = kind,
                    .flag = "--output_prefix"};
}

static ExitStatus run(const Arguments *arguments, Diag *diag)
{
    Arena *arena = diag->arena;
    static const char *const required[] = {"--dir", "--tag_set", "--output_prefix", "--cpp_class",
                                           NULL};
    if (!require_flags(arguments, required, diag))
        return EXIT_USAGE;
    const char *key = flag_or(arguments, "--signature_def_key", DEFAULT_SIGNATURE);
    const Source source = {
        .path = flag_value(arguments, "--dir"),
        .reading.tags = flag_value(arguments, "--tag_set"),
        .reading.checkpoint = flag_value(arguments, "--checkpoint_path"),
        .request.signatures = {&key, 1},
    };
    Selection *selection = source_select(&source, diag);
    if (!selection ||
        !feed_variables(selection, flag_or(arguments, "--variables_to_feed", ""), diag))
        return EXIT_REFUSED;
    Endpoints unused = drop_unused_feeds(arena, selection);
    EACH (feed, unused)
        print_line(arena, "ingot-tfcompile: left out the input '%s', which no output uses",
                   feed->name);
    EACH (feed, selection->feeds)
        feed->alias = accessor_name(arena, "feed", feed->name);
    EACH (fetch, selection->fetches)
        fetch->alias = accessor_name(arena, "fetch", fetch->name);

    const char *prefix = flag_value(arguments, "--output_prefix");
    const char *folder = path_folder(arena, prefix);
    Job job = {
        .source = &source,
        .entry_point = entry_point(arena, prefix, flag_value(arguments, "--cpp_class")),
        .class_options = {.has_name_indices = true, .infers_read_only = true},
        .object = output_at(arena, prefix, ".o", OUTPUT_OBJECT),
        .header = output_at(arena, prefix, ".h", OUTPUT_HEADER),
    };
    PUSH(arena, job.empty_objects, output_at(arena, prefix, "_metadata.o", OUTPUT_EMPTY_OBJECT));
    PUSH(arena, job.empty_objects, output_at(arena, prefix, "_constants.o", OUTPUT_EMPTY_OBJECT));
    Output makefile = output_at(arena, prefix, "_makefile.inc", OUTPUT_CONSTANT);
    makefile.content = content_from(arena, bytes_of("INC =\nLIB = -lm\nCXXFLAGS =\n"));
    PUSH(arena, job.other_files, makefile);
    return folder_create(folder, diag) ? job_run(&job, selection, arguments, diag) : EXIT_REFUSED;
}

const Imitation saved_model_cli_imitation = {
    .synopsis = "aot_compile_cpu --dir DIR --tag_set TAGS --output_prefix PREFIX\n"
                "           --cpp_class NAME [FLAG...]",
    .flags = (const FlagGroup *const[]){&own_flags, &job_flags, NULL},
    .run = run,
};
