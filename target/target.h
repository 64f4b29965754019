/* What a machine offers. Scheduling and code generation read these facts and never a CPU's name,
 * so every instruction set is served by the same code. */
#pragma once

#include "base/diag.h"

#include <stdint.h>

typedef enum Arch { ARCH_X86_64, ARCH_AARCH64, ARCH_ARM, ARCH_RISCV64, ARCH_WASM32 } Arch;

typedef enum ObjectFormat { FORMAT_ELF, FORMAT_MACH_O, FORMAT_COFF, FORMAT_WASM } ObjectFormat;

typedef enum System {
    SYSTEM_NONE, /* bare metal and WebAssembly: addresses are fixed when the program is linked */
    SYSTEM_LINUX,
    SYSTEM_OTHER,
} System;

/* The words in which a running machine lists its features. */
typedef enum CpuWord {
    WORD_NONE,
    WORD_CPUID_1_ECX,
    WORD_CPUID_7_EBX,
    WORD_CPUID_7_ECX,
    WORD_CPUID_7_EDX,
    WORD_CPUID_7_1_EAX,
    WORD_CPUID_80000001_ECX,
    WORD_XCR0, /* the registers that the operating system saves */
    WORD_HWCAP,
    WORD_HWCAP2,
    WORD_COUNT,
} CpuWord;

/* The best instruction that sums products of small integers into int32 lanes. */
typedef enum DotInstruction {
    DOT_NONE,
    DOT_PAIRS,          /* two int16 by int16: pmaddwd, i32x4.dot_i16x8_s */
    DOT_PAIRS_OR_BYTES, /* also two uint8 by int8 into an int16, which saturates: pmaddubsw */
    DOT_MIXED_QUADS,    /* four uint8 by int8: vpdpbusd; also pairs */
    DOT_SIGNED_QUADS,   /* four int8 by int8: sdot */
    DOT_SIGNED_OCTETS,  /* also two rows of eight int8 by two such columns: smmla */
    DOT_SPLIT_QUADS,    /* four int8 by int8 in a plain register, as two pairs: sxtb16 and smlad */
} DotInstruction;

/* What one core can start in a cycle. */
typedef struct Core {
    int multipliers, load_ports, issue_slots;
    int l2_bytes_a_cycle;      /* sustained, into the first cache */
    bool streams_best_unaided; /* prefetching slows one long read from memory */
} Core;

typedef struct Target {
    Arch arch;
    ObjectFormat format;
    System system;
    const char *triple, *cpu, *features; /* as LLVM spells them */
    int pointer_bytes;
    bool is_frugal;                /* bare metal, where memory counts for more than time */
    uint32_t required[WORD_COUNT]; /* the bits that a machine must show to run the code */

    int vector_bytes; /* of one register; 0 where there is no vector unit */
    int vector_registers;
    bool has_fma;
    bool has_masks;      /* masked loads and stores cost no more than plain ones */
    bool has_half_casts; /* converts between half and float without a library call */
    bool has_rounding;   /* floor, ceil and round-to-even are instructions */
    DotInstruction dot;

    int64_t l1_bytes, l2_bytes; /* data caches of one core */

    /* Rates of one core, which only ir/cost.c reads. */
    Core core;
    double flops_per_ns; /* float32 multiply-adds at peak, each counted as two */
    double l2_bytes_per_ns, memory_bytes_per_ns;
} Target;

/* Describes a triple, a CPU and a list such as "+a,-b". NULL means the host's triple, the triple's
 * default CPU, and no changes. Refuses what it does not know, with the near matches. */
bool target_describe(Target *target, const char *triple, const char *cpu, const char *features,
                     Diag *diag);

/* The same for the machine that LLVM detected, whose CPU and features need not be known here. */
bool target_describe_host(Target *target, const char *host_cpu, const char *host_features,
                          const char *features, Diag *diag);

/* Whether the target's triple is the one that this program was built for. */
bool target_is_host(const Target *target);

/* Elements of this size in one vector register; at least 1. */
static inline int target_lanes(const Target *target, int element_bytes)
{
    return target->vector_bytes > element_bytes ? target->vector_bytes / element_bytes : 1;
}
