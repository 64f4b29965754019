#include "registry/tflite/lists.h"

/* What a size was computed from, or NULL. A slice's size of -1 would mean all the rest, which puts
 * a select in between. */
static Value value_behind(Builder *b, Dim size)
{
    const Symbol *symbol = dim_as_symbol(size);
    if (!symbol || !symbol->definition)
        return NULL;
    Value x = ir_source_of(b, symbol->definition->in[0]);
    return x->op == OP_SELECT ? ir_source_of(b, x->in[2]) : x;
}

static bool is_successor(Builder *b, Value next, Value x)
{
    return x && next && next->op == OP_ADD && ir_source_of(b, next->in[0]) == x &&
           is_splat_of(next->in[1], 1);
}

static bool takes_rows(Value part, Value list, Dim first, Dim count)
{
    if (part->op != OP_SLICE || part->in[0] != list)
        return false;
    for (int axis = 0; axis < rank_of(list); axis++)
        if (part->ranges[axis].stride != 1)
            return false;
    return shape_equal(part->shape, shape_with(list->shape, 0, count)) &&
           dim_equal(part->ranges[0].start, first);
}

Value as_list_update(Builder *b, const Value *parts, int count)
{
    if (count != 3 || ir_failed(b) || parts[0]->op != OP_SLICE || parts[2]->op != OP_SLICE)
        return NULL;
    Value list = parts[0]->in[0], row = parts[1];
    Dim at = dim_of(parts[0], 0), next = parts[2]->ranges[0].start;
    if (!takes_rows(parts[0], list, DIM(0), at) ||
        !takes_rows(parts[2], list, next, dim_sub(dim_of(list, 0), next)) ||
        row->type != list->type || !shape_equal(row->shape, shape_with(list->shape, 0, DIM(1))) ||
        !is_successor(b, value_behind(b, next), value_behind(b, at)))
        return NULL;
    ir_require(b, dim_if_equal(dim_add(at, DIM(1)), next), "a list's index is negative");
    Value starts[MAX_RANK] = {ir_dim(b, TYPE_I32, at)};
    return ir_dynamic_update(b, list, starts, row);
}
