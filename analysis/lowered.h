/* What lowering made of each node: the source of shapes and costs by node. */
#pragma once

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
