/* Questions about shapes as shape protos give them. Sizes become dimensions: a shared symbol is the
 * same one each time, and an unknown size is a new one, so it equals nothing, not even itself.
 * Both are taken to be at least 1. As with dimensions, true means proved. */
#pragma once

#include "graph/graph.h"

typedef enum Knowledge { SIZE_KNOWN, SIZE_SYMBOLIC, SIZE_UNKNOWN } Knowledge;

Knowledge graph_size_knowledge(int64_t size);
/* That of its least known size. */
Knowledge graph_shape_knowledge(GraphShape shape);

/* -1 unless every size is known. Both saturate. */
int64_t graph_shape_count(GraphShape shape);
/* With every other size at 1, and an unknown rank at 0. */
int64_t graph_shape_least_count(GraphShape shape);

/* False unless every size is known, and the rank is at most MAX_RANK. */
bool graph_shape_fixed(GraphShape shape, Shape *result);

/* Compares the numbers as they are written. */
bool graph_shapes_identical(GraphShape a, GraphShape b);
/* As in "[?, 784]", or "?" for an unknown rank. */
const char *graph_shape_string(Arena *arena, GraphShape shape);

/* The symbols of one graph. Start with `(GraphSymbols){arena, pool}`. */
typedef struct GraphSymbols {
    Arena *arena;
    DimPool *pool;
    Map by_size;
} GraphSymbols;

/* False where the rank is unknown, or above MAX_RANK. */
bool graph_shape_read(GraphSymbols *symbols, GraphShape shape, Shape *result);

bool graph_shapes_equal(GraphSymbols *symbols, GraphShape a, GraphShape b);
/* Whether they broadcast whatever the symbols are, and to what. */
bool graph_shapes_broadcast(GraphSymbols *symbols, GraphShape a, GraphShape b, GraphShape *result);
/* Whether `a` has fewer elements than `b`. */
bool graph_shape_is_smaller(GraphSymbols *symbols, GraphShape a, GraphShape b);
/* The elements of `a` over those of `b`, rounded down; -1 unless the symbols cancel. */
int64_t graph_shape_ratio(GraphSymbols *symbols, GraphShape a, GraphShape b);
