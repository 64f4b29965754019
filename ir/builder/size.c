/* Values that become sizes: an expression where there is one, else a symbol that the prologue
 * computes, else one that is known only during the run and so needs a bound. */
#include "ir/builder/internal.h"

#include "base/integer.h"

static void note_data(Dim dim, void *mentions_data)
{
    *(bool *)mentions_data |= dim_mentions_kind(dim, SYMBOL_DATA);
}

/* The prologue inlines the tree, so `steps` counts a shared operand each time. Static instructions
 * rely on no check, which lets them move. */
static bool is_shape_time(Value x, int *steps)
{
    if (x->op == OP_DIMS) {
        bool mentions_data = false;
        inst_each_dim(x, note_data, &mentions_data);
        return !mentions_data;
    }
    bool is_inlined = opcode_is_elementwise(x->op) || opcode_has(x->op, TRAIT_MOVES) ||
                      x->op == OP_IOTA || x->op == OP_CONSTANT;
    if (!is_inlined || --*steps < 0 || !inst_is_static(x))
        return false;
    for (int i = 0; i < x->in_count; i++)
        if (!is_shape_time(x->in[i], steps))
            return false;
    return true;
}

bool ir_is_known_at_shape_time(Value x)
{
    int steps = 2000;
    return is_shape_time(x, &steps);
}

static void hoist(Value x, Inst *before)
{
    if (x->region == before->region)
        return;
    for (int i = 0; i < x->in_count; i++)
        hoist(x->in[i], before);
    inst_remove(x);
    inst_insert(x, before->region, before);
}

static Symbol *define_symbol(Builder *b, Value x, SymbolKind kind, int64_t high)
{
    DimPool *pool = b->program->pool;
    const char *name = arena_printf(b->arena, "size_%d", symbol_count(pool));
    Symbol *symbol = symbol_create(pool, name, kind, 0, high);
    symbol->definition = build_raw(b, (Inst){OP_SIZE, TYPE_I64, OPERANDS(x), .symbol = symbol});
    return symbol;
}

/* Builds in the program's body, before the outermost region that is open. */
static Builder in_body(const Builder *b)
{
    Builder body = *b;
    while (body.region->owner) {
        body.before = body.region->owner;
        body.region = body.before->region;
    }
    return body;
}

/* The symbol is defined in the program's body, where the prologue finds it. A region may never
 * run, so the check stays there and the body clamps. */
static Symbol *define_at_shape_time(Builder *b, Value x)
{
    if (!b->region->owner)
        return define_symbol(b, x, SYMBOL_SHAPE, DIM_SYMBOL_LIMIT);
    Builder body = in_body(b);
    hoist(x, body.before);
    Value zero = ir_int(&body, TYPE_I64, 0);
    x = ir_clamp(&body, x, zero, ir_int(&body, TYPE_I64, DIM_SYMBOL_LIMIT));
    return define_symbol(&body, x, SYMBOL_SHAPE, DIM_SYMBOL_LIMIT);
}

static void check_range(Builder *b, Value x, Dim bound)
{
    ir_check(b, ir_ge(b, x, ir_int(b, TYPE_I64, 0)), "a size is negative");
    const char *what =
        arena_printf(b->arena, "a size exceeds its bound, %s", dim_string(b->arena, bound));
    ir_check(b, ir_le(b, x, ir_dim(b, TYPE_I64, bound)), what);
}

static bool is_in_loop(const Builder *b)
{
    for (const Inst *owner = b->region->owner; owner; owner = owner->region->owner)
        if (owner->op == OP_WHILE)
            return true;
    return false;
}

Dim ir_size(Builder *b, Value x, Dim bound)
{
    if (!accept_class(b, "a size", x, CLASS_INTEGER))
        return DIM(1);
    x = ir_reshape(b, x, SCALAR);
    const Dim *known = ir_known_dims(b, x);
    if (known || ir_failed(b))
        return known ? *known : DIM(1);

    bool is_early = ir_is_known_at_shape_time(x);
    bound = is_early ? DIM(DIM_SYMBOL_LIMIT) : dim_clamp(bound, DIM(0), DIM(DIM_SYMBOL_LIMIT));
    /* Each of a chain of choices wraps the bound before it. A loop has to see through
     * its bounds. */
    if (x->op == OP_RESULT && !is_in_loop(b))
        bound = short_size(b, bound);
    Element origin = *trace_elements(b, x);
    Inst *earlier = recall_built(b, FACT_SIZE, DIM(origin.source->id), origin.at);
    if (earlier && !(is_early && b->region->owner))
        return earlier->symbol->dim;

    x = ir_convert(b, x, TYPE_I64);
    check_range(b, x, bound);
    if (earlier || ir_failed(b))
        return earlier ? earlier->symbol->dim : DIM(1);
    Symbol *symbol = NULL;
    if (is_early) {
        symbol = define_at_shape_time(b, x);
    } else {
        symbol = define_symbol(b, x, SYMBOL_DATA, min_int(dim_high(bound), DIM_SYMBOL_LIMIT));
        symbol->bound = dim_bound(bound);
    }
    remember_built(b, FACT_SIZE, DIM(origin.source->id), origin.at, symbol->definition);
    return symbol->dim;
}

/* Without this, a chain of n layers that each wrap the size before them costs n * n: every kernel
 * computes the sizes that it mentions. */
Dim short_size(Builder *b, Dim size)
{
    enum { MAX_LENGTH = 16 };
    if (dim_length(size) <= MAX_LENGTH || b->trusts_sizes || ir_failed(b) || dim_low(size) < 0 ||
        dim_high(size) == INT64_MAX || dim_mentions_kind(size, SYMBOL_DATA))
        return size;
    Inst *definition = recall_built(b, FACT_NAME, size, 0);
    if (!definition) {
        Builder body = in_body(b);
        Value x = ir_dim(&body, TYPE_I64, size);
        definition = define_symbol(&body, x, SYMBOL_SHAPE, dim_high(size))->definition;
        remember_built(b, FACT_NAME, size, 0, definition);
    }
    return definition->symbol->dim;
}
