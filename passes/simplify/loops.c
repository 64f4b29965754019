/* State that never changes is its initial value, two counters in step are one, and a comparison
 * that a counter's range decides is a constant. Dead-code removal then drops the state, and the
 * checks on indices. */
#include "passes/counter.h"
#include "passes/simplify/rules.h"

enum { SEARCHED_STATE = 64 };

static bool is_invariant(const Inst *loop, int index)
{
    const Region *body = loop->regions.items[0];
    Value next = body->yields.items[1 + index];
    return next == body->parameters.items[index] || next == loop->in[1 + index];
}

static Value simplify_state(const Inst *parameter)
{
    const Inst *loop = parameter->region->owner;
    int64_t start = 0, other_start = 0;
    if (is_invariant(loop, parameter->index))
        return loop->in[1 + parameter->index];
    if (!is_counter(parameter, &start))
        return NULL;
    for (int i = 0; i < parameter->index && i < SEARCHED_STATE; i++) {
        Value other = parameter->region->parameters.items[i];
        if (is_counter(other, &other_start) && other_start == start)
            return other;
    }
    return NULL;
}

static Value decide_comparison(Builder *b, const Inst *inst)
{
    Span x, y;
    if (!inst->region->owner || !span_of(inst->in[0], &x) || !span_of(inst->in[1], &y))
        return NULL;
    bool is_strict = inst->op == OP_LT;
    if ((is_strict ? dim_less : dim_at_most)(x.high, y.low))
        return ir_full(b, TYPE_BOOL, inst->shape, 1);
    if ((is_strict ? dim_at_most : dim_less)(y.high, x.low))
        return ir_full(b, TYPE_BOOL, inst->shape, 0);
    return NULL;
}

Value simplify_loop(Rewriter *r, Builder *b, Inst *inst)
{
    (void)r;
    if (inst->op == OP_PARAMETER && inst->region->owner)
        return simplify_state(inst);
    if (inst->op == OP_RESULT && inst->in[0]->op == OP_WHILE)
        return is_invariant(inst->in[0], inst->index) ? inst->in[0]->in[1 + inst->index] : NULL;
    return inst->op == OP_LT || inst->op == OP_LE ? decide_comparison(b, inst) : NULL;
}
