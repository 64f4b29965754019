/* The primitives. Each is defined for all inputs, so no data can make generated code trap.
 * The evaluator is their exact definition. */
#pragma once

#include "ir/type.h"

/* X(enumerator, name, operand classes, cost in simple vector instructions) */
#define UNARY_OPS(X)                                         \
    X(OP_NEG, neg, CLASS_NUMBER, 1)                          \
    X(OP_ABS, abs, CLASS_NUMBER, 1)                          \
    X(OP_NOT, not, CLASS_BITS, 1)                            \
    X(OP_POPCOUNT, popcount, CLASS_INTEGER, 4)               \
    X(OP_FLOOR, floor, CLASS_FLOAT, 2)                       \
    X(OP_CEIL, ceil, CLASS_FLOAT, 2)                         \
    X(OP_ROUND, round, CLASS_FLOAT, 2) /* ties go to even */ \
    X(OP_SQRT, sqrt, CLASS_FLOAT, 16)                        \
    X(OP_EXP, exp, CLASS_FLOAT, 14)                          \
    X(OP_EXPM1, expm1, CLASS_FLOAT, 20)                      \
    X(OP_LOG, log, CLASS_FLOAT, 20)                          \
    X(OP_LOG1P, log1p, CLASS_FLOAT, 30)                      \
    X(OP_TANH, tanh, CLASS_FLOAT, 20)                        \
    X(OP_SIGMOID, sigmoid, CLASS_FLOAT, 20)                  \
    X(OP_ERF, erf, CLASS_FLOAT, 24)                          \
    X(OP_ERFC, erfc, CLASS_FLOAT, 36)                        \
    X(OP_SIN, sin, CLASS_FLOAT, 24)                          \
    X(OP_COS, cos, CLASS_FLOAT, 24)                          \
    X(OP_TAN, tan, CLASS_FLOAT, 200)

/* Integers wrap. Integer div and rem truncate; by zero they give 0, and MIN / -1 wraps.
 * Float rem is fmod. min and max give NaN if either operand is NaN.
 * Shift counts are clamped to the type's width less one; a right shift keeps a sign. */
#define BINARY_OPS(X)                              \
    X(OP_ADD, add, CLASS_NUMBER, 1)                \
    X(OP_SUB, sub, CLASS_NUMBER, 1)                \
    X(OP_MUL, mul, CLASS_NUMBER, 1)                \
    X(OP_DIV, div, CLASS_NUMBER, 16)               \
    X(OP_REM, rem, CLASS_NUMBER, 100)              \
    X(OP_MIN, min, CLASS_NUMBER, 1)                \
    X(OP_MAX, max, CLASS_NUMBER, 1)                \
    X(OP_POW, pow, CLASS_FLOAT, 200)               \
    X(OP_ATAN2, atan2, CLASS_FLOAT, 200)           \
    X(OP_AND, and, CLASS_BITS, 1)                  \
    X(OP_OR, or, CLASS_BITS, 1)                    \
    X(OP_XOR, xor, CLASS_BITS, 1)                  \
    X(OP_SHIFT_LEFT, shift_left, CLASS_INTEGER, 1) \
    X(OP_SHIFT_RIGHT, shift_right, CLASS_INTEGER, 1)

/* Results are bool. Only `ne` is true of NaN. */
#define COMPARE_OPS(X)            \
    X(OP_EQ, eq, CLASS_ANY, 1)    \
    X(OP_NE, ne, CLASS_ANY, 1)    \
    X(OP_LT, lt, CLASS_NUMBER, 1) \
    X(OP_LE, le, CLASS_NUMBER, 1)

/* ir.h gives their operands and attributes. */
#define OTHER_OPS(X)                                     \
    X(OP_SELECT, select, CLASS_ANY, 1)                   \
    X(OP_CONVERT, convert, CLASS_ANY, 1)                 \
    X(OP_BITCAST, bitcast, CLASS_NUMBER, 0)              \
    X(OP_PARAMETER, parameter, CLASS_ANY, 0)             \
    X(OP_CONSTANT, constant, CLASS_ANY, 0)               \
    X(OP_IOTA, iota, CLASS_INTEGER, 1)                   \
    X(OP_DIMS, dims, CLASS_BITS, 1)                      \
    X(OP_BROADCAST, broadcast, CLASS_ANY, 0)             \
    X(OP_RESHAPE, reshape, CLASS_ANY, 0)                 \
    X(OP_TRANSPOSE, transpose, CLASS_ANY, 0)             \
    X(OP_SLICE, slice, CLASS_ANY, 0)                     \
    X(OP_PAD, pad, CLASS_ANY, 1)                         \
    X(OP_CONCAT, concat, CLASS_ANY, 1)                   \
    X(OP_GATHER, gather, CLASS_ANY, 4)                   \
    X(OP_SCATTER, scatter, CLASS_ANY, 4)                 \
    X(OP_ARGSORT, argsort, CLASS_NUMBER, 100)            \
    X(OP_REDUCE, reduce, CLASS_ANY, 1)                   \
    X(OP_WINDOW, window, CLASS_ANY, 1)                   \
    X(OP_SCAN, scan, CLASS_ANY, 1)                       \
    X(OP_DOT, dot, CLASS_NUMBER, 1)                      \
    X(OP_CONV, conv, CLASS_NUMBER, 1)                    \
    X(OP_PACK, pack, CLASS_NUMBER, 0)                    \
    X(OP_TILE_TRANSFORM, tile_transform, CLASS_FLOAT, 8) \
    X(OP_SIZE, size, CLASS_SIGNED, 0)                    \
    X(OP_CHECK, check, CLASS_BOOL, 0)                    \
    X(OP_WHILE, while, CLASS_ANY, 0)                     \
    X(OP_CASE, case, CLASS_ANY, 0)                       \
    X(OP_RESULT, result, CLASS_ANY, 0)

#define ALL_OPS(X) UNARY_OPS(X) BINARY_OPS(X) COMPARE_OPS(X) OTHER_OPS(X)

#define X(enumerator, name, classes, cost) enumerator,
typedef enum Opcode { ALL_OPS(X) OPCODE_COUNT } Opcode;
#undef X

const char *opcode_name(Opcode op);
TypeClass opcode_classes(Opcode op);
int opcode_cost(Opcode op);

static inline bool opcode_is_unary(Opcode op)
{
    return op < OP_ADD;
}

static inline bool opcode_is_binary(Opcode op)
{
    return op >= OP_ADD && op < OP_EQ;
}

static inline bool opcode_is_compare(Opcode op)
{
    return op >= OP_EQ && op < OP_SELECT;
}

static inline bool opcode_is_commutative(Opcode op)
{
    return op == OP_ADD || op == OP_MUL || op == OP_MIN || op == OP_MAX || op == OP_AND ||
           op == OP_OR || op == OP_XOR || op == OP_EQ || op == OP_NE;
}

/* Every operand has the result's shape, and each element depends on the same position alone. */
static inline bool opcode_is_elementwise(Opcode op)
{
    return op <= OP_BITCAST;
}
