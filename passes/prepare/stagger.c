/* Staggering splits a reduction in two (Halide's rfactor), to fill the vectors of one that keeps
 * only a short last axis. Neighbouring rows are laid side by side and reduced as one long row, and
 * a second, tiny reduction combines them. To sum 1024 pixels of 3 channels with 8 lanes:
 *
 *     [1024, 3] is seen as [128, 24], and reduced to [24]
 *     [24]      is seen as [8, 3],    and reduced to [3] */
#include "passes/rewrite.h"

/* The fewest rows that fill whole vectors, or else the most that fit in a few. */
static int64_t rows_side_by_side(int64_t rows, int64_t row, int lanes)
{
    enum { REGISTERS = 4, LEAST_ROUNDS = 4 };
    int64_t best = 1;
    for (int64_t count = 2; count * row <= (int64_t)REGISTERS * lanes; count++) {
        bool is_fuller = count * row % lanes == 0 || best * row % lanes != 0;
        if (rows % count == 0 && rows / count >= LEAST_ROUNDS && is_fuller)
            best = count;
    }
    return best;
}

static Value stagger(Rewriter *r, Builder *b, Inst *reduce)
{
    int last = rank_of(reduce) - 1;
    if (reduce->op != OP_REDUCE || last < 1 || reduce->reduced >> (last - 1) != 1)
        return NULL;
    Value x = reduce->in[0];
    Dim rows = dim_of(x, last - 1), row = dim_of(x, last);
    int lanes = target_lanes(rewriter_context(r)->target, type_bytes(x->type));
    if (!dim_is_static(rows) || !dim_is_static(row) || row.constant < 2 || row.constant > lanes ||
        type_bytes(x->type) < 4)
        return NULL;
    Dim count = DIM(rows_side_by_side(rows.constant, row.constant, lanes));
    if (dim_is(count, 1))
        return NULL;

    Shape wide =
        shape_with(shape_with(x->shape, last - 1, dim_div(rows, count)), last, dim_mul(count, row));
    Value partial = ir_reduce(b, reduce->combine, ir_reshape(b, x, wide), reduce->reduced);
    partial = ir_reshape(b, partial, shape_with(reduce->shape, last - 1, count));
    return ir_reduce(b, reduce->combine, partial, AXIS(last - 1));
}

void stagger_reductions(Program *program, const PassContext *context)
{
    rewrite(program, context, (Rewrite){stagger});
}
