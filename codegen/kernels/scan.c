/* Running totals along one axis, with vectors across the axes after it. */
#include "codegen/kernels/kernels.h"

void emit_scan(Emitter *e, const Kernel *kernel, Span steps)
{
    Value scan = kernel->root;
    Shape loops = SHAPE(kernel->steps, dim_of(scan, scan->axis),
                        shape_count(shape_range(scan->shape, scan->axis + 1, MAX_RANK)));
    FOR_RANGE (e, outer, steps.begin, steps.end) {
        FOR_LANES (e, inner, loops.dims[2], kernel->lanes) {
            Reg total =
                variable(e, splat(e, emit_identity(e, scan->combine, scan->type), inner.size));
            FOR (e, i, loops.dims[1]) {
                Shape index = index_reshape(SHAPE(outer.at, i.at, inner.at), loops, scan->shape);
                Reg x = element_at(e, scan->in[0], index);
                set(e, total, emit_binary(e, scan->combine, scan->type, get(e, total), x));
                finish_element(e, scan, index, get(e, total));
            }
        }
    }
}
