/* Splitting, repeating and reordering tensors, and making them from a rule. */
#pragma once

#include "ir/builder.h"

/* The axes of x in the order given, where a negative one counts from the end. */
Value permuted(Builder *b, Value x, const int64_t *order, int count);

/* Each of these gives `count` parts, which are poison after an error. */
Value *unstacked(Builder *b, Value x, int axis, int count);
Value *split_evenly(Builder *b, Value x, int axis, int count);
/* One size may be -1, for whatever the others leave. */
Value *split_by_sizes(Builder *b, Value x, int axis, const Dim *sizes, int count);

Value tiled(Builder *b, Value x, Shape copies);

/* Turns round the first lengths[i] steps along `time`, for each i along `batch`. */
Value reverse_sequences(Builder *b, Value x, Value lengths, int time, int batch);

/* Inserts `axis`, of size `depth`, which is true at each index. One out of range
 * matches nothing. */
Value one_hot(Builder *b, Value indices, int axis, Dim depth);

/* How many elements start, start + step... lie before `limit`, as an int64. All are scalars. */
typedef enum Backward { BACKWARD_FAILS, BACKWARD_IS_EMPTY } Backward;
Value range_length(Builder *b, Value start, Value limit, Value step, Backward backward);
/* Half and bfloat16 give float. */
Value arithmetic_sequence(Builder *b, Value start, Value step, Dim count);
