/* Graph to IR. */
#pragma once

#include "frontend/selection.h"
#include "registry/registry.h"

typedef struct LoweredTensor {
    DataType type; /* as stored, for a quantised type; DT_INVALID where the graph left it out */
    Value value;   /* its real part if complex; NULL for a variant or a string */
} LoweredTensor;

typedef ARRAY(LoweredTensor) LoweredTensors;

/* What became of one node. Feeds are among them, as Placeholders. */
typedef struct LoweredNode {
    const Origin *origin; /* its instructions have the same; in a function, the name is a path */
    const OpDef *def;
    bool is_in_function;
    LoweredTensors inputs, outputs;
} LoweredNode;

typedef ARRAY(LoweredNode) LoweredNodes;

/* NULL on failure. `record` may be NULL; after a failure it holds the nodes lowered so far. Passes
 * change instructions in place, so read it before they run. */
Program *lower_selection(const Selection *selection, const Registry *registry, LoweredNodes *record,
                         Diag *diag);

typedef struct OpCount {
    const char *op;
    int count;
} OpCount;

typedef ARRAY(OpCount) OpCounts;

/* The ops without a row, by name, in the selection and the functions that it mentions. Lowering may
 * get by without some: those in dead branches, or behind an Assert's message. */
OpCounts unsupported_ops(Arena *arena, const Selection *selection, const Registry *registry);
