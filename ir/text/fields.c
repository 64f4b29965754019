#include "ir/text/fields.h"

#include "base/integer.h"

#define FIELD_TYPE(value) \
    _Generic(value, int: FIELD_INT, int64_t: FIELD_INT64, bool: FIELD_BOOL, Dim: FIELD_DIM)
#define FIELD(op, place, Record, member, usual) \
    {op,                                        \
     place,                                     \
     #member,                                   \
     sizeof(Record),                            \
     offsetof(Record, member),                  \
     FIELD_TYPE(((Record *)0)->member),         \
     usual}
#define WINDOW_FIELDS(op)                                                                         \
    FIELD(op, PER_SPATIAL_AXIS, Window, size, NONE), FIELD(op, PER_SPATIAL_AXIS, Window, low, 0), \
        FIELD(op, PER_SPATIAL_AXIS, Window, high, 0),                                             \
        FIELD(op, PER_SPATIAL_AXIS, Window, stride, 1),                                           \
        FIELD(op, PER_SPATIAL_AXIS, Window, dilation, 1),                                         \
        FIELD(op, PER_SPATIAL_AXIS, Window, spacing, 1)

/* The rows of one opcode stand together. */
static const Field fields[] = {
    FIELD(OP_IOTA, IN_INST, Inst, axis, NONE),
    {OP_DIMS, PER_ELEMENT, "values", sizeof(Dim), 0, FIELD_DIM, 0},
    {OP_TRANSPOSE, PER_AXIS, "permutation", sizeof(int), 0, FIELD_INT, NONE},
    FIELD(OP_SLICE, PER_AXIS, Range, start, 0),
    FIELD(OP_SLICE, PER_AXIS, Range, stride, 1),
    FIELD(OP_PAD, PER_AXIS, Padding, low, 0),
    FIELD(OP_PAD, PER_AXIS, Padding, high, 0),
    FIELD(OP_PAD, PER_AXIS, Padding, interior, 0),
    FIELD(OP_CONCAT, IN_INST, Inst, axis, NONE),
    FIELD(OP_GATHER, PER_OPERAND_AXIS, Pick, axis, NONE),
    FIELD(OP_GATHER, PER_OPERAND_AXIS, Pick, operand, NONE),
    FIELD(OP_SCATTER, PER_OPERAND_AXIS, Pick, axis, NONE),
    FIELD(OP_SCATTER, PER_OPERAND_AXIS, Pick, operand, NONE),
    WINDOW_FIELDS(OP_WINDOW),
    FIELD(OP_SCAN, IN_INST, Inst, axis, NONE),
    WINDOW_FIELDS(OP_CONV),
    FIELD(OP_CONV, IN_INST, Inst, groups, 1),
    FIELD(OP_CONV, IN_INST, Inst, has_holes, 0),
    FIELD(OP_CONV, IN_INST, Inst, input_zero, 0),
    FIELD(OP_CONV, IN_INST, Inst, fill, 0),
    FIELD(OP_ATTENTION, IN_INST, Inst, axis, NONE),
    FIELD(OP_ATTENTION, IN_INST, Inst, is_capped, 0),
    FIELD(OP_ATTENTION, IN_INST, Inst, zeroes_nan, 0),
    FIELD(OP_PACK, IN_RECORD, Panels, batch_rank, 0),
    FIELD(OP_PACK, IN_RECORD, Panels, groups, 1),
    FIELD(OP_PACK, IN_RECORD, Panels, width, NONE),
    FIELD(OP_PACK, IN_RECORD, Panels, run, 0),
    FIELD(OP_PACK, IN_RECORD, Panels, has_nibbles, 0),
    FIELD(OP_TILE_TRANSFORM, IN_RECORD, Transform, into_tiles, 0),
    FIELD(OP_TILE_TRANSFORM, IN_RECORD, Transform, step, 0),
    FIELD(OP_TILE_TRANSFORM, IN_RECORD, Transform, top, 0),
    FIELD(OP_TILE_TRANSFORM, IN_RECORD, Transform, left, 0),
    FIELD(OP_TILE_TRANSFORM, IN_INST, Inst, has_holes, 0),
    FIELD(OP_RESULT, IN_INST, Inst, index, NONE),
};

const Field *field_next(Opcode op, const Field *field)
{
    for (field = field ? field + 1 : fields; field < fields + COUNT_OF(fields); field++)
        if (field->op == op)
            return field;
    return NULL;
}

int64_t field_length(const Field *field, const Inst *inst)
{
    switch (field->place) {
    case PER_AXIS:
        return inst->shape.rank;
    case PER_OPERAND_AXIS:
        return inst->in_count ? inst->in[0]->shape.rank : 0;
    case PER_SPATIAL_AXIS:
        return max_int(inst->shape.rank - 2, 0);
    case PER_ELEMENT:
        return shape_count(inst->shape).constant;
    default:
        return 1;
    }
}

/* All records hang from one union, so any of its pointers reaches them. */
static void *address_of(const Field *field, const Inst *inst, int64_t at)
{
    char *records = field->place == IN_INST ? (char *)inst : (char *)inst->dims;
    return records + (size_t)at * field->record_size + field->offset;
}

Dim field_get(const Field *field, const Inst *inst, int64_t at)
{
    const void *address = address_of(field, inst, at);
    if (field->type == FIELD_DIM)
        return *(const Dim *)address;
    if (field->type == FIELD_BOOL)
        return DIM(*(const bool *)address);
    return DIM(field->type == FIELD_INT ? *(const int *)address : *(const int64_t *)address);
}

void field_set(Arena *arena, const Field *field, Inst *inst, int64_t at, Dim value)
{
    if (field->place != IN_INST && !inst->dims)
        inst->dims = arena_alloc(arena, (size_t)field_length(field, inst), field->record_size);
    void *address = address_of(field, inst, at);
    if (field->type == FIELD_DIM)
        *(Dim *)address = value;
    else if (field->type == FIELD_BOOL)
        *(bool *)address = value.constant != 0;
    else if (field->type == FIELD_INT)
        *(int *)address = (int)value.constant;
    else
        *(int64_t *)address = value.constant;
}
