/* Every file that a command writes goes through here, so that none replaces an input, another
 * output, or a file that the user did not name and ingot did not write. */
#pragma once

#include "driver/console.h"
#include "driver/pipeline.h"

/* Where ingot chose an output's name, its kind tells how an earlier one is recognised. */
typedef enum OutputKind {
    OUTPUT_NAMED, /* by the user, so whatever is there is replaced */
    OUTPUT_HEADER,
    OUTPUT_OBJECT,
    OUTPUT_EMPTY_OBJECT,
    OUTPUT_LISTING,
    OUTPUT_CONSTANT, /* the same bytes every time */
} OutputKind;

typedef struct Output {
    const char *path;
    Content content;
    OutputKind kind;
    const char *flag; /* which would put it elsewhere */
} Output;

typedef ARRAY(Output) Outputs;

/* Writes all or none. */
ExitStatus outputs_write(Outputs outputs, Paths inputs, Diag *diag);

Paths files_read(Arena *arena, const Source *source, const Selection *selection);

/* Or a pipe. */
bool is_device(const char *path);
