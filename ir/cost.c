#include "ir/cost.h"

#include "base/integer.h"

#include <math.h>

/* The target's rates are peaks. Edges, loop overhead and cache misses leave a kernel about this
 * much. */
#define ATTAINED_SHARE 0.625
#define SORTED_KEY_STEPS 24

Assumed assume_entry_sizes(Arena *arena, const Program *program, const int64_t *values)
{
    int count = symbol_count(program->pool);
    int64_t *given = NEW_ARRAY(arena, int64_t, count);
    for (int id = 0; id < count; id++)
        given[id] = -1;
    for (int i = 0; i < program->entry_symbols.count; i++)
        given[program->entry_symbols.items[i]->id] = values[i];
    return (Assumed){.fallback = 1, .given = given, .given_count = count};
}

typedef struct Substitution {
    Assumed sizes;
    bool guessed;
} Substitution;

static Dim assumed_symbol(const Symbol *symbol, void *context)
{
    Substitution *substitution = context;
    Assumed sizes = substitution->sizes;
    if (symbol->id < sizes.given_count && sizes.given[symbol->id] >= 0)
        return DIM(sizes.given[symbol->id]);
    substitution->guessed = true;
    return DIM(max_int(symbol->low, min_int(sizes.fallback, symbol->high)));
}

static Dim measured_symbol(const Symbol *symbol, void *context)
{
    const Assumed *sizes = context;
    bool is_measured = symbol->kind == SYMBOL_DATA && symbol->id < sizes->given_count &&
                       sizes->given[symbol->id] >= 0;
    return is_measured ? DIM(sizes->given[symbol->id]) : symbol->dim;
}

int64_t assumed_size(Dim size, Assumed sizes, bool *guessed)
{
    if (dim_is_static(size))
        return size.constant;
    if (sizes.given_count && dim_mentions_kind(size, SYMBOL_DATA))
        size = dim_rewrite(size, measured_symbol, &sizes);
    Substitution substitution = {sizes, dim_mentions_kind(size, SYMBOL_DATA)};
    Dim value = dim_rewrite(dim_bound(size), assumed_symbol, &substitution);
    if (guessed && substitution.guessed)
        *guessed = true;
    return value.constant;
}

double assumed_count(Shape shape, Assumed sizes, bool *guessed)
{
    double count = 1;
    for (int axis = 0; axis < shape.rank; axis++)
        count *= fmax(0, (double)assumed_size(shape.dims[axis], sizes, guessed));
    return count;
}

double assumed_bytes(const Inst *value, Assumed sizes, bool *guessed)
{
    bool is_halved = value->op == OP_PACK && value->panels->has_nibbles;
    return assumed_count(value->shape, sizes, guessed) *
           (is_halved ? 0.5 : type_bytes(value->type));
}

double cache_time(double bytes, const Target *target)
{
    return bytes / ATTAINED_SHARE / target->l2_bytes_per_ns;
}

double cold_time(double bytes, const Target *target)
{
    return bytes / target->memory_bytes_per_ns;
}

double uncached_time(double bytes, const Target *target)
{
    return cold_time(bytes, target) / ATTAINED_SHARE;
}

double memory_time(double bytes, const Target *target)
{
    return (bytes <= (double)target->l2_bytes ? cache_time : uncached_time)(bytes, target);
}

/* A cache fades well before it is full: from half its size to one and a half. */
static double missed_share(double working_set, int64_t cache_bytes)
{
    return fmin(1, fmax(0, working_set / (double)cache_bytes - 0.5));
}

double spill_time(double bytes, double working_set, const Target *target)
{
    return bytes * (missed_share(working_set, target->l1_bytes) / target->l2_bytes_per_ns +
                    missed_share(working_set, target->l2_bytes) / target->memory_bytes_per_ns);
}

double peak_time(double instructions, const Target *target)
{
    return instructions * 2 * target_lanes(target, type_bytes(TYPE_F32)) / target->flops_per_ns;
}

/* The busiest unit decides; the loop's own branch takes a slot too. Near several limits at once no
 * core reaches any of them, so each load also costs a quarter of its time. */
double trip_cycles(Trip trip, const Target *target)
{
    Core core = target->core;
    double loading = trip.loads / core.load_ports;
    double cycles = fmax(trip.multiplies / core.multipliers, loading);
    cycles = fmax(cycles, (trip.multiplies + trip.loads + 1) / core.issue_slots);
    return fmax(cycles, trip.streamed_bytes / core.l2_bytes_a_cycle) + loading / 4;
}

double cost_time(Cost cost)
{
    return fmax(cost.compute_ns, cost.memory_ns);
}

Cost cost_add(Cost a, Cost b)
{
    return (Cost){a.flops + b.flops, a.bytes + b.bytes, a.compute_ns + b.compute_ns,
                  a.memory_ns + b.memory_ns, a.inaccurate || b.inaccurate};
}

Cost cost_repeat(Cost cost, double times)
{
    return (Cost){cost.flops * times, cost.bytes * times, cost.compute_ns * times,
                  cost.memory_ns * times, cost.inaccurate};
}

/* How often the instruction's basic step runs: a multiply-add for a product, else one element. */
static double count_steps(const Inst *inst, Assumed sizes, bool *guessed)
{
    double steps = assumed_count(inst->shape, sizes, guessed);
    if (!inst->in_count)
        return steps;
    const Shape *x = &inst->in[0]->shape;
    switch (inst->op) {
    case OP_REDUCE:
        return assumed_count(*x, sizes, guessed);
    case OP_SCATTER:
        return assumed_count(inst->in[1]->shape, sizes, guessed);
    case OP_ARGSORT: /* vectors look at every key, and scalar code sorts those that are kept */
        return assumed_count(*x, sizes, guessed) + SORTED_KEY_STEPS * steps;
    case OP_FOURIER:
        return steps * log2(2 + (double)assumed_size(x->dims[0], sizes, guessed));
    case OP_ATTENTION: /* for each logit: both products, and an exponential */
        return assumed_count(inst->in[ATTENTION_BIAS]->shape, sizes, guessed) *
               (double)(x->dims[x->rank - 1].constant + inst->shape.dims[x->rank - 1].constant +
                        opcode_cost(OP_EXP));
    case OP_DOT:
        return steps * (double)assumed_size(x->dims[x->rank - 1], sizes, guessed);
    case OP_CONV:
        steps *= (double)assumed_size(x->dims[x->rank - 1], sizes, guessed) / inst->groups;
        /* fall through */
    case OP_WINDOW:
        for (int axis = 0; axis < x->rank - 2; axis++) {
            const Window *window = &inst->windows[axis];
            steps *= (double)assumed_size(window->size, sizes, guessed) / (double)window->spacing;
        }
        return steps;
    default:
        return steps;
    }
}

/* A broadcast is never stored, so reading it costs only what it repeats. */
static double bytes_read(Value value, Assumed sizes, bool *guessed)
{
    return assumed_bytes(value->op == OP_BROADCAST ? value->in[0] : value, sizes, guessed);
}

static double count_bytes(const Inst *inst, Assumed sizes, bool *guessed)
{
    double written = assumed_bytes(inst, sizes, guessed), read = 0;
    if (inst->op == OP_SCATTER) /* in place */
        written = assumed_bytes(inst->in[1], sizes, guessed);
    bool reads_part = inst->op == OP_SLICE || inst->op == OP_GATHER || inst->op == OP_SCATTER;
    for (int i = 0; i < (inst->op == OP_ATTENTION ? ATTENTION_KEEP : inst->in_count); i++)
        read += i == 0 && reads_part ? written : bytes_read(inst->in[i], sizes, guessed);
    return read + written;
}

Cost inst_cost(const Inst *inst, const Target *target, Assumed sizes)
{
    Cost cost = {0};
    if (opcode_has(inst->op, TRAIT_FREE))
        return cost;
    double steps = count_steps(inst, sizes, &cost.inaccurate);
    bool is_product = inst->op == OP_DOT || inst->op == OP_CONV || inst->op == OP_ATTENTION;
    if (opcode_has(inst->op, TRAIT_COMPUTES))
        cost.flops = is_product ? 2 * steps : steps;

    /* Any simple vector instruction issues as fast as a multiply-add. */
    Type type = opcode_is_compare(inst->op) ? inst->in[0]->type : inst->type;
    double vectors = steps / target_lanes(target, type_bytes(type));
    if (is_product && inst->in[1]->op == OP_PACK && inst->in[1]->panels->run > 1)
        vectors /= 2;
    cost.compute_ns = peak_time(vectors * opcode_cost(inst->op), target) / ATTAINED_SHARE;
    cost.bytes = count_bytes(inst, sizes, &cost.inaccurate);
    cost.memory_ns = memory_time(cost.bytes, target);
    return cost;
}

/* The value of an integer scalar that depends on no data. */
static bool scalar_as_size(Value value, Dim *size)
{
    while (value->op == OP_CONVERT || value->op == OP_RESHAPE)
        value = value->in[0];
    if (value->op == OP_CONSTANT && value->literal->count == 1)
        *size = DIM(literal_int(value->literal, 0));
    else if (value->op == OP_DIMS && dim_is(shape_count(value->shape), 1))
        *size = value->dims[0];
    else
        return false;
    return true;
}

/* The trips that `condition` allows, where it says `counter + step < limit`, or joins such terms
 * with `and`; infinite otherwise. */
static double trips_allowed(const Inst *loop, Value condition, int depth, Assumed sizes,
                            bool *guessed)
{
    if (condition->op == OP_AND && depth < 4)
        return fmin(trips_allowed(loop, condition->in[0], depth + 1, sizes, guessed),
                    trips_allowed(loop, condition->in[1], depth + 1, sizes, guessed));
    if ((condition->op != OP_LT && condition->op != OP_LE) || condition->in[0]->op != OP_ADD)
        return INFINITY;
    Value next = condition->in[0];
    int side = next->in[0]->op == OP_PARAMETER ? 0 : 1;
    Value counter = next->in[side];
    Dim first, step, limit;
    if (counter->op != OP_PARAMETER || counter->region->owner != loop ||
        !scalar_as_size(loop->in[1 + counter->index], &first) ||
        !scalar_as_size(next->in[1 - side], &step) || !scalar_as_size(condition->in[1], &limit) ||
        dim_low(step) < 1)
        return INFINITY;
    Dim span = dim_add(dim_sub(limit, first), DIM(condition->op == OP_LE));
    return fmax(0, (double)assumed_size(dim_ceil_div(span, step), sizes, guessed));
}

double region_runs(const Region *region, Assumed sizes, bool *guessed)
{
    double runs = 1;
    for (; region->owner; region = region->owner->region) {
        const Inst *owner = region->owner;
        double trips = INFINITY;
        if (owner->op == OP_WHILE)
            trips = trips_allowed(owner, region->yields.items[0], 0, sizes, guessed);
        if (guessed && isinf(trips))
            *guessed = true;
        runs *= isinf(trips) ? 1.0 / owner->regions.count : trips;
    }
    return runs;
}
