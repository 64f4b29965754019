#include "plan/queries.h"

#include "base/integer.h"
#include "ir/builder.h"
#include "ir/index.h"
#include "plan/tuning.h"

bool is_immediate(Value value)
{
    return value->op == OP_CONSTANT && value->literal->count == 1;
}

bool is_weight(Value value)
{
    return (value->op == OP_PACK ? without_reshapes(value->in[0]) : value)->op == OP_CONSTANT;
}

bool multiplies_by_weights(Value value)
{
    return (value->op == OP_DOT || value->op == OP_CONV) && is_weight(value->in[1]);
}

bool runs_in_prologue(Value check_or_size)
{
    if (check_or_size->op == OP_SIZE)
        return check_or_size->symbol->kind == SYMBOL_SHAPE;
    return !check_or_size->region->owner && ir_is_known_at_shape_time(check_or_size->in[0]);
}

bool takes_epilogue(Value hero)
{
    if (hero->op == OP_TILE_TRANSFORM && hero->transform->into_tiles)
        return false;
    return opcode_has(hero->op, TRAIT_EPILOGUE);
}

/* Looks no further than a stored value: a twin may be given anything in its place. */
static bool is_constant_along(const Plan *plan, Value value, int axis)
{
    while (value->op == OP_CONVERT && !plan->is_stored[value->id])
        value = value->in[0];
    return value->op == OP_BROADCAST && !plan->is_stored[value->id] &&
           dim_is(dim_of(value->in[0], axis), 1);
}

bool scatters_rows(const Plan *plan, Value scatter)
{
    int last = rank_of(scatter->in[1]) - 1;
    bool moves = false;
    for (int axis = 0; axis < rank_of(scatter) && last >= 0; axis++) {
        Pick pick = scatter->picks[axis];
        moves |= pick.axis == last;
        if (pick.operand != NONE && !is_constant_along(plan, scatter->in[pick.operand], last))
            return false;
    }
    return moves;
}

bool is_in_loop(Value value)
{
    const Inst *owner = value->region->owner;
    while (owner && owner->op != OP_WHILE)
        owner = owner->region->owner;
    return owner;
}

Value stored_under_views(const Plan *plan, Value value)
{
    while (is_view(value) && !plan->is_stored[value->id])
        value = value->in[0];
    return value;
}

Value buffer_owner(const Plan *plan, Value value)
{
    value = without_reshapes(value);
    Value house = plan->housings[value->id].house;
    return house ? house : value;
}

Buffer *plan_buffer(const Plan *plan, Value value)
{
    return plan->buffers[buffer_owner(plan, value)->id];
}

Shape storage_shape(const Plan *plan, Value value)
{
    Value house = plan->housings[value->id].house;
    return (house ? house : value)->shape;
}

bool fits_registers(const Plan *plan, Dim bytes)
{
    return dim_is_static(bytes) && bytes.constant > 0 &&
           bytes.constant <=
               LOCAL_REGISTERS * max_int(plan->target->vector_bytes, type_bytes(TYPE_I64));
}

Assumed typical_sizes(Shape shape)
{
    Shape rows = shape.rank > 1 ? shape_range(shape, 0, shape.rank - 1) : shape;
    Assumed ones = {1};
    return assumed_count(rows, ones, NULL) < FEW_ROWS ? (Assumed){TYPICAL_SIZE} : ones;
}

Value kernel_operand(const Kernel *kernel, int number)
{
    return number ? kernel->inputs.items[number - 1] : kernel->root;
}

int formula_cost(const Kernel *kernel)
{
    int cost = 0;
    EACH (value, kernel->body)
        cost += opcode_cost((*value)->op);
    return cost;
}

bool kernel_reads(const Kernel *kernel, Value value)
{
    EACH (input, kernel->inputs)
        if (*input == value)
            return true;
    return false;
}

Kernel *last_kernel(const Task *task)
{
    return task->stages.items[task->stages.count - 1].kernel;
}
