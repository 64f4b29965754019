/* Heapsort of each row's positions. It needs no scratch and has no bad inputs, and breaking ties by
 * position makes it stable. */
#include "codegen/kernels/kernels.h"

typedef struct Heap {
    Emitter *e;
    Reg keys, order; /* the row's */
    Type type;
    Dim length;
} Heap;

static Dim as_position(const Heap *h, Reg position)
{
    return dim_between(h->e, position, DIM(0), h->length);
}

static Reg entry_at(const Heap *h, Dim at)
{
    return load_at(h->e, h->order, TYPE_I32, at);
}

static Reg goes_before(const Heap *h, Reg a, Reg b)
{
    Emitter *e = h->e;
    Reg x = load_at(e, h->keys, h->type, as_position(h, a));
    Reg y = load_at(e, h->keys, h->type, as_position(h, b));
    Reg is_earlier = emit_binary(e, OP_LT, TYPE_I32, a, b);
    Reg is_less = emit_binary(e, OP_LT, h->type, x, y);
    Reg among_numbers = choose(e, emit_binary(e, OP_EQ, h->type, x, y), is_earlier, is_less);
    if (!type_is(h->type, CLASS_FLOAT))
        return among_numbers;
    Reg before_nan = choose(e, emit_binary(e, OP_NE, h->type, x, x), is_earlier, truth(e, true));
    return choose(e, emit_binary(e, OP_NE, h->type, y, y), before_nan, among_numbers);
}

/* Puts `entry` at `top`, or as far below it as belongs, in the heap of the first `size` entries. */
static void sift_down(const Heap *h, Reg entry, Dim top, Dim size)
{
    Emitter *e = h->e;
    Reg hole = variable(e, dim_value(e, top, e->size));
    REPEAT (e, loop) {
        Dim parent = as_position(h, get(e, hole));
        Dim left = dim_add(dim_mul(parent, DIM(2)), DIM(1));
        leave_unless(e, &loop, below(e, left, size));
        Dim right = dim_min(dim_add(left, DIM(1)), dim_sub(size, DIM(1)));
        Reg left_entry = entry_at(h, left), right_entry = entry_at(h, right);
        Reg takes_right = goes_before(h, left_entry, right_entry);
        Reg child = choose(e, takes_right, right_entry, left_entry);
        leave_unless(e, &loop, goes_before(h, entry, child));
        store_at(e, h->order, TYPE_I32, parent, child);
        Reg if_right = dim_value(e, right, e->size);
        set(e, hole, choose(e, takes_right, if_right, dim_value(e, left, e->size)));
    }
    store_at(e, h->order, TYPE_I32, as_position(h, get(e, hole)), entry);
}

void emit_sort(Emitter *e, const Kernel *kernel, Span steps)
{
    Value sort = kernel->root, keys = without_reshapes(sort->in[0]);
    Heap h = {e, .type = keys->type, .length = dim_of(sort, -1)};
    Dim last = dim_sub(h.length, DIM(1)), half = dim_div(h.length, DIM(2));
    FOR_RANGE (e, row, steps.begin, steps.end) {
        h.keys = address_at(e, pointer_to(e, keys), h.type, dim_mul(row.at, h.length));
        h.order = address_at(e, pointer_to(e, sort), TYPE_I32, dim_mul(row.at, h.length));
        FOR (e, i, h.length)
            store_at(e, h.order, TYPE_I32, i.at, dim_value(e, i.at, e->i32));
        FOR (e, i, half) {
            Dim top = dim_sub(dim_sub(half, DIM(1)), i.at);
            sift_down(&h, entry_at(&h, top), top, h.length);
        }
        FOR (e, i, last) {
            Dim end = dim_sub(last, i.at);
            Reg displaced = entry_at(&h, end);
            store_at(e, h.order, TYPE_I32, end, entry_at(&h, DIM(0)));
            sift_down(&h, displaced, DIM(0), end);
        }
    }
}
