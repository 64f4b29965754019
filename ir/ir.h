// clang-format off
/* The IR: pure instructions on dense tensors, in regions. An instruction is its own value.
 * Operands, and the definitions of the symbols that an instruction mentions, come before it, in
 * its region or an enclosing one. Checks are the only effects: nothing moves above one.
 *
 * With x = in[0], and I an index into the result:
 *
 *   round      ties go to even
 *   add, ...   integers wrap. Integer div and rem truncate; by zero they give 0, and MIN / -1 wraps.
 *              Float rem is fmod. min and max give NaN if either operand is NaN. Shift counts are
 *              clamped to the type's width less one; a right shift keeps a sign
 *   eq, ...    bool; only `ne` is true of NaN
 *   select     in[0][I] ? in[1][I] : in[2][I]
 *   convert    as C converts; to bool is != 0. A float goes to int32 (for narrower types too, which
 *              then wrap) or to int64 (for uint32 too), and NaN or a value out of that range gives
 *              its minimum, as on x86. uint64 also covers its upper half
 *   bitcast    the same bits, as a type of the same size
 *   quantize   round(x / in[1]) + in[2], saturated to in[2]'s type, which has 8 or 16 bits. x and
 *              in[1] are float32, and NaN gives the least value
 *   dequantize float32(x - in[2]) * in[1]; the difference of up to 16 bits is exact, and others wrap
 *   rescale    x * in[1] * 2^(in[2] - 31) in int32, with gemmlowp's two roundings: x is shifted left,
 *              the high half of the doubled product is rounded upwards, and that is shifted right with
 *              ties away from zero. in[2] is clamped to 31 each way
 *   peek       the byte at the uint64 address x where the bool in[1] holds, and elsewhere 0. It reads
 *              the strings that the caller gives, and in[1] must keep it within those
 *   parameter  argument `index` of its region
 *   constant   `literal`
 *   iota       I[axis]
 *   dims       a literal whose elements are `dims`; the shape is static
 *   broadcast  same rank; each axis of x has the result's size or 1, perhaps known only at run time
 *   reshape    the same elements in the same order
 *   transpose  result axis a is axis permutation[a] of x
 *   slice      x[start + I * stride], always within x; a stride may be negative
 *   pad        x within `padding`, filled with the scalar in[1]
 *   concat     all operands, along `axis`
 *   gather     x[P(I)], where `picks` gives P; positions are clamped into x
 *   scatter    x, after x[P(J)] = combine(x[P(J)], in[1][J]) for each J in row-major order;
 *              positions outside x are skipped
 *   argsort    int32 positions that sort the last axis upwards, stably, with NaN last; the
 *              result's last size may be smaller, and then it has only the first of them
 *   fourier    [2, outer, kept, inner]: both parts of the lowest frequencies of the signals
 *              in[1] + i in[2], which are [outer, n, inner]; without in[2] they are real. x is
 *              [n, 2], and must hold the powers of exp(-2 pi i / n)
 *   reduce     `combine` over the axes `reduced`, which become 1
 *   window     x is [batch, spatial..., channels]; `combine` over `windows`, skipping padding;
 *              min and max skip NaN too
 *   scan       inclusive running `combine` along `axis`
 *   dot        [batch..., m, k] by [batch..., k, n]
 *   conv       [batch, spatial..., groups * in] by [window..., in, groups * out], over `windows`
 *              Operands of both may be narrower than the sums; see ProductOperand
 *   attention  softmax(logits) * gate, times the values; see AttentionOperand
 *   pack       x itself, stored in the `panels` that a product's kernel streams
 *   tile_transform  one half of Winograd's convolution; see Transform
 *   size       defines `symbol` as the int64 scalar x, which an earlier check keeps in its range
 *   check      fails the run with `message` unless the bool scalar x is true
 *   while      x says whether to begin, and the other operands are the first state. The region
 *              takes the state, and yields whether to go on, then the next state, of the same shapes
 *   case       runs region x, an int32 scalar, or the last if there is none such. Regions take no
 *              parameters, and yield the same types and shapes
 *   result     value `index` of x: a while's last state, or what a case yields. It follows x
 *
 * Half and bfloat16 meet only select, convert, bitcast, sources, movement, gather, a scatter that
 * replaces, and control. */
// clang-format on
#pragma once

#include "ir/literal.h"
#include "ir/opcode.h"

typedef struct Inst Inst;
typedef struct Region Region;
typedef Inst *Value;

typedef struct Range {
    Dim start;
    int64_t stride;
} Range;

/* None is negative. `interior` elements go between neighbours. */
typedef struct Padding {
    Dim low, high;
    int64_t interior;
} Padding;

/* One spatial axis: output o reads position o * stride + tap * dilation - low for each tap below
 * `size`, of the input with its elements `spacing` apart. Pads may be negative. The output's size
 * is max(0, (spaced input + low + high - (size - 1) * dilation - 1) / stride + 1). */
typedef struct Window {
    Dim size, low, high;
    int64_t stride, dilation, spacing; /* at least 1; only conv may have spacing above 1 */
} Window;

enum { NONE = -1 };

/* The position on one axis of x, at index I: I[axis] + in[operand][I]; a NONE counts as 0. Index
 * operands are int32 or int64, and have the shape that I ranges over. */
typedef struct Pick {
    int axis, operand;
} Pick;

/* A product has three types: its inputs', its weights' and its sums', to which both are converted.
 * The pass `narrow` makes them differ, and may add the later operands, which are matrices. Those
 * cut the depth into equal blocks, so only a dot of matrices has several. With b for k's block,
 *
 *     3 operands   result[m, n] = sum over k of x[m, k] * (w[k, n] - zeros[0, n])
 *     4 operands                  sum over k of x[m, k] * (w[k, n] - zeros[b, n]) * scales[b, n]
 *     6 operands                  sum over b of row_scales[m, b] * scales[b, n] *
 *                                   ((sum over b's k of x[m, k] * w[k, n])
 *                                    - row_sums[m, b] * zeros[b, n])
 *
 * In the last, all but the scales are integers, and the rows' blocks may divide the weights'.
 * `zeros` may be one element for all. */
typedef enum ProductOperand {
    PRODUCT_ZEROS = 2,
    PRODUCT_SCALES,
    PRODUCT_ROW_SCALES,
    PRODUCT_ROW_SUMS,
    PRODUCT_OPERANDS,
} ProductOperand;

/* For each query i and key j of one head:
 *
 *     scores[i, j]  = queries[i] . keys[j], or its tanh where `is_capped`
 *     logits[i, j]  = (keep[i, j] ? scores[i, j] * factor[i, j] : 0) + bias[i, j]
 *     weights[i, j] = softmax(logits[i])[j] * gate[i, j]
 *     result[i]     = sum over j of weights[i, j] * values[j]
 *
 * All have one rank. Positions run along `axis`, the last axis has the features, or in the four
 * masks the keys, and the other axes choose the head. With `zeroes_nan`, a softmax that gives NaN
 * gives zeros instead. */
typedef enum AttentionOperand {
    ATTENTION_QUERIES,
    ATTENTION_KEYS,
    ATTENTION_VALUES,
    ATTENTION_KEEP,
    ATTENTION_BIAS,
    ATTENTION_FACTOR,
    ATTENTION_GATE,
    ATTENTION_OPERANDS,
} AttentionOperand;

/* Sees x as [batch, depth, groups * columns], where the batch is its first `batch_rank` axes, and
 * stores it as [batch, groups, panel, depth, width], padded with zeros.
 *
 * For an instruction that multiplies several positions of the depth at once, each column keeps
 * `run` of them side by side: [..., depth / run, width, run]. With nibbles, a byte's high half
 * holds the element that is one run deeper than its low half's, and int8 is stored with 8 added. */
typedef struct Panels {
    int batch_rank, groups, width;
    int run; /* 0 counts as 1 */
    int has_nibbles;
} Panels;

/* Applies `matrix`, [to, from], along both axes of square tiles.
 * Into tiles: [n, h, w, c] becomes [n, rows, columns, to * to * c]. Tile (r, s) covers `from`
 * positions from (r * step - top, s * step - left), and reads zeros outside the image.
 * Out of tiles: [n, rows, columns, from * from * c] becomes [n, h, w, c]. Tile (r, s) gives `to`
 * positions from (r * to, s * to), of which those outside the image are dropped. in[1] and in[2]
 * are the image and the filter whose convolution, padded by `top` and `left`, this result is. Its
 * kernel computes from them any tile that the transforms may have spoiled. */
typedef struct Transform {
    const Literal *matrix; /* float64 */
    bool into_tiles;
    int64_t step;
    Dim top, left;
} Transform;

/* The node that an instruction came from. */
typedef struct Origin {
    const char *node, *op;
} Origin;

struct Inst {
    Opcode op;
    Type type;
    int id; /* unique in the program, and below its inst_count */
    int in_count;
    Value *in;
    ARRAY(Region *) regions; /* near the head, which is all that a walk of a large program reads */
    Inst *next, *previous;
    Region *region;
    const Origin *origin; /* may be NULL */

    /* add, mul, min, max, and, or; for a scatter also OP_SELECT, which replaces */
    Opcode combine;
    int groups;
    /* A conv or a tile_transform whose filter a pass has filled out with -0. Such a weight, a hole,
     * is left out of the sums, so it spreads no NaN. */
    bool has_holes;
    /* The two ways in which an integer conv meets a zero point. One with a single input channel in
     * each of several groups subtracts `input_zero` from its input. Any other reads `fill` on its
     * padding, and leaves the subtraction to its bias. */
    int input_zero, fill;
    bool is_capped, zeroes_nan; /* attention */
    union {
        int index, axis;
        AxisSet reduced;
        const Literal *literal;
        const Dim *dims;
        const int *permutation;
        const Range *ranges;
        const Padding *padding;
        const Pick *picks;     /* one for each axis of x */
        const Window *windows; /* one for each spatial axis */
        const Panels *panels;
        const Transform *transform;
        Symbol *symbol;
        const char *message;
    };
    Shape shape; /* scalar, and meaningless, for size, check, while and case */
};

typedef ARRAY(Value) Values;

struct Region {
    Inst *owner; /* NULL for the program's body */
    Inst *first, *last;
    Values parameters; /* also among the instructions, at their head */
    Values yields;
};

#define EACH_INST(inst, region) for (Inst * (inst) = (region)->first; (inst); (inst) = (inst)->next)

/* A variable that stands for an output and the input that it becomes in the next call. */
typedef struct CarriedState {
    const char *output;
    int axis;                /* along which only a first part is in use; or NONE */
    Dim length, next_length; /* of that part, before and after this program runs */
    bool is_appended_to;     /* no write touches an element that an earlier value is read at */
} CarriedState;

/* A tensor that the caller sees. */
typedef struct Port {
    const char *name;            /* the tensor, signature key or variable */
    const char *alias;           /* the config's name for it, or NULL */
    bool is_complex;             /* its value has a last axis of 2 that the caller's shape lacks */
    bool is_string;              /* so has this: an address and a length */
    bool is_read_only;           /* variables: the config says so */
    bool is_seed;                /* variables: only there to vary random numbers */
    const CarriedState *carried; /* variables; or NULL */
    double scale;                /* of a quantised one: real = (integer - zero_point) * scale */
    int64_t zero_point;
    Value value;            /* inputs and variables: the parameter */
    const Literal *initial; /* variables: what reset stores; NULL means zeros */
} Port;

typedef ARRAY(Port) Ports;

/* A shape of the port's value, as the caller sees it. */
static inline Shape port_shape(const Port *port, Shape stored)
{
    return shape_range(stored, 0, stored.rank - (port->is_complex || port->is_string));
}

/* The body takes the inputs and then the variables, and yields the outputs and then the variables'
 * next values. Variables have static shapes. */
typedef struct Program {
    Arena *arena;
    struct Module *module; /* or NULL */
    const char *key;       /* its signature's, where the module has several entry points */
    DimPool *pool;
    Region *body;
    int inst_count;
    ARRAY(Symbol *) entry_symbols; /* in the order of model_args.dims */
    Ports inputs, outputs, variables;
    ARRAY(const char *) limits; /* legal sizes for which a run can only give a status */
    int64_t fold_room;          /* bytes that folding may still add; 0 until it first runs */
} Program;

Program *program_create(Arena *arena);

/* Calls `visit` on each Dim in the instruction's shape and attributes. */
void inst_each_dim(const Inst *inst, void (*visit)(Dim dim, void *context), void *context);

bool inst_is_static(const Inst *inst);

/* Replaces each of those with what `map` returns. Attributes are copied, as others may
 * share them. */
void inst_map_dims(Arena *arena, Inst *inst, Dim (*map)(Dim dim, void *context), void *context);

/* Appends bytes that are equal exactly where two instructions compute the same function of their
 * operands: opcode, type, shape and attributes. Not for constants or instructions with regions. */
void inst_describe(const Inst *inst, Text *key);

/* Links it before `before`, or for NULL at the end. */
void inst_insert(Inst *inst, Region *region, Inst *before);
void inst_remove(Inst *inst);

/* Whether `region` belongs to `owner`, or to an instruction at any depth inside it. */
bool region_is_within(const Region *region, const Inst *owner);

/* The one value of a constant whose elements are all equal, seen through broadcasts and reshapes,
 * as element 0 of the returned literal. NULL for any other value. */
const Literal *value_as_splat(Value value);
/* Whether every element is the constant `number`. Zero matches either sign. */
bool is_splat_of(Value value, double number);

bool window_skips_nan(Opcode combine, Type type);

/* What `combine` leaves any element unchanged with, as a scalar: infinities for min and max. */
Literal *combine_identity(Arena *arena, Opcode combine, Type type);
