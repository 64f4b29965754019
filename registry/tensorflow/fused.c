/* Ops that TensorFlow's graph optimisers write in place of several others. Fusion happens later, on
 * the IR, so each is just those ops again. */
#include "registry/common.h"
#include "registry/context.h"

#include <string.h>

#define VALUES(...) (Value[]){__VA_ARGS__}, COUNT_OF(((Value[]){__VA_ARGS__}))

/* The first output of another op, which sees this node's attrs and, unless NULL, one more. */
static Value apply(Builder *b, Op *op, const char *name, const Attr *extra, const Value *inputs,
                   int count)
{
    Node node = *op->node;
    node.attrs = (Attrs){0};
    EACH (attr, op->node->attrs)
        PUSH(b->arena, node.attrs, *attr);
    if (extra)
        PUSH(b->arena, node.attrs, *extra);
    Item *items = NEW_ARRAY(b->arena, Item, count);
    for (int i = 0; i < count; i++)
        items[i] = tensor_item(inputs[i]);
    Context *context = context_of(op);
    struct Operands operands = {context, op->operands->scope, op->operands->call_attrs, items};
    lower_op(&(Op){&node, NULL, count, &operands}, registry_rows(context->registry, name));
    if (!operands.outputs.count || operands.outputs.items[0].kind != ITEM_TENSOR)
        return ir_fail(b, "'%s' gives no tensor", name);
    return ir_failed(b) ? b->poison : operands.outputs.items[0].value;
}

static Value activate(Builder *b, Op *op, const char *name, Value x)
{
    static const char *const plain[] = {"Elu", "LeakyRelu", "Relu", "Relu6", "Sigmoid", "Tanh"};
    float leak = attr_float(op, "leakyrelu_alpha", 0.2F);
    Attr alpha = {"alpha", ATTR_FLOAT, .count = 1, .floats = &leak};
    for (int i = 0; i < COUNT_OF(plain); i++)
        if (!strcmp(name, plain[i]))
            return apply(b, op, name, &alpha, &x, 1);
    if (!strcmp(name, "GeluExact"))
        return FORMULA(b, "0.5 * x * (1 + erf(x * sqrt(0.5)))", x);
    if (!strcmp(name, "GeluApproximate"))
        return FORMULA(b, "0.5 * x * (1 + tanh(sqrt(2 / pi) * (x + 0.044715 * x * x * x)))", x);
    if (strcmp(name, "Identity") != 0)
        ir_fail(b, "the fused op '%s' is not supported; save the graph before it is optimised",
                name);
    return x;
}

/* Scale, offset, mean and variance are the inputs from `first` on. */
static Value batch_norm(Builder *b, Op *op, Value x, int first)
{
    Value inputs[5] = {x};
    for (int i = 0; i < 4; i++)
        inputs[i + 1] = input(op, first + i);
    Attr inference = {"is_training", ATTR_BOOL, .count = 1, .bools = (bool[]){false}};
    return apply(b, op, "FusedBatchNorm", &inference, inputs, COUNT_OF(inputs));
}

/* The product that the name gives, then each of `fused_ops`, which take the other inputs
 * in turn. */
static void lower_fused_product(Builder *b, Op *op)
{
    Value x = input(op, 0), weights = input(op, 1);
    Value y =
        apply(b, op, strstr(op->def->name, "Fused") + strlen("Fused"), NULL, VALUES(x, weights));
    const Attr *steps = find_attr(op, "fused_ops", ATTR_STRING, true);
    for (int i = 0, next = 2; steps && i < steps->count; i++) {
        const char *name = steps->strings[i].data;
        if (!strcmp(name, "FusedBatchNorm")) {
            y = batch_norm(b, op, y, next);
            next += 4;
        } else if (!strcmp(name, "BiasAdd") || !strcmp(name, "Add")) {
            Value term = input(op, next++);
            y = apply(b, op, name, NULL, VALUES(y, term));
        } else if (!strcmp(name, "Prelu")) {
            Value slope = input(op, next++);
            y = FORMULA(b, "y < 0 ? y * slope : y", y, slope);
        } else {
            y = activate(b, op, name, y);
        }
    }
    set_output(op, 0, y);
}

static void lower_unary_chain(Builder *b, Op *op)
{
    const Attr *names = find_attr(op, "op_names", ATTR_STRING, true);
    Value x = input(op, 0);
    for (int i = 0; names && i < names->count; i++) {
        const char *name = names->strings[i].data;
        const OpDef *row = registry_find(context_of(op)->registry, name);
        bool is_unary = row && op_input_count(row) == 1 && !row->outputs && row != op->def &&
                        row->flow == FLOW_NONE && !row->const_inputs && !row->size_inputs;
        x = is_unary ? apply(b, op, name, NULL, &x, 1) : ir_fail(b, "'%s' is not a unary op", name);
    }
    set_output(op, 0, x);
}

/* The paddings and the filter are the last two inputs. */
static void pad_and_convolve(Builder *b, Op *op, Value x)
{
    Value paddings = input(op, op->input_count - 2), filter = input(op, op->input_count - 1);
    x = apply(b, op, "MirrorPad", NULL, VALUES(x, paddings));
    set_output(op, 0, apply(b, op, "Conv2D", NULL, VALUES(x, filter)));
}

static void lower_pad_conv(Builder *b, Op *op)
{
    pad_and_convolve(b, op, input(op, 0));
}

static void lower_resize_pad_conv(Builder *b, Op *op)
{
    Value x = input(op, 0), size = input(op, 1);
    bool aligns = attr_bool(op, "resize_align_corners", false);
    Attr corners = {"align_corners", ATTR_BOOL, .count = 1, .bools = &aligns};
    Value resized = apply(b, op, "ResizeBilinear", &corners, VALUES(x, size));
    pad_and_convolve(b, op, ir_convert(b, resized, x->type));
}

const OpDef fused_ops[] = {
    {"FusedPadConv2D", lower_pad_conv, .inputs = 3, .size_inputs = IN(1)},
    {"FusedResizeAndPadConv2D", lower_resize_pad_conv, .inputs = 4, .size_inputs = IN(1) | IN(2)},
    {"_FusedConv2D", lower_fused_product, .inputs = ANY_INPUTS},
    {"_FusedDepthwiseConv2dNative", lower_fused_product, .inputs = ANY_INPUTS},
    {"_FusedMatMul", lower_fused_product, .inputs = ANY_INPUTS},
    {"_UnaryOpsComposition", lower_unary_chain},
    /* TensorFlow.js's converter writes these. */
    {"FusedDepthwiseConv2dNative", lower_fused_product, .inputs = ANY_INPUTS},
    {"Prelu", lower_formula, .inputs = 2, .formula = "x < 0 ? x * y : x"},
    {0},
};
