/* Backwards const analysis: which nodes must be known before the run. A demand starts at each input
 * that the registry lists, and moves against data edges, into calls and branches and through loop
 * invariants. Metadata ops stop it, since they read only a shape. It evaluates nothing. */
#pragma once

#include "registry/registry.h"

/* The stronger demand wins. */
typedef enum Demand {
    DEMAND_NONE,
    DEMAND_SIZE,   /* an expression will do, or data with a bound */
    DEMAND_NUMBER, /* an axis, a permutation */
} Demand;

typedef struct Mark {
    Demand demand;
    const Node *user; /* input `input` of this node made the demand, or passed it on */
    int input;
    bool stops; /* a marked metadata op: the walk ended here */
} Mark;

/* Says whether a demand may pass along an input of `user`. */
typedef struct EdgeFilter {
    bool (*accepts)(const Node *user, int input, void *context);
    void *context;
} EdgeFilter;

/* Remembers what it found in each function of the file. */
typedef struct ConstAnalysis ConstAnalysis;

ConstAnalysis *const_analysis_create(Arena *arena, const GraphFile *file, const Registry *registry);

/* A mark for each node of the body, by id, so argument i has mark i. `filter` may be NULL, and does
 * not apply within the functions that this one calls. Malformed parts are left unmarked. */
const Mark *const_marks(ConstAnalysis *analysis, const Function *function,
                        const EdgeFilter *filter);

/* Whether a While with this body hands its variable `index` on unchanged. */
bool is_loop_invariant(ConstAnalysis *analysis, const Function *body, int index);
