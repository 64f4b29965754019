#include "codegen/output/load.h"

#include "runtime/image.h"

bool object_load(LoadedModel *entries, const Object *object, const Probes *probes, Diag *diag)
{
    if (!target_is_host(object->target))
        return diag_fail(diag, "code for %s cannot run on this machine", object->target->triple);
    Import imports[3] = {0};
    if (probes) {
        imports[0] = (Import){arena_printf(diag->arena, "%s_probe", object->prefix),
                              (AnyFunction)probes->kernel};
        imports[1] = (Import){arena_printf(diag->arena, "%s_probe_size", object->prefix),
                              (AnyFunction)probes->size};
    }
    Bytes bytes = content_joined(diag->arena, object->content);
    const Image *image = image_load(bytes, imports, diag);
    arena_release(diag->arena, bytes.data);
    for (int i = 0; image && i < object->entry_prefixes.count; i++)
        image_find_model(image, object->prefix, object->entry_prefixes.items[i], &entries[i], diag);
    if (!diag_failed(diag) && !entries->cpu_supported()) {
        diag_fail(diag, "this machine lacks features of the CPU '%s'", object->target->cpu);
        diag_hint(diag, "use --cpu native");
    }
    return !diag_failed(diag);
}
