/* What tfcompile and `saved_model_cli aot_compile_cpu` have in common, once their flags
 * are read. */
#pragma once

#include "driver/flags.h"
#include "driver/outputs.h"
#include "driver/tfcompile/class.h"

typedef struct Job {
    const Source *source;
    const char *entry_point;
    ClassOptions class_options;
    Output object, header;
    Outputs empty_objects; /* build rules expect them, but the object holds everything */
    Outputs other_files;   /* only these come with their content */
} Job;

/* One of the two command lines. Each flag may repeat, and an empty value means its default. */
typedef struct Imitation {
    const char *synopsis;
    const FlagGroup *const *flags;
    ExitStatus (*run)(const Arguments *arguments, Diag *diag);
} Imitation;

extern const Imitation tfcompile_imitation, saved_model_cli_imitation;
extern const FlagGroup job_flags;

const char *flag_or(const Arguments *arguments, const char *name, const char *otherwise);
/* `names` ends in NULL. */
bool require_flags(const Arguments *arguments, const char *const *names, Diag *diag);

ExitStatus job_run(const Job *job, const Selection *selection, const Arguments *arguments,
                   Diag *diag);
