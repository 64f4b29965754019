/* Each tensor's type and symbolic shape, and what the object will demand of the symbols. */
#pragma once

#include "analysis/lowered.h"

typedef struct TensorShape {
    const char *name; /* "node:0" */
    const Origin *origin;
    DataType type;
    const Shape *shape; /* NULL for a variant or a string */
} TensorShape;

typedef ARRAY(TensorShape) TensorShapes;

/* In the nodes' order. Where a node was lowered twice, as a loop's may be, the last time counts. */
TensorShapes tensor_shapes(Arena *arena, LoweredNodes nodes);

/* The messages of the checks that depend on sizes alone, each once. */
typedef ARRAY(const char *) Conditions;
Conditions size_conditions(Arena *arena, const Program *program);
