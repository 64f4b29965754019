/* Folding while building. Small constants go to the evaluator. Small integer tensors are followed
 * element by element, so a size stays an expression even beside fed elements. */
#include "ir/builder/internal.h"
#include "ir/eval/evaluate.h"

/* Broadcasts and iotas cost nothing as they are, so they are expanded only for a user
 * that folds. */
static bool is_unexpanded(Value x)
{
    bool is_lazy = x->op == OP_IOTA || (x->op == OP_BROADCAST && x->in[0]->op == OP_CONSTANT);
    return is_lazy && static_count(x->shape) <= FOLD_LIMIT;
}

static const Literal *expand(Arena *arena, Value x)
{
    if (x->op == OP_CONSTANT)
        return x->literal;
    return evaluate_inst(arena, x, x->in_count ? &x->in[0]->literal : NULL);
}

static Value fold_constants(Builder *b, const Inst *draft)
{
    for (int i = 0; i < draft->in_count; i++) {
        Value x = draft->in[i];
        bool is_cheap = x->op == OP_CONSTANT &&
                        (opcode_has(draft->op, TRAIT_MOVES) || x->literal->count <= FOLD_LIMIT);
        if (!is_cheap && !is_unexpanded(x))
            return NULL;
    }
    const Literal **operands = NEW_ARRAY(b->arena, const Literal *, draft->in_count);
    for (int i = 0; i < draft->in_count; i++)
        operands[i] = expand(b->arena, draft->in[i]);
    const Literal *result = evaluate_inst(b->arena, draft, operands);
    return result ? ir_constant(b, result) : NULL;
}

typedef struct Tracer {
    Builder *b;
    int steps; /* how many more instructions to look behind, which also bounds the recursion */
} Tracer;

static const Element *trace(Tracer *t, Value x);

/* A float is never an expression, so it is followed only through movement. */
static bool is_traceable(const Inst *x)
{
    return (type_is(x->type, CLASS_BITS) || opcode_has(x->op, TRAIT_MOVES)) &&
           static_count(x->shape) <= DIMS_LIMIT;
}

static bool all_known(const Element *elements, int64_t count)
{
    for (int64_t at = 0; at < count; at++)
        if (elements[at].source)
            return false;
    return true;
}

static Literal *known_indices(Tracer *t, Value x)
{
    const Element *elements = trace(t, x);
    Literal *literal = literal_create(t->b->arena, x->type, x->shape);
    for (int64_t at = 0; at < literal->count; at++) {
        if (elements[at].source || !dim_is_static(elements[at].dim))
            return NULL;
        literal_set_int(literal, at, elements[at].dim.constant);
    }
    return literal;
}

/* The evaluator moves a ticket for each element, which shows where the elements go. */
static void trace_movement(Tracer *t, const Inst *inst, Element *result)
{
    Arena *arena = t->b->arena;
    int data_count = inst->op == OP_GATHER ? 1 : inst->op == OP_SCATTER ? 2 : inst->in_count;
    const Literal **operands = NEW_ARRAY(arena, const Literal *, inst->in_count);
    for (int i = data_count; i < inst->in_count; i++) {
        operands[i] = known_indices(t, inst->in[i]);
        if (!operands[i])
            return;
    }
    const Element **sources = NEW_ARRAY(arena, const Element *, data_count);
    for (int i = 0; i < data_count; i++) {
        sources[i] = trace(t, inst->in[i]);
        Literal *tickets = literal_create(arena, TYPE_I32, inst->in[i]->shape);
        for (int64_t at = 0; at < tickets->count; at++)
            literal_set_int(tickets, at, (int64_t)i * DIMS_LIMIT + at);
        operands[i] = tickets;
    }
    Inst mover = *inst;
    mover.type = TYPE_I32;
    const Literal *moved = evaluate_inst(arena, &mover, operands);
    for (int64_t at = 0; at < moved->count; at++) {
        int64_t ticket = literal_int(moved, at);
        result[at] = sources[ticket / DIMS_LIMIT][ticket % DIMS_LIMIT];
    }
}

static void trace_elementwise(Tracer *t, const Inst *inst, Element *result)
{
    const Element *in[3] = {0};
    for (int i = 0; i < inst->in_count; i++)
        in[i] = trace(t, inst->in[i]);
    bool widens = inst->op == OP_CONVERT && inst->type == TYPE_I64 && inst->in[0]->type == TYPE_I32;
    for (int64_t at = 0, count = static_count(inst->shape); at < count; at++) {
        Dim operands[3] = {0}, dim;
        bool is_known = true;
        for (int i = 0; i < inst->in_count; i++) {
            is_known &= !in[i][at].source;
            operands[i] = in[i][at].dim;
        }
        if (widens)
            result[at] = in[0][at];
        else if (inst->op == OP_SELECT && !in[0][at].source && dim_is_static(operands[0]))
            result[at] = in[operands[0].constant ? 1 : 2][at];
        else if (is_known && algebra_apply(t->b, inst->op, inst->type, operands, &dim))
            result[at] = (Element){.dim = dim};
    }
}

/* A scan along each axis; a reduction then keeps the last of each run. */
static void trace_combination(Tracer *t, const Inst *inst, Element *result)
{
    Shape shape = inst->in[0]->shape;
    AxisSet axes = inst->op == OP_SCAN ? AXIS(inst->axis) : inst->reduced;
    const Element *elements = trace(t, inst->in[0]);
    int64_t count = static_count(shape), stride = 1;
    if (count == 0 || !all_known(elements, count))
        return;
    Dim totals[DIMS_LIMIT];
    bool is_dropped[DIMS_LIMIT] = {0};
    for (int64_t at = 0; at < count; at++)
        totals[at] = elements[at].dim;
    for (int axis = shape.rank - 1; axis >= 0; stride *= shape.dims[axis--].constant)
        for (int64_t at = 0; at < count && axes & AXIS(axis); at++) {
            if (at / stride % shape.dims[axis].constant == 0)
                continue;
            Dim pair[] = {totals[at - stride], totals[at]};
            if (!algebra_apply(t->b, inst->combine, inst->type, pair, &totals[at]))
                return;
            is_dropped[at - stride] = inst->op == OP_REDUCE;
        }
    for (int64_t at = 0; at < count; at++)
        if (!is_dropped[at])
            *result++ = (Element){.dim = totals[at]};
}

static void trace_literal(const Literal *literal, Element *result)
{
    for (int64_t at = 0; at < literal->count; at++)
        if (literal->type != TYPE_U64 || literal_int(literal, at) >= 0)
            result[at] = (Element){.dim = DIM(literal_int(literal, at))};
}

static void trace_operands(Tracer *t, const Inst *inst, Element *result)
{
    for (int i = 0; i < inst->in_count; i++)
        if (static_count(inst->in[i]->shape) > DIMS_LIMIT)
            return;
    if (!inst_is_static(inst))
        return;
    if (opcode_is_elementwise(inst->op))
        trace_elementwise(t, inst, result);
    else if (opcode_has(inst->op, TRAIT_MOVES) ||
             (inst->op == OP_SCATTER && inst->combine == OP_SELECT))
        trace_movement(t, inst, result);
    else if (inst->op == OP_REDUCE || inst->op == OP_SCAN)
        trace_combination(t, inst, result);
}

static const Element *trace(Tracer *t, Value x)
{
    int64_t count = static_count(x->shape);
    Element *result = NEW_ARRAY(t->b->arena, Element, count + 1);
    for (int64_t at = 0; at < count; at++)
        result[at] = x->op == OP_DIMS ? (Element){.dim = x->dims[at]} : (Element){x, at};
    if (!is_traceable(x) || x->op == OP_DIMS)
        return result;
    if (type_is(x->type, CLASS_BITS) && (x->op == OP_CONSTANT || is_unexpanded(x)))
        trace_literal(expand(t->b->arena, x), result);
    else if (t->steps-- > 0)
        trace_operands(t, x, result);
    return result;
}

const Element *trace_elements(Builder *b, Value x)
{
    return trace(&(Tracer){b, .steps = 24}, x);
}

static bool is_literal(Value x)
{
    if (x->op == OP_BROADCAST)
        x = x->in[0];
    return x->op == OP_CONSTANT || x->op == OP_DIMS || x->op == OP_IOTA;
}

static Value fold_sizes(Builder *b, Inst *draft)
{
    /* Operands have had their turn, so only a draft that drops elements can know more than they. */
    bool drops = draft->op == OP_SLICE || draft->op == OP_GATHER || draft->op == OP_SELECT;
    for (int i = 0; i < draft->in_count && !drops; i++)
        if (!is_literal(draft->in[i]))
            return NULL;
    int64_t count = static_count(draft->shape);
    const Element *elements = trace(&(Tracer){b, .steps = 8 + draft->in_count}, draft);
    if (!all_known(elements, count))
        return NULL;
    Dim dims[DIMS_LIMIT];
    for (int64_t at = 0; at < count; at++)
        dims[at] = elements[at].dim;
    return build_dims(b, draft->type, draft->shape, dims);
}

Value fold_draft(Builder *b, Inst *draft)
{
    if (!opcode_has(draft->op, TRAIT_EAGER) || static_count(draft->shape) > FOLD_LIMIT ||
        !inst_is_static(draft))
        return NULL;
    Value folded = fold_constants(b, draft);
    if (folded || !is_traceable(draft))
        return folded;
    if (type_is(draft->type, CLASS_BITS))
        return fold_sizes(b, draft);
    bool drops = draft->op == OP_SLICE || draft->op == OP_GATHER;
    return drops && draft->in[0]->op == OP_CONVERT ? fold_converted_sizes(b, draft) : NULL;
}

const Literal *ir_known_literal(Builder *b, Value x)
{
    if (ir_failed(b) || !shape_is_static(x->shape))
        return NULL;
    if (x->op == OP_CONSTANT)
        return x->literal;
    if (static_count(x->shape) == 0)
        return literal_create(b->arena, x->type, x->shape);
    return evaluate_constant(b->arena, x);
}

const Dim *ir_known_dims(Builder *b, Value x)
{
    enum { MOST = 1 << 22 };
    if (ir_failed(b) || !type_is(x->type, CLASS_BITS) || static_count(x->shape) > MOST)
        return NULL;
    if (x->op == OP_DIMS)
        return x->dims;
    int64_t count = static_count(x->shape);
    const Element *elements = count <= DIMS_LIMIT ? trace_elements(b, x) : NULL;
    const Literal *literal = NULL;
    if (!elements || !all_known(elements, count)) {
        literal = ir_known_literal(b, x);
        if (!literal)
            return NULL;
    }
    Dim *dims = NEW_ARRAY(b->arena, Dim, count + 1);
    for (int64_t at = 0; at < count; at++)
        dims[at] = literal ? DIM(literal_int(literal, at)) : elements[at].dim;
    return dims;
}

Value ir_source_of(Builder *b, Value x)
{
    Value source = static_count(x->shape) == 1 ? trace_elements(b, x)->source : NULL;
    return source && static_count(source->shape) == 1 ? source : x;
}
