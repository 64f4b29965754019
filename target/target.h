/* What a machine offers. Scheduling and code generation read these facts and never a CPU's name,
 * so every instruction set is served by the same code. */
#pragma once

#include "base/diag.h"

#include <stdint.h>

typedef enum Arch { ARCH_X86_64, ARCH_AARCH64, ARCH_ARM, ARCH_RISCV64, ARCH_WASM32 } Arch;

typedef struct Target {
    Arch arch;
    const char *triple, *cpu, *features; /* as LLVM spells them */
    int pointer_bytes;

    int vector_bytes; /* of one register; 0 where there is no vector unit */
    int vector_registers;
    bool has_fma;
    bool has_masks;      /* masked loads and stores cost no more than plain ones */
    bool has_half_casts; /* converts between half and float without a library call */
    bool has_rounding;   /* floor, ceil and round-to-even are instructions */

    int64_t l1_bytes, l2_bytes; /* data caches of one core */

    /* Rates of one core. */
    double flops_per_ns; /* float32 multiply-adds at peak, each counted as two */
    double l2_bytes_per_ns, memory_bytes_per_ns;
} Target;

/* Describes a triple, a CPU and a list such as "+a,-b". NULL means the host's triple, the triple's
 * default CPU, and no changes. Refuses what it does not know, with the near matches. */
bool target_describe(Target *target, const char *triple, const char *cpu, const char *features,
                     Diag *diag);

/* Elements of this size in one vector register; at least 1. */
static inline int target_lanes(const Target *target, int element_bytes)
{
    return target->vector_bytes > element_bytes ? target->vector_bytes / element_bytes : 1;
}
