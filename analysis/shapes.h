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

typedef struct Condition {
    const char *formula; /* as in "n == 3*m", or "h >= 2 and w >= 2" */
    const char *message; /* what a call that breaks it is told */
} Condition;

typedef ARRAY(Condition) Conditions;

/* The checks that depend on sizes alone, each once. */
Conditions size_conditions(Arena *arena, const Program *program);
