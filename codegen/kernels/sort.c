/* Sorts each row as integer keys with their positions, in the kernel's scratch. Where only a few
 * are wanted, a bound on them first discards most of the row. A short list is then sorted by
 * counting, in vectors, and a long one by its digits. All three are stable, and linear at worst. */
#include "codegen/kernels/kernels.h"
#include "plan/scratch.h"

enum { LONGEST_COUNTED_LIST = 96 };

typedef struct List {
    Reg keys, positions;
} List;

typedef struct Sorter {
    Emitter *e;
    Type key; /* int32 or int64 */
    int lanes;
    Reg counts; /* of each digit's values; or the ranks of a short list */
} Sorter;

static Reg extreme_key(const Sorter *s, Opcode identity_of)
{
    return emit_identity(s->e, identity_of, s->key);
}

/* A signed integer in the same order. A float's bits are a sign and a magnitude, and NaN
 * goes last. */
static Reg as_key(const Sorter *s, Reg x, Type type)
{
    Emitter *e = s->e;
    if (type == TYPE_U32 || type == TYPE_U64)
        return emit_binary(e, OP_XOR, s->key, x, extreme_key(s, OP_MAX));
    if (!type_is(type, CLASS_FLOAT))
        return emit_convert(e, x, type, s->key);
    Reg bits = emit_bitcast(e, x, s->key), zero = int_like(e, bits, 0);
    Reg magnitude = emit_binary(e, OP_AND, s->key, bits, extreme_key(s, OP_MIN));
    Reg key = choose(e, emit_binary(e, OP_LT, s->key, bits, zero),
                     emit_unary(e, OP_NEG, s->key, magnitude), magnitude);
    return choose(e, emit_binary(e, OP_NE, type, x, x), extreme_key(s, OP_MIN), key);
}

static Reg key_at(const Sorter *s, List list, Dim at)
{
    return load_at(s->e, list.keys, s->key, at);
}

static Dim as_place(Emitter *e, Reg number)
{
    return dim_between(e, number, DIM(0), DIM(INT32_MAX));
}

static void move_entry(const Sorter *s, List from, Dim at, List to, Dim place)
{
    Reg key = key_at(s, from, at), position = load_at(s->e, from.positions, TYPE_I32, at);
    store_at(s->e, to.keys, s->key, place, key);
    store_at(s->e, to.positions, TYPE_I32, place, position);
}

static void count_if(Emitter *e, Reg counter, Reg condition)
{
    Reg one = emit_convert(e, condition, TYPE_BOOL, TYPE_I32);
    set(e, counter, emit_binary(e, OP_ADD, TYPE_I32, get(e, counter), one));
}

/* An entry's place is the number of smaller keys, and of equal ones before it. */
static void sort_by_counting(const Sorter *s, List from, List to, Dim count)
{
    Emitter *e = s->e;
    FOR (e, vector, dim_ceil_div(count, DIM(s->lanes))) {
        use_lanes(e, s->lanes);
        Dim first = dim_mul(vector.at, DIM(s->lanes)), at = dim_add(first, e->lanes.index);
        Dim end = dim_min(dim_add(first, DIM(s->lanes)), count);
        Reg own = key_at(s, from, at);
        Reg rank = variable(e, splat(e, LLVMConstNull(e->i32), s->lanes));
        FOR (e, j, first)
            count_if(e, rank, emit_binary(e, OP_LE, s->key, key_at(s, from, j.at), own));
        FOR_RANGE (e, j, first, end) {
            Reg other = key_at(s, from, j.at), is_less = emit_binary(e, OP_LT, s->key, other, own);
            Reg ties = both(e, emit_binary(e, OP_EQ, s->key, other, own), below(e, j.at, at));
            count_if(e, rank, emit_binary(e, OP_OR, TYPE_BOOL, is_less, ties));
        }
        FOR_RANGE (e, j, end, count)
            count_if(e, rank, emit_binary(e, OP_LT, s->key, key_at(s, from, j.at), own));
        store_at(e, s->counts, TYPE_I32, at, get(e, rank));
    }
    FOR (e, i, count)
        move_entry(s, from, i.at, to, as_place(e, load_at(e, s->counts, TYPE_I32, i.at)));
}

/* Where `counts` has the counter for one digit of a key, which is a byte. */
static Dim counter_for(const Sorter *s, Reg key, Dim digit)
{
    Emitter *e = s->e;
    Reg shift = dim_value(e, dim_mul(digit, DIM(8)), register_type(e, s->key));
    Reg rising = emit_binary(e, OP_XOR, s->key, key, extreme_key(s, OP_MAX));
    Reg value = LLVMBuildAnd(e->builder, LLVMBuildLShr(e->builder, rising, shift, ""),
                             int_like(e, key, DIGIT_VALUES - 1), "");
    return dim_add(dim_mul(digit, DIM(DIGIT_VALUES)), as_place(e, value));
}

/* Returns what the counter held. */
static Reg advance_counter(const Sorter *s, Dim counter)
{
    Reg old = load_at(s->e, s->counts, TYPE_I32, counter);
    Reg next = emit_binary(s->e, OP_ADD, TYPE_I32, old, int_like(s->e, old, 1));
    store_at(s->e, s->counts, TYPE_I32, counter, next);
    return old;
}

/* Lists that change places are held in variables. */
static List current(Emitter *e, List variables)
{
    Reg keys = get(e, variables.keys);
    return (List){keys, get(e, variables.positions)};
}

static List as_variables(Emitter *e, List list)
{
    Reg keys = variable(e, list.keys);
    return (List){keys, variable(e, list.positions)};
}

static void assign(Emitter *e, List variables, List list)
{
    set(e, variables.keys, list.keys);
    set(e, variables.positions, list.positions);
}

/* Radix sort from the lowest digit up. A digit that all keys share needs no pass. */
static void sort_by_digits(const Sorter *s, List sorted, List spare, Dim count)
{
    Emitter *e = s->e;
    int digits = type_bytes(s->key);
    FOR_LANES (e, i, DIM(digits * DIGIT_VALUES), s->lanes)
        store_at(e, s->counts, TYPE_I32, i.at, LLVMConstNull(e->i32));
    FOR (e, i, count) {
        Reg key = key_at(s, current(e, sorted), i.at);
        for (int digit = 0; digit < digits; digit++)
            advance_counter(s, counter_for(s, key, DIM(digit)));
    }
    FOR (e, digit, DIM(digits)) {
        List from = current(e, sorted), to = current(e, spare);
        Dim first_counter = counter_for(s, key_at(s, from, DIM(0)), digit.at);
        IF (e, below(e, as_place(e, load_at(e, s->counts, TYPE_I32, first_counter)), count)) {
            Reg start = variable(e, LLVMConstNull(e->i32));
            FOR (e, value, DIM(DIGIT_VALUES)) {
                Dim counter = dim_add(dim_mul(digit.at, DIM(DIGIT_VALUES)), value.at);
                Reg size = load_at(e, s->counts, TYPE_I32, counter), begin = get(e, start);
                store_at(e, s->counts, TYPE_I32, counter, begin);
                set(e, start, emit_binary(e, OP_ADD, TYPE_I32, begin, size));
            }
            FOR (e, i, count) {
                Reg place = advance_counter(s, counter_for(s, key_at(s, from, i.at), digit.at));
                move_entry(s, from, i.at, to, as_place(e, place));
            }
            assign(e, sorted, to);
            assign(e, spare, from);
        }
    }
}

/* Returns whichever of the two ends up holding the result. */
static List sort_list(const Sorter *s, List list, List spare, Dim count)
{
    Emitter *e = s->e;
    List sorted = as_variables(e, list);
    Reg is_short = at_most(e, count, DIM(LONGEST_COUNTED_LIST));
    IF (e, is_short) {
        sort_by_counting(s, list, spare, count);
        assign(e, sorted, spare);
    }
    IF (e, negated(e, is_short))
        sort_by_digits(s, sorted, as_variables(e, spare), count);
    return current(e, sorted);
}

static List list_from(const Sorter *s, List list, Dim first)
{
    Reg keys = address_at(s->e, list.keys, s->key, first);
    return (List){keys, address_at(s->e, list.positions, TYPE_I32, first)};
}

/* A key that at least `wanted` of the row's do not exceed. The row is dealt out to groups in turn.
 * Each group's least key is one of the row's, so the wanted-th of those will do; and with twice as
 * many groups as are wanted, about 1.4 times that many keys lie below it. */
static Reg find_bound(const Sorter *s, List row, List spare, Dim length, Dim groups, Dim wanted)
{
    Emitter *e = s->e;
    FOR_LANES (e, g, groups, s->lanes)
        store_at(e, spare.keys, s->key, g.at, key_at(s, row, g.at));
    FOR_RANGE (e, turn, DIM(1), dim_div(length, groups)) {
        FOR_LANES (e, g, groups, s->lanes) {
            Reg key = key_at(s, row, dim_add(dim_mul(turn.at, groups), g.at));
            Reg least = emit_binary(e, OP_MIN, s->key, key, key_at(s, spare, g.at));
            store_at(e, spare.keys, s->key, g.at, least);
        }
    }
    List sorted = sort_list(s, spare, list_from(s, spare, groups), groups);
    return key_at(s, sorted, dim_sub(wanted, DIM(1)));
}

/* Moves the entries up to the bound to the front, and counts them. Once there are enough, a key
 * that only equals the bound comes too late. Padding may pass, but sorts behind the whole row. */
static Reg keep_up_to(const Sorter *s, List row, Dim length, Reg bound, Dim wanted)
{
    Emitter *e = s->e;
    int width = s->lanes * 4 < SORT_PADDING ? s->lanes * 4 : SORT_PADDING;
    Reg one = int_like(e, bound, 1), lowest = extreme_key(s, OP_MAX);
    Reg stricter = choose(e, emit_binary(e, OP_EQ, s->key, bound, lowest), bound,
                          emit_binary(e, OP_SUB, s->key, bound, one));
    Reg kept = variable(e, LLVMConstNull(e->i32)), limit = variable(e, bound);
    FOR_LANES (e, i, DIM(width), width)
        store_at(e, row.keys, s->key, dim_add(length, i.at), extreme_key(s, OP_MIN));
    FOR (e, vector, dim_ceil_div(length, DIM(width))) {
        Dim first = dim_mul(vector.at, DIM(width));
        use_lanes(e, width);
        Reg keys = key_at(s, row, dim_add(first, e->lanes.index));
        Reg passes = emit_binary(e, OP_LE, s->key, keys, get(e, limit));
        use_lanes(e, 1);
        LLVMTypeRef bit_set = LLVMIntTypeInContext(e->context, (unsigned)width);
        Reg left = variable(e, LLVMBuildBitCast(e->builder, passes, bit_set, ""));
        REPEAT (e, hits) {
            Reg bits = get(e, left);
            leave_unless(e, &hits, LLVMBuildIsNotNull(e->builder, bits, ""));
            Reg lane =
                call_intrinsic(e, "llvm.cttz", &bit_set, 1, (Reg[]){bits, truth(e, true)}, 2);
            Dim at =
                dim_add(first, as_place(e, LLVMBuildZExtOrBitCast(e->builder, lane, e->i32, "")));
            Dim place = as_place(e, get(e, kept)), count = dim_add(place, DIM(1));
            store_at(e, row.keys, s->key, place, key_at(s, row, at));
            store_at(e, row.positions, TYPE_I32, place, dim_value(e, at, e->i32));
            set(e, kept, dim_value(e, count, e->i32));
            set(e, limit, choose(e, below(e, count, wanted), bound, stricter));
            Reg lower = LLVMBuildSub(e->builder, bits, int_like(e, bits, 1), "");
            set(e, left, LLVMBuildAnd(e->builder, bits, lower, ""));
        }
    }
    return get(e, kept);
}

/* Leaves entries at the front of `row` that include the wanted ones, and counts them. */
static Dim find_candidates(const Sorter *s, List row, List spare, Dim length, Dim wanted)
{
    Emitter *e = s->e;
    /* A long row gets enough groups to keep several vectors busy. */
    enum { MANY_GROUPS = 64 };
    Dim groups = dim_max(dim_mul(wanted, DIM(2)),
                         dim_clamp(dim_div(length, DIM(MANY_GROUPS)), DIM(1), DIM(MANY_GROUPS)));
    groups = dim_mul(computed(e, dim_ceil_div(groups, DIM(s->lanes))), DIM(s->lanes));
    Reg selects =
        dim_equal(wanted, length) ? truth(e, false) : at_most(e, dim_mul(groups, DIM(2)), length);
    Reg count = variable(e, dim_value(e, length, e->i32));
    IF (e, selects) {
        Reg bound = find_bound(s, row, spare, length, groups, wanted);
        set(e, count, keep_up_to(s, row, length, bound, wanted));
    }
    IF (e, negated(e, selects))
        FOR_LANES (e, i, length, s->lanes)
            store_at(e, row.positions, TYPE_I32, i.at, dim_value(e, i.at, e->i32));
    if (is_false(selects))
        return length;
    return dim_between(e, get(e, count), DIM(1), DIM(dim_high(length) + SORT_PADDING));
}

void emit_sort(Emitter *e, const Kernel *kernel, Span steps)
{
    Value sort = kernel->root, x = sort->in[0];
    Dim length = dim_of(x, -1), wanted = dim_of(sort, -1);
    SortScratch layout = sort_scratch(x->type, length);
    Sorter s = {e, layout.key, target_lanes(e->target, type_bytes(layout.key)), e->scratch};
    List lists[2];
    for (int i = 0; i < 2; i++) {
        lists[i].keys = address_at(e, e->scratch, TYPE_U8, layout.keys[i]);
        lists[i].positions = address_at(e, e->scratch, TYPE_U8, layout.positions[i]);
    }
    FOR_RANGE (e, row, steps.begin, steps.end) {
        Shape outer = index_unflatten(row.at, shape_range(x->shape, 0, rank_of(x) - 1));
        FOR_LANES (e, i, length, kernel->lanes) {
            Reg element = element_at(e, x, shape_join(outer, SHAPE(i.at)));
            store_at(e, lists[0].keys, s.key, i.at, as_key(&s, element, x->type));
        }
        Dim count = find_candidates(&s, lists[0], lists[1], length, wanted);
        List sorted = sort_list(&s, lists[0], lists[1], count);
        FOR_LANES (e, i, wanted, s.lanes)
            store_at(e, pointer_to(e, sort), TYPE_I32, dim_add(dim_mul(row.at, wanted), i.at),
                     load_at(e, sorted.positions, TYPE_I32, i.at));
    }
}
