/* What a model runs once as it is loaded, such as filling its tables, is run while compiling. It is
 * lowered as a program of its own, from the saved values, and what it leaves in the variables is
 * evaluated. A part that cannot be lowered matters only to those who read what it may
 * have written. */
#include "frontend/lower/lowerer.h"

#include <string.h>

void spoil_variables(Lowerer *l, const Op *op, Missing *cause)
{
    Flow flow = op->def ? op->def->flow : FLOW_NONE;
    bool is_call = graph_find_function(&l->selection->model->file, op->node->op);
    for (int i = 0; i < op->input_count && flow == FLOW_NONE && !is_call; i++) {
        Item input = op->operands->inputs[i];
        if (input.kind == ITEM_VARIABLE)
            variable_write(l->arena, &l->context.store, input.variable,
                           (Item){.kind = ITEM_MISSING, .missing = cause});
    }
}

static const Lowerer *run_startup(Lowerer *l)
{
    if (!l->startup) {
        l->startup = lowerer_create(l->arena, select_startup(l->selection->model, l->b->diag));
        l->startup->is_startup = true;
        attempt_lowering(l->startup);
    }
    const Diag *outcome = &l->startup->outcome;
    if (!diag_failed(outcome))
        return l->startup;
    diag_fail(l->b->diag, "as the model starts up: %s", outcome->message);
    EACH (hint, outcome->hints)
        diag_hint(l->b->diag, "%s", *hint);
    return NULL;
}

/* Replaces each tensor with a constant. */
static Item evaluated(Lowerer *l, Builder *startup, Item item)
{
    if (item.kind == ITEM_VARIANT) {
        item = variant_item(l->arena, item.variant->type_name, item.variant->parts.items,
                            item.variant->parts.count);
        EACH (part, item.variant->parts)
            *part = evaluated(l, startup, *part);
        return item;
    }
    if (item.kind == ITEM_MISSING)
        return item;
    const Literal *literal =
        item.kind == ITEM_TENSOR ? ir_known_literal(startup, pack_complex(startup, item)) : NULL;
    if (!literal)
        return tensor_item(
            ir_fail(l->b, "what start-up writes to it cannot be computed while compiling"));
    Item constant = tensor_item(ir_constant(startup, literal));
    constant.imaginary = item.imaginary ? constant.value : NULL;
    return constant;
}

/* Passes free a program's constants, so each has its own. */
static Literal *own_copy(Arena *arena, const Literal *literal)
{
    Literal *copy = COPY_ARRAY(arena, literal, 1);
    copy->data = arena_copy(arena, literal->data, literal_bytes(literal));
    return copy;
}

void apply_startup(Lowerer *l, ModelVariable *variable)
{
    if (l->is_startup || l->is_initializer || !l->selection->model->startup.count)
        return;
    const Lowerer *startup = run_startup(l);
    const ModelVariable *theirs =
        startup ? map_get(&startup->variables_by_name, variable->key, strlen(variable->key)) : NULL;
    const Variable *after = theirs ? theirs->variable : NULL;
    if (!after || after->item.kind == ITEM_UNSET ||
        (after->item.kind == ITEM_TENSOR && !after->was_written))
        return;
    Item item = evaluated(l, startup->b, after->item);
    if (ir_failed(l->b))
        return;
    variable->initial = (TensorValue){0};
    if (item.kind != ITEM_TENSOR) {
        variable->started = item;
        return;
    }
    Literal *literal = own_copy(l->arena, item.value->literal);
    variable->initial = (TensorValue){item_data_type(item), literal->shape, literal};
}

Item copy_started(Builder *b, Item item)
{
    if (item.kind == ITEM_MISSING) {
        const Missing *fault = item.missing;
        while (!fault->node)
            fault = fault->causes.items[0];
        Missing own = {fault->node, fault->path, .data = fault->data};
        return (Item){.kind = ITEM_MISSING, .missing = COPY_ARRAY(b->arena, &own, 1)};
    }
    if (item.kind == ITEM_TENSOR) {
        Value x = ir_constant(b, own_copy(b->arena, item.value->literal));
        return unpack_complex(b, x, item.imaginary != NULL);
    }
    item = variant_item(b->arena, item.variant->type_name, item.variant->parts.items,
                        item.variant->parts.count);
    EACH (part, item.variant->parts)
        *part = copy_started(b, *part);
    return item;
}
