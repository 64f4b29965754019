/* Constants as read-only globals. Those that a product streams are packed on the way. */
#include "base/integer.h"
#include "codegen/frame.h"
#include "ir/index.h"

#include <string.h>

static Reg add_global(Emitter *e, const char *name, Reg bytes, size_t size)
{
    enum { CACHE_LINE = 64 };
    Reg global = LLVMAddGlobal(e->module, LLVMTypeOf(bytes), name);
    LLVMSetInitializer(global, bytes);
    LLVMSetGlobalConstant(global, true);
    LLVMSetLinkage(global, LLVMPrivateLinkage);
    LLVMSetUnnamedAddress(global, LLVMGlobalUnnamedAddr);
    LLVMSetAlignment(global, (unsigned)power_of_two_at_least(min_int((int64_t)size, CACHE_LINE)));
    return global;
}

Reg constant_bytes(Emitter *e, const void *data, size_t size)
{
    return add_global(e, "data", LLVMConstStringInContext2(e->context, data, size, true), size);
}

Reg zeros(Emitter *e, int64_t bytes)
{
    uint64_t size = (uint64_t)power_of_two_at_least(bytes);
    LLVMTypeRef type = LLVMArrayType2(e->i8, size);
    Reg known = recall(e, (Key){type});
    return known ? known
                 : remember_in_module(e, (Key){type},
                                      add_global(e, "zeros", LLVMConstNull(type), size));
}

static Reg packed_weights(Emitter *e, Value pack)
{
    const Literal *source = without_reshapes(pack->in[0])->literal;
    Shape layout = packed_shape(pack);
    int64_t element = type_bytes(pack->type), groups = layout.dims[1].constant;
    int64_t panels = layout.dims[2].constant, depth = layout.dims[3].constant;
    int64_t panel_bytes = layout.dims[4].constant * element;
    int64_t group_bytes = pack->shape.dims[pack->shape.rank - 1].constant / groups * element;
    size_t size = (size_t)(packed_count(pack).constant * element);

    char *packed = arena_alloc(e->arena, size, 1), *to = packed;
    for (int64_t matrix = 0; matrix < layout.dims[0].constant * groups; matrix++) {
        const char *corner = (const char *)source->data +
                             (matrix / groups * depth * groups + matrix % groups) * group_bytes;
        for (int64_t panel = 0; panel < panels; panel++) {
            size_t used = (size_t)min_int(panel_bytes, group_bytes - panel * panel_bytes);
            for (int64_t k = 0; k < depth; k++, to += panel_bytes)
                memcpy(to, corner + k * groups * group_bytes + panel * panel_bytes, used);
        }
    }
    Reg global = constant_bytes(e, packed, size);
    arena_release(e->arena, packed);
    return global;
}

Reg weights_of(Emitter *e, Value value)
{
    Key key = {value, e->module};
    if (recall(e, key))
        return recall(e, key);
    return remember_in_module(e, key,
                              value->op == OP_PACK ? packed_weights(e, value)
                                                   : constant_bytes(e, value->literal->data,
                                                                    literal_bytes(value->literal)));
}
