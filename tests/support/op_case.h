/* The files in tests/ops/expected: small graphs, their inputs, and their reference's results.
 *
 *     case NAME [onnx | tflite] [tolerance=T] [relative] [static] [near | exact]
 *     feed NAME TYPE SHAPE VALUE...        SHAPE is "2,3" or "scalar"; complex values are pairs,
 *                                          and a string is "x" and its bytes in hex
 *     graph TEXT                           part of a text model; a GraphDef lacks its Placeholders
 *     bytes HEX                            part of a binary model
 *     fetch NAME [TYPE SHAPE VALUE...]
 *     fails MESSAGE                        an error or a status must contain this
 *
 * `near` lets integers of up to 16 bits be one step off. So does `exact`, but not in
 * fixed point. */
#pragma once

#include "graph/graph.h"

typedef struct CaseTensor {
    const char *name;
    DataType type;
    Shape shape;
    const Literal *value; /* complex ones have another axis, of 2 */
} CaseTensor;

typedef ARRAY(CaseTensor) CaseTensors;

typedef struct OpCase {
    const char *name; /* "family/name" */
    double tolerance; /* negative for the type's default */
    enum { CASE_TENSORFLOW, CASE_ONNX, CASE_TFLITE } format;
    enum { STEPS_EQUAL, STEPS_NEAR, STEPS_EQUAL_IN_FIXED_POINT } steps;
    bool is_relative, is_static;
    CaseTensors feeds, fetches;
    Text graph;
    const char *failure; /* or NULL */
} OpCase;

typedef ARRAY(OpCase) OpCases;

/* Appends the cases of one file. */
bool read_op_cases(const char *path, OpCases *cases, Diag *diag);

/* A copy with a few seeded changes: to a number, an input, an attr or a type of the graph, or to a
 * feed's shape. The feeds' values no longer apply. */
OpCase op_case_damaged(Arena *arena, const OpCase *c, uint64_t *seed);

/* What is wrong with `actual`, or NULL. */
const char *op_case_mismatch(Arena *arena, const OpCase *c, const Literal *expected,
                             const Literal *actual, bool in_fixed_point);
