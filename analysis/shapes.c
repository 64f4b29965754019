#include "analysis/shapes.h"

#include "graph/tensor_name.h"

#include <string.h>

static const char *output_name(Arena *arena, const char *node, int index)
{
    /* A feed already has its tensor's name. */
    bool has_index = tensor_name_parse(bytes_of(node)).node.size < strlen(node);
    return has_index && !index ? node : arena_printf(arena, "%s:%d", node, index);
}

TensorShapes tensor_shapes(Arena *arena, LoweredNodes nodes)
{
    TensorShapes tensors = {0};
    Map positions = {0};
    EACH (node, nodes) {
        for (int i = 0; i < node->outputs.count; i++) {
            LoweredTensor output = node->outputs.items[i];
            if (output.type == DT_INVALID)
                continue;
            TensorShape tensor = {output_name(arena, node->origin->node, i), node->origin,
                                  output.type, output.value ? &output.value->shape : NULL};
            void **position = map_slot(arena, &positions, tensor.name, strlen(tensor.name));
            if (*position) {
                tensors.items[*(int *)*position] = tensor;
            } else {
                *position = COPY_ARRAY(arena, &tensors.count, 1);
                PUSH(arena, tensors, tensor);
            }
        }
    }
    return tensors;
}

static void collect_conditions(Arena *arena, const Region *region, Map *seen, Conditions *found)
{
    EACH_INST (inst, region) {
        EACH (inner, inst->regions)
            collect_conditions(arena, *inner, seen, found);
        if (inst->op != OP_CHECK || inst->in[0]->op != OP_DIMS)
            continue;
        void **slot = map_slot(arena, seen, inst->message, strlen(inst->message));
        if (!*slot)
            PUSH(arena, *found, inst->message);
        *slot = inst;
    }
}

Conditions size_conditions(Arena *arena, const Program *program)
{
    Conditions found = {0};
    Map seen = {0};
    collect_conditions(arena, program->body, &seen, &found);
    return found;
}
