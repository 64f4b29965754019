/* Reshaping, joining, cutting and padding. Quantised tensors move as their integers. */
#include "compose/arrays.h"
#include "compose/padding.h"
#include "compose/reshape.h"
#include "compose/slicing.h"
#include "registry/tflite/common.h"
#include "registry/tflite/lists.h"

/* Old files give the shape as an option. There, [0] stands for a scalar. */
static void lower_reshape(Builder *b, Op *op)
{
    Value x = input(op, 0);
    if (has_input(op, 1) && (rank_of(input(op, 1)) == 1 || !has_attr(op, "new_shape"))) {
        Sizes sizes = partition_input(op, 1, OP_MUL, shape_count(x->shape));
        set_output(op, 0, reshaped(b, x, sizes.items, sizes.count));
        return;
    }
    Ints given = attr_ints(op, "new_shape");
    Dim *sizes = NEW_ARRAY(b->arena, Dim, given.count);
    for (int i = 0; i < given.count; i++)
        sizes[i] = DIM(given.items[i]);
    set_output(op, 0, reshaped(b, x, sizes, given.count == 1 && !given.items[0] ? 0 : given.count));
}

static void lower_squeeze(Builder *b, Op *op)
{
    Ints axes = attr_ints(op, "squeeze_dims");
    set_output(op, 0, squeezed(b, input(op, 0), axes.items, axes.count));
}

static void lower_expand_dims(Builder *b, Op *op)
{
    int axis = const_axis(op, 1, rank_of(input(op, 0)) + 1);
    set_output(op, 0, ir_insert_axis(b, input(op, 0), axis));
}

static void lower_transpose(Builder *b, Op *op)
{
    Ints order = const_ints(op, 1);
    set_output(op, 0, permuted(b, input(op, 0), order.items, order.count));
}

static bool has_output_steps(Builder *b, Op *op, int index)
{
    if (!is_quantized_input(op, index) || !is_quantized_output(op, 0))
        return true;
    Steps own = input_steps(b, op, index), wanted = output_steps(b, op, 0);
    return own.scale == wanted.scale && own.zero == wanted.zero;
}

static void lower_concatenation(Builder *b, Op *op)
{
    Value *parts = input_list(b, op, 0, op->input_count);
    for (int i = 0; i < op->input_count; i++)
        if (!has_output_steps(b, op, i))
            parts[i] = stored_like_output(b, op, 0, real_input(b, op, i));
    if (attr_int(op, "activation", 0))
        ir_fail(b, "cannot have a fused activation");
    bool joins_scalars = !rank_of(parts[0]);
    int axis = checked_axis(op, attr_int(op, "axis", 0), rank_of(parts[0]) + joins_scalars);
    Value updated = axis || joins_scalars ? NULL : as_list_update(b, parts, op->input_count);
    set_output(op, 0,
               updated ? updated
                       : (joins_scalars ? ir_stack : ir_concat)(b, parts, op->input_count, axis));
}

static void lower_pack(Builder *b, Op *op)
{
    int axis = checked_axis(op, attr_int(op, "axis", 0), rank_of(input(op, 0)) + 1);
    set_output(op, 0, ir_stack(b, input_list(b, op, 0, op->input_count), op->input_count, axis));
}

static void lower_unpack(Builder *b, Op *op)
{
    int axis = checked_axis(op, attr_int(op, "axis", 0), rank_of(input(op, 0)));
    set_outputs(op, unstacked(b, input(op, 0), axis, output_count(op)), output_count(op));
}

static void lower_split(Builder *b, Op *op)
{
    int axis = const_axis(op, 0, rank_of(input(op, 1)));
    set_outputs(op, split_evenly(b, input(op, 1), axis, output_count(op)), output_count(op));
}

static void lower_split_v(Builder *b, Op *op)
{
    int axis = const_axis(op, 2, rank_of(input(op, 0)));
    Sizes sizes = partition_input(op, 1, OP_ADD, dim_of(input(op, 0), axis));
    if (require_count(b, sizes.count, output_count(op), "the list of sizes"))
        set_outputs(op, split_by_sizes(b, input(op, 0), axis, sizes.items, sizes.count),
                    sizes.count);
}

static void lower_slice(Builder *b, Op *op)
{
    Value begins = input_of_rank(op, 1, 1);
    set_output(op, 0, slice_block(b, input(op, 0), begins, input_of_rank(op, 2, 1)));
}

/* With `offset`, the ends count from the beginnings. */
static void lower_strided_slice(Builder *b, Op *op)
{
    static const char *const masks[] = {"begin_mask", "end_mask", "shrink_axis_mask",
                                        "ellipsis_mask", "new_axis_mask"};
    Ints strides = const_ints(op, 3);
    Subscript s = {strides.count, input_of_rank(op, 1, 1), .strides = strides.items};
    s.ends = input_of_rank(op, 2, 1);
    if (attr_int(op, "offset", 0))
        s.ends = ir_add(b, s.begins, s.ends);
    uint64_t *bits[] = {&s.no_begin, &s.no_end, &s.indexed, &s.ellipsis, &s.new_axis};
    for (int i = 0; i < COUNT_OF(masks); i++)
        *bits[i] = (uint32_t)attr_int(op, masks[i], 0);
    set_output(op, 0, strided_slice(b, input(op, 0), &s));
}

static void lower_pad(Builder *b, Op *op)
{
    Value x = input(op, 0);
    int64_t zero = is_quantized_output(op, 0) ? output_steps(b, op, 0).zero : 0;
    Value fill = has_input(op, 2) ? scalar_input(b, op, 2) : ir_int(b, x->type, zero);
    Padding padding[MAX_RANK];
    if (padding_input(b, op, 1, rank_of(x), padding))
        set_output(op, 0, ir_pad(b, x, padding, fill));
}

static void lower_mirror_pad(Builder *b, Op *op)
{
    Border border = attr_int(op, "mode", 0) ? BORDER_SYMMETRIC : BORDER_REFLECT;
    Padding padding[MAX_RANK];
    if (padding_input(b, op, 1, rank_of(input(op, 0)), padding))
        set_output(op, 0, mirror_pad(b, input(op, 0), padding, border));
}

static void lower_tile(Builder *b, Op *op)
{
    Shape copies = shape_input(op, 1);
    set_output(op, 0, tiled(b, input(op, 0), copies));
}

static void lower_broadcast_to(Builder *b, Op *op)
{
    Shape shape = shape_input(op, 1);
    set_output(op, 0, ir_broadcast(b, input(op, 0), shape));
}

static void lower_reverse(Builder *b, Op *op)
{
    set_output(op, 0, ir_reverse(b, input(op, 0), const_axes(op, 1, rank_of(input(op, 0)))));
}

static void lower_reverse_sequence(Builder *b, Op *op)
{
    int rank = rank_of(input(op, 0)), time = checked_axis(op, attr_int(op, "seq_dim", 0), rank);
    int batch = checked_axis(op, attr_int(op, "batch_dim", 0), rank);
    set_output(op, 0, reverse_sequences(b, input(op, 0), input(op, 1), time, batch));
}

#define MOVES(op_name, ...) {(op_name), __VA_ARGS__, .accepts = ACCEPTS_PARTS}

const OpDef tflite_array_ops[] = {
    MOVES("BROADCAST_TO", lower_broadcast_to, .inputs = 2, .size_inputs = IN(1)),
    MOVES("CONCATENATION", lower_concatenation, .inputs = ANY_INPUTS),
    MOVES("DENSIFY", lower_identity),
    MOVES("EXPAND_DIMS", lower_expand_dims, .inputs = 2, .const_inputs = IN(1)),
    MOVES("MIRROR_PAD", lower_mirror_pad, .inputs = 2, .size_inputs = IN(1)),
    MOVES("PACK", lower_pack, .inputs = ANY_INPUTS),
    MOVES("PAD", lower_pad, .inputs = 3, .optional_inputs = IN(2), .size_inputs = IN(1)),
    MOVES("PADV2", lower_pad, .inputs = 3, .optional_inputs = IN(2), .size_inputs = IN(1)),
    MOVES("RESHAPE", lower_reshape, .inputs = 2, .optional_inputs = IN(1), .size_inputs = IN(1)),
    MOVES("REVERSE_SEQUENCE", lower_reverse_sequence, .inputs = 2),
    MOVES("REVERSE_V2", lower_reverse, .inputs = 2, .const_inputs = IN(1)),
    MOVES("SLICE", lower_slice, .inputs = 3, .size_inputs = IN(1) | IN(2)),
    MOVES("SPLIT", lower_split, .inputs = 2, .const_inputs = IN(0)),
    MOVES("SPLIT_V", lower_split_v, .inputs = 3, .const_inputs = IN(2), .size_inputs = IN(1)),
    MOVES("SQUEEZE", lower_squeeze),
    MOVES("STRIDED_SLICE", lower_strided_slice, .inputs = 4, .const_inputs = IN(3),
          .size_inputs = IN(1) | IN(2)),
    MOVES("TILE", lower_tile, .inputs = 2, .size_inputs = IN(1)),
    MOVES("TRANSPOSE", lower_transpose, .inputs = 2, .const_inputs = IN(1)),
    MOVES("UNPACK", lower_unpack),
    {0},
};
