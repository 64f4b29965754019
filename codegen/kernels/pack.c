/* Lays out a fed operand in the panels that a product streams. weights.c does so for constants. */
#include "base/integer.h"
#include "codegen/kernels/kernels.h"

static void pack_matrix(Emitter *e, const Kernel *kernel, Dim batch, Dim group, const Span *panels)
{
    Value pack = kernel->root;
    Shape layout = packed_shape(pack);
    Dim columns = dim_div(dim_of(pack, -1), layout.dims[1]);
    Shape matrices = SHAPE(layout.dims[0], layout.dims[3], dim_of(pack, -1));
    int width = pack->panels->width, lanes = target_lanes(e->target, type_bytes(pack->type));
    Reg zero = LLVMConstNull(register_type(e, pack->type));

    FOR_TILES (e, panel, panels, columns, width, REMAINDER_PADDED) {
        FOR (e, k, layout.dims[3]) {
            for (int first = 0; first < panel.size; first += lanes) {
                use_lanes(e, (int)min_int(lanes, panel.size - first));
                Dim column = dim_add(dim_add(panel.first, DIM(first)), e->lanes.index);
                Shape index = SHAPE(batch, k.at, dim_add(dim_mul(group, columns), column));
                Reg is_inside = panel.is_padded ? below(e, column, columns) : truth(e, true);
                Reg element = element_where(e, is_inside, pack->in[0],
                                            index_reshape(index, matrices, pack->shape), zero);
                element = pad_lanes(e, splat(e, element, e->lanes.count), lanes, zero);
                use_lanes(e, lanes);
                Shape at =
                    SHAPE(batch, group, panel.number, k.at, dim_add(DIM(first), e->lanes.index));
                store_at(e, pointer_to(e, pack), pack->type, index_offset(at, layout), element);
            }
        }
    }
}

void emit_pack(Emitter *e, const Kernel *kernel, Span steps)
{
    Shape layout = packed_shape(kernel->root);
    if (dim_is(layout.dims[0], 1) && dim_is(layout.dims[1], 1)) {
        pack_matrix(e, kernel, DIM(0), DIM(0), &steps);
        return;
    }
    FOR_RANGE (e, batch, steps.begin, steps.end)
        FOR (e, group, layout.dims[1])
            pack_matrix(e, kernel, batch.at, group.at, NULL);
}
