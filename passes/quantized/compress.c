/* Narrows a float model's large weights, where the user asks for that. It writes them as a model
 * that was quantised would have them, and the passes that follow keep them narrow.
 *
 *     float16   every weight by itself
 *     int8      a scale for each output channel, or each row of a table that is gathered from
 *     int4      a scale for each 32 weights along a matrix's depth. A convolution or a table
 *               has too little to gain from so few steps, and gets int8
 *
 * Activations stay floats. It runs once scales have been folded into the weights. */
#include "base/integer.h"
#include "ir/module.h"
#include "passes/rewrite.h"

#include <math.h>

enum { FEWEST_WEIGHTS = 1024, BLOCK = 32 };

/* Weights as [groups, length, columns], with one scale for all of `length`. */
typedef struct Grouping {
    int64_t groups, length, columns;
} Grouping;

static bool fits_within(const Literal *weights, float most)
{
    const float *w = weights->data;
    int64_t at = 0;
    while (at < weights->count && fabsf(w[at]) <= most)
        at++;
    return at == weights->count;
}

static Value as_halves(Builder *b, const Literal *weights)
{
    Literal *halves = literal_create(b->arena, TYPE_F16, weights->shape);
    for (int64_t at = 0; at < weights->count; at++)
        ((uint16_t *)halves->data)[at] = half_from_float(((const float *)weights->data)[at]);
    return ir_convert(b, ir_constant(b, halves), TYPE_F32);
}

/* Of four bits, -8 is a step too. A scale of either sign sends the largest weight there. */
static void find_scales(const float *w, Grouping g, int bits, float *scales)
{
    for (int64_t k = 0; k < g.length; k++)
        for (int64_t n = 0; n < g.columns; n++)
            scales[n] =
                fabsf(w[k * g.columns + n]) > fabsf(scales[n]) ? w[k * g.columns + n] : scales[n];
    for (int64_t n = 0; n < g.columns; n++)
        scales[n] = bits == 4 ? scales[n] / -8 : fabsf(scales[n]) / INT8_MAX;
}

static Value as_integers(Builder *b, const Literal *weights, Grouping g, int bits)
{
    Literal *steps =
        literal_create(b->arena, TYPE_I8, SHAPE(DIM(g.groups), DIM(g.length), DIM(g.columns)));
    Literal *scales =
        literal_create(b->arena, TYPE_F32, SHAPE(DIM(g.groups), DIM(1), DIM(g.columns)));
    float most = bits == 4 ? 7 : INT8_MAX;
    for (int64_t group = 0; group < g.groups; group++) {
        const float *w = (const float *)weights->data + group * g.length * g.columns;
        int8_t *q = (int8_t *)steps->data + group * g.length * g.columns;
        float *scale = (float *)scales->data + group * g.columns;
        find_scales(w, g, bits, scale);
        for (int64_t k = 0; k < g.length; k++, w += g.columns, q += g.columns)
            for (int64_t n = 0; n < g.columns; n++)
                q[n] = (int8_t)(isnormal(scale[n]) ? fminf(rintf(w[n] / scale[n]), most) : 0);
    }
    Value integers = ir_constant(b, steps), scale = ir_constant(b, scales);
    return ir_reshape(b, ir_dequantize(b, integers, scale, ir_like(b, integers, 0)),
                      weights->shape);
}

static Value narrowed(Builder *b, const Inst *user, const Literal *weights, WeightFormat format)
{
    const float largest_half = 65504;
    if (!fits_within(weights, format == WEIGHTS_FLOAT16 ? largest_half : 0x1p127F))
        return NULL;
    if (format == WEIGHTS_FLOAT16)
        return as_halves(b, weights);
    int64_t columns = weights->shape.dims[weights->shape.rank - 1].constant,
            depth = weights->count / columns;
    if (user->op == OP_GATHER)
        return as_integers(b, weights, (Grouping){depth, columns, 1}, 8);
    int64_t block = gcd(depth, BLOCK);
    if (format == WEIGHTS_INT4 && user->op == OP_DOT && block >= BLOCK / 4)
        return as_integers(b, weights, (Grouping){depth / block, block, columns}, 4);
    return as_integers(b, weights, (Grouping){1, depth, columns}, 8);
}

static Value compress(Rewriter *r, Builder *b, Inst *user)
{
    bool is_product = user->op == OP_CONV || (user->op == OP_DOT && rank_of(user) == 2);
    if (!is_product && !gathered_table(user))
        return NULL;
    Value weights = user->in[is_product];
    if (weights->op != OP_CONSTANT || weights->type != TYPE_F32 ||
        weights->literal->count < FEWEST_WEIGHTS)
        return NULL;
    Value narrow = narrowed(b, user, weights->literal, rewriter_context(r)->weights);
    if (!narrow)
        return NULL;
    rewriter_set_operand(r, user, is_product, narrow);
    return user;
}

void compress_weights(Program *program, const PassContext *context)
{
    if (context->weights == WEIGHTS_AS_GIVEN)
        return;
    rewrite(program, context, (Rewrite){compress});
    use_integers(program, context);
}
