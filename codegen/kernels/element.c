#include "codegen/kernels/element.h"

#include "base/integer.h"
#include "codegen/llvm/arithmetic.h"
#include "codegen/llvm/constants.h"
#include "codegen/llvm/dims.h"
#include "codegen/llvm/memory.h"
#include "codegen/llvm/quantized.h"
#include "codegen/llvm/vectors.h"
#include "codegen/run/frame.h"
#include "ir/builder.h"
#include "ir/index.h"

static const char pointer_key;

void bind_pointer(Emitter *e, Value value, Reg pointer)
{
    remember(e, (Key){value, &pointer_key}, pointer);
}

Reg pointer_to(Emitter *e, Value value)
{
    if (e->kernel)
        return recall(e, (Key){value, &pointer_key});
    return value->op == OP_CONSTANT ? weights_of(e, value)
                                    : buffer_pointer(e, plan_buffer(e->plan, value));
}

/* The prologue, which has neither a kernel nor buffers, computes all that it needs. */
static bool is_loaded(const Emitter *e, Value value)
{
    if (!e->kernel)
        return value->op == OP_CONSTANT;
    return e->plan->is_stored[value->id] && value != e->kernel->root;
}

Place place_of(Emitter *e, Value value, Shape index)
{
    for (; !is_loaded(e, value); value = value->in[0])
        index = index_through_view(value, index);
    return (Place){pointer_to(e, value), index_offset(index, storage_shape(e->plan, value))};
}

Dim root_offset(const Emitter *e, Shape index, Shape shape)
{
    Value root = e->kernel->root;
    if (!e->plan->housings[root->id].house)
        return index_offset(index, shape);
    return index_offset(index_reshape(index, shape, root->shape), storage_shape(e->plan, root));
}

/* A product may be left unrounded inside the one sum that uses it, unless it reaches a
 * discontinuity: a * a - b * b, fused, may be negative where a equals b. */
static bool joins_sum(const Emitter *e, Value product)
{
    if (!e->kernel || product->op != OP_MUL || is_loaded(e, product) ||
        !type_is(product->type, CLASS_FLOAT) || e->plan->sensitivities[product->id] != TOLERANT)
        return false;
    int uses = 0;
    EACH (it, e->kernel->body) {
        Value user = *it;
        for (int i = 0; i < user->in_count; i++)
            uses += user->in[i] == product;
    }
    return uses == 1;
}

static Reg multiply_add_at(Emitter *e, Value sum, int side, Shape index)
{
    Value product = sum->in[side];
    Reg x = element_at(e, product->in[0], index), y = element_at(e, product->in[1], index);
    Reg z = element_at(e, sum->in[1 - side], index);
    if (sum->op == OP_SUB && side == 0)
        z = emit_unary(e, OP_NEG, sum->type, z);
    else if (sum->op == OP_SUB)
        x = emit_unary(e, OP_NEG, sum->type, x);
    return emit_multiply_add(e, sum->type, x, y, z);
}

static Reg elementwise_at(Emitter *e, Value value, Shape index)
{
    for (int side = 0; side < 2 && (value->op == OP_ADD || value->op == OP_SUB); side++)
        if (joins_sum(e, value->in[side]))
            return multiply_add_at(e, value, side, index);

    Reg in[3] = {0};
    for (int i = 0; i < value->in_count; i++)
        in[i] = element_at(e, value->in[i], index);
    Type type = value->in[0]->type;
    switch (value->op) {
    case OP_SELECT:
        return choose(e, in[0], in[1], in[2]);
    case OP_CONVERT:
        return emit_convert(e, in[0], type, value->type);
    case OP_BITCAST:
        return emit_bitcast(e, in[0], value->type);
    case OP_QUANTIZE:
        return emit_quantize(e, in[0], in[1], in[2], value->type);
    case OP_DEQUANTIZE:
        return emit_dequantize(e, in[0], in[1], in[2], type);
    case OP_PEEK:
        return load_bytes_where(e, in[1], in[0]);
    case OP_RESCALE:
        return emit_rescale(e, in[0], in[1], in[2]);
    default:
        return opcode_is_unary(value->op) ? emit_unary(e, value->op, type, in[0])
                                          : emit_binary(e, value->op, type, in[0], in[1]);
    }
}

static Reg dim_as(Emitter *e, Dim dim, Type type)
{
    if (type == TYPE_BOOL)
        return below(e, DIM(0), dim);
    return dim_value(e, dim, register_type(e, type));
}

static Reg dims_at(Emitter *e, Value dims, Dim offset)
{
    int64_t count = shape_count(dims->shape).constant;
    Reg element = LLVMConstNull(register_type(e, dims->type));
    for (int64_t at = 0; at < count; at++) {
        Reg is_reached = at_most(e, DIM(at), offset);
        if (!is_false(is_reached))
            element = choose(e, is_reached, dim_as(e, dims->dims[at], dims->type), element);
    }
    return element;
}

Reg element_where(Emitter *e, Reg condition, Value value, Shape index, Reg otherwise)
{
    if (is_true(condition) || is_false(condition))
        return is_true(condition) ? element_at(e, value, index) : otherwise;
    Reg result = variable(e, splat(e, otherwise, e->lanes.count));
    IF (e, condition) {
        Reg element = element_at(e, value, index);
        set(e, result,
            lanes_of(condition) > 1 ? choose(e, condition, element, otherwise) : element);
    }
    return get(e, result);
}

static Reg pad_at(Emitter *e, Value pad, Shape index)
{
    Shape inner = index_through_pad(pad, index);
    Reg is_inside = truth(e, true);
    for (int axis = 0; axis < index.rank; axis++) {
        Padding padding = pad->padding[axis];
        if (!dim_is(padding.low, 0) || !dim_is(padding.high, 0))
            is_inside = both(e, is_inside, within(e, inner.dims[axis], dim_of(pad->in[0], axis)));
        Dim gap = dim_mod(dim_sub(index.dims[axis], padding.low), DIM(padding.interior + 1));
        is_inside = both(e, is_inside, at_most(e, gap, DIM(0)));
    }
    Reg fill = element_at(e, pad->in[1], SCALAR);
    return element_where(e, is_inside, pad->in[0], inner, fill);
}

static Reg concat_at(Emitter *e, Value concat, Shape index)
{
    Dim *position = &index.dims[concat->axis];
    Reg element = LLVMConstNull(register_type(e, concat->type));
    for (int i = 0; i < concat->in_count; i++) {
        Dim size = dim_of(concat->in[i], concat->axis);
        element = element_where(e, within(e, *position, size), concat->in[i], index, element);
        *position = dim_sub(*position, size);
    }
    return element;
}

static Dim clamped_offset(Emitter *e, Reg offset, Type type, Dim least, Dim most)
{
    LLVMTypeRef integer = register_type(e, type);
    offset = emit_binary(e, OP_MIN, type, offset, dim_value(e, most, integer));
    offset = emit_binary(e, OP_MAX, type, offset, dim_value(e, least, integer));
    return dim_between(e, offset, least, most);
}

Dim picked_position(Emitter *e, Value inst, int axis, Shape index, Reg *is_inside)
{
    Pick pick = inst->picks[axis];
    Shape ranged = (inst->op == OP_SCATTER ? inst->in[1] : inst)->shape;
    Dim size = dim_of(inst->in[0], axis), last = dim_sub(size, DIM(1));
    Dim position = pick.axis == NONE ? DIM(0) : index.dims[pick.axis];
    Dim extent = pick.axis == NONE ? DIM(1) : ranged.dims[pick.axis];
    bool is_safe = dim_at_most(extent, size);
    if (pick.operand != NONE) {
        Value indices = inst->in[pick.operand];
        Reg offset = element_at(e, indices, index);
        Type type = dim_high(size) < INT32_MAX ? indices->type : TYPE_I64;
        offset = emit_convert(e, offset, indices->type, type);
        /* Limited so that the sum cannot overflow, yet falls outside wherever the true one does. */
        is_safe = !is_inside && pick.axis == NONE;
        Dim least = is_safe ? DIM(0) : DIM(-min_int(dim_high(extent), INT32_MAX));
        position = dim_add(position, clamped_offset(e, offset, type, least, is_safe ? last : size));
    }
    if (is_safe)
        return position;
    if (!is_inside)
        return dim_clamp(position, DIM(0), last);
    *is_inside = both(e, *is_inside, within(e, position, size));
    return position;
}

/* A broadcast that is decided at run time is a gather that only clamps, which takes the lanes one
 * by one. Where the sizes turn out to be equal, as they mostly do, one load serves them all. */
static Reg gather_at(Emitter *e, Value gather, Shape index)
{
    Value x = gather->in[0];
    Shape position = {rank_of(x)};
    int clamped = NONE;
    for (int axis = 0; axis < position.rank; axis++) {
        Pick pick = gather->picks[axis];
        position.dims[axis] = picked_position(e, gather, axis, index, NULL);
        if (pick.operand == NONE && pick.axis != NONE && e->lanes.count > 1 &&
            dim_equal(varying_part(e, index.dims[pick.axis]), e->lanes.index) &&
            !dim_equal(position.dims[axis], index.dims[pick.axis]))
            clamped = axis;
    }
    if (clamped == NONE)
        return element_at(e, x, position);
    int along = gather->picks[clamped].axis;
    Reg fits = at_most(e, dim_of(gather, along), dim_of(x, clamped));
    Reg result = variable(e, splat(e, LLVMConstNull(register_type(e, x->type)), e->lanes.count));
    IF (e, fits) {
        Reg element = element_at(e, x, shape_with(position, clamped, index.dims[along]));
        set(e, result, splat(e, element, e->lanes.count));
    }
    IF (e, negated(e, fits))
        set(e, result, splat(e, element_at(e, x, position), e->lanes.count));
    return get(e, result);
}

static Reg compute_at(Emitter *e, Value value, Shape index, Dim offset)
{
    if (is_loaded(e, value))
        return load_at(e, pointer_to(e, value), value->type,
                       value->op == OP_PACK ? packed_offset(value, index) : offset);
    if (opcode_is_elementwise(value->op))
        return elementwise_at(e, value, index);
    switch (value->op) {
    case OP_IOTA:
        return dim_as(e, index.dims[value->axis], value->type);
    case OP_DIMS:
        return dims_at(e, value, offset);
    case OP_PAD:
        return pad_at(e, value, index);
    case OP_CONCAT:
        return concat_at(e, value, index);
    case OP_GATHER:
        return gather_at(e, value, index);
    case OP_REDUCE:
        return reduction_at(e, value, index);
    default:
        return element_at(e, value->in[0], index_through_view(value, index));
    }
}

Reg element_at(Emitter *e, Value value, Shape index)
{
    if (value == e->finished)
        return e->finished_element;
    if (is_immediate(value))
        return literal_element(e, value->literal, 0);
    Key key = {value, .where = index_offset(index, storage_shape(e->plan, value))};
    Reg known = recall(e, key);
    if (known && (lanes_of(known) == 1 || lanes_of(known) == e->lanes.count))
        return known;
    return remember(e, key, compute_at(e, value, index, key.where));
}

void finish_element(Emitter *e, Value finished, Shape index, Reg element)
{
    Value root = e->kernel->root;
    e->finished = finished;
    e->finished_element = element;
    Reg result = element_at(e, root, index_reshape(index, finished->shape, root->shape));
    e->finished = NULL;
    store_at(e, pointer_to(e, root), root->type, root_offset(e, index, finished->shape), result);
}
