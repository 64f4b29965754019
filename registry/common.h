/* Steps that the rows of every dialect take. */
#pragma once

#include "compose/basics.h"
#include "compose/checks.h"
#include "compose/formula.h"
#include "compose/philox.h"
#include "registry/op.h"

/* The whole lowering of an elementwise op: the row's formula in its inputs x, y and z. They
 * broadcast, unless the row's tag is SAME_SHAPES. */
void lower_formula(Builder *b, Op *op);
enum { SAME_SHAPES = 1 };
void lower_nothing(Builder *b, Op *op);

/* Old graphs give a scalar as a vector of one. */
Value scalar_input(Builder *b, Op *op, int index);

/* A formula of several steps should round once: read half and bfloat16 inputs as float, and store
 * the result in the type of input 0. */
Value wide_input(Builder *b, Op *op, int index);
void set_narrowed_output(Builder *b, Op *op, int index, Value value);

/* Stores into the variable that is input 0, which an op on a reference also returns. */
void update_variable(Op *op, Value value);

/* A size input of (low, high) pairs, for `count` axes. False after an error. */
bool padding_input(Builder *b, Op *op, int index, int count, Padding *padding);

/* `count` inputs from `first` on. There is always an element 0, which is poison if it
 * is missing. */
Value *input_list(Builder *b, Op *op, int first, int count);
void set_outputs(Op *op, const Value *values, int count);

/* Room in the model's generator for numbers of this shape, under the node's two seeds. */
Stream generator_stream(Builder *b, Op *op, int64_t key, int64_t high, Shape shape);

/* A list from an attr as a vector of int64 or float32. */
Value ints_constant(Builder *b, Ints numbers);
Value floats_constant(Builder *b, Floats numbers);
