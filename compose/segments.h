/* Reductions over the rows that share a segment id. Each is a scatter. */
#pragma once

#include "ir/builder.h"

/* The shape of `ids` begins that of `data`. This is what follows it, for each of
 * `count` segments. */
Shape segments_shape(Builder *b, Value data, Value ids, Dim count);
/* Rows with a negative id are dropped. Half and bfloat16 give float. */
Value combine_segments(Builder *b, Opcode combine, Value data, Value ids, Dim count);

void check_segment_count(Builder *b, Value ids, Dim count);
void check_sorted_segments(Builder *b, Value ids);
/* One more than the largest of a vector of ids, as an int64. */
Value implied_segment_count(Builder *b, Value ids);
