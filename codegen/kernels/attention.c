/* The steps of the online softmax, and the choice of a method for each tile of queries. */
#include "codegen/kernels/attention.h"

#include <float.h>

Shape attention_index(const Attention *a, Dim position, Dim last)
{
    Shape index = shape_join(shape_range(a->head, 0, a->hero->axis), SHAPE(position));
    index = shape_join(index, shape_range(a->head, a->hero->axis, MAX_RANK));
    return shape_join(index, SHAPE(last));
}

Reg attention_row(const Attention *a, AttentionOperand which, Dim key)
{
    Place place = place_of(a->e, a->hero->in[which], attention_index(a, key, DIM(0)));
    return address_at(a->e, place.base, a->type, place.offset);
}

void prefetch_row(const Attention *a, AttentionOperand which, Dim key)
{
    int64_t bytes = dim_of(a->hero->in[which], -1).constant * type_bytes(a->type);
    Reg row = attention_row(a, which, computed(a->e, dim_min(key, dim_sub(a->keys, DIM(1)))));
    for (int64_t at = 0; at < bytes; at += CACHE_LINE)
        prefetch(a->e, address_at(a->e, row, TYPE_U8, DIM(at)), FIRST_CACHE);
}

Reg load_scratch(const Attention *a, int64_t matrix, Dim offset)
{
    return load_at(a->e, a->e->scratch, a->type, dim_add(DIM(matrix), offset));
}

void store_scratch(const Attention *a, int64_t matrix, Dim offset, Reg x)
{
    store_at(a->e, a->e->scratch, a->type, dim_add(DIM(matrix), offset), x);
}

Reg attention_constant(const Attention *a, double value, int lanes)
{
    return splat(a->e, LLVMConstReal(register_type(a->e, a->type), value), lanes);
}

Reg attention_apply(const Attention *a, Opcode op, Reg x, Reg y)
{
    return emit_binary(a->e, op, a->type, x, y);
}

static Reg without_nan(const Attention *a, Reg x)
{
    if (!a->hero->zeroes_nan)
        return x;
    return choose(a->e, attention_apply(a, OP_NE, x, x), real_like(a->e, x, 0), x);
}

Softmax softmax_begin(const Attention *a, int lanes)
{
    Reg top =
        variable(a->e, attention_constant(a, a->type == TYPE_F32 ? -FLT_MAX : -DBL_MAX, lanes));
    return (Softmax){top, variable(a->e, attention_constant(a, 0, lanes))};
}

Reg softmax_raise(const Attention *a, Softmax s, Reg top)
{
    Emitter *e = a->e;
    Reg shrink = emit_unary(e, OP_EXP, a->type, attention_apply(a, OP_SUB, get(e, s.top), top));
    set(e, s.top, top);
    set(e, s.total, attention_apply(a, OP_MUL, get(e, s.total), shrink));
    return without_nan(a, shrink);
}

Reg masked_logit(const Attention *a, Reg product, Reg factor, Reg is_kept, Reg bias)
{
    if (a->hero->is_capped)
        product = emit_unary(a->e, OP_TANH, a->type, product);
    if (factor)
        product = attention_apply(a, OP_MUL, product, factor);
    if (is_kept)
        product = choose(a->e, is_kept, product, real_like(a->e, product, 0));
    return bias ? attention_apply(a, OP_ADD, product, bias) : product;
}

Reg gated_weight(const Attention *a, Reg power, Reg gate)
{
    return gate ? attention_apply(a, OP_MUL, without_nan(a, power), gate) : without_nan(a, power);
}

/* Without any keys the sums are empty, and stay 0. */
Reg softmax_end(const Attention *a, Softmax s)
{
    Emitter *e = a->e;
    Reg total = get(e, s.total), zero = real_like(e, total, 0);
    Reg reciprocal = attention_apply(a, OP_DIV, real_like(e, total, 1), total);
    Reg divides =
        a->hero->zeroes_nan ? attention_apply(a, OP_LT, zero, total) : below(e, DIM(0), a->keys);
    return choose(e, divides, reciprocal, zero);
}

/* The last tile of a head may be short. It takes a vector at a time, and a last few queries, such
 * as the one that a decoder has, go alone. */
static void attend_rest(const Attention *a, Dim first, Dim count)
{
    Emitter *e = a->e;
    Dim lanes = DIM(a->lanes), few = DIM(a->lanes / 4);
    Dim vectors = dim_ceil_div(dim_max(dim_sub(count, few), DIM(0)), lanes);
    FOR (e, vector, vectors) {
        Dim done = dim_mul(vector.at, lanes);
        attend_tile(a, dim_add(first, done), dim_min(dim_sub(count, done), lanes), 1);
    }
    FOR (e, alone, dim_max(dim_sub(count, dim_mul(vectors, lanes)), DIM(0)))
        attend_query(a, dim_add(first, dim_add(dim_mul(vectors, lanes), alone.at)));
}

void emit_attention(Emitter *e, const Kernel *kernel, Span steps)
{
    Value hero = kernel->hero, keys = hero->in[ATTENTION_KEYS];
    Attention a = {e,
                   hero,
                   hero->type,
                   kernel->lanes,
                   kernel->tile_queries,
                   .keys = dim_of(keys, hero->axis),
                   .depth = dim_of(keys, -1),
                   .width = dim_of(hero, -1),
                   .scratch = attention_scratch(hero, kernel->lanes, kernel->tile_queries)};
    Dim queries = dim_of(hero, hero->axis), size = DIM(a.tile_queries);
    Dim tiles = dim_max(dim_ceil_div(queries, size), DIM(1));
    FOR_RANGE (e, step, steps.begin, steps.end) {
        a.head = index_unflatten(dim_div(step.at, tiles), attention_heads(hero));
        for (int axis = 0; axis < a.head.rank; axis++)
            a.head.dims[axis] = computed(e, a.head.dims[axis]);
        Dim first = computed(e, dim_mul(dim_mod(step.at, tiles), size));
        Dim count = dim_min(dim_sub(queries, first), size);
        Reg fills_vectors = below(e, DIM(a.tile_queries - a.lanes * 3 / 4), count);
        IF (e, fills_vectors)
            attend_tile(&a, first, count, a.tile_queries / a.lanes);
        IF (e, negated(e, fills_vectors)) {
            Dim rest = dim_mod(queries, size);
            attend_rest(&a, dim_sub(queries, rest), rest);
        }
    }
}
