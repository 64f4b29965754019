/* What convolutions and pools share. ONNX's images are [batch, channels, spatial...], and compose/
 * takes them with the channels last. */
#pragma once

#include "compose/windows.h"
#include "registry/op.h"

/* Refuses a tensor without the axes of an image. */
Value channels_last(Builder *b, Value x);
Value channels_first(Builder *b, Value x);

/* A list of `count` numbers from `least` to INT32_MAX, each of which is `least` if it is absent,
 * or 0 if that is more. */
void read_list(Builder *b, Op *op, const char *name, int count, int least, int64_t *list);
/* A list that the node must have, with a positive number for each spatial axis. */
Shape required_sizes(Builder *b, Op *op, const char *name, int spatial);

/* From `strides`, `dilations`, `auto_pad`, `pads` and `ceil_mode`. A transposed convolution may
 * have negative pads, which tf2onnx writes where a stride is longer than the kernel. */
WindowOptions read_window_options(Builder *b, Op *op, int spatial, bool is_transposed);

/* These two serve the quantised ops as well. A convolution takes ONNX's layouts, and gives the
 * channels last; a pool has them last on both sides. */
Value convolved_as_node_says(Builder *b, Op *op, Value image, Value weights);
Value averaged_as_node_says(Builder *b, Op *op, Value image);
