#include "codegen/back_end.h"

#include <llvm-c/Core.h>
#include <llvm-c/Support.h>

const char *take_llvm_message(Arena *arena, char *message)
{
    const char *copy = arena_printf(arena, "%s", message ? message : "");
    LLVMDisposeMessage(message);
    return copy;
}

#define REGISTER_BACK_END(name)                                          \
    (LLVMInitialize##name##TargetInfo(), LLVMInitialize##name##Target(), \
     LLVMInitialize##name##TargetMC(), LLVMInitialize##name##AsmPrinter())

static void register_back_end(Arch arch)
{
    switch (arch) {
    case ARCH_X86_64:
        REGISTER_BACK_END(X86);
        LLVMInitializeX86AsmParser(); /* for cpuid */
        break;
    case ARCH_AARCH64:
        REGISTER_BACK_END(AArch64);
        break;
    case ARCH_ARM:
        REGISTER_BACK_END(ARM);
        break;
    case ARCH_RISCV64:
        REGISTER_BACK_END(RISCV);
        break;
    case ARCH_WASM32:
        REGISTER_BACK_END(WebAssembly);
        break;
    }
}

/* Passes that take much time and gain nothing. Strength reduction is one on x86, whose addresses
 * hold a base, a scaled counter and a constant. The C API has no other way to turn them off. */
static void skip_idle_passes(Arch arch)
{
    const char *words[] = {"ingot", arch == ARCH_X86_64 ? "-disable-lsr=1" : "-disable-lsr=0"};
    LLVMParseCommandLineOptions(COUNT_OF(words), words, NULL);
}

/* Functions name their own CPU. On x86-64 the module's must be the baseline, which the dispatch
 * runs on; elsewhere it also decides the calling convention and the object's attributes. */
LLVMTargetMachineRef back_end_create(const Target *target, LLVMCodeModel code_model, Diag *diag)
{
    register_back_end(target->arch);
    skip_idle_passes(target->arch);
    LLVMTargetRef llvm_target = NULL;
    char *message = NULL;
    if (LLVMGetTargetFromTriple(target->triple, &llvm_target, &message)) {
        diag_fail(diag, "this LLVM cannot compile for %s: %s", target->triple,
                  take_llvm_message(diag->arena, message));
        return NULL;
    }

    LLVMTargetMachineOptionsRef options = LLVMCreateTargetMachineOptions();
    bool is_x86 = target->arch == ARCH_X86_64;
    LLVMTargetMachineOptionsSetCPU(options, is_x86 ? "x86-64" : target->cpu);
    LLVMTargetMachineOptionsSetFeatures(options, is_x86 ? "" : target->features);
    if (target->arch == ARCH_RISCV64)
        LLVMTargetMachineOptionsSetABI(options, "lp64d");
    LLVMTargetMachineOptionsSetCodeGenOptLevel(options, LLVMCodeGenLevelDefault);
    LLVMTargetMachineOptionsSetRelocMode(options, target->system == SYSTEM_NONE ? LLVMRelocStatic
                                                                                : LLVMRelocPIC);
    LLVMTargetMachineOptionsSetCodeModel(options, code_model);
    LLVMTargetMachineRef back_end =
        LLVMCreateTargetMachineWithOptions(llvm_target, target->triple, options);
    LLVMDisposeTargetMachineOptions(options);
    return back_end;
}
