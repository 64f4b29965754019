/* A map whose inputs run along another axis than its root. It computes a square of vectors along
 * that axis, transposes it in registers, and so both reads and writes whole cache lines. */
#include "codegen/kernels/kernels.h"

void emit_transpose(Emitter *e, const Kernel *kernel, Span steps)
{
    Value root = kernel->root;
    Shape loops = kernel->map.loops;
    int side = kernel->lanes;
    Dim strips = dim_ceil_div(loops.dims[1], DIM(side));
    FOR_RANGE (e, step, steps.begin, steps.end) {
        Shape at = index_unflatten(step.at, SHAPE(loops.dims[0], strips));
        Span strip = {at.dims[1], dim_add(at.dims[1], DIM(1))};
        FOR_TILES (e, rows, &strip, loops.dims[1], side, REMAINDER_SMALLER) {
            FOR (e, middle, loops.dims[2]) {
                FOR_TILES (e, columns, NULL, loops.dims[3], side, REMAINDER_SMALLER) {
                    Reg square[MAX_SQUARE_SIDE];
                    use_lanes(e, rows.size);
                    for (int j = 0; j < columns.size; j++) {
                        Shape index = SHAPE(at.dims[0], dim_add(rows.first, e->lanes.index),
                                            middle.at, dim_add(columns.first, DIM(j)));
                        square[j] = element_at(e, root, index_reshape(index, loops, root->shape));
                    }
                    transpose_square(e, square, columns.size, rows.size);
                    use_lanes(e, columns.size);
                    for (int i = 0; i < rows.size; i++) {
                        Shape index = SHAPE(at.dims[0], dim_add(rows.first, DIM(i)), middle.at,
                                            dim_add(columns.first, e->lanes.index));
                        store_at(e, pointer_to(e, root), root->type, root_offset(e, index, loops),
                                 square[i]);
                    }
                }
            }
        }
    }
}
