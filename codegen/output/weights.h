/* A model's constants lie in one read-only block. Code generation only reserves their places. The
 * bytes are written once, straight into the object's file, and those that a product streams are
 * packed on the way. */
#pragma once

#include "base/content.h"
#include "base/map.h"
#include "ir/ir.h"

typedef struct Weight {
    const Literal *source;
    Value pack; /* of the source; or NULL */
    int64_t offset;
} Weight;

/* A zeroed one is empty. The versions of a model for several CPUs share it. */
typedef struct Weights {
    ARRAY(Weight *) all;
    Map by_content;
    int64_t bytes;
} Weights;

enum { WEIGHTS_ALIGNMENT = 64 };

/* The offset of a literal, laid out as `pack` says unless that is NULL. Equal ones get
 * one place. */
int64_t weights_reserve(Weights *weights, Arena *arena, const Literal *source, Value pack);

Content weights_content(const Weights *weights, Arena *arena);
