/* The verifier holds a program to what ir.h says. A failure is a bug in ingot, not in the model. */
#pragma once

#include "base/diag.h"
#include "ir/ir.h"

/* Checks links, order, types, shapes and attributes, in linear time. */
bool program_verify(const Program *program, Diag *diag);
