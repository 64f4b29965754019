/* Values are never changed, so a scatter or a loop stands for a new version of its operand. The
 * plan gives both versions one buffer where nothing reads the old one afterwards. Without that, a
 * loop that changes a row on each trip would be quadratic. */
#pragma once

#include "ir/ir.h"

/* A scatter that adds rows to a carried cache. Nothing reads those rows of an older version, so it
 * runs in place whoever still reads the others. */
bool is_append(const Program *program, const Inst *inst);

/* The old versions that a scatter or a while spoils, as a range of its operands; else it
 * is empty. */
Values updated_operands(const Program *program, const Inst *inst);

/* Inputs and constants are read-only. */
bool can_be_overwritten(const Program *program, Value value);

/* A view that shows all of its operand, unlike a slice: reading it is reading the operand. */
bool is_whole_view(Value value);
