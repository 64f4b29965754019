#include "registry/variant.h"

#include <string.h>

static const char *const op_names[] = {[VARIANT_ZEROS_LIKE] = "ZEROS_LIKE", [VARIANT_ADD] = "ADD"};

VariantTable *variant_table_create(Diag *diag)
{
    return NEW(diag->arena, VariantTable);
}

bool variant_register(VariantTable *table, const VariantRow *row, Diag *diag)
{
    if (variant_find(table, row->op, row->device, row->type_name))
        return diag_fail(diag, "%s is registered twice for variants of type '%s' on %s",
                         op_names[row->op], row->type_name, row->device);
    PUSH(diag->arena, table->rows, row);
    return true;
}

const VariantRow *variant_find(const VariantTable *table, VariantOp op, const char *device,
                               const char *type_name)
{
    EACH (row, table->rows)
        if ((*row)->op == op && !strcmp((*row)->device, device) &&
            !strcmp((*row)->type_name, type_name))
            return *row;
    return NULL;
}
