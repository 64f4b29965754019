/* One sweep from users to operands, in which each value takes the greatest demand of its users. */
#include "ir/sensitivity.h"

#include "base/integer.h"
#include "ir/index.h"

#include <math.h>

enum { SAMPLES = 1024 };

/* A prime stride meets every row and column alike. */
static double sampled_size(const Literal *weights, int64_t i)
{
    const int64_t prime = 2147483647;
    return fabs(literal_real(weights, i * prime % weights->count));
}

static bool is_multiple(double x, double unit, double most)
{
    return x <= most * unit && fabs(x / unit - round(x / unit)) < 1e-5;
}

static bool look_learned(const Literal *weights)
{
    int64_t count = min_int(weights->count, SAMPLES), zeros = 0;
    double least = INFINITY;
    for (int64_t i = 0; i < count; i++) {
        double size = sampled_size(weights, i);
        zeros += size == 0;
        least = size == 0 ? least : fmin(least, size);
    }
    bool are_short = true, share_a_unit = true;
    for (int64_t i = 0; i < count; i++) {
        are_short &= is_multiple(sampled_size(weights, i), 1.0 / 256, INFINITY);
        share_a_unit &= is_multiple(sampled_size(weights, i), least, 64);
    }
    return zeros * 16 < count && !are_short && !share_a_unit;
}

bool has_learned_weights(Value product)
{
    if (product->op != OP_DOT && product->op != OP_CONV)
        return false;
    Value weights = product->in[1];
    for (int depth = 0; depth < MAX_RANK; depth++)
        if (is_view(weights) || weights->op == OP_PACK || weights->op == OP_CONVERT)
            weights = weights->in[0];
    if (weights->op == OP_DEQUANTIZE || product->in_count > PRODUCT_SCALES)
        return true;
    return weights->op == OP_CONSTANT && look_learned(weights->literal);
}

static Sensitivity at_least(Sensitivity level, Sensitivity least)
{
    return level > least ? level : least;
}

static Sensitivity at_most(Sensitivity level, Sensitivity most)
{
    return level < most ? level : most;
}

static Sensitivity demand_on_operand(Value inst, int operand, Sensitivity own)
{
    if (opcode_has(inst->op, TRAIT_ROUNDS))
        return TO_LAST_BIT;
    switch (inst->op) {
    case OP_BITCAST:
        return AS_BITS;
    case OP_REM:
    case OP_EQ:
    case OP_NE:
    case OP_ARGSORT:
        return TO_LAST_BIT;
    case OP_CONVERT:
        return type_is(inst->type, CLASS_FLOAT) ? own : TO_LAST_BIT;
    case OP_QUANTIZE: /* it may be a step off */
        return operand ? TO_LAST_BIT : TOLERANT;
    case OP_LT:
    case OP_LE:
    case OP_SIN:
    case OP_COS:
    case OP_TAN:
    case OP_WHILE:
        return AT_THRESHOLD;
    case OP_DIV:
        return operand == 1 ? at_least(own, AT_ZERO) : own;
    case OP_SQRT:
    case OP_LOG:
    case OP_LOG1P:
    case OP_POW:
    case OP_ATAN2:
        return at_least(own, AT_ZERO);
    case OP_EXP:
    case OP_SIGMOID: /* they have no zero, so softmax's divisor asks nothing of its logits */
        return own == AT_ZERO ? TOLERANT : at_most(own, AT_THRESHOLD);
    case OP_DOT:
    case OP_CONV:
        return own == TOLERANT || has_learned_weights(inst) ? TOLERANT : at_most(own, AT_THRESHOLD);
    default:
        return own;
    }
}

static void demand(Sensitivity *levels, Value value, Sensitivity level)
{
    levels[value->id] = at_least(levels[value->id], level);
}

/* The yields from `first_state` on come back, in a later trip or call, and may then
 * meet anything. */
static void sweep(Sensitivity *levels, const Region *region, int first_state)
{
    for (int i = first_state; i < region->yields.count; i++)
        demand(levels, region->yields.items[i], AT_THRESHOLD);
    for (Value inst = region->last; inst; inst = inst->previous) {
        EACH (inner, inst->regions)
            sweep(levels, *inner, 0);
        for (int i = 0; i < inst->in_count; i++)
            demand(levels, inst->in[i], demand_on_operand(inst, i, levels[inst->id]));
    }
}

Sensitivity *find_sensitivities(const Program *program)
{
    Sensitivity *levels = NEW_ARRAY(program->arena, Sensitivity, program->inst_count);
    sweep(levels, program->body, program->body->yields.count - program->variables.count);
    return levels;
}
