/* Where TensorFlow's rank depends on whether a symbol is 1: a Squeeze that names no axes, and the
 * sum by which a gradient undoes a broadcast. Ranks are static here, so the axis is kept with a
 * size of 1. That is right wherever a Reshape follows before anything can tell the difference. */
#pragma once

#include "registry/op.h"

/* Whether the results are the same if the node's output keeps axes of size 1 that it should lose.
 * More ops allow that where the axis `is_leading`, since they count axes from the end. */
bool may_keep_axes(Op *op, bool is_leading);

/* Whether this BroadcastGradientArgs serves only sums that may keep their axes. It then lists an
 * axis that is summed only under a condition as open_axis(axis, condition). */
bool may_list_open_axes(Op *op);
Dim open_axis(int axis, Dim condition);

/* The result of a Sum that is given such a list, with all its axes kept. NULL for any
 * other node. */
Value sum_over_open_axes(Builder *b, Op *op);
