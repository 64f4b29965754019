#include "passes/counter.h"

#include "passes/rewrite.h"

enum { MAX_DEPTH = 6 };

#define ANY_INT32 ((IndexSpan){DIM(INT32_MIN), DIM(INT32_MAX)})

static Value next_of(const Inst *parameter)
{
    return parameter->region->yields.items[1 + parameter->index];
}

bool is_counter(const Inst *parameter, int64_t *start)
{
    const Inst *loop = parameter->region->owner;
    if (parameter->op != OP_PARAMETER || !loop || parameter->type != TYPE_I32 ||
        parameter->shape.rank)
        return false;
    Value first = loop->in[1 + parameter->index], next = next_of(parameter);
    if (first->op != OP_CONSTANT || next->op != OP_ADD || next->in[0] != parameter ||
        !is_splat_of(next->in[1], 1))
        return false;
    *start = literal_int(first->literal, 0);
    return *start < INT32_MAX;
}

static bool find_span(Value value, int depth, IndexSpan *span);

/* Lowers `limit` to what the condition keeps `value` below. False where it says nothing. */
static bool find_limit(Value condition, Value value, int depth, Dim *limit)
{
    if (condition->op == OP_AND && depth < MAX_DEPTH) {
        bool has_left = find_limit(condition->in[0], value, depth + 1, limit);
        return find_limit(condition->in[1], value, depth + 1, limit) || has_left;
    }
    IndexSpan bound;
    if (condition->op != OP_LT || condition->in[0] != value ||
        !find_span(condition->in[1], depth + 1, &bound))
        return false;
    *limit = dim_min(*limit, bound.high);
    return true;
}

/* Each trip but the first passed the loop's own test; the first passed the test on entry. */
static IndexSpan counter_span(const Inst *counter, int64_t start, int depth)
{
    const Inst *loop = counter->region->owner;
    Value go = loop->in[0];
    Dim limit = DIM(INT32_MAX), first_limit = limit;
    if (!find_limit(counter->region->yields.items[0], next_of(counter), depth, &limit))
        return ANY_INT32;
    Dim starts_below = dim_sub(DIM(1), dim_if_at_most(limit, DIM(start)));
    bool is_tested = go->op == OP_DIMS
                         ? dim_at_most(go->dims[0], starts_below)
                         : find_limit(go, loop->in[1 + counter->index], depth, &first_limit) &&
                               dim_at_most(first_limit, limit);
    Dim last = dim_sub(limit, DIM(1));
    return (IndexSpan){DIM(start), is_tested ? last : dim_max(last, DIM(start))};
}

/* A size that is defined in a loop may differ from one trip to the next. */
static bool is_steady(Dim size)
{
    SymbolList symbols = dim_symbols(size);
    for (int i = 0; i < symbols.count; i++)
        if (symbols.items[i]->definition && symbols.items[i]->definition->region->owner)
            return false;
    return true;
}

static IndexSpan combine_spans(Opcode op, IndexSpan x, IndexSpan y)
{
    if (op == OP_SUB)
        return (IndexSpan){dim_sub(x.low, y.high), dim_sub(x.high, y.low)};
    Dim (*combine)(Dim, Dim) = op == OP_ADD ? dim_add : op == OP_MIN ? dim_min : dim_max;
    Dim low = combine(x.low, y.low);
    return (IndexSpan){low, combine(x.high, y.high)};
}

static bool derive_span(Value value, int depth, IndexSpan *span)
{
    const Literal *splat = value_as_splat(value);
    int64_t start = 0;
    IndexSpan x, y;
    if (splat) {
        span->low = span->high = DIM(literal_int(splat, 0));
    } else if (value->op == OP_DIMS && dim_is(shape_count(value->shape), 1)) {
        span->low = span->high = value->dims[0];
        return is_steady(value->dims[0]);
    } else if (is_counter(value, &start)) {
        *span = counter_span(value, start, depth);
    } else if (value->op == OP_CONVERT || value->op == OP_RESHAPE || value->op == OP_BROADCAST) {
        return find_span(value->in[0], depth + 1, span);
    } else if ((value->op == OP_ADD || value->op == OP_SUB || value->op == OP_MIN ||
                value->op == OP_MAX) &&
               find_span(value->in[0], depth + 1, &x) && find_span(value->in[1], depth + 1, &y)) {
        *span = combine_spans(value->op, x, y);
    } else {
        return false;
    }
    return true;
}

static bool find_span(Value value, int depth, IndexSpan *span)
{
    if (value->type != TYPE_I32 && value->type != TYPE_I64)
        return false;
    if (depth <= MAX_DEPTH && derive_span(value, depth, span) && dim_low(span->low) >= INT32_MIN &&
        dim_high(span->high) <= INT32_MAX)
        return true;
    *span = ANY_INT32;
    return value->type == TYPE_I32;
}

bool span_of(Value value, IndexSpan *span)
{
    return find_span(value, 0, span);
}
