#include "registry/tflite/dialect.h"

#include "registry/context.h"

/* Most rows take their types from the values, so a file that declares others would
 * pass unnoticed. */
static void check_output_types(Builder *b, const Op *op)
{
    const Items *outputs = &op->operands->outputs;
    for (int i = 0; i < outputs->count && i < op->node->output_encodings.count; i++) {
        DataType declared = op->node->output_encodings.items[i]->type;
        Item item = outputs->items[i];
        Type storage = TYPE_BOOL;
        if (item.kind == ITEM_TENSOR && data_type_storage(declared, &storage) &&
            (item.value->type != storage || !item.imaginary == data_type_is_complex(declared)))
            ir_fail(b, "output %d is declared as %s, but is %s", i, data_type_name(declared),
                    item_description(b->arena, item));
    }
}

extern const OpDef *const tflite_tables[];

const Dialect tflite_dialect = {"tflite", tflite_tables, check_output_types};
