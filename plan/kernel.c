/* Gathers a kernel's instructions, inputs and symbols, and finds its twin: an earlier kernel that
 * is the same but for its buffers and the names of its symbols. Their key has a stand-in for each
 * symbol, which tells only its place among the arguments and all that is known of its value. */
#include "ir/index.h"
#include "plan/planner.h"

#include <math.h>

typedef struct Gatherer {
    const Plan *plan;
    Kernel *kernel;
    Arena *arena;
    Map numbers; /* from a value to its position in the key */
    Text key;    /* equal for kernels that can share code */
    Twins *twins;
} Gatherer;

static Dim with_stand_ins(Dim dim, void *context);

static Dim stand_in(const Symbol *symbol, void *context)
{
    Gatherer *g = context;
    int place = 0;
    while (g->kernel->symbols.items[place] != symbol)
        place++;
    Dim bound = with_stand_ins(symbol->bound, g);
    const Dim facts[] = {DIM(place), DIM(symbol->kind), DIM(symbol->low), DIM(symbol->high), bound};
    Symbol **known = (Symbol **)map_slot(g->arena, &g->twins->stand_ins, facts, sizeof facts);
    if (!*known) {
        *known =
            symbol_create(g->plan->program->pool, "size", symbol->kind, symbol->low, symbol->high);
        (*known)->bound = bound;
    }
    return (*known)->dim;
}

/* The symbols that it meets become the kernel's arguments. */
static Dim with_stand_ins(Dim dim, void *context)
{
    Gatherer *g = context;
    SymbolList mentioned = dim_symbols(dim);
    for (int i = 0; i < mentioned.count; i++) {
        bool is_new = true;
        EACH (known, g->kernel->symbols)
            is_new &= *known != mentioned.items[i];
        if (is_new)
            PUSH(g->arena, g->kernel->symbols, mentioned.items[i]);
    }
    return dim_rewrite(dim, stand_in, g);
}

static void describe_shape(Gatherer *g, Shape shape)
{
    for (int axis = 0; axis < shape.rank; axis++)
        shape.dims[axis] = with_stand_ins(shape.dims[axis], g);
    text_append(&g->key, shape.dims, (size_t)shape.rank * sizeof(Dim));
}

static void describe_input(Gatherer *g, Value value)
{
    text_printf(&g->key, "input %d %d %d;", (int)value->type, value->shape.rank,
                value->op == OP_PACK);
    if (value->op == OP_PACK)
        text_append(&g->key, value->panels, sizeof *value->panels);
    describe_shape(g, value->shape);
    text_printf(&g->key, "%d%d", is_weight(value), g->plan->is_stored[value->id]);
    describe_shape(g, storage_shape(g->plan, value));
}

static size_t gather(Gatherer *g, Value value)
{
    const size_t *known = map_get(&g->numbers, &value->id, sizeof value->id);
    if (known)
        return *known;

    Kernel *kernel = g->kernel;
    if (value != kernel->root && g->plan->is_stored[value->id]) {
        PUSH(g->arena, kernel->inputs, value);
        describe_input(g, value);
    } else if (value->op == OP_CONSTANT) {
        describe_input(g, value);
    } else {
        /* A scatter finds its first operand in its own buffer. */
        for (int i = value->op == OP_SCATTER; i < value->in_count; i++) {
            size_t operand = gather(g, value->in[i]);
            text_printf(&g->key, "%zu,", operand);
        }
        PUSH(g->arena, kernel->body, value);
        Inst renamed = *value;
        if (!inst_is_static(value))
            inst_map_dims(g->arena, &renamed, with_stand_ins, g);
        inst_describe(&renamed, &g->key);
        if (value->op == OP_MUL) /* which decides on FMA */
            text_printf(&g->key, "%d", g->plan->sensitivities[value->id] == TOLERANT);
    }
    if (is_immediate(value))
        text_append(&g->key, value->literal->data, literal_bytes(value->literal));
    size_t number = g->numbers.count;
    *map_slot(g->arena, &g->numbers, &value->id, sizeof value->id) =
        arena_copy(g->arena, &number, sizeof number);
    return number;
}

static KernelKind kind_for(Value hero)
{
    switch (hero ? hero->op : OP_REDUCE) {
    case OP_DOT:
    case OP_CONV:
        return is_depthwise(hero) ? KERNEL_WINDOW : KERNEL_PRODUCT;
    case OP_WINDOW:
        return KERNEL_WINDOW;
    case OP_TILE_TRANSFORM:
        return KERNEL_TRANSFORM;
    case OP_PACK:
        return KERNEL_PACK;
    case OP_SCAN:
        return KERNEL_SCAN;
    case OP_SCATTER:
        return KERNEL_SCATTER;
    case OP_ARGSORT:
        return KERNEL_SORT;
    case OP_FOURIER:
        return KERNEL_FOURIER;
    case OP_ATTENTION:
        return KERNEL_ATTENTION;
    default:
        return KERNEL_MAP;
    }
}

/* As in "conv_3_block1_conv_Conv2D". */
static const char *name_for(Arena *arena, const Kernel *kernel)
{
    enum { MAX_NODE_CHARACTERS = 48 };
    Value chief = kernel->hero ? kernel->hero : kernel->root;
    const char *kind = is_depthwise(chief) ? "depthwise" : opcode_name(chief->op);
    Bytes node = bytes_of(chief->origin ? chief->origin->node : "");
    size_t skipped = node.size > MAX_NODE_CHARACTERS ? node.size - MAX_NODE_CHARACTERS : 0;
    char *name = arena_printf(arena, "%s_%d%s%s", kind, kernel->id, node.size ? "_" : "",
                              node.data + skipped);
    for (char *c = name; *c; c++)
        if (!(*c >= 'a' && *c <= 'z') && !(*c >= 'A' && *c <= 'Z') && !(*c >= '0' && *c <= '9'))
            *c = '_';
    return name;
}

Cost kernel_cost(const Kernel *kernel, const Target *target, Assumed sizes)
{
    Cost cost = {0};
    double most_read = 0;
    EACH (value, kernel->body) {
        Cost part = inst_cost(*value, target, sizes);
        cost.inaccurate |= part.inaccurate;
        if (is_view(*value) && *value != kernel->root)
            continue;
        cost.flops += part.flops;
        cost.compute_ns += part.compute_ns;
        most_read = part.bytes > most_read ? part.bytes : most_read;
    }
    /* A gather or a slice reads only part of its input, and a scatter writes only part. */
    bool scatters = kernel->kind == KERNEL_SCATTER;
    cost.bytes = assumed_bytes(scatters ? kernel->root->in[1] : kernel->root, sizes, NULL);
    EACH (input, kernel->inputs) {
        double bytes = assumed_bytes(*input, sizes, NULL);
        cost.bytes += bytes < most_read ? bytes : most_read;
    }
    double cached = 0;
    EACH (value, kernel->banded)
        cached = fmin(cached + assumed_bytes(*value, sizes, NULL), cost.bytes);
    double cold = kernel->has_cold_weights ? assumed_bytes(kernel->hero->in[1], sizes, NULL) : 0;
    cost.memory_ns = cache_time(cached, target) +
                     fmax(memory_time(cost.bytes - cached, target), uncached_time(cold, target));
    return cost;
}

static bool is_brief(const Kernel *kernel)
{
    return (kernel->kind == KERNEL_MAP || kernel->kind == KERNEL_SCATTER) &&
           cost_time(kernel->cost) <= LONGEST_INLINED_NS;
}

Kernel *create_kernel(Plan *plan, Value root, Value hero, Setting setting, Twins *twins)
{
    Arena *arena = plan->program->arena;
    Kernel *kernel = NEW(arena, Kernel);
    *kernel = (Kernel){plan->kernels.count, kind_for(hero), .root = root, .hero = hero};
    PUSH(arena, plan->kernels, kernel);

    Gatherer gatherer = {plan, kernel, arena, .key = {arena}, .twins = twins};
    gather(&gatherer, root);
    describe_shape(&gatherer, storage_shape(plan, root));
    kernel->has_cold_weights = setting.evicts_weights && hero && multiplies_by_weights(hero);
    kernel->cost = kernel_cost(kernel, plan->target, (Assumed){1});
    kernel->is_inlined = setting.may_inline && is_brief(kernel);
    schedule_kernel(plan, kernel);
    text_printf(&gatherer.key, "%d%d", kernel->is_inlined, kernel->has_cold_weights);
    describe_shape(&gatherer, SHAPE(kernel->steps, kernel->step_elements, kernel->panels));
    Dim lines = dim_ceil_div(dim_bound(kernel->scratch_bytes), DIM(BUFFER_ALIGNMENT));
    plan->thread_bytes = dim_max(plan->thread_bytes, dim_mul(lines, DIM(BUFFER_ALIGNMENT)));
    /* The only choices that rest on an input's contents. */
    if (kernel->kind == KERNEL_PRODUCT)
        text_printf(&gatherer.key, "%d%d", kernel->product.skips_zeros,
                    kernel->product.skips_padding);
    void **twin = map_slot(arena, &twins->kernels, gatherer.key.data, gatherer.key.size);
    if (!*twin)
        *twin = kernel;
    kernel->code = *twin;
    kernel->name = name_for(arena, kernel);
    return kernel;
}
