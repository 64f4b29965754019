/* Emits one planned model into an LLVM module. */
#pragma once

#include "codegen/output/weights.h"
#include "plan/plan.h"

#include <llvm-c/Types.h>

typedef struct ModelOptions {
    const char *prefix;
    const char *const *entry_prefixes;
    int entry_count;
    /* Calls `void PREFIX_probe(int32_t id)` before each kernel with its id, and with -1 at
     * the end. */
    bool with_probes;
} ModelOptions;

/* Defines every function of the generated header except PREFIX_cpu_supported, each with the plans'
 * CPU and features. All else that it defines is internal, and WEIGHTS_GLOBAL is left to be defined.
 * The module needs its triple and data layout first. */
void emit_model(LLVMModuleRef module, const Plan *const *entries, Weights *weights,
                ModelOptions options);

/* The kernels are already scheduled, so LLVM only tidies up. */
#define MODEL_LLVM_PASSES "always-inline,function(sroa,early-cse,loop-mssa(licm)),constmerge"
