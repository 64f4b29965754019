/* One element of a reduction. Either the lanes hold separate results and the reduced axes are
 * plain loops, or there is one result, and vectors run along the last reduced axis. */
#include "base/integer.h"
#include "codegen/kernels/element.h"
#include "codegen/kernels/long_sum.h"
#include "codegen/llvm/arithmetic.h"
#include "codegen/llvm/dims.h"
#include "codegen/llvm/tiles.h"
#include "codegen/llvm/vectors.h"
#include "ir/index.h"

typedef struct Reduction {
    Emitter *e;
    Value inst;
    Shape shape; /* of its operand */
    int row;     /* the axes from here on are read by vectors */
    Reg total, identity;
    LongSum sum;
} Reduction;

static void accumulate(const Reduction *r, Reg element)
{
    Emitter *e = r->e;
    set(e, r->total, emit_binary(e, r->inst->combine, r->inst->type, element, get(e, r->total)));
}

static void accumulate_row(const Reduction *r, Shape index)
{
    Emitter *e = r->e;
    Shape row = shape_range(r->shape, r->row, MAX_RANK), outer = shape_range(index, 0, r->row);
    int lanes = lanes_of(get(e, r->total));
    Span vectors = {DIM(0), dim_ceil_div(shape_count(row), DIM(lanes))};
    FOR_BLOCKS (&r->sum, block, vectors) {
        FOR_TILES (e, j, &block.rounds, shape_count(row), lanes, REMAINDER_MASKED) {
            Shape at = shape_join(outer, index_unflatten(j.at, row));
            Reg element = splat(e, element_at(e, r->inst->in[0], at), j.size);
            if (e->lanes.mask)
                element = choose(e, e->lanes.mask, element, r->identity);
            accumulate(r, pad_lanes(e, element, lanes, r->identity));
        }
    }
}

/* The last reduced axis, where the lanes hold separate results. */
static void accumulate_along(const Reduction *r, int axis, Shape index)
{
    enum { MOST_UNROLLED = 8 };
    Emitter *e = r->e;
    Span all = {DIM(0), r->shape.dims[axis]};
    bool unrolls =
        axis == r->shape.rank - 1 && dim_is_static(all.end) && all.end.constant <= MOST_UNROLLED;
    FOR_BLOCKS (&r->sum, block, all) {
        if (unrolls) {
            for (int64_t i = 0; i < all.end.constant; i++)
                accumulate(r, element_at(e, r->inst->in[0], shape_with(index, axis, DIM(i))));
        } else {
            FOR_RANGE (e, i, block.rounds.begin, block.rounds.end)
                accumulate(r, element_at(e, r->inst->in[0], shape_with(index, axis, i.at)));
        }
    }
}

static void accumulate_from(const Reduction *r, int axis, Shape index)
{
    if (axis == r->shape.rank) {
        accumulate(r, element_at(r->e, r->inst->in[0], index));
    } else if (axis == r->row) {
        accumulate_row(r, index);
    } else if (!(r->inst->reduced & AXIS(axis))) {
        accumulate_from(r, axis + 1, index);
    } else if (r->inst->reduced >> axis == 1) {
        accumulate_along(r, axis, index);
    } else {
        FOR (r->e, i, r->shape.dims[axis])
            accumulate_from(r, axis + 1, shape_with(index, axis, i.at));
    }
}

/* How many elements each lane combines. */
static Dim count_rounds(const Reduction *r, int lanes)
{
    Dim rounds = dim_ceil_div(shape_count(shape_range(r->shape, r->row, MAX_RANK)), DIM(lanes));
    for (int axis = 0; axis < r->row; axis++)
        if (r->inst->reduced & AXIS(axis))
            rounds = dim_mul(rounds, r->shape.dims[axis]);
    return rounds;
}

/* Trailing reduced axes join the row until it fills a few registers. Returns its lanes. */
static int choose_row(Reduction *r)
{
    enum { REGISTERS = 4 };
    int64_t bytes = max_int(type_bytes(r->inst->type), type_bytes(TYPE_F32));
    int lanes = target_lanes(r->e->target, (int)bytes);
    int64_t length = 1;
    for (; r->row > 0 && length < (int64_t)REGISTERS * lanes; r->row--) {
        Dim size = r->shape.dims[r->row - 1];
        if (!(r->inst->reduced & AXIS(r->row - 1)) && !dim_is(size, 1))
            break;
        if (!dim_is_static(size)) {
            r->row--;
            return lanes;
        }
        length = saturating_mul(length, size.constant);
    }
    return (int)min_int(power_of_two_at_least(length / 2 + 1), (int64_t)REGISTERS * lanes);
}

Reg combine_lanes(Emitter *e, Opcode combine, Type type, Reg x)
{
    for (int lanes = lanes_of(x) / 2; lanes > 0; lanes /= 2) {
        Reg low = lane_range(e, x, 0, lanes), high = lane_range(e, x, lanes, lanes);
        x = emit_binary(e, combine, type, low, high);
    }
    return x;
}

Reg reduction_at(Emitter *e, Value reduce, Shape index)
{
    Shape shape = reduce->in[0]->shape;
    Reduction r = {e, reduce, shape, shape.rank,
                   .identity = emit_identity(e, reduce->combine, reduce->type)};
    bool has_one_result = e->lanes.count == 1;
    int lanes = has_one_result ? choose_row(&r) : e->lanes.count;
    r.total = variable(e, splat(e, r.identity, lanes));
    r.sum = long_sum_begin(e, reduce->combine, reduce->type, &r.total, 1, count_rounds(&r, lanes),
                           SUM_BLOCK);
    accumulate_from(&r, 0, index);
    long_sum_end(&r.sum);

    Reg total = get(e, r.total);
    return has_one_result ? combine_lanes(e, reduce->combine, reduce->type, total) : total;
}
