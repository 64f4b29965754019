/* State that never changes is its initial value, two counters in step are one, and a comparison
 * that a counter's range decides is a constant. A loop of one trip is its body. Dead-code removal
 * then drops the state, and the checks on indices. */
#include "passes/counter.h"
#include "passes/simplify/rules.h"

enum { SEARCHED_STATE = 64 };

static bool is_invariant(const Inst *loop, int index)
{
    const Region *body = loop->regions.items[0];
    Value next = body->yields.items[1 + index];
    return next == body->parameters.items[index] || next == loop->in[1 + index];
}

static bool never_repeats(const Inst *loop)
{
    return is_splat_of(loop->regions.items[0]->yields.items[0], 0);
}

static bool runs_once(const Inst *loop)
{
    return is_splat_of(loop->in[0], 1) && never_repeats(loop);
}

/* Once nothing reads its parameters. The empty loop that is left yields values from outside. */
static void open_loop(Rewriter *r, Inst *loop)
{
    const Region *body = loop->regions.items[0];
    Inst *last_parameter = NULL;
    EACH (parameter, body->parameters) {
        if (use_count(r, *parameter))
            return;
        last_parameter = *parameter;
    }
    while (body->last != last_parameter)
        inst_move_before(last_parameter ? last_parameter->next : body->first, loop);
}

static Value simplify_result(const Inst *loop, int index)
{
    Value next = loop->regions.items[0]->yields.items[1 + index];
    if (is_invariant(loop, index))
        return loop->in[1 + index];
    return runs_once(loop) && next->region->owner != loop ? next : NULL;
}

static Value simplify_state(const Inst *parameter)
{
    const Inst *loop = parameter->region->owner;
    int64_t start = 0, other_start = 0;
    if (is_invariant(loop, parameter->index) || never_repeats(loop))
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
    IndexSpan x, y;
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
    if (inst->op == OP_PARAMETER && inst->region->owner)
        return simplify_state(inst);
    if (inst->op == OP_RESULT && inst->in[0]->op == OP_WHILE)
        return simplify_result(inst->in[0], inst->index);
    if (inst->op == OP_WHILE && runs_once(inst))
        open_loop(r, inst);
    return inst->op == OP_LT || inst->op == OP_LE ? decide_comparison(b, inst) : NULL;
}
