/* One instruction at a time: the sources, movement and the indexed primitives. All movement is one
 * copy between two strided views. */
#include "ir/eval/evaluate.h"

#include "base/integer.h"
#include "ir/eval/elements.h"

#include <assert.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

static int64_t size_of(const Literal *x, int axis)
{
    return x->shape.dims[axis].constant;
}

static inline void copy_row(char *to, int64_t to_step, const char *from, int64_t from_step,
                            int64_t length, int64_t bytes)
{
    for (int64_t i = 0; i < length; i++)
        memcpy(to + i * to_step * bytes, from + i * from_step * bytes, (size_t)bytes);
}

static void copy_rows(Literal *to, View to_view, const Literal *from, View from_view,
                      const Shape *shape)
{
    int64_t bytes = type_bytes(to->type);
    Rows rows = rows_of(shape, (View[]){to_view, from_view}, 2);
    while (rows_next(&rows)) {
        char *target = (char *)to->data + rows.at[0] * bytes;
        const char *source = (const char *)from->data + rows.at[1] * bytes;
        if (rows.step[0] == 1 && rows.step[1] == 1)
            memcpy(target, source, (size_t)(rows.length * bytes));
        else if (bytes == sizeof(float)) /* a constant size becomes a plain move */
            copy_row(target, rows.step[0], source, rows.step[1], rows.length, sizeof(float));
        else if (bytes == 1)
            copy_row(target, rows.step[0], source, rows.step[1], rows.length, 1);
        else
            copy_row(target, rows.step[0], source, rows.step[1], rows.length, bytes);
    }
}

static void copy_element(Literal *to, int64_t at, const Literal *from, int64_t from_at)
{
    int64_t bytes = type_bytes(to->type);
    memcpy((char *)to->data + at * bytes, (const char *)from->data + from_at * bytes,
           (size_t)bytes);
}

static void fill_from(Literal *result, const Literal *x, View view)
{
    copy_rows(result, view_of(result), x, view, &result->shape);
}

/* Copies strips of the last axis, so that the lines which a strip reads stay in cache. */
static void transpose(Literal *result, const Literal *x, const int *permutation)
{
    enum { STRIP = 64 };
    View own = view_of(x), from = {0}, to = view_of(result);
    int last = result->shape.rank - 1;
    for (int axis = 0; axis <= last; axis++)
        from.strides[axis] = own.strides[permutation[axis]];
    if (last < 0 || from.strides[last] <= 1) {
        fill_from(result, x, from);
        return;
    }
    for (; to.offset < size_of(result, last); to.offset += STRIP) {
        int64_t width = min_int(STRIP, size_of(result, last) - to.offset);
        Shape strip = shape_with(result->shape, last, DIM(width));
        from.offset = to.offset * from.strides[last];
        copy_rows(result, to, x, from, &strip);
    }
}

static void slice(Literal *result, const Literal *x, const Range *ranges)
{
    View view = view_of(x);
    for (int axis = 0; axis < x->shape.rank; axis++) {
        view.offset += ranges[axis].start.constant * view.strides[axis];
        view.strides[axis] *= size_of(result, axis) > 1 ? ranges[axis].stride : 0;
    }
    fill_from(result, x, view);
}

static void pad(Literal *result, const Literal *x, const Literal *fill, const Padding *padding)
{
    fill_from(result, fill, (View){0});
    View view = view_of(result);
    for (int axis = 0; axis < x->shape.rank; axis++) {
        view.offset += padding[axis].low.constant * view.strides[axis];
        view.strides[axis] *= size_of(x, axis) > 1 ? padding[axis].interior + 1 : 0;
    }
    copy_rows(result, view, x, view_of(x), &x->shape);
}

static void concat(Literal *result, const Literal *const *parts, int count, int axis)
{
    View view = view_of(result);
    for (int i = 0; i < count; i++) {
        copy_rows(result, view, parts[i], view_of(parts[i]), &parts[i]->shape);
        view.offset += size_of(parts[i], axis) * view.strides[axis];
    }
}

static void iota(Literal *result, int axis)
{
    int64_t stride = max_int(view_of(result).strides[axis], 1);
    for (int64_t at = 0; at < result->count; at++)
        literal_set_int(result, at, at / stride % size_of(result, axis));
}

/* The offset of x[P(index)], clamped into x. `at` is the offset of `index` in the
 * index operands. */
static int64_t picked_offset(const Pick *picks, const Literal *const *in, const int64_t *index,
                             int64_t at, bool *is_inside)
{
    int64_t offset = 0;
    *is_inside = true;
    for (int axis = 0; axis < in[0]->shape.rank; axis++) {
        Pick pick = picks[axis];
        int64_t size = size_of(in[0], axis);
        int64_t position =
            saturating_add(pick.axis == NONE ? 0 : index[pick.axis],
                           pick.operand == NONE ? 0 : literal_int(in[pick.operand], at));
        *is_inside &= position >= 0 && position < size;
        offset = offset * size + max_int(0, min_int(position, size - 1));
    }
    return offset;
}

/* An empty x gives zeros. */
static void gather(Literal *result, const Pick *picks, const Literal *const *in)
{
    int64_t index[MAX_RANK] = {0};
    bool is_inside = false;
    for (int64_t at = 0; at < result->count && in[0]->count; at++) {
        copy_element(result, at, in[0], picked_offset(picks, in, index, at, &is_inside));
        index_next(index, &result->shape);
    }
}

static void scatter(Literal *result, const Inst *inst, const Literal *const *in)
{
    const Literal *updates = in[1];
    int64_t index[MAX_RANK] = {0};
    fill_from(result, in[0], view_of(in[0]));
    for (int64_t at = 0; at < updates->count; at++, index_next(index, &updates->shape)) {
        bool is_inside = false;
        int64_t to = picked_offset(inst->picks, in, index, at, &is_inside);
        if (is_inside && inst->combine == OP_SELECT) {
            copy_element(result, to, updates, at);
        } else if (is_inside) {
            Number old = number_load(result, to), update = number_load(updates, at);
            number_store(result, to, number_apply(inst->combine, result->type, old, update));
        }
    }
}

typedef struct SortKey {
    double real;
    int64_t whole;
    int32_t position;
} SortKey;

static int compare_keys(const void *left, const void *right)
{
    const SortKey *a = left, *b = right;
    if (!isnan(a->real) != !isnan(b->real))
        return isnan(a->real) ? 1 : -1;
    if (islessgreater(a->real, b->real))
        return a->real < b->real ? -1 : 1;
    if (a->whole != b->whole)
        return a->whole < b->whole ? -1 : 1;
    return a->position - b->position;
}

/* Integers too close for a double to tell apart are ordered by `whole`. */
static void argsort(Arena *arena, Literal *result, const Literal *x)
{
    int64_t length = size_of(x, x->shape.rank - 1), kept = size_of(result, x->shape.rank - 1);
    int64_t flip = x->type == TYPE_U64 ? INT64_MIN : 0;
    SortKey *keys = NEW_ARRAY(arena, SortKey, length);
    for (int64_t row = 0; row < x->count; row += length) {
        for (int64_t i = 0; i < length; i++) {
            int64_t whole = type_is(x->type, CLASS_FLOAT) ? 0 : literal_int(x, row + i) ^ flip;
            keys[i] = (SortKey){literal_real(x, row + i), whole, (int32_t)i};
        }
        qsort(keys, (size_t)length, sizeof *keys, compare_keys);
        for (int64_t i = 0; i < kept; i++)
            literal_set_int(result, row / length * kept + i, keys[i].position);
    }
    arena_release(arena, keys);
}

static void compute(Arena *arena, Literal *result, const Inst *inst, const Literal *const *in)
{
    switch (inst->op) {
    case OP_IOTA:
        iota(result, inst->axis);
        break;
    case OP_DIMS:
        for (int64_t at = 0; at < result->count; at++)
            literal_set_int(result, at, inst->dims[at].constant);
        break;
    case OP_BROADCAST:
        fill_from(result, in[0], view_of(in[0]));
        break;
    case OP_TRANSPOSE:
        transpose(result, in[0], inst->permutation);
        break;
    case OP_SLICE:
        slice(result, in[0], inst->ranges);
        break;
    case OP_PAD:
        pad(result, in[0], in[1], inst->padding);
        break;
    case OP_CONCAT:
        concat(result, in, inst->in_count, inst->axis);
        break;
    case OP_GATHER:
        gather(result, inst->picks, in);
        break;
    case OP_SCATTER:
        scatter(result, inst, in);
        break;
    case OP_ARGSORT:
        argsort(arena, result, in[0]);
        break;
    case OP_FOURIER:
        evaluate_fourier(arena, result, in[1], inst->in_count > 2 ? in[2] : NULL);
        break;
    case OP_ATTENTION:
        evaluate_attention(arena, result, inst, in);
        break;
    default:
        if (opcode_is_elementwise(inst->op))
            evaluate_elementwise(result, inst->op, in, inst->in_count);
        else
            evaluate_contraction(arena, result, inst, in);
    }
}

Literal *evaluate_inst(Arena *arena, const Inst *inst, const Literal *const *operands)
{
    assert(shape_is_static(inst->shape));
    if (inst->op == OP_CONSTANT || inst->op == OP_RESHAPE || inst->op == OP_PACK) {
        Literal *same = COPY_ARRAY(arena, inst->op == OP_CONSTANT ? inst->literal : operands[0], 1);
        same->shape = inst->shape;
        return same;
    }
    Literal *result = literal_create(arena, inst->type, inst->shape);
    if (result->count)
        compute(arena, result, inst, operands);
    return result;
}

static int64_t count_of(Shape shape)
{
    return shape_count(shape).constant;
}

int64_t evaluation_work(const Inst *inst)
{
    int64_t count = count_of(inst->shape), each = 1;
    switch (inst->op) {
    case OP_CONSTANT:
    case OP_RESHAPE:
    case OP_PACK:
        return 0;
    case OP_REDUCE:
        return saturating_add(count, count_of(inst->in[0]->shape));
    case OP_SCATTER:
        return saturating_add(count, count_of(inst->in[1]->shape));
    case OP_ARGSORT:
        return saturating_mul(count_of(inst->in[0]->shape), 32);
    case OP_ATTENTION:
        each = inst->in[ATTENTION_KEYS]->shape.dims[inst->axis].constant;
        break;
    case OP_FOURIER:
    case OP_TILE_TRANSFORM:
        each = 32;
        break;
    case OP_DOT:
        each = inst->in[0]->shape.dims[inst->shape.rank - 1].constant;
        break;
    case OP_CONV:
    case OP_WINDOW:
        if (inst->op == OP_CONV)
            each = max_int(inst->in[1]->shape.dims[inst->shape.rank - 2].constant, 1);
        for (int axis = 0; axis < inst->shape.rank - 2; axis++)
            each = saturating_mul(each, inst->windows[axis].size.constant);
        break;
    default:
        break;
    }
    return saturating_mul(count, max_int(each, 1));
}
