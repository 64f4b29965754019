#include "driver/tfcompile/job.h"

#include "driver/command.h"

#include <string.h>

const FlagGroup job_flags = {
    "The class and its machine",
    (const Flag[]){
        {"--cpp_class", "A::B::C", "the class, within its namespaces", true},
        {"--target_triple", "TRIPLE", "(x86_64-pc-linux)", true},
        {"--target_cpu", "NAME[,NAME...]", "or native (x86-64 on x86-64)", true},
        {"--target_features", "+A,-B", "add or remove features of the CPU", true},
        {"--help", NULL, "show this"},
        {0},
    },
};

const char *flag_or(const Arguments *arguments, const char *name, const char *otherwise)
{
    const char *value = flag_value(arguments, name);
    return value ? value : otherwise;
}

bool require_flags(const Arguments *arguments, const char *const *names, Diag *diag)
{
    for (; *names; names++)
        if (!flag_value(arguments, *names))
            return diag_fail(diag, "%s is required", *names);
    return true;
}

/* Without a CPU, tfcompile's code runs on every x86-64, so its replacement's must too. */
static bool set_targets(Compilation *c, const Arguments *arguments)
{
    const char *triple = flag_or(arguments, "--target_triple", "x86_64-pc-linux");
    const char *cpu = flag_value(arguments, "--target_cpu");
    Target usual;
    if (!target_describe(&usual, triple, NULL, NULL, c->diag))
        return false;
    if (usual.arch == ARCH_X86_64 && (!cpu || !strcmp(cpu, "generic")))
        cpu = "x86-64";
    return compilation_set_targets(c, triple, cpu, flag_value(arguments, "--target_features"));
}

static void add_output(Arena *arena, Outputs *outputs, Output output, Content content)
{
    output.content = content;
    PUSH(arena, *outputs, output);
}

ExitStatus job_run(const Job *job, const Selection *selection, const Arguments *arguments,
                   Diag *diag)
{
    Arena *arena = diag->arena;
    Compilation c = {.diag = diag, .prefix = job->entry_point};
    if (!is_identifier(c.prefix))
        diag_fail(diag, "the entry point '%s' is not a C identifier", c.prefix);
    if (diag_failed(diag) || !set_targets(&c, arguments))
        return EXIT_USAGE;

    ClassOptions options = job->class_options;
    options.name = flag_value(arguments, "--cpp_class");
    options.variable_count = selection->variables.count;
    Text header = {.arena = arena};
    Bytes empty_object = {0};
    if (!compile_selection(&c, selection) ||
        !class_write(&header, compilation_model(&c), options, diag) ||
        !machine_empty_object(c.object.target, &empty_object, diag))
        return EXIT_REFUSED;

    Outputs outputs = {0};
    add_output(arena, &outputs, job->object, c.object.content);
    add_output(arena, &outputs, job->header,
               content_from(arena, (Bytes){header.data, header.size}));
    EACH (output, job->empty_objects)
        add_output(arena, &outputs, *output, content_from(arena, empty_object));
    EACH (output, job->other_files)
        PUSH(arena, outputs, *output);
    return outputs_write(outputs, files_read(arena, job->source, selection), diag);
}
