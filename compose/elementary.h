/* Functions of numbers that are not primitives. */
#pragma once

#include "ir/builder.h"

/* The formula in x that defines a function which other formulas may call. NULL for any
 * other name. */
const char *elementary_definition(Bytes name);

/* x to the power y, of one type. A negative power of an integer fails the run. */
Value raised_to(Builder *b, Value x, Value y);
