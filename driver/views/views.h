/* The views of `ingot inspect`, a file each. Each prints for a terminal, or else fills `json`. */
#pragma once

#include "base/json.h"
#include "driver/command.h"

typedef struct Inspection {
    const Arguments *arguments;
    Source source;
    Model *model;
    const Selection *selection; /* NULL for the summary, which has to manage without one */
    Compilation compilation;    /* as the flags say, not yet run */
    Json *json;                 /* an open object, or NULL */
    Arena *arena;
    Diag *diag;
} Inspection;

bool view_summary(Inspection *in);
bool view_consts(Inspection *in);
bool view_shapes(Inspection *in);
bool view_cost(Inspection *in);
bool view_dot(Inspection *in);

/* The program before any pass, and the sizes that --dim gives. NULL on failure. */
Program *lower_for_estimates(const Inspection *in, LoweredNodes *nodes, Assumed *sizes);
