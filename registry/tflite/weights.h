/* Weights, which stay integers with their scales beside them while a row rearranges them. */
#pragma once

#include "registry/tflite/common.h"

typedef struct Weights {
    Value values;
    Quantization how; /* with a NULL scale for floats */
} Weights;

/* `data_input` is what they multiply. */
Weights weights_input(Builder *b, Op *op, int index, int rank, int data_input);
Weights weights_moved(Builder *b, Weights weights, int from, int to); /* as ir_move_axis */
Value weights_as_reals(Builder *b, Weights weights);
/* Matrices [outputs, inputs] become one, [inputs, all outputs]. */
Weights weights_side_by_side(Builder *b, const Weights *parts, int count);

/* How the op rounds floats that meet integer weights. */
DynamicRange dynamic_range(Op *op);
