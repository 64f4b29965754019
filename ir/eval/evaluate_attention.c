/* Attention as ir.h defines it, a query at a time and in double precision. */
#include "ir/eval/elements.h"

#include <math.h>

typedef struct Query {
    const Inst *inst;
    const Literal *const *in;
    int64_t outer, position, inner; /* its index: before the axis of positions, on it, and after */
    int64_t inner_count;
} Query;

static int64_t last_size(const Literal *x)
{
    return x->shape.dims[x->shape.rank - 1].constant;
}

/* An element of the query's head. */
static double element(const Query *q, AttentionOperand which, int64_t position, int64_t last)
{
    const Literal *x = q->in[which];
    int64_t positions = x->shape.dims[q->inst->axis].constant;
    int64_t row = (q->outer * positions + position) * q->inner_count + q->inner;
    return literal_real(x, row * last_size(x) + last);
}

static double logit(const Query *q, int64_t key)
{
    double sum = 0;
    for (int64_t k = 0; k < last_size(q->in[ATTENTION_KEYS]); k++)
        sum += element(q, ATTENTION_QUERIES, q->position, k) * element(q, ATTENTION_KEYS, key, k);
    sum = (q->inst->is_capped ? tanh(sum) : sum) * element(q, ATTENTION_FACTOR, q->position, key);
    bool is_kept = element(q, ATTENTION_KEEP, q->position, key) != 0;
    sum = (is_kept ? sum : 0) + element(q, ATTENTION_BIAS, q->position, key);
    return q->inst->type == TYPE_F32 ? (float)sum : sum; /* a huge bias swallows the product */
}

static void find_weights(const Query *q, double *weights, int64_t keys)
{
    double top = -INFINITY, total = 0;
    for (int64_t key = 0; key < keys; key++)
        top = fmax(top, weights[key] = logit(q, key));
    for (int64_t key = 0; key < keys; key++)
        total += weights[key] = exp(weights[key] - top);
    for (int64_t key = 0; key < keys; key++) {
        double share = isnan(total) && q->inst->zeroes_nan ? 0 : weights[key] / total;
        weights[key] = share * element(q, ATTENTION_GATE, q->position, key);
    }
}

void evaluate_attention(Arena *arena, Literal *result, const Inst *inst,
                        const Literal *const *operands)
{
    Shape shape = result->shape;
    int64_t keys = last_size(operands[ATTENTION_BIAS]), width = last_size(result);
    int64_t queries = shape.dims[inst->axis].constant;
    int64_t inner = shape_count(shape_range(shape, inst->axis + 1, shape.rank - 1)).constant;
    double *weights = NEW_ARRAY(arena, double, keys + 1);
    for (int64_t row = 0; row < result->count / width; row++) {
        Query q = {inst,        operands, row / inner / queries, row / inner % queries,
                   row % inner, inner};
        find_weights(&q, weights, keys);
        for (int64_t column = 0; column < width; column++) {
            double sum = 0;
            for (int64_t key = 0; key < keys; key++)
                sum += weights[key] * element(&q, ATTENTION_VALUES, key, column);
            literal_set_real(result, row * width + column, sum);
        }
    }
    arena_release(arena, weights);
}
