/* Non-maximum suppression: picks boxes by falling score, and passes over each that overlaps an
 * earlier pick too much. Of equal scores the first wins, and NaN and -inf never do. */
#pragma once

#include "ir/builder.h"

/* Each class of each image is a problem of its own. All but `limit` are float32. */
typedef struct Suppression {
    Value scores;   /* [images, classes, count] */
    Value boxes;    /* [images, classes or 1, count, 4]: two opposite corners */
    Value overlaps; /* [count, count], in place of the boxes */
    /* Scalars. */
    Value limit; /* on the picks of one problem; an integer */
    Value overlap_threshold, score_threshold;
    Value sigma;    /* above 0, overlaps only lower scores ("soft" suppression); may be NULL */
    bool is_strict; /* an overlap that reaches the threshold rules a box out, even when soft */
} Suppression;

/* Vectors with the picks of one problem after another. Past `count` they hold zeros. */
typedef struct Picks {
    Value problems; /* image * classes + class */
    Value ranks;    /* within the problem */
    Value indices, scores;
    Value count; /* an int32 scalar */
    Dim room;    /* no problem has more picks */
} Picks;

Picks suppress(Builder *b, const Suppression *s);
/* One of those vectors, cut or padded with zeros to `size`. */
Value first_picks(Builder *b, Value field, Dim size);

/* Each is [images, total], and means nothing where `is_real` is false. */
typedef struct BestPicks {
    Value is_real, scores, classes, indices;
} BestPicks;

/* Suppresses within each class, then keeps each image's best picks of any class. */
BestPicks best_of_all_classes(Builder *b, const Suppression *s, Dim total);
