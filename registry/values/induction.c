#include "registry/values/induction.h"

#include "registry/context.h"
#include "registry/values/visibility.h"

#include <math.h>

enum { MAX_STEPS = 16 }; /* instructions to look through */
enum { EXACT_IN_FLOATS = 1 << 24 };

bool can_be_counter(Value x)
{
    return !rank_of(x) && (x->type == TYPE_I32 || x->type == TYPE_I64);
}

static bool is_invariant_size(const Iteration *iteration, Value x, Dim *size)
{
    if (!can_be_counter(x) || (x->op != OP_DIMS && x->op != OP_CONSTANT))
        return false;
    *size = x->op == OP_DIMS ? x->dims[0] : DIM(literal_int(x->literal, 0));
    return dim_is_visible(*size, iteration->home);
}

/* Writes x as the returned value plus `offset`. */
static Value split_offset(const Iteration *iteration, Value x, Dim *offset)
{
    *offset = DIM(0);
    for (int step = 0; step < MAX_STEPS; step++) {
        Dim term;
        if ((x->op == OP_ADD || x->op == OP_SUB) && is_invariant_size(iteration, x->in[1], &term)) {
            *offset = (x->op == OP_ADD ? dim_add : dim_sub)(*offset, term);
            x = x->in[0];
        } else if (x->op == OP_ADD && is_invariant_size(iteration, x->in[0], &term)) {
            *offset = dim_add(*offset, term);
            x = x->in[1];
        } else {
            break;
        }
    }
    return x;
}

/* Whether tensor `index` is an integer that each iteration adds the same step to. */
static bool counter_step(const Iteration *iteration, int index, Dim *step)
{
    Value parameter = iteration->parameters[index];
    return can_be_counter(parameter) &&
           split_offset(iteration, iteration->next[index], step) == parameter;
}

/* Which counter's next value x is; -1 for none. */
static int counter_behind(const Iteration *iteration, Value x, int64_t *step)
{
    if (x->op == OP_CONVERT && x->type == TYPE_I64)
        x = x->in[0];
    Dim offset, stride;
    Value base = split_offset(iteration, x, &offset);
    int index = base->op == OP_PARAMETER ? base->index : -1;
    if (index < 0 || index >= iteration->count || iteration->parameters[index] != base ||
        !counter_step(iteration, index, &stride) || !dim_is_static(stride) ||
        !dim_equal(offset, stride) || dim_low(stride) < -DIM_SYMBOL_LIMIT ||
        dim_high(stride) > DIM_SYMBOL_LIMIT)
        return -1;
    *step = stride.constant;
    return index;
}

typedef struct Extreme {
    bool exists, is_exact;
    Dim size;
} Extreme;

/* The most, or the least, that a value from outside the loop can be. */
static Extreme extreme(Builder *b, const Iteration *iteration, Value x, bool is_most)
{
    Extreme found = {true, true};
    if (is_invariant_size(iteration, x, &found.size))
        return found;
    while (x->op == OP_CONVERT && x->type == TYPE_I64)
        x = x->in[0];
    found.is_exact = false;
    found.exists =
        is_most && value_is_visible(x, iteration->home) && ir_known_bound(b, x, &found.size);
    return found;
}

/* tf2onnx compares integers as floats. */
static Value as_integer(Builder *b, Value x)
{
    if (x->type != TYPE_F32 || rank_of(x))
        return x;
    if (x->op == OP_CONVERT)
        return can_be_counter(x->in[0]) ? x->in[0] : x;
    double value = x->op == OP_CONSTANT ? literal_real(x->literal, 0) : NAN;
    return value == floor(value) && fabs(value) < EXACT_IN_FLOATS
               ? ir_int(b, TYPE_I64, (int64_t)value)
               : x;
}

/* How often `low < high` or `low <= high` holds, where one side counts towards the other.
 * `at_first` becomes the same test of the first state. */
static Trips trips_of_test(Builder *b, const Iteration *iteration, Value test, Value *at_first)
{
    Value sides[] = {as_integer(b, test->in[0]), as_integer(b, test->in[1])};
    int64_t step = 0;
    int side = counter_behind(iteration, sides[0], &step) < 0;
    int index = counter_behind(iteration, sides[side], &step);
    if (index < 0 || (side ? step >= 0 : step <= 0))
        return (Trips){0};
    sides[side] = iteration->first[index];
    Extreme low = extreme(b, iteration, sides[0], false),
            high = extreme(b, iteration, sides[1], true);
    if (!low.exists || !high.exists)
        return (Trips){0};
    /* Rounding can end a loop early, and prolong only one that tests `<=`. */
    bool may_round = test->in[0]->type == TYPE_F32 && (dim_low(low.size) < -EXACT_IN_FLOATS ||
                                                       dim_high(high.size) >= EXACT_IN_FLOATS);
    if (may_round && test->op == OP_LE)
        return (Trips){0};
    Dim distance = dim_add(dim_sub(high.size, low.size), DIM(test->op == OP_LE));
    *at_first = ir_dim(b, TYPE_BOOL, dim_if_at_most(DIM(1), distance));
    return (Trips){true, low.is_exact && high.is_exact && !may_round,
                   dim_max(dim_ceil_div(distance, DIM(side ? -step : step)), DIM(0))};
}

/* Whether x is `parts[0] && parts[1]`, also when that is written as `parts[0] ? parts[1] : false`.
 * A loop with a `break` has its condition in that form. */
static bool is_conjunction(Value x, Value *parts)
{
    if (x->op == OP_AND) {
        parts[0] = x->in[0];
        parts[1] = x->in[1];
        return true;
    }
    if (x->op != OP_RESULT || x->in[0]->op != OP_CASE || x->in[0]->regions.count != 2)
        return false;
    const Inst *choice = x->in[0];
    Value selector = choice->in[0], otherwise = choice->regions.items[0]->yields.items[x->index];
    if (selector->op != OP_CONVERT || selector->in[0]->type != TYPE_BOOL ||
        otherwise->op != OP_CONSTANT || literal_int(otherwise->literal, 0))
        return false;
    parts[0] = selector->in[0];
    parts[1] = choice->regions.items[1]->yields.items[x->index];
    return true;
}

static Trips trips_of(Builder *b, const Iteration *iteration, Value condition, int depth,
                      Value *at_first)
{
    if (condition->op == OP_LT || condition->op == OP_LE)
        return trips_of_test(b, iteration, condition, at_first);
    Value parts[2];
    if (depth == 4 || !is_conjunction(condition, parts))
        return (Trips){0};
    Value other = NULL;
    Trips x = trips_of(b, iteration, parts[0], depth + 1, at_first);
    Trips y = trips_of(b, iteration, parts[1], depth + 1, &other);
    if (!x.is_bounded || !y.is_bounded)
        return (Trips){x.is_bounded || y.is_bounded, false, x.is_bounded ? x.count : y.count};
    bool is_exact = x.is_exact && y.is_exact;
    if (is_exact)
        *at_first = ir_and(b, *at_first, other);
    return (Trips){true, is_exact, dim_min(x.count, y.count)};
}

Trips count_trips(Builder *b, const Iteration *iteration)
{
    Value at_first = NULL;
    Trips trips =
        ir_failed(b) ? (Trips){0} : trips_of(b, iteration, iteration->go_on, 0, &at_first);
    /* The count assumes that the loop is entered on the same test that continues it. */
    if (trips.is_exact) {
        const Dim *actual = ir_known_dims(b, iteration->go), *assumed = ir_known_dims(b, at_first);
        trips.is_exact = actual && assumed && dim_equal(*actual, *assumed);
    }
    if (trips.is_bounded && !trips.is_exact) {
        trips.count = dim_max(dim_bound(trips.count), DIM(1));
        trips.is_bounded = dim_estimate(trips.count, 1) <= MAX_USEFUL_BOUND;
    }
    return trips;
}

/* Between which sizes something lies. */
typedef struct Increment {
    bool is_known;
    Dim least, most;
} Increment;

static Increment sum_of(Increment x, Increment y)
{
    return (Increment){x.is_known && y.is_known, dim_add(x.least, y.least),
                       dim_add(x.most, y.most)};
}

static Increment either(Increment x, Increment y)
{
    return (Increment){x.is_known && y.is_known, dim_min(x.least, y.least),
                       dim_max(x.most, y.most)};
}

/* What x adds to `base`, or to 0 for NULL. Both `k + int(p)` and `p ? k + 1 : k` add 0 or 1
 * to k. */
static Increment increment(const Iteration *iteration, Value x, Value base, int *steps)
{
    Dim offset, size;
    x = split_offset(iteration, x, &offset);
    Increment rest = {0};
    if (x == base) {
        rest.is_known = true;
    } else if (!base && is_invariant_size(iteration, x, &size)) {
        rest = (Increment){true, size, size};
    } else if (!base && x->op == OP_CONVERT && x->in[0]->type == TYPE_BOOL) {
        rest = (Increment){true, DIM(0), DIM(1)};
    } else if (!base && x->op == OP_MIN && x->in[0]->op == OP_MAX) {
        rest.is_known = is_invariant_size(iteration, x->in[0]->in[1], &rest.least) &&
                        is_invariant_size(iteration, x->in[1], &rest.most);
        rest.least = dim_min(rest.least, rest.most);
    } else if ((*steps)-- <= 0) {
        return rest;
    } else if (x->op == OP_ADD) {
        for (int side = 0; side < 2 && !rest.is_known; side++) {
            rest = increment(iteration, x->in[side], base, steps);
            rest = sum_of(rest, increment(iteration, x->in[!side], NULL, steps));
        }
    } else if (x->op == OP_SELECT) {
        rest = increment(iteration, x->in[1], base, steps);
        rest = either(rest, increment(iteration, x->in[2], base, steps));
    } else if (x->op == OP_RESULT && x->in[0]->op == OP_CASE) {
        for (int i = 0; i < x->in[0]->regions.count; i++) {
            Value yielded = x->in[0]->regions.items[i]->yields.items[x->index];
            Increment one = increment(iteration, yielded, base, steps);
            rest = i ? either(rest, one) : one;
        }
    }
    return sum_of(rest, (Increment){true, offset, offset});
}

/* What an iteration adds to tensor `index`, where that is an integer that changes. */
static Increment counter_increment(const Iteration *iteration, int index)
{
    int steps = 4 * MAX_STEPS;
    Value parameter = iteration->parameters[index];
    if (!can_be_counter(parameter))
        return (Increment){0};
    Increment step = increment(iteration, iteration->next[index], parameter, &steps);
    step.is_known &= !dim_is(step.least, 0) || !dim_is(step.most, 0);
    return step;
}

/* The most that a counter starts from, where it cannot start below 0. In an inner loop that may be
 * the outer loop's counter. */
static bool start_bound(Builder *b, const Iteration *iteration, Value first, Dim *most)
{
    if (is_invariant_size(iteration, first, most))
        return dim_low(*most) >= 0;
    Dim below_zero;
    return ir_known_bound(b, ir_neg(b, first), &below_zero) && dim_is(below_zero, 0) &&
           ir_known_bound(b, first, most);
}

bool counter_limit(Builder *b, const Iteration *iteration, int index, Trips trips, Dim *limit)
{
    Increment step = counter_increment(iteration, index);
    Dim first;
    if (!trips.is_bounded || !step.is_known || dim_low(step.least) < 0 ||
        !start_bound(b, iteration, iteration->first[index], &first))
        return false;
    Dim last = dim_add(first, dim_mul(dim_sub(trips.count, DIM(1)), step.most));
    *limit = dim_bound(dim_add(last, DIM(1)));
    return true;
}

Value counter_result(Builder *b, const Iteration *iteration, int index, Trips trips, Value result)
{
    Increment step = counter_increment(iteration, index);
    if (!trips.is_bounded || !step.is_known)
        return result;
    Dim total = dim_mul(trips.count, step.most);
    Value first = iteration->first[index];
    if (trips.is_exact && dim_equal(step.least, step.most))
        return ir_add(b, first, ir_convert(b, ir_dim(b, TYPE_I64, total), first->type));
    if (dim_low(step.least) < 0)
        return result;
    /* The clamp changes nothing, but says how much the loop can have added. */
    Dim most = first->type == TYPE_I32 ? dim_min(total, DIM(INT32_MAX)) : total;
    Value added = ir_max(b, ir_sub(b, result, first), ir_like(b, first, 0));
    return ir_add(b, first, ir_min(b, added, ir_dim(b, first->type, most)));
}
