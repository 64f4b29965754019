/* What a product fetches into the cache ahead of need. */
#pragma once

#include "codegen/kernels/product.h"

/* The line of `value` that holds element start + offset. `start` is the same for a whole tile. */
typedef struct Prefetch {
    Value value;
    Dim start, offset;
    CacheLevel level;
} Prefetch;

typedef ARRAY(Prefetch) Prefetches;

/* For one round of the current tile: the steps `round`, counted within the current piece of the
 * depth. Choosing is arithmetic alone, so it can be tested without code. */
Prefetches choose_prefetches(Arena *arena, const Product *p, Span round);
void emit_prefetches(const Product *p, Span round);
