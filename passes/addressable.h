#pragma once

#include "passes/passes.h"

/* Runs on the program as it will be planned. */
void require_addressable_loops(Program *program, const PassContext *context);
