/* The plan says how a program runs. (Being written; this much is settled.) */
#pragma once

#include "passes/passes.h"

typedef struct Plan {
    Program *program;
    const Target *target;
    /* The workspace takes workspace_bytes + max(threads, 1) * thread_bytes. */
    Dim workspace_bytes, thread_bytes;
} Plan;

typedef struct PlanOptions {
    bool without_fusion, without_bands;
} PlanOptions;

/* Needs a program that went through ir_passes. */
Plan *plan_create(Program *program, const Target *target, PlanOptions options);
void plan_print(Text *text, const Plan *plan);
