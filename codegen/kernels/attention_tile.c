/* Attention for a tile of queries. Each query has a lane, so the softmax needs no sums across
 * lanes, and both products broadcast single elements of the keys and the values. Those are read
 * where they lie, and only the queries, the masks and the result are transposed. */
#include "codegen/kernels/attention.h"

#include "base/integer.h"

#include <math.h>

enum { MAX_VECTORS = 4, MAX_ROWS = 12 };

typedef struct QueryTile {
    const Attention *a;
    Dim first, count;  /* of the queries */
    int vectors, rows; /* of a product's register tile */
    Softmax softmax[MAX_VECTORS];
    Reg shrink[MAX_VECTORS]; /* variables */
    Dim first_key, keys;     /* of the current block */
} QueryTile;

typedef Reg Sums[MAX_ROWS][MAX_VECTORS];

static Dim cell(const QueryTile *t, Dim row, Dim vector)
{
    const Attention *a = t->a;
    Dim start = dim_add(dim_mul(row, DIM(t->vectors)), vector);
    return dim_add(dim_mul(start, DIM(a->lanes)), a->e->lanes.index);
}

/* Where one of a vector's queries has a run of `room` elements of its own. */
static Dim own_row(Dim lane, int64_t room, Dim column)
{
    return dim_add(dim_mul(lane, DIM(room)), column);
}

/* Moves a vector of queries between their own rows and their columns of a matrix. */
static void transpose(const QueryTile *t, int64_t matrix, Dim vector, int64_t room,
                      bool into_columns)
{
    const Attention *a = t->a;
    Emitter *e = a->e;
    FOR_LANES (e, column, DIM(room), a->lanes) {
        Reg square[MAX_SQUARE_SIDE];
        Dim places[2][MAX_SQUARE_SIDE];
        for (int i = 0; i < a->lanes; i++) {
            places[0][i] = dim_add(DIM(a->scratch.rows), own_row(DIM(i), room, column.at));
            places[1][i] = dim_add(DIM(matrix), cell(t, dim_add(column.first, DIM(i)), vector));
            square[i] = load_scratch(a, 0, places[!into_columns][i]);
        }
        transpose_square(e, square, a->lanes, a->lanes);
        for (int i = 0; i < a->lanes; i++)
            store_scratch(a, 0, places[into_columns][i], square[i]);
    }
}

/* Lays `length` elements of each query's row of an operand down its column of a matrix. Spare lanes
 * repeat the last query, so that they hide no block and show none. */
static void load_columns(const QueryTile *t, AttentionOperand which, int64_t matrix, Dim first,
                         Dim length)
{
    const Attention *a = t->a;
    Emitter *e = a->e;
    Value operand = a->hero->in[which];
    int64_t room = round_up(which == ATTENTION_QUERIES ? length.constant : KEY_BLOCK, a->lanes);
    FOR (e, vector, DIM(t->vectors)) {
        FOR (e, lane, DIM(a->lanes)) {
            Dim query = dim_add(t->first, dim_add(dim_mul(vector.at, DIM(a->lanes)), lane.at));
            query = computed(e, dim_min(query, dim_sub(dim_of(a->hero, a->hero->axis), DIM(1))));
            FOR_LANES (e, column, length, a->lanes) {
                Reg x =
                    element_at(e, operand, attention_index(a, query, dim_add(first, column.at)));
                store_scratch(a, a->scratch.rows, own_row(lane.at, room, column.at),
                              emit_convert(e, x, operand->type, a->type));
            }
        }
        transpose(t, matrix, vector.at, room, true);
    }
}

static Reg mask_at(const QueryTile *t, AttentionOperand which, Dim at)
{
    const Attention *a = t->a;
    return attention_has(a->hero, which) ? load_scratch(a, a->scratch.masks[which], at) : NULL;
}

static void clear_sums(const QueryTile *t, Sums sums, int rows)
{
    for (int r = 0; r < rows; r++)
        for (int v = 0; v < t->vectors; v++)
            sums[r][v] = variable(t->a->e, attention_constant(t->a, 0, t->a->lanes));
}

/* sums[r] += scalars[r] * a row of the matrix. */
static void add_outer_product(const QueryTile *t, Sums sums, int rows, const Reg *pointers,
                              Dim offset, int64_t matrix, Dim row)
{
    const Attention *a = t->a;
    Emitter *e = a->e;
    Reg vectors[MAX_VECTORS];
    for (int v = 0; v < t->vectors; v++)
        vectors[v] = load_scratch(a, matrix, cell(t, row, DIM(v)));
    for (int r = 0; r < rows; r++) {
        Reg x = load_at(e, pointers[r], a->type, offset);
        for (int v = 0; v < t->vectors; v++)
            set(e, sums[r][v], emit_multiply_add(e, a->type, x, vectors[v], get(e, sums[r][v])));
    }
}

/* logits[key] = the key times the queries. Spare rows repeat the last key. A head's keys lie too
 * far apart for the processor to foresee, so each group fetches the next. */
static void multiply_keys(const QueryTile *t)
{
    const Attention *a = t->a;
    Emitter *e = a->e;
    FOR (e, group, dim_ceil_div(t->keys, DIM(t->rows))) {
        Dim first = dim_mul(group.at, DIM(t->rows)), last = dim_sub(a->keys, DIM(1));
        Reg keys[MAX_ROWS];
        Sums sums;
        for (int r = 0; r < t->rows; r++) {
            Dim key = dim_add(t->first_key, dim_add(first, DIM(r)));
            keys[r] = attention_row(a, ATTENTION_KEYS, computed(e, dim_min(key, last)));
            prefetch_row(a, ATTENTION_KEYS, dim_add(key, DIM(t->rows)));
        }
        use_lanes(e, a->lanes);
        clear_sums(t, sums, t->rows);
        FOR (e, k, a->depth)
            add_outer_product(t, sums, t->rows, keys, k.at, a->scratch.queries, k.at);
        for (int r = 0; r < t->rows; r++)
            for (int v = 0; v < t->vectors; v++)
                store_scratch(a, a->scratch.logits, cell(t, dim_add(first, DIM(r)), DIM(v)),
                              get(e, sums[r][v]));
    }
}

static void raise_tops(const QueryTile *t)
{
    const Attention *a = t->a;
    Emitter *e = a->e;
    Reg tops[MAX_VECTORS];
    for (int v = 0; v < t->vectors; v++)
        tops[v] = variable(e, get(e, t->softmax[v].top));
    FOR (e, key, t->keys) {
        use_lanes(e, a->lanes);
        for (int v = 0; v < t->vectors; v++) {
            Dim at = cell(t, key.at, DIM(v));
            Reg keep = mask_at(t, ATTENTION_KEEP, at), bias = mask_at(t, ATTENTION_BIAS, at);
            Reg is_kept = keep ? emit_convert(e, keep, a->type, TYPE_BOOL) : NULL;
            Reg product = load_scratch(a, a->scratch.logits, at);
            Reg logit = masked_logit(a, product, mask_at(t, ATTENTION_FACTOR, at), is_kept, bias);
            store_scratch(a, a->scratch.logits, at, logit);
            set(e, tops[v], emit_extreme_number(e, OP_MAX, logit, get(e, tops[v])));
        }
    }
    for (int v = 0; v < t->vectors; v++)
        set(e, t->shrink[v], softmax_raise(a, t->softmax[v], get(e, tops[v])));
}

/* Turns the logits into weights. */
static void weigh(const QueryTile *t)
{
    const Attention *a = t->a;
    Emitter *e = a->e;
    Sums totals;
    clear_sums(t, totals, 1);
    FOR (e, key, t->keys) {
        use_lanes(e, a->lanes);
        for (int v = 0; v < t->vectors; v++) {
            Dim at = cell(t, key.at, DIM(v));
            Reg logit = load_scratch(a, a->scratch.logits, at), top = get(e, t->softmax[v].top);
            Reg power = emit_unary(e, OP_EXP, a->type, attention_apply(a, OP_SUB, logit, top));
            set(e, totals[0][v], attention_apply(a, OP_ADD, get(e, totals[0][v]), power));
            store_scratch(a, a->scratch.logits, at,
                          gated_weight(a, power, mask_at(t, ATTENTION_GATE, at)));
        }
    }
    for (int v = 0; v < t->vectors; v++) {
        Reg total = t->softmax[v].total;
        set(e, total, attention_apply(a, OP_ADD, get(e, total), get(e, totals[0][v])));
    }
}

/* sums[feature] = sums[feature] * shrink + that feature of each value times its key's weights. */
static void add_values(const QueryTile *t)
{
    const Attention *a = t->a;
    Emitter *e = a->e;
    FOR_TILES (e, features, NULL, a->width, t->rows, REMAINDER_SMALLER) {
        Sums sums;
        use_lanes(e, a->lanes);
        clear_sums(t, sums, features.size);
        FOR (e, key, t->keys) {
            Reg row = attention_row(a, ATTENTION_VALUES, dim_add(t->first_key, key.at));
            Reg pointers[MAX_ROWS];
            for (int r = 0; r < features.size; r++)
                pointers[r] = address_at(e, row, a->type, DIM(r));
            add_outer_product(t, sums, features.size, pointers, features.first, a->scratch.logits,
                              key.at);
        }
        for (int v = 0; v < t->vectors; v++) {
            for (int r = 0; r < features.size; r++) {
                Dim at = cell(t, dim_add(features.first, DIM(r)), DIM(v));
                Reg earlier = load_scratch(a, a->scratch.sums, at), shrink = get(e, t->shrink[v]);
                store_scratch(a, a->scratch.sums, at,
                              emit_multiply_add(e, a->type, earlier, shrink, get(e, sums[r][v])));
            }
        }
    }
}

/* The sum of the magnitudes of the block's keys or values, which is NaN if any is. */
static Reg magnitude_of(const QueryTile *t, AttentionOperand which)
{
    const Attention *a = t->a;
    Emitter *e = a->e;
    Reg zero = attention_constant(a, 0, 1), all = variable(e, splat(e, zero, a->lanes));
    FOR (e, key, t->keys) {
        Reg row = attention_row(a, which, dim_add(t->first_key, key.at));
        FOR_LANES (e, feature, dim_of(a->hero->in[which], -1), a->lanes) {
            Reg x = emit_unary(e, OP_ABS, a->type, load_at(e, row, a->type, feature.at));
            set(e, all, attention_apply(a, OP_ADD, get(e, all), pad_lanes(e, x, a->lanes, zero)));
        }
    }
    return combine_lanes(e, OP_ADD, a->type, get(e, all));
}

/* Combines a matrix's first rows, and gives a vector for each of the tile's. */
static void combine_rows(const QueryTile *t, int64_t matrix, Dim rows, bool by_magnitude,
                         Reg *results)
{
    const Attention *a = t->a;
    Emitter *e = a->e;
    for (int v = 0; v < t->vectors; v++)
        results[v] = variable(e, attention_constant(a, -INFINITY, a->lanes));
    FOR (e, row, rows) {
        use_lanes(e, a->lanes);
        for (int v = 0; v < t->vectors; v++) {
            Reg x = load_scratch(a, matrix, cell(t, row.at, DIM(v)));
            x = by_magnitude ? emit_unary(e, OP_ABS, a->type, x) : x;
            set(e, results[v], attention_apply(a, OP_MAX, x, get(e, results[v])));
        }
    }
    for (int v = 0; v < t->vectors; v++)
        results[v] = get(e, results[v]);
}

/* Whether in every lane exp(logit - top) is 0, for logits of at most `most`. NaN says no. */
static Reg all_vanish(const QueryTile *t, const Reg *most)
{
    enum { UNDERFLOW = 800 };
    const Attention *a = t->a;
    Emitter *e = a->e;
    Reg all = truth(e, true);
    for (int v = 0; v < t->vectors; v++) {
        Reg gap = attention_apply(a, OP_SUB, get(e, t->softmax[v].top), most[v]);
        all = both(e, all, attention_apply(a, OP_LT, real_like(e, gap, UNDERFLOW), gap));
    }
    return negated(e, any_lane(e, negated(e, all)));
}

/* A block is hidden where it would add only zeros, as half of them do under a causal mask. The bias
 * says that it may be. It is, unless a product is so huge as to outweigh the bias, or a zero would
 * meet a value or a gate that is not finite. So skipping it changes no result, NaN included. */
static Reg is_hidden(const QueryTile *t)
{
    const Attention *a = t->a;
    Emitter *e = a->e;
    if (!attention_has(a->hero, ATTENTION_BIAS) || dim_at_most(a->keys, DIM(KEY_BLOCK)))
        return truth(e, false);
    Reg most[MAX_VECTORS], sizes[MAX_VECTORS], factors[MAX_VECTORS] = {0}, gates[MAX_VECTORS] = {0};
    Reg hidden = variable(e, truth(e, false)), zero = attention_constant(a, 0, 1);
    combine_rows(t, a->scratch.masks[ATTENTION_BIAS], t->keys, false, most);
    IF (e, all_vanish(t, most)) {
        Reg keys = magnitude_of(t, ATTENTION_KEYS), values = magnitude_of(t, ATTENTION_VALUES);
        combine_rows(t, a->scratch.queries, a->depth, true, sizes);
        if (attention_has(a->hero, ATTENTION_FACTOR))
            combine_rows(t, a->scratch.masks[ATTENTION_FACTOR], t->keys, true, factors);
        if (attention_has(a->hero, ATTENTION_GATE))
            combine_rows(t, a->scratch.masks[ATTENTION_GATE], t->keys, true, gates);
        for (int v = 0; v < t->vectors; v++) {
            Reg met = gates[v] ? attention_apply(a, OP_ADD, gates[v], values) : values;
            Reg score = attention_apply(a, OP_MUL, sizes[v], keys);
            score = factors[v] ? attention_apply(a, OP_MUL, score, factors[v]) : score;
            most[v] = attention_apply(a, OP_ADD, score, most[v]);
            most[v] = emit_multiply_add(e, a->type, met, zero, most[v]);
        }
        set(e, hidden, all_vanish(t, most));
    }
    return get(e, hidden);
}

static void attend_block(const QueryTile *t)
{
    const Attention *a = t->a;
    for (AttentionOperand mask = ATTENTION_BIAS; mask < ATTENTION_OPERANDS; mask++)
        if (attention_has(a->hero, mask))
            load_columns(t, mask, a->scratch.masks[mask], t->first_key, t->keys);
    IF (a->e, negated(a->e, is_hidden(t))) {
        if (attention_has(a->hero, ATTENTION_KEEP))
            load_columns(t, ATTENTION_KEEP, a->scratch.masks[ATTENTION_KEEP], t->first_key,
                         t->keys);
        multiply_keys(t);
        raise_tops(t);
        weigh(t);
        add_values(t);
    }
}

static void store_results(const QueryTile *t)
{
    const Attention *a = t->a;
    Emitter *e = a->e;
    int64_t room = round_up(a->width.constant, a->lanes);
    use_lanes(e, a->lanes);
    for (int v = 0; v < t->vectors; v++)
        store_scratch(a, a->scratch.logits, cell(t, DIM(0), DIM(v)), softmax_end(a, t->softmax[v]));
    use_lanes(e, 1);
    FOR (e, vector, DIM(t->vectors)) {
        Dim done = dim_mul(vector.at, DIM(a->lanes));
        transpose(t, a->scratch.sums, vector.at, room, false);
        FOR (e, lane, dim_clamp(dim_sub(t->count, done), DIM(0), DIM(a->lanes))) {
            Dim query = dim_add(done, lane.at);
            Reg factor = load_scratch(a, a->scratch.logits, query);
            FOR_LANES (e, feature, a->width, a->lanes) {
                Reg sum = load_scratch(a, a->scratch.rows, own_row(lane.at, room, feature.at));
                finish_element(e, a->hero, attention_index(a, dim_add(t->first, query), feature.at),
                               attention_apply(a, OP_MUL, sum, factor));
            }
        }
    }
}

void attend_tile(const Attention *a, Dim first, Dim count, int vectors)
{
    Emitter *e = a->e;
    QueryTile t = {a, first, count, vectors, vectors > 1 ? MAX_ROWS / 2 : MAX_ROWS};
    for (int v = 0; v < vectors; v++) {
        t.softmax[v] = softmax_begin(a, a->lanes);
        t.shrink[v] = variable(e, attention_constant(a, 0, a->lanes));
    }
    load_columns(&t, ATTENTION_QUERIES, a->scratch.queries, DIM(0), a->depth);
    FOR_LANES (e, at, dim_mul(a->width, DIM(vectors * a->lanes)), a->lanes)
        store_scratch(a, a->scratch.sums, at.at, attention_constant(a, 0, a->lanes));
    FOR (e, block, dim_ceil_div(a->keys, DIM(KEY_BLOCK))) {
        t.first_key = dim_mul(block.at, DIM(KEY_BLOCK));
        t.keys = dim_min(dim_sub(a->keys, t.first_key), DIM(KEY_BLOCK));
        attend_block(&t);
    }
    store_results(&t);
}
