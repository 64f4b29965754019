/* Questions about values and kernels, which the planner's steps and code generation share. They
 * decide nothing, and call no step. */
#pragma once

#include "plan/plan.h"

/* A scalar constant, which code holds in place. */
bool is_immediate(Value value);
/* A constant, or a pack of one: it needs no kernel. */
bool is_weight(Value value);
bool multiplies_by_weights(Value value);
bool runs_in_prologue(Value check_or_size);
/* A hero whose kernel can go on to compute what follows it. */
bool takes_epilogue(Value hero);
/* Whether updates along their last axis cannot collide, and so can share a vector: that axis moves
 * the position, and no index moves with it. */
bool scatters_rows(const Plan *plan, Value scatter);
bool is_in_loop(Value value);

Value stored_under_views(const Plan *plan, Value value);
/* The value under any reshapes, or its house. */
Value buffer_owner(const Plan *plan, Value value);
/* Where a stored value, or a reshape of one, lives. */
Buffer *plan_buffer(const Plan *plan, Value value);
/* The shape whose row-major offsets a stored value's indices have: its own, or its house's. */
Shape storage_shape(const Plan *plan, Value value);

/* Not empty, and small enough for a loop to keep in registers. */
bool fits_registers(const Plan *plan, Dim bytes);

/* The sizes to tune for: a symbol is a batch of 1, unless that leaves the tensor nearly empty. */
Assumed typical_sizes(Shape shape);

/* What its function points at: the root is number 0, and the inputs follow. */
Value kernel_operand(const Kernel *kernel, int number);
/* Simple vector instructions for one element. */
int formula_cost(const Kernel *kernel);
bool kernel_reads(const Kernel *kernel, Value value);
/* The one whose root the task leaves behind. */
Kernel *last_kernel(const Task *task);
