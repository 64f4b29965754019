#include "ir/ir.h"

#include <math.h>
#include <string.h>

Program *program_create(Arena *arena)
{
    Program *program = NEW(arena, Program);
    program->arena = arena;
    program->pool = dim_pool_create(arena);
    program->body = NEW(arena, Region);
    return program;
}

/* Visits the attributes that are Dims and, with `numbers`, all the other numbers as Dims too. */
static void each_attribute(const Inst *inst, bool numbers, void (*visit)(Dim, void *),
                           void *context)
{
#define VISIT(dim) visit(dim, context)
#define NUMBER(value) (numbers ? visit(DIM(value), context) : (void)0)
    int rank = inst->shape.rank;
    switch (inst->op) {
    case OP_PARAMETER:
    case OP_RESULT:
    case OP_IOTA:
    case OP_CONCAT:
    case OP_SCAN:
        NUMBER(inst->index);
        break;
    case OP_REDUCE:
        NUMBER(inst->reduced);
        break;
    case OP_DIMS:
        for (int64_t at = 0, count = shape_count(inst->shape).constant; at < count; at++)
            VISIT(inst->dims[at]);
        break;
    case OP_TRANSPOSE:
        for (int axis = 0; axis < rank; axis++)
            NUMBER(inst->permutation[axis]);
        break;
    case OP_SLICE:
        for (int axis = 0; axis < rank; axis++) {
            VISIT(inst->ranges[axis].start);
            NUMBER(inst->ranges[axis].stride);
        }
        break;
    case OP_PAD:
        for (int axis = 0; axis < rank; axis++) {
            VISIT(inst->padding[axis].low);
            VISIT(inst->padding[axis].high);
            NUMBER(inst->padding[axis].interior);
        }
        break;
    case OP_GATHER:
    case OP_SCATTER:
        for (int axis = 0; numbers && axis < inst->in[0]->shape.rank; axis++) {
            NUMBER(inst->picks[axis].axis);
            NUMBER(inst->picks[axis].operand);
        }
        break;
    case OP_WINDOW:
    case OP_CONV:
        for (int axis = 0; axis < rank - 2; axis++) {
            const Window *window = &inst->windows[axis];
            VISIT(window->size);
            VISIT(window->low);
            VISIT(window->high);
            NUMBER(window->stride);
            NUMBER(window->dilation);
            NUMBER(window->spacing);
        }
        break;
    case OP_PACK:
        NUMBER(inst->panels->batch_rank);
        NUMBER(inst->panels->groups);
        NUMBER(inst->panels->width);
        NUMBER(inst->panels->run);
        NUMBER(inst->panels->has_nibbles);
        break;
    case OP_TILE_TRANSFORM:
        VISIT(inst->transform->top);
        VISIT(inst->transform->left);
        NUMBER(inst->transform->into_tiles);
        NUMBER(inst->transform->step);
        NUMBER(inst->transform->matrix->shape.dims[0].constant);
        break;
    case OP_SIZE:
        NUMBER(inst->symbol->id);
        break;
    default:
        break;
    }
#undef VISIT
#undef NUMBER
}

void inst_each_dim(const Inst *inst, void (*visit)(Dim dim, void *context), void *context)
{
    for (int axis = 0; axis < inst->shape.rank; axis++)
        visit(inst->shape.dims[axis], context);
    each_attribute(inst, false, visit, context);
}

static void note_symbolic(Dim dim, void *is_static)
{
    *(bool *)is_static &= dim_is_static(dim);
}

bool inst_is_static(const Inst *inst)
{
    bool is_static = true;
    inst_each_dim(inst, note_symbolic, &is_static);
    return is_static;
}

void inst_map_dims(Arena *arena, Inst *inst, Dim (*map)(Dim dim, void *context), void *context)
{
#define MAP(dim) ((dim) = map(dim, context))
    int rank = inst->shape.rank;
    for (int axis = 0; axis < rank; axis++)
        MAP(inst->shape.dims[axis]);
    if (inst->op == OP_DIMS) {
        int64_t count = shape_count(inst->shape).constant;
        Dim *dims = COPY_ARRAY(arena, inst->dims, count);
        for (int64_t at = 0; at < count; at++)
            MAP(dims[at]);
        inst->dims = dims;
    } else if (inst->op == OP_SLICE) {
        Range *ranges = COPY_ARRAY(arena, inst->ranges, rank);
        for (int axis = 0; axis < rank; axis++)
            MAP(ranges[axis].start);
        inst->ranges = ranges;
    } else if (inst->op == OP_PAD) {
        Padding *padding = COPY_ARRAY(arena, inst->padding, rank);
        for (int axis = 0; axis < rank; axis++) {
            MAP(padding[axis].low);
            MAP(padding[axis].high);
        }
        inst->padding = padding;
    } else if (inst->op == OP_WINDOW || inst->op == OP_CONV) {
        Window *windows = COPY_ARRAY(arena, inst->windows, rank - 2);
        for (int axis = 0; axis < rank - 2; axis++) {
            MAP(windows[axis].size);
            MAP(windows[axis].low);
            MAP(windows[axis].high);
        }
        inst->windows = windows;
    } else if (inst->op == OP_TILE_TRANSFORM) {
        Transform *transform = COPY_ARRAY(arena, inst->transform, 1);
        MAP(transform->top);
        MAP(transform->left);
        inst->transform = transform;
    }
#undef MAP
}

static void append_dim(Dim dim, void *key)
{
    text_append(key, &dim, sizeof dim);
}

void inst_describe(const Inst *inst, Text *key)
{
    bool combines = inst->op == OP_SCATTER || inst->op == OP_REDUCE || inst->op == OP_WINDOW ||
                    inst->op == OP_SCAN;
    int header[] = {inst->op,
                    inst->type,
                    inst->shape.rank,
                    combines ? (int)inst->combine : 0,
                    inst->op == OP_CONV ? inst->groups : 0,
                    inst->has_holes,
                    inst->is_capped,
                    inst->zeroes_nan,
                    inst->input_zero,
                    inst->fill};
    text_append(key, header, sizeof header);
    text_append(key, inst->shape.dims, (size_t)inst->shape.rank * sizeof(Dim));
    each_attribute(inst, true, append_dim, key);
    if (inst->op == OP_TILE_TRANSFORM)
        text_append(key, inst->transform->matrix->data, literal_bytes(inst->transform->matrix));
}

void inst_insert(Inst *inst, Region *region, Inst *before)
{
    inst->region = region;
    inst->next = before;
    inst->previous = before ? before->previous : region->last;
    *(inst->previous ? &inst->previous->next : &region->first) = inst;
    *(before ? &before->previous : &region->last) = inst;
}

/* The instruction keeps its own links, so a walk may remove the one that it stands on. */
void inst_remove(Inst *inst)
{
    *(inst->previous ? &inst->previous->next : &inst->region->first) = inst->next;
    *(inst->next ? &inst->next->previous : &inst->region->last) = inst->previous;
}

bool region_is_within(const Region *region, const Inst *owner)
{
    while (region->owner && region->owner != owner)
        region = region->owner->region;
    return region->owner != NULL;
}

const Literal *value_as_splat(Value value)
{
    while (value->op == OP_BROADCAST || value->op == OP_RESHAPE)
        value = value->in[0];
    if (value->op != OP_CONSTANT || value->literal->count == 0)
        return NULL;
    const Literal *literal = value->literal;
    const char *data = literal->data;
    size_t step = (size_t)type_bytes(literal->type);
    return memcmp(data, data + step, literal_bytes(literal) - step) == 0 ? literal : NULL;
}

bool is_splat_of(Value value, double number)
{
    const Literal *splat = value_as_splat(value);
    return splat && literal_real(splat, 0) == number;
}

Literal *combine_identity(Arena *arena, Opcode combine, Type type)
{
    Literal *identity = literal_create(arena, type, SCALAR);
    int64_t highest = type_is(type, CLASS_SIGNED) ? INT64_MAX >> (64 - 8 * type_bytes(type)) : -1;
    if (combine == OP_MUL)
        literal_set_int(identity, 0, 1);
    else if (combine == OP_AND)
        literal_set_int(identity, 0, -1);
    else if ((combine == OP_MIN || combine == OP_MAX) && type_is(type, CLASS_FLOAT))
        literal_set_real(identity, 0, combine == OP_MIN ? INFINITY : -INFINITY);
    else if (combine == OP_MIN || combine == OP_MAX)
        literal_set_int(identity, 0, combine == OP_MIN ? highest : ~highest);
    return identity;
}

bool window_skips_nan(Opcode combine, Type type)
{
    return (combine == OP_MIN || combine == OP_MAX) && type_is(type, CLASS_FLOAT);
}
