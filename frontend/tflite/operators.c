/* Operators' names and options, from TFLite's schema. */
#include "frontend/tflite/flexbuffer.h"
#include "frontend/tflite/reader.h"
#include "registry/tflite/dialect.h"

#include "base/integer.h"

#include <inttypes.h>
#include <string.h>

// clang-format off
static const char *const builtin_names[] = {
    [0] = "ADD", "AVERAGE_POOL_2D", "CONCATENATION", "CONV_2D", "DEPTHWISE_CONV_2D",
    "DEPTH_TO_SPACE", "DEQUANTIZE", "EMBEDDING_LOOKUP", "FLOOR", "FULLY_CONNECTED",
    [10] = "HASHTABLE_LOOKUP", "L2_NORMALIZATION", "L2_POOL_2D", "LOCAL_RESPONSE_NORMALIZATION",
    "LOGISTIC", "LSH_PROJECTION", "LSTM", "MAX_POOL_2D", "MUL", "RELU",
    [20] = "RELU_N1_TO_1", "RELU6", "RESHAPE", "RESIZE_BILINEAR", "RNN", "SOFTMAX",
    "SPACE_TO_DEPTH", "SVDF", "TANH", "CONCAT_EMBEDDINGS",
    [30] = "SKIP_GRAM", "CALL", "CUSTOM", "EMBEDDING_LOOKUP_SPARSE", "PAD",
    "UNIDIRECTIONAL_SEQUENCE_RNN", "GATHER", "BATCH_TO_SPACE_ND", "SPACE_TO_BATCH_ND", "TRANSPOSE",
    [40] = "MEAN", "SUB", "DIV", "SQUEEZE", "UNIDIRECTIONAL_SEQUENCE_LSTM", "STRIDED_SLICE",
    "BIDIRECTIONAL_SEQUENCE_RNN", "EXP", "TOPK_V2", "SPLIT",
    [50] = "LOG_SOFTMAX", "DELEGATE", "BIDIRECTIONAL_SEQUENCE_LSTM", "CAST", "PRELU", "MAXIMUM",
    "ARG_MAX", "MINIMUM", "LESS", "NEG",
    [60] = "PADV2", "GREATER", "GREATER_EQUAL", "LESS_EQUAL", "SELECT", "SLICE", "SIN",
    "TRANSPOSE_CONV", "SPARSE_TO_DENSE", "TILE",
    [70] = "EXPAND_DIMS", "EQUAL", "NOT_EQUAL", "LOG", "SUM", "SQRT", "RSQRT", "SHAPE", "POW",
    "ARG_MIN",
    [80] = "FAKE_QUANT", "REDUCE_PROD", "REDUCE_MAX", "PACK", "LOGICAL_OR", "ONE_HOT",
    "LOGICAL_AND", "LOGICAL_NOT", "UNPACK", "REDUCE_MIN",
    [90] = "FLOOR_DIV", "REDUCE_ANY", "SQUARE", "ZEROS_LIKE", "FILL", "FLOOR_MOD", "RANGE",
    "RESIZE_NEAREST_NEIGHBOR", "LEAKY_RELU", "SQUARED_DIFFERENCE",
    [100] = "MIRROR_PAD", "ABS", "SPLIT_V", "UNIQUE", "CEIL", "REVERSE_V2", "ADD_N", "GATHER_ND",
    "COS", "WHERE",
    [110] = "RANK", "ELU", "REVERSE_SEQUENCE", "MATRIX_DIAG", "QUANTIZE", "MATRIX_SET_DIAG",
    "ROUND", "HARD_SWISH", "IF", "WHILE",
    [120] = "NON_MAX_SUPPRESSION_V4", "NON_MAX_SUPPRESSION_V5", "SCATTER_ND", "SELECT_V2",
    "DENSIFY", "SEGMENT_SUM", "BATCH_MATMUL", "PLACEHOLDER_FOR_GREATER_OP_CODES", "CUMSUM",
    "CALL_ONCE",
    [130] = "BROADCAST_TO", "RFFT2D", "CONV_3D", "IMAG", "REAL", "COMPLEX_ABS", "HASHTABLE",
    "HASHTABLE_FIND", "HASHTABLE_IMPORT", "HASHTABLE_SIZE",
    [140] = "REDUCE_ALL", "CONV_3D_TRANSPOSE", "VAR_HANDLE", "READ_VARIABLE", "ASSIGN_VARIABLE",
    "BROADCAST_ARGS", "RANDOM_STANDARD_NORMAL", "BUCKETIZE", "RANDOM_UNIFORM", "MULTINOMIAL",
    [150] = "GELU", "DYNAMIC_UPDATE_SLICE", "RELU_0_TO_1", "UNSORTED_SEGMENT_PROD",
    "UNSORTED_SEGMENT_MAX", "UNSORTED_SEGMENT_SUM", "ATAN2", "UNSORTED_SEGMENT_MIN", "SIGN",
    "BITCAST",
    [160] = "BITWISE_XOR", "RIGHT_SHIFT", "STABLEHLO_LOGISTIC", "STABLEHLO_ADD", "STABLEHLO_DIVIDE",
    "STABLEHLO_MULTIPLY", "STABLEHLO_MAXIMUM", "STABLEHLO_RESHAPE", "STABLEHLO_CLAMP",
    "STABLEHLO_CONCATENATE",
    [170] = "STABLEHLO_BROADCAST_IN_DIM", "STABLEHLO_CONVOLUTION", "STABLEHLO_SLICE",
    "STABLEHLO_CUSTOM_CALL", "STABLEHLO_REDUCE", "STABLEHLO_ABS", "STABLEHLO_AND",
    "STABLEHLO_COSINE", "STABLEHLO_EXPONENTIAL", "STABLEHLO_FLOOR",
    [180] = "STABLEHLO_LOG", "STABLEHLO_MINIMUM", "STABLEHLO_NEGATE", "STABLEHLO_OR",
    "STABLEHLO_POWER", "STABLEHLO_REMAINDER", "STABLEHLO_RSQRT", "STABLEHLO_SELECT",
    "STABLEHLO_SUBTRACT", "STABLEHLO_TANH",
    [190] = "STABLEHLO_SCATTER", "STABLEHLO_COMPARE", "STABLEHLO_CONVERT",
    "STABLEHLO_DYNAMIC_SLICE", "STABLEHLO_DYNAMIC_UPDATE_SLICE", "STABLEHLO_PAD", "STABLEHLO_IOTA",
    "STABLEHLO_DOT_GENERAL", "STABLEHLO_REDUCE_WINDOW", "STABLEHLO_SORT",
    [200] = "STABLEHLO_WHILE", "STABLEHLO_GATHER", "STABLEHLO_TRANSPOSE", "DILATE",
    "STABLEHLO_RNG_BIT_GENERATOR", "REDUCE_WINDOW", "STABLEHLO_COMPOSITE", "STABLEHLO_SHIFT_LEFT",
    "STABLEHLO_CBRT", "STABLEHLO_CASE",
};
// clang-format on

enum { CUSTOM = 32 };

/* The fields of one member of a union of options, in order. Each is NAME:KIND, or - to skip it:
 *
 *     b  a byte, an enum or a bool     i  int32     l  int64     f  float     s  string
 *     g  the index of a subgraph       a capital: a list of those
 *     o  the same, but only the names of its ops are wanted
 *
 * A field that the file leaves out gives no attr, so the defaults are in the rows. */
typedef struct Options {
    int member;
    const char *fields;
} Options;

static const Options first_union[] = {
    /* Conv2D */
    {1, "padding:b stride_w:i stride_h:i activation:b dilation_w_factor:i "
        "dilation_h_factor:i"},
    /* DepthwiseConv2D */
    {2, "padding:b stride_w:i stride_h:i - activation:b "
        "dilation_w_factor:i dilation_h_factor:i"},
    /* Pool2D */
    {5, "padding:b stride_w:i stride_h:i filter_width:i filter_height:i "
        "activation:b"},
    {6, "rank:i activation:b"},                       /* SVDF */
    {7, "activation:b asymmetric_quantize_inputs:b"}, /* RNN */
    /* FullyConnected */
    {8, "activation:b weights_format:b keep_num_dims:b "
        "asymmetric_quantize_inputs:b"},
    {9, "beta:f"},                          /* Softmax */
    {10, "axis:i activation:b"},            /* Concatenation */
    {11, "activation:b"},                   /* Add */
    {12, "activation:b"},                   /* L2Norm */
    {13, "radius:i bias:f alpha:f beta:f"}, /* LocalResponseNormalization */
    {14,
     "activation:b cell_clip:f proj_clip:f kernel_type:b asymmetric_quantize_inputs:b"}, /* LSTM */
    {15, "- - align_corners:b half_pixel_centers:b"},               /* ResizeBilinear */
    {17, "new_shape:I"},                                            /* Reshape */
    {19, "block_size:i"},                                           /* SpaceToDepth */
    {20, "combiner:b"},                                             /* EmbeddingLookupSparse */
    {21, "activation:b"},                                           /* Mul */
    {23, "axis:i batch_dims:i"},                                    /* Gather */
    {27, "keep_dims:b"},                                            /* Reducer */
    {28, "activation:b"},                                           /* Sub */
    {29, "activation:b"},                                           /* Div */
    {30, "squeeze_dims:I"},                                         /* Squeeze */
    {31, "time_major:b activation:b asymmetric_quantize_inputs:b"}, /* SequenceRNN */
    /* StridedSlice */
    {32, "begin_mask:i end_mask:i ellipsis_mask:i new_axis_mask:i "
         "shrink_axis_mask:i offset:b"},
    {49, "padding:b stride_w:i stride_h:i activation:b"}, /* TransposeConv */
    {58, "min:f max:f num_bits:i narrow_range:b"},        /* FakeQuant */
    {59, "- axis:i"},                                     /* Pack */
    {61, "axis:i"},                                       /* OneHot */
    {64, "- axis:i"},                                     /* Unpack */
    /* BidirectionalSequenceLSTM */
    {69, "activation:b cell_clip:f proj_clip:f "
         "merge_outputs:b time_major:b asymmetric_quantize_inputs:b"},
    /* BidirectionalSequenceRNN */
    {70, "time_major:b activation:b merge_outputs:b asymmetric_quantize_inputs:b"},
    /* UnidirectionalSequenceLSTM */
    {71, "activation:b cell_clip:f proj_clip:f "
         "time_major:b asymmetric_quantize_inputs:b"},
    {74, "align_corners:b half_pixel_centers:b"},          /* ResizeNearestNeighbor */
    {75, "alpha:f"},                                       /* LeakyRelu */
    {77, "mode:b"},                                        /* MirrorPad */
    {87, "seq_dim:i batch_dim:i"},                         /* ReverseSequence */
    {92, "then:g else:g"},                                 /* If */
    {93, "cond:g body:g"},                                 /* While */
    {94, "block_size:i"},                                  /* DepthToSpace */
    {101, "adj_x:b adj_y:b asymmetric_quantize_inputs:b"}, /* BatchMatMul */
    {102, "exclusive:b reverse:b"},                        /* Cumsum */
    {103, "init_subgraph_index:i"},                        /* CallOnce */
    /* Conv3D */
    {106, "padding:b stride_d:i stride_w:i stride_h:i activation:b "
          "dilation_d_factor:i dilation_w_factor:i dilation_h_factor:i"},
    {111, "container:s shared_name:s"}, /* VarHandle */
    {114, "seed:l seed2:l"},            /* Random */
    {115, "boundaries:F"},              /* Bucketize */
    {116, "approximate:b"},             /* Gelu */
    {0},
};

static const Options second_union[] = {
    /* StablehloScatter */
    {7, "- update_window_dims:L inserted_window_dims:L "
        "scatter_dims_to_operand_dims:L index_vector_dim:l - "
        "update_computation:o"},
    {10, "edge_padding_low:L edge_padding_high:L interior_padding:L"}, /* StablehloPad */
    /* StablehloReduceWindow */
    {13, "window_dimensions:L window_strides:L "
         "base_dilations:L window_dilations:L padding:L body:o"},
    /* StablehloGather */
    {16, "offset_dims:L collapsed_slice_dims:L start_index_map:L "
         "index_vector_dim:l slice_sizes:L"},
    {20, "reduce_function:i"}, /* ReduceWindow */
    {21, "- decomposition:g"}, /* StableHLOComposite */
    {23, "branches:G"},        /* StablehloCase */
    {0},
};

/* A custom op must not pass for a built-in one, or for a node or a function of the reader's. */
static bool is_reserved(const char *name)
{
    for (int i = 0; i < COUNT_OF(builtin_names); i++)
        if (!strcmp(name, builtin_names[i]))
            return true;
    return !*name || *name == '_' || strchr(name, ' ');
}

const char *tflite_op_name(FlatTable code)
{
    enum { OLD_BUILTIN_CODE, CUSTOM_CODE, VERSION, BUILTIN_CODE };
    Arena *arena = code.in->diag->arena;
    int64_t number =
        max_int(flat_signed(code, OLD_BUILTIN_CODE, 1), flat_signed(code, BUILTIN_CODE, 4));
    if (number < 0 || number >= COUNT_OF(builtin_names))
        return arena_printf(arena, "built-in op %" PRId64, number);
    if (number != CUSTOM)
        return builtin_names[number];
    const char *name = flat_string(code, CUSTOM_CODE);
    return is_reserved(name) ? arena_printf(arena, "custom op '%s'", name) : name;
}

const char *tflite_op_of(TfliteReader *r, FlatTable operation)
{
    uint64_t code = flat_unsigned(operation, 0, 4);
    if (code < (uint64_t)r->ops.count)
        return r->ops.items[code];
    flat_fail(r->in, "it refers to operator code %" PRIu64 ", but has %d", code, r->ops.count);
    return "";
}

static Attr read_list(TfliteReader *r, FlatTable options, int field, char kind)
{
    FlatVector vector = flat_vector(options, field, kind == 'L' ? 8 : 4);
    if (kind == 'F')
        return (Attr){NULL, ATTR_FLOAT, true, vector.count, .floats = flat_floats(vector)};
    const int64_t *ints = flat_ints(vector);
    if (kind != 'G')
        return (Attr){NULL, ATTR_INT, true, vector.count, .ints = ints};
    FunctionRef *functions = NEW_ARRAY(r->arena, FunctionRef, vector.count);
    for (int i = 0; i < vector.count; i++)
        functions[i] = tflite_function(r, ints[i]);
    return (Attr){NULL, ATTR_FUNCTION, true, vector.count, .functions = functions};
}

/* Joined by spaces. */
static const char *ops_in(TfliteReader *r, int64_t subgraph)
{
    enum { OPERATORS = 3 };
    FlatVector operators =
        flat_tables(flat_table_at(r->subgraphs, subgraph, "subgraph"), OPERATORS);
    Text names = {.arena = r->arena};
    for (int i = 0; i < operators.count && i < 2; i++)
        text_printf(&names, "%s%s", i ? " " : "",
                    tflite_op_of(r, flat_table_at(operators, i, "operator")));
    return text_string(&names);
}

static Attr read_field(TfliteReader *r, FlatTable options, int field, char kind)
{
    if (strchr("ILFG", kind))
        return read_list(r, options, field, kind);
    if (kind == 'f') {
        float real = flat_float(options, field);
        return (Attr){NULL, ATTR_FLOAT, .count = 1, .floats = COPY_ARRAY(r->arena, &real, 1)};
    }
    if (kind == 's' || kind == 'o') {
        Bytes text = bytes_of(kind == 's' ? flat_string(options, field)
                                          : ops_in(r, flat_signed(options, field, 4)));
        return (Attr){NULL, ATTR_STRING, .count = 1, .strings = COPY_ARRAY(r->arena, &text, 1)};
    }
    int64_t number = flat_signed(options, field, kind == 'b' ? 1 : kind == 'l' ? 8 : 4);
    if (kind != 'g')
        return (Attr){NULL, ATTR_INT, .count = 1, .ints = COPY_ARRAY(r->arena, &number, 1)};
    FunctionRef function = tflite_function(r, number);
    return (Attr){NULL, ATTR_FUNCTION, .count = 1, .functions = COPY_ARRAY(r->arena, &function, 1)};
}

/* A union takes two fields: which member it holds, and then that table. */
static void read_union(TfliteReader *r, FlatTable operation, int first, const Options *members,
                       Node *node)
{
    while (members->member && members->member != (int)flat_unsigned(operation, first, 1))
        members++;
    FlatTable options = flat_table(operation, first + 1);
    const char *rest = members->member ? members->fields : "";
    for (int field = 0; *rest; field++) {
        int size = (int)strcspn(rest, " ");
        char kind = rest[size - 1];
        if (kind == 'g' || kind == 'o' || (kind != '-' && flat_has(options, field))) {
            Attr attr = read_field(r, options, field, kind);
            attr.name = arena_printf(r->arena, "%.*s", size - 2, rest);
            PUSH(r->arena, node->attrs, attr);
        }
        rest += size + (rest[size] == ' ');
    }
}

void tflite_read_options(TfliteReader *r, FlatTable operation, Node *node)
{
    enum { OPTIONS = 3, CUSTOM_OPTIONS = 5, LARGE_OFFSET = 9, LARGE_SIZE, SECOND_OPTIONS };
    if (strcmp(node->op, DETECTION_OP)) {
        read_union(r, operation, OPTIONS, first_union, node);
        read_union(r, operation, SECOND_OPTIONS, second_union, node);
        return;
    }
    uint64_t offset = flat_unsigned(operation, LARGE_OFFSET, 8);
    Bytes custom = offset > 1 ? flat_range(r->in, offset, flat_unsigned(operation, LARGE_SIZE, 8))
                              : flat_bytes(operation, CUSTOM_OPTIONS);
    if (!flexbuffer_read_numbers(r->arena, custom, &node->attrs))
        flat_fail(r->in, "the options of node '%s' (%s) are not a map", node->name, node->op);
}
