/* ingot compile: writes the object or library, its header, and what a build system asks for. */
#include "base/escape.h"
#include "codegen/output/header.h"
#include "codegen/output/library.h"
#include "driver/command.h"
#include "driver/depfile.h"
#include "driver/outputs.h"

typedef struct Places {
    Container container;
    const char *object, *header; /* the header may be NULL */
} Places;

static void add_text(Outputs *outputs, Output output, Text text)
{
    output.content = content_from(text.arena, (Bytes){text.data, text.size});
    PUSH(text.arena, *outputs, output);
}

static bool gather_outputs(Outputs *outputs, const Compilation *c, const Arguments *arguments,
                           Places places, Paths inputs)
{
    Arena *arena = c->diag->arena;
    Output object = {places.object};
    if (!container_fill(places.container, &c->object, &object.content, c->diag))
        return false;
    PUSH(arena, *outputs, object);
    if (places.header) {
        Text text = {.arena = arena};
        header_write(&text, compilation_model(c));
        OutputKind kind = flag_value(arguments, "--header") ? OUTPUT_NAMED : OUTPUT_HEADER;
        add_text(outputs, (Output){places.header, .kind = kind, .flag = "--header"}, text);
    }
    const char *metadata = flag_value(arguments, "--metadata");
    if (metadata) {
        Text text = {.arena = arena};
        metadata_write(&text, compilation_model(c));
        add_text(outputs, (Output){metadata}, text);
    }
    const char *depfile = flag_value(arguments, "--depfile");
    if (depfile) {
        Text text = {.arena = arena};
        if (!depfile_write(&text, places.object, inputs, c->diag))
            return false;
        add_text(outputs, (Output){depfile}, text);
    }
    return true;
}

static ExitStatus compile(const Arguments *arguments, Diag *diag)
{
    Arena *arena = diag->arena;
    Places places = {.object = flag_value(arguments, "-o"),
                     .header = flag_value(arguments, "--header")};
    if (!places.object) {
        diag_fail(diag, "compile needs an output, such as -o model.o");
        return EXIT_USAGE;
    }
    if (!container_from_name(places.object, &places.container, diag))
        return EXIT_USAGE;
    const char *base = places.container.base, *stem = path_name(base);
    if (!places.header && !is_device(places.object))
        places.header = arena_printf(arena, "%s.h", base);

    Compilation c = {0};
    const char *prefix = is_identifier(stem) ? stem : identifier_from(arena, stem);
    ExitStatus status = compilation_from_flags(&c, arguments, prefix, diag);
    if (status != EXIT_DONE)
        return status;
    if (!container_check_target(places.container, &c.targets.items[0], diag))
        return EXIT_REFUSED;
    Source source = source_from_flags(arguments);
    const Selection *selection = source_select(&source, diag);
    if (!selection || !compile_selection(&c, selection))
        return EXIT_REFUSED;

    Paths inputs = files_read(arena, &source, selection);
    Outputs outputs = {0};
    if (!gather_outputs(&outputs, &c, arguments, places, inputs))
        return EXIT_REFUSED;
    status = outputs_write(outputs, inputs, diag);
    if (status != EXIT_DONE)
        return status;

    const char *feeds = selection->chose_feeds ? feed_flags(arena, selection) : "";
    const char *fetches = selection->chose_fetches ? fetch_flags(arena, selection) : "";
    if (*feeds || *fetches)
        print_line(arena, "ingot: chose%s%s", feeds, fetches);
    EACH (limit, c.program->limits)
        print_line(arena, "ingot: note: %s", *limit);
    return EXIT_DONE;
}

const Command compile_command = {
    .name = "compile",
    .synopsis = "MODEL [FLAG...] -o model.o",
    .summary = "Compile a model into an object and a C header.",
    .examples = "  ingot compile model.pb -o model.o\n"
                "  ingot compile model.pb --feed image=batch,224,224,3 --fetch logits -o net.o\n"
                "  ingot compile saved_model/ --target aarch64-linux-gnu -o model.a\n",
    .flags =
        (const Flag[]){
            {"-o", "FILE", "an object, or a library: .a, .lib, .so, .dylib or .dll"},
            {"--header", "FILE", "where the header goes (beside the object)"},
            {"--metadata", "FILE", "describe inputs, outputs and symbols as JSON"},
            {"--depfile", "FILE", "list the files read, for make or ninja"},
            {0},
        },
    .takes_model = true,
    .run = compile,
};
