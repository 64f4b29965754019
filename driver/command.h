/* The commands of `ingot`, and the flags that they share. */
#pragma once

#include "driver/console.h"
#include "driver/flags.h"
#include "driver/pipeline.h"
#include "ir/cost.h"

typedef struct Command {
    const char *name, *synopsis, *summary;
    const char *examples; /* whole lines */
    const Flag *flags;    /* its own */
    bool takes_model;     /* and so the model's, the target's and the pipeline's flags */
    ExitStatus (*run)(const Arguments *arguments, Diag *diag);
} Command;

extern const Command compile_command, run_command, bench_command, inspect_command, ops_command;
extern const FlagGroup model_flags, target_flags, pipeline_flags;

Source source_from_flags(const Arguments *arguments);

/* Fills in what the shared flags say. Set `last_stage` first. `prefix` is the default of --name. */
ExitStatus compilation_from_flags(Compilation *c, const Arguments *arguments, const char *prefix,
                                  Diag *diag);

/* What --dim gives each entry symbol, or -1. NULL on failure. */
int64_t *dims_from_flags(const Arguments *arguments, const Program *program, Diag *diag);
int find_entry_symbol(const Program *program, const char *name); /* its position, or -1 */

/* The flags that would name the selection's feeds, or its fetches, as words for a shell. */
const char *feed_flags(Arena *arena, const Selection *selection);
const char *fetch_flags(Arena *arena, const Selection *selection);

bool is_identifier(const char *name);
