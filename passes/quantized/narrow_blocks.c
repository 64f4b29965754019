/* Products whose weights have a scale for each block of the depth; see ProductOperand
 * in ir/ir.h. */
#include "base/integer.h"
#include "ir/product.h"
#include "passes/quantized/narrow.h"

/* Shorter blocks would spend more on their scales than on their weights. */
enum { SHORTEST_BLOCK = 4 };

/* Bytes of four bits without their sign, which is what the integer instructions need of
 * one side. */
static Value without_sign(Builder *b, const Literal *steps, Value *zeros)
{
    if (steps->type == TYPE_U8)
        return ir_constant(b, steps);
    Literal *moved = literal_create(b->arena, TYPE_U8, steps->shape);
    for (int64_t at = 0; at < steps->count; at++)
        ((uint8_t *)moved->data)[at] = (uint8_t)(((const int8_t *)steps->data)[at] + 8);
    *zeros = ir_add(b, *zeros, ir_like(b, *zeros, 8));
    return ir_constant(b, moved);
}

/* The zeros as int8, in which the kernel can take them off bytes; or NULL. */
static Value small_zeros(Builder *b, Value zeros)
{
    enum { MOST = 64 };
    if (!zeros)
        return ir_reshape(b, ir_int(b, TYPE_I8, 0), SHAPE(DIM(1), DIM(1)));
    Literal *small = literal_create(b->arena, TYPE_I8, zeros->shape);
    for (int64_t at = 0; at < small->count; at++) {
        double zero = literal_real(zeros->literal, at);
        if (!(zero >= -MOST && zero <= MOST) || zero != (int)zero)
            return NULL;
        literal_set_int(small, at, (int)zero);
    }
    return ir_constant(b, small);
}

static Value for_each_block(Builder *b, Value matrix, Dim blocks, Dim columns)
{
    return ir_broadcast(b, matrix, SHAPE(blocks, columns));
}

static Value on_integer_blocks(Builder *b, Value dot, StoredWeights w, Value scales)
{
    Affine x;
    Value zeros = small_zeros(b, w.zeros);
    if (!zeros || !fits_nibbles(w.steps) || !match_affine(b, dot->in[0], &x) ||
        x.steps->type != TYPE_I8 || x.zero || !x.scale)
        return NULL;
    Dim rows = dim_of(dot, 0), depth = dim_of(dot->in[0], 1);
    int64_t length = gcd(gcd(w.block, block_length(b, x.scale, 1)), LONGEST_INTEGER_BLOCK);
    if (length % 8 || depth.constant % w.block)
        return NULL;
    Dim blocks = dim_div(depth, DIM(length));
    Value weights = without_sign(b, w.steps, &zeros);
    Value row_scales = ir_convert(b, compacted(b, x.scale, 1, length), TYPE_F32);
    row_scales = ir_broadcast(b, row_scales, SHAPE(rows, blocks));
    Value by_block = ir_reshape(b, x.steps, SHAPE(rows, blocks, DIM(length)));
    Value row_sums = ir_reduce_away(b, OP_ADD, ir_convert(b, by_block, TYPE_I32), AXIS(2));
    if (value_as_splat(zeros)) {
        row_sums = ir_mul(b, row_sums, ir_int(b, TYPE_I32, literal_int(value_as_splat(zeros), 0)));
        zeros = ir_reshape(b, ir_int(b, TYPE_I8, 1), SHAPE(DIM(1), DIM(1)));
    } else {
        zeros = for_each_block(b, zeros, dim_of(scales, 0), dim_of(scales, 1));
    }
    const Value operands[] = {x.steps, weights, zeros, scales, row_scales, row_sums};
    return retyped_product(b, dot, TYPE_F32, operands, COUNT_OF(operands));
}

/* A short last block is filled out with inputs of zero. */
static Value on_float_blocks(Builder *b, Value dot, StoredWeights w, Value scales)
{
    Value zeros = w.zeros ? w.zeros : small_zeros(b, NULL);
    if (!type_is(zeros->type, CLASS_INTEGER))
        zeros = small_zeros(b, zeros) ? small_zeros(b, zeros) : zeros;
    if (!dim_is(shape_count(zeros->shape), 1))
        zeros = for_each_block(b, zeros, dim_of(scales, 0), dim_of(scales, 1));
    Dim missing = dim_sub(dim_mul(dim_of(scales, 0), DIM(w.block)), dim_of(dot->in[0], 1));
    Value x = ir_pad_axis(b, dot->in[0], 1, DIM(0), missing, ir_like(b, dot, 0));
    Value steps = ir_constant(b, w.steps);
    steps = ir_pad_axis(b, steps, 0, DIM(0), missing, ir_like(b, steps, 0));
    return retyped_product(b, dot, TYPE_F32, (Value[]){x, steps, zeros, scales}, 4);
}

Value narrow_blocks(Rewriter *r, Builder *b, Value dot, StoredWeights weights)
{
    if (weights.block < SHORTEST_BLOCK)
        return NULL;
    Dim blocks = dim_ceil_div(dim_of(dot->in[1], 0), DIM(weights.block));
    Value scales = for_each_block(b, weights.scales, blocks, dim_of(dot, 1));
    const Target *target = rewriter_context(r)->target;
    bool has_quads = target->vector_bytes && target->dot != DOT_NONE && target->dot != DOT_PAIRS;
    Value integer = has_quads ? on_integer_blocks(b, dot, weights, scales) : NULL;
    return integer ? integer : on_float_blocks(b, dot, weights, scales);
}
