/* Attention with an online softmax, as in FlashAttention. The keys come in blocks, and a query
 * keeps three things from one block to the next: the `top` logit so far, the `total` of
 * exp(logit - top), and the `sums` of the values with those weights. When a block raises the top,
 * the other two first shrink by exp(old top - new top):
 *
 *     logits [1, 3]    top 3    total e^-2 + 1
 *     logits [4]       top 4    total (e^-2 + 1) * e^-1 + 1
 *
 * The result is sums / total. The top starts at the lowest finite number, so that a block whose
 * logits are all -infinity adds zeros. A query that sees nothing else ends as 0 / 0, which is the
 * NaN that a softmax gives. */
#pragma once

#include "codegen/kernels/kernels.h"
#include "plan/scratch.h"

typedef struct Attention {
    Emitter *e;
    Value hero;
    Type type;
    int lanes, tile_queries;
    Dim keys, depth, width; /* how many keys, and the features of a key and of a value */
    AttentionScratch scratch;
    Shape head; /* where the loops stand */
} Attention;

/* Variables, for one query or a vector of them. */
typedef struct Softmax {
    Reg top, total;
} Softmax;

/* Of the current head, in any operand or in the result. */
Shape attention_index(const Attention *a, Dim position, Dim last);
/* The first feature of a key or of a value; the others follow it. */
Reg attention_row(const Attention *a, AttentionOperand which, Dim key);
/* The key may lie past the end. */
void prefetch_row(const Attention *a, AttentionOperand which, Dim key);
Reg load_scratch(const Attention *a, int64_t matrix, Dim offset);
void store_scratch(const Attention *a, int64_t matrix, Dim offset, Reg x);
Reg attention_constant(const Attention *a, double value, int lanes);
Reg attention_apply(const Attention *a, Opcode op, Reg x, Reg y);

Softmax softmax_begin(const Attention *a, int lanes);
/* Moves the top up to `top`, and gives what the sums must shrink by. */
Reg softmax_raise(const Attention *a, Softmax s, Reg top);
/* The logit of a product; a mask is NULL where there is none. */
Reg masked_logit(const Attention *a, Reg product, Reg factor, Reg is_kept, Reg bias);
/* What a value counts for, given exp(logit - top). */
Reg gated_weight(const Attention *a, Reg power, Reg gate);
/* What the sums are multiplied by at the end. */
Reg softmax_end(const Attention *a, Softmax s);

/* attention_tile.c: `count` queries from `first`, along the lanes of so many vectors. */
void attend_tile(const Attention *a, Dim first, Dim count, int vectors);
/* attention_query.c: one query alone. Where heads share their keys and values, the first of a group
 * does this for all, and the others do nothing. */
void attend_query(const Attention *a, Dim position);
