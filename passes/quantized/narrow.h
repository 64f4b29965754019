/* What the parts of the pass `narrow` share. */
#pragma once

#include "passes/quantized/affine.h"

/* Constant weights as (steps - zeros) * scales. The last two are constant matrices with a row for
 * each block of the depth, or one element for all, or NULL. */
typedef struct StoredWeights {
    const Literal *steps;
    Value zeros, scales;
    int64_t block;
} StoredWeights;

/* narrow.c */
/* steps - zeros in `type`, less what each column needs taken off to fit it. Those amounts are left
 * in `excess`, an int32 row, which is NULL if all are 0. Gives NULL where the weights
 * cannot fit. */
const Literal *recentred(Builder *b, StoredWeights weights, Type type, const Literal **excess);

/* narrow_integers.c and narrow_blocks.c. Each gives the product's replacement, or NULL. */
Value narrow_integer_product(Rewriter *r, Builder *b, Value product, StoredWeights weights);
Value narrow_blocks(Rewriter *r, Builder *b, Value dot, StoredWeights weights);
