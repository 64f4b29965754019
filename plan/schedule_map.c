/* Shapes a map's loops. As many trailing axes as possible merge into the one that vectors run
 * along: all those over which every input is read contiguously or not at all. */
#include "base/integer.h"
#include "ir/builder.h"
#include "ir/index.h"
#include "plan/planner.h"

static Dim count_between(Shape shape, int begin, int end)
{
    return shape_count(shape_range(shape, begin, end));
}

/* Whether vectors along axes `first` and later need only plain loads and splats. */
static bool is_plain_from(const Plan *plan, const Kernel *kernel, int first)
{
    DimPool *pool = plan->program->pool;
    Shape shape = kernel->root->shape, inner = shape_range(shape, first, MAX_RANK);
    const Symbol *position = index_symbol(pool, "j", shape_count(inner));
    Shape outer = index_symbols(pool, shape_range(shape, 0, first));
    Shape index = shape_join(outer, index_unflatten(position->dim, inner));
    Accesses accesses = trace_accesses(plan, kernel, index);
    Access store = {kernel->root, index_offset(index, storage_shape(plan, kernel->root))};
    PUSH(plan->program->arena, accesses, store);
    EACH (access, accesses) {
        Dim stride;
        if (!index_stride(access->offset, position, &stride) || dim_low(stride) < 0 ||
            dim_high(stride) > (access->source ? 1 : 0))
            return false;
    }
    return true;
}

/* The last axis before `end` that has several elements, or NONE. */
static int last_long_axis(Shape shape, int end)
{
    while (end > 0 && dim_is(shape.dims[end - 1], 1))
        end--;
    return end - 1;
}

static void add_cut(MapSchedule *map, Dim cut, Dim extent)
{
    if (!dim_is_static(cut) || cut.constant <= 0 || cut.constant >= extent.constant ||
        map->cut_count == MAX_CUTS)
        return;
    for (int i = 0; i < map->cut_count; i++)
        if (map->cuts[i] == cut.constant)
            return;
    int at = map->cut_count++;
    for (; at > 0 && map->cuts[at - 1] > cut.constant; at--)
        map->cuts[at] = map->cuts[at - 1];
    map->cuts[at] = cut.constant;
}

/* Finds where pads and concats change source along `axis`, which leads the inner loop. Between two
 * cuts the algebra proves which source is read, so no vector needs a mask. A cut in a useless place
 * costs only code. */
static bool find_cuts(Kernel *kernel, int axis)
{
    Shape shape = kernel->root->shape;
    Dim extent = count_between(shape, axis, MAX_RANK),
        row = count_between(shape, axis + 1, MAX_RANK);
    kernel->map.cut_count = 0;
    EACH (it, kernel->body) {
        Value value = *it;
        for (int own = 0; own < rank_of(value) && dim_is_static(extent); own++) {
            if (!dim_equal(dim_of(value, own), shape.dims[axis]) ||
                !dim_equal(count_between(value->shape, own, MAX_RANK), extent))
                continue;
            if (value->op == OP_PAD) {
                add_cut(&kernel->map, dim_mul(value->padding[own].low, row), extent);
                add_cut(&kernel->map, dim_sub(extent, dim_mul(value->padding[own].high, row)),
                        extent);
            }
            Dim end = DIM(0);
            for (int i = 0; value->op == OP_CONCAT && value->axis == own && i < value->in_count;
                 i++) {
                end = dim_add(end, dim_mul(dim_of(value->in[i], own), row));
                add_cut(&kernel->map, end, extent);
            }
        }
    }
    return kernel->map.cut_count > 0;
}

/* A reduction's last axis, where it is long enough to fill vectors by itself. */
static bool reduces_rows(const Kernel *kernel)
{
    if (!kernel->hero)
        return false;
    Shape source = kernel->hero->in[0]->shape;
    Dim length = DIM(1);
    for (int axis = source.rank - 1; axis >= 0; axis--) {
        if (!(kernel->hero->reduced & AXIS(axis)) && !dim_is(source.dims[axis], 1))
            break;
        length = dim_mul(length, source.dims[axis]);
    }
    return !dim_is_static(length) || length.constant > kernel->lanes / 2;
}

/* Independent registers side by side hide the latency of sums and of long formulas. */
static int interleaving(const Plan *plan, const Kernel *kernel)
{
    EACH (value, kernel->body) {
        Opcode op = (*value)->op;
        if (op == OP_GATHER || op == OP_TRANSPOSE || op == OP_CONCAT || op == OP_PAD)
            return 1;
    }
    int cost = formula_cost(kernel);
    if (kernel->lanes == 1 || cost > HUGE_FORMULA)
        return 1;
    if (kernel->hero)
        return 4;
    return cost < LONG_FORMULA ? 1 : plan->target->vector_registers / 8;
}

/* A brief kernel in a loop needs no loop of its own, which would keep its values out
 * of registers. */
static bool is_straight_line(const Kernel *kernel, int inner)
{
    Dim count = shape_count(kernel->root->shape);
    return kernel->is_inlined && !kernel->hero && !kernel->map.cut_count &&
           kernel->map.unroll == 1 && last_long_axis(kernel->root->shape, inner) == NONE &&
           dim_is_static(count) && count.constant <= (int64_t)LOCAL_REGISTERS * kernel->lanes &&
           formula_cost(kernel) < LONG_FORMULA;
}

/* Over a short row, a few whole vectors repeat one pattern of lanes, which shuffles give. That
 * needs rows that lie side by side, and few sources, since each is computed in all lanes. */
static bool repeats_pattern(const Kernel *kernel, int axis, Dim row)
{
    enum { MOST_SOURCES = 4 };
    return axis != NONE && dim_is_static(row) && row.constant >= 1 &&
           row.constant <= (kernel->map.cut_count ? MOST_SOURCES : kernel->lanes / 2) &&
           dim_high(kernel->root->shape.dims[axis]) >= kernel->lanes && kernel->lanes > 1 &&
           !(kernel->hero && !(kernel->hero->reduced & AXIS(rank_of(kernel->hero) - 1)));
}

/* Returns the first axis of the inner loop. */
static int choose_inner_axes(const Plan *plan, Kernel *kernel)
{
    Shape shape = kernel->root->shape;
    int first = last_long_axis(shape, shape.rank);
    if (first == NONE)
        return 0;
    int next = last_long_axis(shape, first);
    bool is_cut = find_cuts(kernel, first);
    for (; !is_cut && next != NONE && is_plain_from(plan, kernel, next);
         next = last_long_axis(shape, first))
        first = next;

    Dim row = count_between(shape, first, MAX_RANK);
    if (!repeats_pattern(kernel, next, row))
        return first;
    find_cuts(kernel, next);
    kernel->map.unroll = (int)(row.constant / gcd(row.constant, kernel->lanes));
    return next;
}

static bool schedule_transpose(const Plan *plan, Kernel *kernel)
{
    enum { MOST_INSTRUCTIONS = 24 };
    Shape shape = kernel->root->shape;
    int written = last_long_axis(shape, shape.rank);
    if (kernel->hero || written == NONE || kernel->lanes == 1 ||
        kernel->body.count > MOST_INSTRUCTIONS)
        return false;
    int read = transposed_axis(plan, kernel, written);
    if (read == NONE)
        return false;
    Shape loops = kernel->map.loops =
        SHAPE(count_between(shape, 0, read), shape.dims[read],
              count_between(shape, read + 1, written), shape.dims[written]);
    kernel->transposes = true;
    kernel->steps = dim_mul(loops.dims[0], dim_ceil_div(loops.dims[1], DIM(kernel->lanes)));
    return true;
}

void schedule_map(const Plan *plan, Kernel *kernel)
{
    if (schedule_transpose(plan, kernel))
        return;
    MapSchedule *map = &kernel->map;
    Shape shape = kernel->root->shape;
    map->unroll = 1;
    int inner = 0;
    if (reduces_rows(kernel)) {
        kernel->lanes = 1;
    } else {
        inner = choose_inner_axes(plan, kernel);
        if (is_straight_line(kernel, inner))
            kernel->lanes *= LOCAL_REGISTERS;
        else if (map->unroll == 1)
            kernel->lanes *= interleaving(plan, kernel);
    }

    int middle = last_long_axis(shape, inner);
    map->is_flat = middle == NONE && !map->cut_count;
    if (middle == NONE || last_long_axis(shape, middle) == NONE)
        middle = inner;
    map->loops = SHAPE(count_between(shape, 0, middle), count_between(shape, middle, inner),
                       count_between(shape, inner, MAX_RANK));
    kernel->steps = map->loops.dims[0];
    kernel->step_elements = count_between(shape, middle, MAX_RANK);
    if (map->is_flat) {
        kernel->step_elements = DIM(kernel->lanes * map->unroll);
        kernel->steps = dim_ceil_div(shape_count(shape), kernel->step_elements);
    }
}
