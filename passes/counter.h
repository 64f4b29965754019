/* What a loop's counter, and an index computed from it, can be. */
#pragma once

#include "ir/ir.h"

/* Whether a parameter is int32 state that starts at a constant and rises by 1 each trip. */
bool is_counter(const Inst *parameter, int64_t *start);

typedef struct IndexSpan {
    Dim low, high; /* both included */
} IndexSpan;

/* Proved limits on every element of an integer value. False unless they lie within int32. */
bool span_of(Value value, IndexSpan *span);
