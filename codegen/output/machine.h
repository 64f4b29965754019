/* From plans to machine code: owns the LLVM module and the target machine, and turns what LLVM
 * reports into diagnostics. Everything here lives as long as the diagnostic's arena. */
#pragma once

#include "base/content.h"
#include "plan/plan.h"

/* target_describe, where the CPU may also be "native". */
bool machine_describe(Target *target, const char *triple, const char *cpu, const char *features,
                      Diag *diag);

/* LLVM cannot go on after a fatal error, and aborts the process if `handler` returns. */
void machine_on_fatal_error(void (*handler)(const char *reason));

/* One model, planned for one triple. Only x86-64 may have several CPUs. */
typedef struct PlannedModel {
    const char *prefix;       /* a C identifier */
    const Plan *const *plans; /* those of every entry point for the first CPU, then for the next */
    int cpu_count, entry_count;
} PlannedModel;

const Plan *plan_of(PlannedModel model, int cpu, int entry);

typedef ARRAY(const char *) Prefixes;

/* What each entry point's names start with: "model" for an only one, or else "model_KEY". */
Prefixes entry_prefixes(Arena *arena, PlannedModel model);

typedef struct MachineOptions {
    bool with_probes; /* see ModelOptions; needs a single CPU */
    bool verify;      /* runs LLVM's verifier */
} MachineOptions;

typedef struct Machine Machine;

/* Builds and tidies the module. NULL after an error. */
Machine *machine_create(PlannedModel model, MachineOptions options, Diag *diag);

/* Listings for people, which only declare the block of weights. Ask before the object. */
void machine_llvm_ir(Machine *machine, Text *text);
bool machine_assembly(Machine *machine, Text *text);

typedef struct Object {
    const char *prefix;
    Prefixes entry_prefixes;
    const Target *target;
    Content content;
    ARRAY(const char *) exports;
} Object;

/* Uses the module up, so this is a machine's last call. */
bool machine_object(Machine *machine, Object *object);

/* An object that defines nothing. */
bool machine_empty_object(const Target *target, Bytes *bytes, Diag *diag);
