/* Affine quantisation: the integer q stands for the real (q - zero) * scale.
 *
 * A quantised op is its float formula between `dequantize` and `quantize`; passes then make its
 * products integer, and keep its weights narrow. An op that is defined on the integers themselves
 * multiplies `centred` operands, and may go on with `requantize`, which needs no floating point.
 * Values of 4 or 2 bits are held in bytes, and the passes find from them that they are so few. */
#pragma once

#include "ir/builder.h"

/* `scale` is of any float type, and `zero` of any integer type, or NULL for 0. Each has one element
 * for the whole tensor; or is a vector along `axis`; or, with a `block`, has the tensor's shape but
 * for `axis`, where it has one element for each block, the last of which may be short. */
typedef struct Quantization {
    Value scale, zero;
    int axis;
    int64_t block;
} Quantization;

typedef enum Ties { TIES_TO_EVEN, TIES_AWAY } Ties;

/* Saturates to `type`, which has at most 32 bits. */
Value quantize(Builder *b, Value x, Quantization how, Type type, Ties ties);
/* Gives float32. */
Value dequantize(Builder *b, Value q, Quantization how);
/* One after the other. */
Value rounded_to_steps(Builder *b, Value x, Quantization how, Type type);
/* The steps of `type` that span 0 and each slice of x along `axis`, or all of x for NONE. */
Quantization spanning_quantization(Builder *b, Value x, int axis, Type type);
/* q - zero in the type `sums`, for an integer product. `zero` broadcasts to q, or is NULL. */
Value centred(Builder *b, Value q, Value zero, Type sums);

/* x, as float32, rounded to the 255 steps between the largest magnitudes of each block of its last
 * axis; a block of 0 is the whole axis. Its product with quantised weights is an integer one. */
Value round_to_bytes(Builder *b, Value x, int64_t block);

/* How dynamic quantisation brings floats to bytes, before they meet integer weights. */
typedef enum DynamicRange {
    RANGE_NONE,           /* they stay floats */
    RANGE_OF_TENSOR,      /* ONNX Runtime's: uint8, from the least element to the greatest */
    RANGE_OF_ROW,         /* TFLite's: int8, the same for each row */
    RANGE_OF_ROW_CENTRED, /* its other one: int8 about 0 */
} DynamicRange;

Value rounded_dynamically(Builder *b, Value x, DynamicRange range);

/* A real factor as multiplier * 2^(shift - 31), as TFLite's QuantizeMultiplier gives it. */
typedef struct FixedPoint {
    int32_t multiplier, shift;
} FixedPoint;

FixedPoint fixed_point(double factor);
/* x times one factor, or one for each position of its last axis, as TFLite's
 * MultiplyByQuantizedMultiplier: x is int32 or int64, and the result is int32. */
Value rescale(Builder *b, Value x, const FixedPoint *factors, int64_t count);

/* What an integer op leaves: clamp(rescale(sums) + zero, least, most), as `type`. */
typedef struct Requantization {
    const FixedPoint *factors;
    int64_t count;
    int64_t zero, least, most;
    Type type;
} Requantization;

Value requantize(Builder *b, Value sums, Requantization how);
