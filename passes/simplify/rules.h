/* The rules of the simplifier, a family a file. Each is a Rule: it returns a simpler value, or
 * NULL. They run until none applies, so they agree on directions: broadcasts, transposes and
 * reshapes move towards the results, where they meet and cancel. */
#pragma once

#include "passes/rewrite.h"

Value simplify_arithmetic(Rewriter *r, Builder *b, Inst *inst);
Value simplify_movement(Rewriter *r, Builder *b, Inst *inst);
Value simplify_indexed(Rewriter *r, Builder *b, Inst *inst);
Value sink_broadcast(Rewriter *r, Builder *b, Inst *inst);
Value sink_transpose(Rewriter *r, Builder *b, Inst *inst);
Value sink_reshape(Rewriter *r, Builder *b, Inst *inst);
Value simplify_windows(Rewriter *r, Builder *b, Inst *inst);
Value recover_dilation(Rewriter *r, Builder *b, Inst *inst);
Value simplify_loop(Rewriter *r, Builder *b, Inst *inst);

/* Whether the value comes from a product or a window, in that one's layout. */
bool follows_product(Rewriter *r, Value value);

typedef struct Limits {
    double low, high;
} Limits;

/* What the clamps that end a float's computation keep it within, unless it is NaN. */
Limits limits_of(Value value);

/* Where `to` differs from `from` only in axes of size 1, gives for each axis of `to` its axis in
 * `from`, or NONE for a 1. */
bool match_axes(Shape from, Shape to, int *axes);

/* `part` is `from` with some sizes at 1. Gives the part of `to` that it becomes when `from` is
 * reshaped to `to`; false where the reshape mixes axes of the two kinds. */
bool reshape_part(Shape part, Shape from, Shape to, Shape *reshaped);
