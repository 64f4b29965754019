/* Between which sizes the elements of a value lie, judging by how it is computed. Wrapping and NaN
 * are ignored: a bound only sizes buffers, and the run checks it. */
#include "ir/builder/internal.h"

#include <math.h>

typedef struct Limit {
    bool exists;
    Dim dim;
} Limit;

typedef struct Interval {
    Limit low, high;
} Interval;

typedef struct Search {
    Builder *b;
    int steps; /* which also bounds the recursion */
} Search;

#define NO_LIMIT ((Limit){0})

static Limit at(Dim dim)
{
    return (Limit){true, dim};
}

static Limit of_both(Dim (*operation)(Dim, Dim), Limit x, Limit y)
{
    return x.exists && y.exists ? at(operation(x.dim, y.dim)) : NO_LIMIT;
}

static Limit of_either(Dim (*operation)(Dim, Dim), Limit x, Limit y)
{
    return !x.exists ? y : !y.exists ? x : at(operation(x.dim, y.dim));
}

static Interval between(Dim low, Dim high)
{
    return (Interval){at(low), at(high)};
}

static Interval joined(Interval x, Interval y)
{
    Limit low = of_both(dim_min, x.low, y.low);
    return (Interval){low, of_both(dim_max, x.high, y.high)};
}

static Interval added(Interval x, Interval y)
{
    Limit low = of_both(dim_add, x.low, y.low);
    return (Interval){low, of_both(dim_add, x.high, y.high)};
}

static Interval negated(Interval x)
{
    Limit low = of_both(dim_sub, at(DIM(0)), x.high);
    return (Interval){low, of_both(dim_sub, at(DIM(0)), x.low)};
}

static Interval with_zero(Interval x)
{
    return joined(x, between(DIM(0), DIM(0)));
}

static bool is_at_least(Interval x, int64_t least)
{
    return x.low.exists && dim_at_most(DIM(least), x.low.dim);
}

/* x times something that is never negative. */
static Interval scaled(Interval x, Interval factor)
{
    if (!is_at_least(factor, 0))
        return (Interval){0};
    x = with_zero(x);
    Limit low = is_at_least(x, 0) ? x.low : of_both(dim_mul, x.low, factor.high);
    return (Interval){low, of_both(dim_mul, x.high, factor.high)};
}

/* Of up to `count` elements, combined. */
static Interval combined(Opcode combine, Interval x, Dim count)
{
    if (combine == OP_ADD)
        return scaled(x, between(DIM(0), count));
    return combine == OP_MIN || combine == OP_MAX ? x : (Interval){0};
}

static Limit of_number(double value)
{
    return fabs(value) < (double)ELEMENT_LIMIT ? at(DIM(value)) : NO_LIMIT;
}

static Interval of_literal(const Literal *literal)
{
    double low = INFINITY, high = -INFINITY;
    for (int64_t i = 0; i < literal->count; i++) {
        low = fmin(low, literal_real(literal, i));
        high = fmax(high, literal_real(literal, i));
    }
    return (Interval){of_number(floor(low)), of_number(ceil(high))};
}

static Interval of_dims(Value x)
{
    Interval all = between(x->dims[0], x->dims[0]);
    for (int64_t i = 1; i < static_count(x->shape); i++)
        all = joined(all, between(x->dims[i], x->dims[i]));
    return all;
}

/* The value of a constant that is no integer; otherwise 0. */
static double fraction_of(Value x)
{
    double value = value_as_splat(x) ? literal_real(value_as_splat(x), 0) : 0;
    return value == floor(value) ? 0 : value;
}

/* Limits are integers, and rounding a factor of 0.01 up to one would cost a hundredfold in memory.
 * So it is rounded up to a fraction, with a margin for the rounding of the float product. */
static Interval scaled_by_fraction(Interval x, double factor)
{
    enum { DENOMINATOR = 4096 };
    Limit numerator = of_number(ceil(factor * (1 + 1e-6) * DENOMINATOR));
    x = scaled(x, (Interval){at(DIM(0)), numerator});
    Limit low = of_both(dim_div, x.low, at(DIM(DENOMINATOR)));
    return (Interval){low, of_both(dim_ceil_div, x.high, at(DIM(DENOMINATOR)))};
}

static Interval of_binary(Value inst, Interval x, Interval y)
{
    Limit low = NO_LIMIT;
    double left = fraction_of(inst->in[0]), right = fraction_of(inst->in[1]);
    switch (inst->op) {
    case OP_ADD:
        return added(x, y);
    case OP_SUB:
        return added(x, negated(y));
    case OP_MUL:
        if (left > 0 || right > 0)
            return right > 0 ? scaled_by_fraction(x, right) : scaled_by_fraction(y, left);
        return is_at_least(y, 0) ? scaled(x, y) : scaled(y, x);
    case OP_MIN:
        low = of_both(dim_min, x.low, y.low);
        return (Interval){low, of_either(dim_min, x.high, y.high)};
    case OP_MAX:
        low = of_either(dim_max, x.low, y.low);
        return (Interval){low, of_both(dim_max, x.high, y.high)};
    case OP_DIV:
        if (right > 0)
            return scaled_by_fraction(x, 1 / right);
        x = with_zero(x);
        return is_at_least(y, 1) ? (Interval){x.low, of_both(dim_ceil_div, x.high, y.low)}
                                 : (Interval){0};
    case OP_REM:
        return is_at_least(y, 0) ? with_zero(is_at_least(x, 0) ? y : joined(y, negated(y)))
                                 : (Interval){0};
    default:
        return (Interval){0};
    }
}

static Interval interval_of(Search *search, Value x);

static Interval of_any(Search *search, const Value *values, int count)
{
    Interval all = interval_of(search, values[0]);
    for (int i = 1; i < count; i++)
        all = joined(all, interval_of(search, values[i]));
    return all;
}

static Interval of_counter(Search *search, Value x)
{
    Value trips = recall_built(search->b, FACT_TRIPS, DIM(x->id), 0);
    if (!trips)
        return (Interval){0};
    return (Interval){at(DIM(0)), of_both(dim_sub, interval_of(search, trips).high, at(DIM(1)))};
}

static Interval of_case(Search *search, const Inst *choice, int index)
{
    Interval all = interval_of(search, choice->regions.items[0]->yields.items[index]);
    for (int i = 1; i < choice->regions.count; i++)
        all = joined(all, interval_of(search, choice->regions.items[i]->yields.items[index]));
    return all;
}

/* Of one position on the last axis: in a list of coordinates, each column has its own bound. */
static Interval of_column(Search *search, Value x, Dim column)
{
    int last = rank_of(x) - 1;
    const Pick *pick = x->op == OP_GATHER ? &x->picks[rank_of(x->in[0]) - 1] : NULL;
    bool keeps_columns =
        x->op == OP_CONVERT || (pick && pick->axis == last && pick->operand == NONE);
    if (keeps_columns && search->steps-- > 0)
        return of_column(search, x->in[0], column);
    for (int i = 0; x->op == OP_CONCAT && x->axis == last && i < x->in_count; i++) {
        if (dim_at_most(DIM(0), column) && dim_less(column, dim_of(x->in[i], last)))
            return interval_of(search, x->in[i]);
        column = dim_sub(column, dim_of(x->in[i], last));
    }
    return interval_of(search, x);
}

static Interval of_instruction(Search *search, Value x)
{
    if (x->op == OP_SLICE && rank_of(x) > 1 && dim_is(dim_of(x, -1), 1))
        return of_column(search, x->in[0], x->ranges[rank_of(x) - 1].start);
    if (opcode_is_binary(x->op)) {
        Interval left = interval_of(search, x->in[0]);
        return of_binary(x, left, interval_of(search, x->in[1]));
    }
    Interval first = {0};
    if (x->in_count && x->op != OP_PAD && x->op != OP_CONCAT && x->op != OP_RESULT)
        first = interval_of(search, x->in[0]);
    switch (x->op) {
    case OP_CONSTANT:
        return of_literal(x->literal);
    case OP_DIMS:
        return of_dims(x);
    case OP_PARAMETER:
        return of_counter(search, x);
    case OP_IOTA:
        return between(DIM(0), dim_sub(dim_of(x, x->axis), DIM(1)));
    case OP_ARGSORT:
        return between(DIM(0), dim_sub(dim_of(x->in[0], -1), DIM(1)));
    case OP_NEG:
        return negated(first);
    case OP_ABS:
        return (Interval){at(DIM(0)), joined(first, negated(first)).high};
    case OP_SELECT:
        return of_any(search, x->in + 1, 2);
    case OP_PAD:
    case OP_CONCAT:
        return of_any(search, x->in, x->in_count);
    case OP_REDUCE:
        return combined(x->combine, first,
                        shape_count(shape_without(x->in[0]->shape, ~x->reduced)));
    case OP_SCAN:
        return combined(x->combine, first, dim_of(x, x->axis));
    case OP_SCATTER: {
        Interval updates = interval_of(search, x->in[1]);
        if (x->combine == OP_ADD)
            return added(first, combined(OP_ADD, updates, shape_count(x->in[1]->shape)));
        return joined(first,
                      x->combine == OP_SELECT ? updates : combined(x->combine, updates, DIM(1)));
    }
    case OP_RESULT:
        return x->in[0]->op == OP_CASE ? of_case(search, x->in[0], x->index) : (Interval){0};
    case OP_CONVERT:
    case OP_FLOOR:
    case OP_CEIL:
    case OP_ROUND:
        return first;
    default:
        return opcode_has(x->op, TRAIT_MOVES) ? first : (Interval){0};
    }
}

static Interval interval_of(Search *search, Value x)
{
    if (x->type == TYPE_BOOL)
        return between(DIM(0), DIM(1));
    if (type_bytes(x->type) == 1 && x->op != OP_CONSTANT)
        return x->type == TYPE_U8 ? between(DIM(0), DIM(UINT8_MAX))
                                  : between(DIM(INT8_MIN), DIM(INT8_MAX));
    if (search->steps-- <= 0)
        return (Interval){0};
    if (static_count(x->shape) == 1 && opcode_has(x->op, TRAIT_MOVES)) {
        /* One element of a shape is not as large as the largest. */
        Element element = *trace_elements(search->b, x);
        if (!element.source)
            return between(element.dim, element.dim);
        x = element.source;
    }
    return of_instruction(search, x);
}

/* A bound may leave the region whose symbols it was found from. */
bool ir_known_bound(Builder *b, Value x, Dim *bound)
{
    if (ir_failed(b))
        return false;
    Limit high = interval_of(&(Search){b, .steps = 200}, x).high;
    if (!high.exists)
        return false;
    *bound = dim_max(dim_bound(high.dim), DIM(0));
    return dim_estimate(*bound, 1) < DIM_SYMBOL_LIMIT;
}
