/* Steps that rearrange, index, resize, repeat and choose. */
#include "tests/support/random_steps.h"

#include "base/integer.h"

#include <math.h>

static Sample moved(Sample x, Value value)
{
    return (Sample){value, x.magnitude, x.error};
}

static int draw_axis(Generator *g, Sample *x)
{
    if (rank_of(x->value) == 0)
        x->value = ir_flatten(g->b, x->value);
    return (int)draw(g, 0, rank_of(x->value) - 1);
}

/* How many times larger x may become. */
static int64_t headroom(const Generator *g, Sample x)
{
    return 2 * g->room / max_int(1, actual_size(g, shape_count(x.value->shape)));
}

Sample step_reshape(Generator *g, Sample x)
{
    int axis = draw_axis(g, &x);
    int end = (int)draw(g, axis + 1, rank_of(x.value));
    Shape shape = x.value->shape;
    Dim merged = shape_count(shape_range(shape, axis, end)), rest;
    Shape middle = SHAPE(merged);
    for (int tries = shape.rank < 6 && chance(g, 70) ? 4 : 0; tries > 0; tries--) {
        Dim part = draw_size(g, 16);
        if (dim_divide_exactly(merged, part, &rest) && dim_low(rest) >= 0)
            middle = chance(g, 50) ? SHAPE(part, rest) : SHAPE(rest, part);
    }
    shape = shape_join(shape_join(shape_range(shape, 0, axis), middle),
                       shape_range(shape, end, MAX_RANK));
    return moved(x, ir_reshape(g->b, x.value, shape));
}

Sample step_transpose(Generator *g, Sample x)
{
    int permutation[MAX_RANK] = {0};
    for (int axis = 0; axis < rank_of(x.value); axis++) {
        int other = (int)draw(g, 0, axis);
        permutation[axis] = permutation[other];
        permutation[other] = axis;
    }
    return moved(x, ir_transpose(g->b, x.value, permutation));
}

Sample step_broadcast(Generator *g, Sample x)
{
    if (rank_of(x.value) >= 6)
        return x;
    int axis = (int)draw(g, 0, rank_of(x.value));
    Value spread = ir_insert_axis(g->b, x.value, axis);
    Dim size = draw_size(g, max_int(2, headroom(g, x)));
    return moved(x, ir_broadcast(g->b, spread, shape_with(spread->shape, axis, size)));
}

Sample step_slice(Generator *g, Sample x)
{
    Range ranges[MAX_RANK] = {0};
    Shape shape = x.value->shape;
    for (int axis = 0; axis < shape.rank; axis++) {
        ranges[axis].stride = 1;
        if (chance(g, 45))
            continue;
        int64_t margin = actual_size(g, shape.dims[axis]) / 3,
                stride = chance(g, 60) ? 1 : draw(g, 2, 3);
        Dim start = DIM(draw(g, 0, margin)),
            end = dim_sub(shape.dims[axis], DIM(draw(g, 0, margin)));
        shape.dims[axis] = dim_ceil_div(dim_max(dim_sub(end, start), DIM(0)), DIM(stride));
        ranges[axis] =
            chance(g, 75) ? (Range){start, stride} : (Range){dim_sub(end, DIM(1)), -stride};
    }
    return moved(x, ir_slice(g->b, x.value, ranges, shape));
}

Sample step_pad(Generator *g, Sample x)
{
    Padding padding[MAX_RANK] = {0};
    for (int64_t count = draw(g, 1, 2); count > 0; count--) {
        Padding *pad = &padding[draw_axis(g, &x)];
        pad->low = chance(g, 70) ? DIM(draw(g, 0, 2)) : draw_size(g, 9);
        pad->high = chance(g, 70) ? DIM(draw(g, 0, 2)) : draw_size(g, 9);
        pad->interior = chance(g, 80) ? 0 : draw(g, 1, 2);
    }
    Sample fill =
        chance(g, 50) ? (Sample){ir_like(g->b, x.value, 0)} : new_source(g, x.value->type, SCALAR);
    return mixture(ir_pad(g->b, x.value, padding, fill.value), x, fill);
}

Sample step_concat(Generator *g, Sample x)
{
    enum { MOST = 12 };
    int axis = draw_axis(g, &x), count = (int)draw(g, 2, chance(g, 90) ? 3 : MOST);
    int own = (int)draw(g, 0, count - 1);
    Value parts[MOST];
    Sample all = x;
    for (int i = 0; i < count; i++) {
        Dim size = dim_of(x.value, axis);
        if (chance(g, 50))
            size = draw_size(g, actual_size(g, size) + 1);
        Sample part =
            i == own ? x : partner(g, x.value->type, shape_with(x.value->shape, axis, size));
        all = mixture(NULL, all, part);
        parts[i] = part.value;
    }
    return moved(all, ir_concat(g->b, parts, count, axis));
}

/* As in a dense block: each round joins what a layer makes of everything so far. */
Sample step_branches(Generator *g, Sample x)
{
    static const Step layers[] = {step_dot, step_conv, step_conv, step_window, step_unary};
    Sample all = layers[draw(g, 0, 2)](g, x);
    int axis = chance(g, 70) ? rank_of(all.value) - 1 : draw_axis(g, &all);
    for (int64_t round = draw(g, 1, 3); round > 0; round--) {
        Sample part = layers[draw(g, 0, COUNT_OF(layers) - 1)](g, all);
        if (!part.value || ir_failed(g->b))
            break;
        Shape shape = all.value->shape;
        if (rank_of(part.value) == shape.rank)
            shape.dims[axis] = dim_of(part.value, axis);
        part = fitted(g, part, all.value->type, shape);
        if (chance(g, 50) && type_is(part.value->type, CLASS_NUMBER))
            part.value = ir_neg(g->b, part.value);
        int first = chance(g, 70);
        Value parts[] = {part.value, all.value, part.value};
        all = mixture(ir_concat(g->b, parts + first, 2, axis), all, part);
    }
    return all;
}

/* Mostly within `size`, and otherwise anywhere. */
static Value draw_indices(Generator *g, Shape shape, Dim size)
{
    Type type = chance(g, 50) ? TYPE_I32 : chance(g, 60) ? TYPE_I64 : draw_type(g, CLASS_INTEGER);
    if (chance(g, 25))
        return partner(g, type, shape).value;
    return new_input(g, type, shape, (Domain){chance(g, 30), -1, actual_size(g, size)});
}

typedef struct Picking {
    Pick picks[MAX_RANK];
    Value indices[MAX_RANK];
    Shape shape;
} Picking;

/* Takes along one axis, takes a window, or follows no pattern. */
static Picking draw_picking(Generator *g, Sample *x)
{
    int taken = draw_axis(g, x);
    int64_t pattern = draw(g, 0, 2);
    Shape own = x->value->shape;
    Picking p = {.shape = own};
    for (int axis = 0; axis < own.rank; axis++)
        if (axis == taken || (pattern && chance(g, 40)))
            p.shape.dims[axis] =
                chance(g, 30) ? DIM(1) : draw_size(g, actual_size(g, own.dims[axis]) + 1);
    for (int axis = 0; axis < own.rank; axis++) {
        Shape varies = p.shape;
        for (int a = 0; a < own.rank; a++)
            if (pattern == 0 ? a != taken : pattern == 1 || chance(g, 40))
                varies.dims[a] = DIM(1);
        p.picks[axis] = (Pick){pattern == 0 && axis == taken ? NONE : axis, NONE};
        if (pattern == 2 && chance(g, 50))
            p.picks[axis].axis = (int)draw(g, NONE, own.rank - 1);
        if (axis == taken || (pattern && chance(g, 40))) {
            p.picks[axis].operand = axis;
            p.indices[axis] = draw_indices(g, varies, own.dims[axis]);
        }
    }
    return p;
}

Sample step_gather(Generator *g, Sample x)
{
    if (actual_size(g, shape_count(x.value->shape)) == 0)
        return x;
    Picking p = draw_picking(g, &x);
    return moved(x, ir_gather(g->b, x.value, p.picks, p.indices, p.shape));
}

Sample step_scatter(Generator *g, Sample x)
{
    Picking p = draw_picking(g, &x);
    Sample updates = partner(g, x.value->type, p.shape), both = mixture(x.value, x, updates);
    Opcode combine = chance(g, 50) ? OP_SELECT : draw_combine(g, both);
    Value value = ir_scatter(g->b, combine, x.value, p.picks, p.indices, updates.value);
    return combination(value, combine, both, 1 + (double)actual_size(g, shape_count(p.shape)));
}

Sample step_argsort(Generator *g, Sample x)
{
    if (x.error > 0 || x.value->type == TYPE_BOOL || rank_of(x.value) == 0)
        return x;
    Value order = ir_argsort(g->b, x.value);
    return chance(g, 50) ? (Sample){order}
                         : moved(x, ir_take_along(g->b, x.value, rank_of(x.value) - 1, order));
}

/* Cuts an axis to a size that is fed, counted or scaled. */
Sample step_resize(Generator *g, Sample x)
{
    Builder *b = g->b;
    int axis = draw_axis(g, &x);
    Dim extent = dim_of(x.value, axis);
    Value size = NULL;
    if (chance(g, 30)) {
        Value real = ir_dim(b, TYPE_F32, extent);
        size = ir_convert(b, ir_mul(b, real, ir_like(b, real, 0.75)), TYPE_I32);
    } else if (chance(g, 50)) {
        Value flags = new_input(g, TYPE_BOOL, SHAPE(extent), (Domain){false, 0, 1});
        size = ir_reduce(b, OP_ADD, ir_convert(b, flags, TYPE_I32), AXIS(0));
    } else {
        size = new_input(g, TYPE_I64, SCALAR, (Domain){chance(g, 10), 0, actual_size(g, extent)});
    }
    Dim kept = dim_min(ir_size(b, size, extent), extent);
    return moved(x, ir_slice_axis(b, x.value, axis, DIM(0), kept));
}

/* State must be as small and as exact after a trip as before it. */
static Sample as_state(Generator *g, Sample x, Type type, Shape shape)
{
    if (x.error > 0)
        x = new_source(g, type, shape);
    x = tamed(g, fitted(g, x, type, shape));
    return (Sample){x.value, 200};
}

static Value next_state(Generator *g, Value own, Value other, Value counter)
{
    Builder *b = g->b;
    Sample x = {chance(g, 70) ? own : other, 200};
    if (chance(g, 75))
        x = grow(g, x, (int)draw(g, 1, 2));
    if (rank_of(own) == 0 || chance(g, 55))
        return as_state(g, x, own->type, own->shape).value;
    Value starts[MAX_RANK] = {0};
    int axis = (int)draw(g, 0, chance(g, 50) ? 0 : rank_of(own) - 1);
    starts[axis] = counter;
    Value row = as_state(g, x, own->type, shape_with(own->shape, axis, DIM(1))).value;
    return ir_dynamic_update(b, own, starts, row);
}

Sample step_loop(Generator *g, Sample x)
{
    enum { MOST = 3 };
    Builder *b = g->b;
    if (g->depth >= 2)
        return x;
    int count = (int)draw(g, 1, MOST), outside = g->samples.count;
    Value state[MOST], next[MOST];
    for (int i = 0; i < count; i++) {
        Sample first = i == 0          ? x
                       : chance(g, 60) ? partner(g, x.value->type, x.value->shape)
                                       : g->samples.items[draw(g, 0, outside - 1)];
        state[i] = as_state(g, first, first.value->type, first.value->shape).value;
    }
    Value trips = chance(g, 50) ? ir_dim(b, TYPE_I32, draw_size(g, 4))
                                : new_input(g, TYPE_I32, SCALAR, (Domain){false, -1, 4});
    g->depth++;
    IR_FOR (b, loop, trips, state, count) {
        for (int i = 0; i < count; i++)
            PUSH(b->arena, g->samples, ((Sample){state[i], 200}));
        if (rank_of(x.value) > 0 && dim_low(dim_of(x.value, 0)) > 0)
            PUSH(b->arena, g->samples,
                 moved(x, ir_take(b, chance(g, 50) ? x.value : state[0], 0, loop.index)));
        g->samples.items[g->samples.count - 1].magnitude = fmax(x.magnitude, 200);
        for (int i = 0; i < count; i++)
            next[i] = next_state(g, state[i], state[(i + 1) % count], loop.index);
        for (int i = 0; i < count; i++)
            state[i] = next[i];
    }
    g->depth--;
    g->samples.count = outside;
    for (int i = 1; i < count; i++)
        PUSH(b->arena, g->samples, ((Sample){state[i], 200}));
    return (Sample){state[0], 200};
}

Sample step_case(Generator *g, Sample x)
{
    Builder *b = g->b;
    if (g->depth >= 2)
        return x;
    int count = (int)draw(g, 1, 3), outside = g->samples.count;
    Value selector = chance(g, 20) ? ir_dim(b, TYPE_I32, draw_size(g, 3))
                                   : new_input(g, TYPE_I32, SCALAR, (Domain){false, -1, count});
    Choice choice = ir_case_begin(b, selector, count);
    Sample both[2] = {x, x};
    g->depth++;
    for (int branch = 0; branch < count; branch++) {
        ir_case_enter(b, &choice, branch);
        for (int i = 0; i < 2; i++) {
            Sample result =
                fitted(g, grow(g, x, (int)draw(g, 0, 2 - i)), x.value->type, x.value->shape);
            if (isinf(result.magnitude + both[i].magnitude) && result.error + both[i].error > 0)
                result = x;
            both[i] = mixture(NULL, both[i], result);
            ir_case_yield(b, result.value);
        }
        g->samples.count = outside;
    }
    g->depth--;
    Value *results = ir_case_end(b, &choice);
    PUSH(b->arena, g->samples, moved(both[1], results[1]));
    return moved(both[0], results[0]);
}
