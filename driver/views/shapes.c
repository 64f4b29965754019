/* inspect --shapes: each tensor's type and shape, and the conditions on the symbols. */
#include "analysis/shapes.h"
#include "driver/views/views.h"

#include <inttypes.h>

/* Numbers for static sizes, and strings for expressions. */
static void json_shape(Json *json, const char *key, const Shape *shape)
{
    if (!shape) {
        json_string(json, key, NULL);
        return;
    }
    json_open(json, key, '[');
    for (int axis = 0; axis < shape->rank; axis++)
        if (dim_is_static(shape->dims[axis]))
            json_number(json, NULL, (double)shape->dims[axis].constant);
        else
            json_string(json, NULL, dim_string(json->text.arena, shape->dims[axis]));
    json_close(json, ']');
}

static void json_shapes(Json *json, TensorShapes tensors, Conditions conditions)
{
    json_open(json, "tensors", '{');
    EACH (tensor, tensors) {
        json_open(json, tensor->name, '{');
        json_string(json, "dtype", data_type_name(tensor->type));
        json_shape(json, "shape", tensor->shape);
        json_close(json, '}');
    }
    json_close(json, '}');
    json_open(json, "conditions", '[');
    EACH (condition, conditions) {
        json_open(json, NULL, '{');
        json_string(json, "formula", condition->formula);
        json_string(json, "message", condition->message);
        json_close(json, '}');
    }
    json_close(json, ']');
}

static void print_tensors(Arena *arena, TensorShapes tensors)
{
    Table table = table_create(arena, "llll", "tensor|op|type|shape");
    EACH (tensor, tensors) {
        table_cell(&table, "%s", tensor->name);
        table_cell(&table, "%s", tensor->origin->op);
        table_cell(&table, "%s", data_type_name(tensor->type));
        table_cell(&table, "%s", tensor->shape ? shape_string(arena, *tensor->shape) : "");
    }
    print_table(&table);
}

static void print_conditions(Arena *arena, const Program *program, Conditions conditions)
{
    if (program->entry_symbols.count || conditions.count)
        print_section(arena, "Checked on each call");
    EACH (symbol, program->entry_symbols)
        print_line(arena, "  %" PRId64 " <= %s <= %" PRId64, (*symbol)->low, (*symbol)->name,
                   (*symbol)->high);
    EACH (condition, conditions)
        print_line(arena, "  %s, or else %s", condition->formula, condition->message);
}

bool view_shapes(Inspection *in)
{
    LoweredNodes nodes = {0};
    const Program *program = source_lower(in->selection, &nodes, in->diag);
    TensorShapes tensors = tensor_shapes(in->arena, nodes);
    /* The shapes that lead up to an error are what explains it. */
    if (!in->json && tensors.count)
        print_tensors(in->arena, tensors);
    if (!program)
        return false;
    Conditions conditions = size_conditions(in->arena, program);
    if (in->json)
        json_shapes(in->json, tensors, conditions);
    else
        print_conditions(in->arena, program, conditions);
    return true;
}
