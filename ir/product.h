/* A product as its kernel sees it. The pass that packs weights and the plan both start
 * from here. */
#pragma once

#include "ir/cost.h"
#include "ir/product_step.h"

/* A dot or a convolution as [batch, rows, depth] by [batch, depth, groups * columns]. */
typedef struct ProductShape {
    Dim batch, rows, depth, columns;
    int groups;
} ProductShape;

/* The sums that registers hold: some rows by some vectors of columns. */
typedef struct Tile {
    int rows, vectors;
    double cycles; /* of the whole product, for each step of depth; infinite if nothing fits */
} Tile;

ProductShape product_shape(Value product);
/* A convolution with one input and one output channel in each of several groups. */
bool is_depthwise(Value value);

/* The fastest by a model of one step along the depth. `vectors`, unless 0, is already settled. */
Tile choose_tile(Value product, const Target *target, int vectors);
