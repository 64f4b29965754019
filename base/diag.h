/* The first error of a compilation. Later ones are usually its echoes, so they are dropped.
 * Only the commands print it, and they escape what a terminal would act on. */
#pragma once

#include "base/array.h"
#include "base/text.h"

typedef struct Diag {
    Arena *arena;
    const char *message; /* one line; NULL while all is well */
    ARRAY(const char *) hints;
    bool closed; /* an error was dropped, so its hints are too */
} Diag;

/* Returns false, for `return diag_fail(...)`. */
bool diag_fail(Diag *diag, const char *format, ...) PRINTF_LIKE(2);

/* Adds a way out to the error just reported. */
void diag_hint(Diag *diag, const char *format, ...) PRINTF_LIKE(2);

static inline bool diag_failed(const Diag *diag)
{
    return diag->message != NULL;
}
