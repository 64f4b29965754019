/* Attention for one query, which is bound by reading the keys and the values. Vectors run along the
 * features in both products, and along the keys in the softmax.
 *
 * In grouped-query attention several heads share their keys and values. Such a group takes its
 * queries together, so that each row of the cache is loaded once. */
#include "codegen/kernels/attention.h"

#include "base/integer.h"
#include "ir/index.h"

#include <math.h>

enum { LARGEST_GROUP = 8, VALUE_REGISTERS = 4, ROWS_AHEAD = 16 };

/* A block is short, so that memory is never left idle for long while its values are added. */
enum { SHORT_BLOCK = KEY_BLOCK / 2 };

typedef struct Query {
    const Attention *a; /* at this query's head, with a share of the scratch */
    Dim position;
    Softmax softmax;
    Dim first_key, keys; /* of the current block */
    Reg shrink;
} Query;

static Reg mask_at(const Query *q, AttentionOperand which, Dim key)
{
    const Attention *a = q->a;
    Shape index = attention_index(a, q->position, dim_add(q->first_key, key));
    return attention_has(a->hero, which) ? element_at(a->e, a->hero->in[which], index) : NULL;
}

/* As a whole vector, with `fill` in the lanes that are not in use. */
static Reg filled(const Attention *a, Reg x, double fill)
{
    Emitter *e = a->e;
    Reg other = attention_constant(a, fill, 1);
    x = splat(e, x, e->lanes.count);
    return pad_lanes(e, e->lanes.mask ? choose(e, e->lanes.mask, x, other) : x, a->lanes, other);
}

/* A long cache comes from memory, so this also fetches later keys and the block's values. */
static void multiply_keys(const Query *group, int size)
{
    const Attention *a = group->a;
    Emitter *e = a->e;
    FOR (e, key, group->keys) {
        Dim position = dim_add(group->first_key, key.at);
        prefetch_row(a, ATTENTION_KEYS, dim_add(position, DIM(ROWS_AHEAD)));
        prefetch_row(a, ATTENTION_VALUES, position);
        Reg row = attention_row(a, ATTENTION_KEYS, position);
        Reg sums[LARGEST_GROUP];
        for (int i = 0; i < size; i++)
            sums[i] = attention_constant(a, 0, a->lanes);
        for (int64_t first = 0; first < a->depth.constant; first += a->lanes) {
            use_lanes(e, (int)min_int(a->lanes, a->depth.constant - first));
            Dim at = dim_add(DIM(first), e->lanes.index);
            Reg features = filled(a, load_at(e, row, a->type, at), 0);
            for (int i = 0; i < size; i++) {
                Reg x = filled(a, load_scratch(a, group[i].a->scratch.queries, at), 0);
                sums[i] = emit_multiply_add(e, a->type, x, features, sums[i]);
            }
        }
        use_lanes(e, 1);
        for (int i = 0; i < size; i++)
            store_scratch(a, group[i].a->scratch.logits, key.at,
                          combine_lanes(e, OP_ADD, a->type, sums[i]));
    }
}

/* Turns the block's products into weights. */
static void weigh(Query *q)
{
    const Attention *a = q->a;
    Emitter *e = a->e;
    Reg tops = variable(e, splat(e, get(e, q->softmax.top), a->lanes));
    FOR_LANES (e, key, q->keys, a->lanes) {
        Reg product = load_scratch(a, a->scratch.logits, key.at);
        Reg is_kept = mask_at(q, ATTENTION_KEEP, key.at);
        Reg factor = mask_at(q, ATTENTION_FACTOR, key.at),
            bias = mask_at(q, ATTENTION_BIAS, key.at);
        Reg logit = masked_logit(a, product, factor, is_kept, bias);
        store_scratch(a, a->scratch.logits, key.at, logit);
        set(e, tops, emit_extreme_number(e, OP_MAX, filled(a, logit, -INFINITY), get(e, tops)));
    }
    Reg top = combine_lanes(e, OP_MAX, a->type, get(e, tops));
    q->shrink = softmax_raise(a, q->softmax, top);
    Reg totals = variable(e, attention_constant(a, 0, a->lanes));
    FOR_LANES (e, key, q->keys, a->lanes) {
        Reg logit = load_scratch(a, a->scratch.logits, key.at);
        Reg power = emit_unary(e, OP_EXP, a->type, attention_apply(a, OP_SUB, logit, top));
        set(e, totals, attention_apply(a, OP_ADD, get(e, totals), filled(a, power, 0)));
        store_scratch(a, a->scratch.logits, key.at,
                      gated_weight(a, power, mask_at(q, ATTENTION_GATE, key.at)));
    }
    Reg total = combine_lanes(e, OP_ADD, a->type, get(e, totals));
    set(e, q->softmax.total, attention_apply(a, OP_ADD, get(e, q->softmax.total), total));
}

static void add_values(const Query *group, int size)
{
    const Attention *a = group->a;
    Emitter *e = a->e;
    int registers = VALUE_REGISTERS;
    while (registers > 1 && registers * (size + 1) >= e->target->vector_registers)
        registers /= 2;
    FOR_LANES (e, feature, a->width, registers * a->lanes) {
        Reg sums[LARGEST_GROUP];
        for (int i = 0; i < size; i++)
            sums[i] = variable(e, attention_constant(a, 0, feature.size));
        FOR (e, key, group->keys) {
            Reg row = attention_row(a, ATTENTION_VALUES, dim_add(group->first_key, key.at));
            Reg value = load_at(e, row, a->type, feature.at);
            for (int i = 0; i < size; i++) {
                Reg weight = load_scratch(a, group[i].a->scratch.logits, key.at);
                set(e, sums[i], emit_multiply_add(e, a->type, weight, value, get(e, sums[i])));
            }
        }
        for (int i = 0; i < size; i++) {
            Reg earlier = load_scratch(a, group[i].a->scratch.sums, feature.at);
            store_scratch(a, group[i].a->scratch.sums, feature.at,
                          emit_multiply_add(e, a->type, earlier, group[i].shrink, get(e, sums[i])));
        }
    }
}

static Query query_begin(const Attention *a, Dim position)
{
    Emitter *e = a->e;
    FOR_LANES (e, feature, a->depth, a->lanes) {
        Shape index = attention_index(a, position, feature.at);
        store_scratch(a, a->scratch.queries, feature.at,
                      element_at(e, a->hero->in[ATTENTION_QUERIES], index));
    }
    FOR_LANES (e, feature, a->width, a->lanes)
        store_scratch(a, a->scratch.sums, feature.at, attention_constant(a, 0, feature.size));
    return (Query){a, position, softmax_begin(a, 1)};
}

static void query_end(const Query *q)
{
    const Attention *a = q->a;
    Reg factor = softmax_end(a, q->softmax);
    FOR_LANES (a->e, feature, a->width, a->lanes) {
        Reg sum = load_scratch(a, a->scratch.sums, feature.at);
        finish_element(a->e, a->hero, attention_index(a, q->position, feature.at),
                       attention_apply(a, OP_MUL, sum, factor));
    }
}

/* For `size` heads along `axis`, from the current one. The scratch has room for a whole tile of
 * queries, so each of a smaller group can take an equal share. */
static void attend_group(const Attention *a, Dim position, int axis, int size)
{
    Emitter *e = a->e;
    Attention heads[LARGEST_GROUP];
    Query group[LARGEST_GROUP];
    for (int i = 0; i < size; i++) {
        heads[i] = *a;
        heads[i].head.dims[axis] = dim_add(a->head.dims[axis], DIM(i));
        heads[i].scratch.queries += i * round_up(a->depth.constant, a->lanes);
        heads[i].scratch.sums += i * round_up(a->width.constant, a->lanes);
        heads[i].scratch.logits += (int64_t)i * SHORT_BLOCK;
        group[i] = query_begin(&heads[i], position);
    }
    FOR (e, block, dim_ceil_div(a->keys, DIM(SHORT_BLOCK))) {
        for (int i = 0; i < size; i++) {
            group[i].first_key = dim_mul(block.at, DIM(SHORT_BLOCK));
            group[i].keys = dim_min(dim_sub(a->keys, group[i].first_key), DIM(SHORT_BLOCK));
        }
        multiply_keys(group, size);
        for (int i = 0; i < size; i++)
            weigh(&group[i]);
        add_values(group, size);
    }
    for (int i = 0; i < size; i++)
        query_end(&group[i]);
}

/* Whether the heads size * n + 0, 1, ... along the axis read the same rows, whatever n is. */
static bool is_shared(const Attention *a, AttentionOperand which, int axis, int size)
{
    Emitter *e = a->e;
    Shape heads = attention_heads(a->hero);
    Attention any = *a;
    any.head =
        index_symbols(e->pool, shape_with(heads, axis, dim_div(heads.dims[axis], DIM(size))));
    any.head.dims[axis] = dim_mul(any.head.dims[axis], DIM(size));
    Dim key = index_symbol(e->pool, "key", a->keys)->dim;
    Dim first = place_of(e, a->hero->in[which], attention_index(&any, key, DIM(0))).offset;
    for (int i = 1; i < size; i++) {
        any.head.dims[axis] = dim_add(any.head.dims[axis], DIM(1));
        Place next = place_of(e, a->hero->in[which], attention_index(&any, key, DIM(0)));
        if (!dim_equal(next.offset, first))
            return false;
    }
    return true;
}

static int group_size(const Attention *a, int axis)
{
    Dim heads = attention_heads(a->hero).dims[axis];
    if (a->head.rank == 0 || !dim_is_static(heads) || heads.constant < 2)
        return 1;
    for (int size = (int)min_int(LARGEST_GROUP, a->tile_queries); size > 1; size--)
        if (heads.constant % size == 0 && is_shared(a, ATTENTION_KEYS, axis, size) &&
            is_shared(a, ATTENTION_VALUES, axis, size))
            return size;
    return 1;
}

void attend_query(const Attention *a, Dim position)
{
    int axis = (int)max_int(a->head.rank - 1, 0), size = group_size(a, axis);
    Dim member = dim_mod(a->head.dims[axis], DIM(size));
    IF (a->e, at_most(a->e, member, DIM(0)))
        attend_group(a, position, axis, size);
}
