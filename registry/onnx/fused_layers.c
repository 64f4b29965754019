/* The norms, activations and products that ONNX Runtime's tools fuse, in the
 * domain com.microsoft. */
#include "compose/activation.h"
#include "compose/gather.h"
#include "compose/indexing.h"
#include "compose/matmul.h"
#include "compose/normalization.h"
#include "registry/common.h"
#include "registry/onnx/common.h"

static void lower_biased_activation(Builder *b, Op *op)
{
    Activation f = {(ActivationKind)op->def->tag, attr_float(op, "alpha", 1.702F)};
    set_narrowed_output(b, op, 0, activate(b, plus_input(b, op, wide_input(b, op, 0), 1), f));
}

enum { CENTRED, SIMPLIFIED };

static LayerNorm normalized(Builder *b, Op *op, Value x, int scale)
{
    NormOptions options = {attr_float(op, "epsilon", 1e-12F), spread_input(b, op, scale, x)};
    AxisSet last = AXIS(rank_of(x)) >> 1;
    if (op->def->tag == SIMPLIFIED)
        return rms_norm(b, x, last, options);
    options.offset = spread_input(b, op, scale + 1, x);
    return layer_norm(b, x, last, options);
}

static void lower_skip_normalization(Builder *b, Op *op)
{
    enum { X, SKIP, SCALE };
    int bias = op->def->tag == SIMPLIFIED ? SCALE + 1 : SCALE + 2;
    Value sum = plus_input(b, op, plus_input(b, op, wide_input(b, op, X), SKIP), bias);
    LayerNorm norm = normalized(b, op, sum, SCALE);
    Value mean = norm.mean ? norm.mean : ir_full(b, TYPE_F32, norm.inverse_deviation->shape, 0);
    set_narrowed_output(b, op, 0, norm.y);
    set_output(op, 1, ir_convert(b, mean, TYPE_F32));
    set_output(op, 2, ir_convert(b, norm.inverse_deviation, TYPE_F32));
    set_narrowed_output(b, op, 3, sum);
}

static Value embedded(Builder *b, Op *op, int table, Value ids)
{
    return ir_widen(b, gather_slices(b, input_of_rank(op, table, 2), ids, (GatherOptions){0}));
}

/* BERT's first layer. Output 1 counts each example's tokens. */
static void lower_embed_normalization(Builder *b, Op *op)
{
    enum { IDS, SEGMENT_IDS, WORDS, POSITIONS, SEGMENTS, SCALE, OFFSET, MASK, POSITION_IDS };
    Value ids = input_of_rank(op, IDS, 2), sum = embedded(b, op, WORDS, ids);
    Value positions = has_input(op, POSITION_IDS)
                          ? input_of_rank(op, POSITION_IDS, 2)
                          : positions_along(b, TYPE_I32, dim_of(ids, 1), 1, 2);
    sum = ir_add(b, sum, ir_broadcast(b, embedded(b, op, POSITIONS, positions), sum->shape));
    if (has_input(op, SEGMENT_IDS)) {
        Value segments = ir_ensure_shape(b, input(op, SEGMENT_IDS), ids->shape);
        sum = ir_add(b, sum, embedded(b, op, SEGMENTS, segments));
    }
    Value mask = has_input(op, MASK) ? ir_ensure_shape(b, input(op, MASK), ids->shape)
                                     : ir_full(b, TYPE_I32, ids->shape, 0);
    Type type = input(op, WORDS)->type;
    set_output(op, 0, ir_convert(b, normalized(b, op, sum, SCALE).y, type));
    set_output(op, 1, ir_reduce_away(b, OP_ADD, FORMULA(b, "int32(mask == 1)", mask), AXIS(1)));
    set_output(op, 2, ir_convert(b, sum, type));
}

/* With its batch transposed, a factor's rows come first: [rows, batch..., columns]. */
static Value fused_factor(Builder *b, Op *op, int index, const char *batch_flag, const char *flag)
{
    Value x = wide_input(b, op, index);
    if (rank_of(x) > 2 && attr_flag(op, batch_flag, false))
        x = ir_move_axis(b, x, 0, rank_of(x) - 2);
    return rank_of(x) > 1 && attr_flag(op, flag, false) ? matrix_transpose(b, x) : x;
}

static void lower_fused_matmul(Builder *b, Op *op)
{
    Value left = fused_factor(b, op, 0, "transBatchA", "transA");
    Value y = matmul(b, left, fused_factor(b, op, 1, "transBatchB", "transB"));
    set_narrowed_output(b, op, 0, ir_mul(b, y, attr_like(op, "alpha", 1, y)));
}

#define SKIP_OUTPUTS "output mean inv_std_var input_skip_bias_sum"

const OpDef onnx_fused_layers_ops[] = {
    {"com.microsoft.BiasGelu", lower_biased_activation, ACTIVATION_GELU, .inputs = 2},
    {"com.microsoft.EmbedLayerNormalization", lower_embed_normalization, CENTRED, .inputs = 9,
     .optional_inputs = IN(1) | IN(4) | IN_FROM(7), .outputs = "output mask_index embedding_sum"},
    {"com.microsoft.FastGelu", lower_biased_activation, ACTIVATION_GELU_TANH, .inputs = 2,
     .optional_inputs = IN(1)},
    {"com.microsoft.FusedMatMul", lower_fused_matmul, .inputs = 2},
    {"com.microsoft.Gelu", lower_biased_activation, ACTIVATION_GELU},
    {"com.microsoft.QuickGelu", lower_biased_activation, ACTIVATION_SWISH},
    {"com.microsoft.SkipLayerNormalization", lower_skip_normalization, CENTRED, .inputs = 5,
     .optional_inputs = IN_FROM(3), .outputs = SKIP_OUTPUTS},
    {"com.microsoft.SkipSimplifiedLayerNormalization", lower_skip_normalization, SIMPLIFIED,
     .inputs = 4, .optional_inputs = IN(3), .outputs = SKIP_OUTPUTS},
    {0},
};
