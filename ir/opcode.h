/* The primitives, and the facts about each that the verifier, the passes and the plan ask for. Each
 * is defined for all inputs, so no data can make generated code trap. ir.h gives their meanings,
 * and the evaluator is their exact definition. The order of the rows means nothing. */
#pragma once

#include "ir/type.h"

typedef enum Trait {
    /* What kind it is. A source, which has no operands, is none of these. */
    TRAIT_ELEMENTWISE = 1 << 0, /* all operands have its shape, and are read at its own index */
    TRAIT_MOVES = 1 << 1,       /* each element is a copy of one element of an operand */
    TRAIT_HERO = 1 << 2,        /* it shapes its kernel's loops, so a kernel has at most one */
    TRAIT_CONTROL = 1 << 3,     /* it is no function of its operands' elements alone */

    /* Its form. */
    TRAIT_NO_TENSOR = 1 << 4,  /* its own type and shape mean nothing */
    TRAIT_RETYPES = 1 << 5,    /* its type may differ from its first operand's */
    TRAIT_HALVES = 1 << 6,     /* it takes half and bfloat16 too */
    TRAIT_KEEPS_RANK = 1 << 7, /* the verifier checks it axis by axis against its first operand */
    TRAIT_COMBINES = 1 << 8,   /* it has the attribute `combine` */

    /* Its algebra. */
    TRAIT_COMMUTES = 1 << 9,
    TRAIT_COMPARES = 1 << 10, /* it gives bool */
    TRAIT_ROUNDS = 1 << 11,   /* it gives whole numbers */
    TRAIT_RATIONAL = 1 << 12, /* add, sub, mul or div */

    /* How it is compiled. */
    TRAIT_EAGER = 1 << 13,    /* the builder folds it at once where it is small */
    TRAIT_COMPUTES = 1 << 14, /* its steps count as flops */
    TRAIT_FREE = 1 << 15,     /* it takes no time */
    TRAIT_EPILOGUE = 1 << 16, /* its kernel can go on to compute what follows it */
} Trait;

/* X(enumerator, name, operands, CLASS_ of their type, cost, TRAIT_s)
 * `2|MORE` is at least two. The cost of a step counts simple vector instructions. ELEMENTAL,
 * ALGORITHM and STATEMENT are the usual sets of traits, which opcode.c spells out. A row of
 * the first two lists also gets its builder function, such as ir_neg. */
// clang-format off
#define UNARY_OPS(X)                                                                               \
    X(OP_NEG,            neg,            1,      NUMBER,   1, ELEMENTAL)                           \
    X(OP_ABS,            abs,            1,      NUMBER,   1, ELEMENTAL)                           \
    X(OP_NOT,            not,            1,      BITS,     1, ELEMENTAL)                           \
    X(OP_POPCOUNT,       popcount,       1,      INTEGER,  4, ELEMENTAL)                           \
    X(OP_FLOOR,          floor,          1,      FLOAT,    2, ELEMENTAL|ROUNDS)                    \
    X(OP_CEIL,           ceil,           1,      FLOAT,    2, ELEMENTAL|ROUNDS)                    \
    X(OP_ROUND,          round,          1,      FLOAT,    2, ELEMENTAL|ROUNDS)                    \
    X(OP_SQRT,           sqrt,           1,      FLOAT,   16, ELEMENTAL)                           \
    X(OP_EXP,            exp,            1,      FLOAT,   14, ELEMENTAL)                           \
    X(OP_EXPM1,          expm1,          1,      FLOAT,   20, ELEMENTAL)                           \
    X(OP_LOG,            log,            1,      FLOAT,   20, ELEMENTAL)                           \
    X(OP_LOG1P,          log1p,          1,      FLOAT,   30, ELEMENTAL)                           \
    X(OP_TANH,           tanh,           1,      FLOAT,   20, ELEMENTAL)                           \
    X(OP_SIGMOID,        sigmoid,        1,      FLOAT,   20, ELEMENTAL)                           \
    X(OP_ERF,            erf,            1,      FLOAT,   24, ELEMENTAL)                           \
    X(OP_ERFC,           erfc,           1,      FLOAT,   36, ELEMENTAL)                           \
    X(OP_SIN,            sin,            1,      FLOAT,   24, ELEMENTAL)                           \
    X(OP_COS,            cos,            1,      FLOAT,   24, ELEMENTAL)                           \
    X(OP_TAN,            tan,            1,      FLOAT,   64, ELEMENTAL)

#define BINARY_OPS(X)                                                                              \
    X(OP_ADD,            add,            2,      NUMBER,   1, ELEMENTAL|COMMUTES|RATIONAL)         \
    X(OP_SUB,            sub,            2,      NUMBER,   1, ELEMENTAL|RATIONAL)                  \
    X(OP_MUL,            mul,            2,      NUMBER,   1, ELEMENTAL|COMMUTES|RATIONAL)         \
    X(OP_DIV,            div,            2,      NUMBER,  16, ELEMENTAL|RATIONAL)                  \
    X(OP_REM,            rem,            2,      NUMBER, 100, ELEMENTAL)                           \
    X(OP_MIN,            min,            2,      NUMBER,   1, ELEMENTAL|COMMUTES)                  \
    X(OP_MAX,            max,            2,      NUMBER,   1, ELEMENTAL|COMMUTES)                  \
    X(OP_POW,            pow,            2,      FLOAT,  200, ELEMENTAL)                           \
    X(OP_ATAN2,          atan2,          2,      FLOAT,   40, ELEMENTAL)                           \
    X(OP_AND,            and,            2,      BITS,     1, ELEMENTAL|COMMUTES)                  \
    X(OP_OR,             or,             2,      BITS,     1, ELEMENTAL|COMMUTES)                  \
    X(OP_XOR,            xor,            2,      BITS,     1, ELEMENTAL|COMMUTES)                  \
    X(OP_SHIFT_LEFT,     shift_left,     2,      INTEGER,  1, ELEMENTAL)                           \
    X(OP_SHIFT_RIGHT,    shift_right,    2,      INTEGER,  1, ELEMENTAL)                           \
    X(OP_EQ,             eq,             2,      ANY,      1, ELEMENTAL|RETYPES|COMPARES|COMMUTES) \
    X(OP_NE,             ne,             2,      ANY,      1, ELEMENTAL|RETYPES|COMPARES|COMMUTES) \
    X(OP_LT,             lt,             2,      NUMBER,   1, ELEMENTAL|RETYPES|COMPARES)          \
    X(OP_LE,             le,             2,      NUMBER,   1, ELEMENTAL|RETYPES|COMPARES)

#define OTHER_OPS(X)                                                                               \
    X(OP_SELECT,         select,         3,      ANY,      1, ELEMENTAL|HALVES)                    \
    X(OP_CONVERT,        convert,        1,      ANY,      1, ELEMENTAL|HALVES|RETYPES)            \
    X(OP_BITCAST,        bitcast,        1,      NUMBER,   0, ELEMENTAL|HALVES|RETYPES|FREE)       \
    X(OP_QUANTIZE,       quantize,       3,      FLOAT,    6, ELEMENTAL|RETYPES)                   \
    X(OP_DEQUANTIZE,     dequantize,     3,      INTEGER,  3, ELEMENTWISE|COMPUTES|RETYPES)        \
    X(OP_RESCALE,        rescale,        3,      SIGNED,  12, ELEMENTAL)                           \
    X(OP_PEEK,           peek,           2,      INTEGER,  8, ELEMENTWISE|RETYPES)                 \
    X(OP_PARAMETER,      parameter,      0,      ANY,      0, HALVES|FREE)                         \
    X(OP_CONSTANT,       constant,       0,      ANY,      0, HALVES|FREE)                         \
    X(OP_IOTA,           iota,           0,      INTEGER,  1, 0)                                   \
    X(OP_DIMS,           dims,           0,      BITS,     1, FREE)                                \
    X(OP_BROADCAST,      broadcast,      1,      ANY,      0, MOVES|HALVES|KEEPS_RANK|FREE)        \
    X(OP_RESHAPE,        reshape,        1,      ANY,      0, MOVES|HALVES|EAGER|FREE)             \
    X(OP_TRANSPOSE,      transpose,      1,      ANY,      0, MOVES|HALVES|EAGER|KEEPS_RANK)       \
    X(OP_SLICE,          slice,          1,      ANY,      0, MOVES|HALVES|EAGER|KEEPS_RANK)       \
    X(OP_PAD,            pad,            2,      ANY,      1, MOVES|HALVES|EAGER|KEEPS_RANK)       \
    X(OP_CONCAT,         concat,         1|MORE, ANY,      1, MOVES|HALVES|EAGER|KEEPS_RANK)       \
    X(OP_GATHER,         gather,         1|MORE, ANY,      4, MOVES|HALVES|EAGER)                  \
    X(OP_SCATTER,        scatter,        2|MORE, ANY,      4, HERO|KEEPS_RANK|EAGER|COMBINES)      \
    X(OP_ARGSORT,        argsort,        1,      NUMBER,   8, ALGORITHM|EAGER|RETYPES)             \
    X(OP_FOURIER,        fourier,        2|MORE, FLOAT,    4, HERO|TRAIT_COMPUTES)                 \
    X(OP_REDUCE,         reduce,         1,      ANY,      1, ALGORITHM|EAGER|COMBINES|EPILOGUE)   \
    X(OP_WINDOW,         window,         1,      ANY,      1, ALGORITHM|COMBINES|EPILOGUE)         \
    X(OP_SCAN,           scan,           1,      ANY,      1, ALGORITHM|EAGER|COMBINES)            \
    X(OP_DOT,            dot,            2|MORE, NUMBER,   1, ALGORITHM|EAGER|EPILOGUE)            \
    X(OP_CONV,           conv,           2|MORE, NUMBER,   1, ALGORITHM|EPILOGUE)                  \
    X(OP_ATTENTION,      attention,      7,      FLOAT,    1, HERO|COMPUTES)                       \
    X(OP_PACK,           pack,           1,      NUMBER,   0, HERO|KEEPS_RANK|HALVES)              \
    X(OP_TILE_TRANSFORM, tile_transform, 1|MORE, FLOAT,    8, ALGORITHM|EPILOGUE)                  \
    X(OP_SIZE,           size,           1,      SIGNED,   0, STATEMENT)                           \
    X(OP_CHECK,          check,          1,      BOOL,     0, STATEMENT)                           \
    X(OP_WHILE,          while,          1|MORE, ANY,      0, STATEMENT|HALVES)                    \
    X(OP_CASE,           case,           1,      ANY,      0, STATEMENT|HALVES)                    \
    X(OP_RESULT,         result,         1,      ANY,      0, CONTROL|RETYPES|HALVES|FREE)
// clang-format on

#define ALL_OPS(X) UNARY_OPS(X) BINARY_OPS(X) OTHER_OPS(X)

#define X(enumerator, ...) enumerator,
typedef enum Opcode { ALL_OPS(X) OPCODE_COUNT } Opcode;
#undef X

const char *opcode_name(Opcode op);
TypeClass opcode_classes(Opcode op);
int opcode_cost(Opcode op);
bool opcode_takes(Opcode op, int operand_count);
/* Whether it has any of the traits. */
bool opcode_has(Opcode op, unsigned traits);

bool opcode_is_elementwise(Opcode op);
/* Elementwise functions whose result has their operands' type. */
bool opcode_is_unary(Opcode op);
bool opcode_is_binary(Opcode op);
bool opcode_is_compare(Opcode op);
bool opcode_is_commutative(Opcode op);
