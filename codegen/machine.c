#include "codegen/machine.h"

#include "codegen/dispatch.h"
#include "codegen/model.h"

#include <llvm-c/Analysis.h>
#include <llvm-c/Core.h>
#include <llvm-c/ErrorHandling.h>
#include <llvm-c/Target.h>
#include <llvm-c/TargetMachine.h>
#include <llvm-c/Transforms/PassBuilder.h>

#include <string.h>

#define GIGABYTE (UINT64_C(1) << 30)

struct Machine {
    Arena *arena;
    Diag *diag;
    const char *prefix;
    const Target *target;
    LLVMContextRef context; /* owns the module */
    LLVMTargetMachineRef back_end;
    LLVMModuleRef module;
};

/* Moves a message from LLVM into the arena. */
static const char *take_message(Arena *arena, char *message)
{
    const char *copy = arena_printf(arena, "%s", message ? message : "");
    LLVMDisposeMessage(message);
    return copy;
}

static bool fail_in_llvm(Diag *diag, const char *message)
{
    return diag_fail(diag, "internal error in code generation: %.*s", (int)strcspn(message, "\n"),
                     message);
}

bool machine_describe(Target *target, const char *triple, const char *cpu, const char *features,
                      Diag *diag)
{
    if (!cpu || strcmp(cpu, "native") != 0)
        return target_describe(target, triple, cpu, features, diag);
    if (!target_describe(target, triple, NULL, NULL, diag))
        return false;
    if (!target_is_host(target)) {
        diag_fail(diag, "the CPU 'native' is this machine's, but the target is '%s'", triple);
        diag_hint(diag, "name the CPU that will run the code, or leave it out");
        return false;
    }
    const char *host_cpu = take_message(diag->arena, LLVMGetHostCPUName());
    const char *host_features = take_message(diag->arena, LLVMGetHostCPUFeatures());
    return target_describe_host(target, host_cpu, host_features, features, diag);
}

void machine_on_fatal_error(void (*handler)(const char *reason))
{
    LLVMInstallFatalErrorHandler(handler);
}

/* Once a handler is installed, emission reports success even after an error. */
static void record_error(LLVMDiagnosticInfoRef info, void *context)
{
    Diag *diag = context;
    if (LLVMGetDiagInfoSeverity(info) == LLVMDSError)
        fail_in_llvm(diag, take_message(diag->arena, LLVMGetDiagInfoDescription(info)));
}

/* Functions name their own CPU. On x86-64 the module's must be the baseline, which the dispatch
 * runs on; elsewhere it also decides the calling convention and the object's attributes. */
static bool create_back_end(Machine *m, LLVMCodeModel code_model)
{
    const Target *target = m->target;
    LLVMTargetRef llvm_target = NULL;
    char *message = NULL;
    if (LLVMGetTargetFromTriple(target->triple, &llvm_target, &message))
        return diag_fail(m->diag, "this LLVM cannot compile for %s: %s", target->triple,
                         take_message(m->arena, message));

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
    LLVMDisposeTargetMachine(m->back_end);
    m->back_end = LLVMCreateTargetMachineWithOptions(llvm_target, target->triple, options);
    LLVMDisposeTargetMachineOptions(options);
    return true;
}

static LLVMModuleRef create_module(const Machine *m)
{
    LLVMModuleRef module = LLVMModuleCreateWithNameInContext(m->prefix, m->context);
    LLVMSetTarget(module, m->target->triple);
    LLVMTargetDataRef layout = LLVMCreateTargetDataLayout(m->back_end);
    LLVMSetModuleDataLayout(module, layout);
    LLVMDisposeTargetData(layout);
    return module;
}

/* Debuggers and profilers walk the stack with these, and Windows requires them. ARM's would need
 * routines that are not in libc. */
static void add_unwind_tables(const Machine *m)
{
    enum { AT_EVERY_INSTRUCTION = 2 };
    if (m->target->system == SYSTEM_NONE || m->target->arch == ARCH_ARM)
        return;
    unsigned kind = LLVMGetEnumAttributeKindForName("uwtable", strlen("uwtable"));
    LLVMAttributeRef tables = LLVMCreateEnumAttribute(m->context, kind, AT_EVERY_INSTRUCTION);
    for (LLVMValueRef f = LLVMGetFirstFunction(m->module); f; f = LLVMGetNextFunction(f))
        if (!LLVMIsDeclaration(f))
            LLVMAddAttributeAtIndex(f, (LLVMAttributeIndex)LLVMAttributeFunctionIndex, tables);
}

static bool verify(const Machine *m)
{
    char *message = NULL;
    bool is_broken = LLVMVerifyModule(m->module, LLVMReturnStatusAction, &message);
    const char *report = take_message(m->arena, message);
    if (is_broken) {
        fail_in_llvm(m->diag, report);
        diag_hint(m->diag, "%.1000s", report);
    }
    return !is_broken;
}

static bool run_passes(const Machine *m)
{
    LLVMPassBuilderOptionsRef options = LLVMCreatePassBuilderOptions();
    LLVMErrorRef error = LLVMRunPasses(m->module, MODEL_LLVM_PASSES, m->back_end, options);
    LLVMDisposePassBuilderOptions(options);
    if (error) {
        char *message = LLVMGetErrorMessage(error);
        fail_in_llvm(m->diag, message);
        LLVMDisposeErrorMessage(message);
    }
    return !diag_failed(m->diag);
}

static uint64_t global_bytes(LLVMValueRef global)
{
    LLVMTargetDataRef layout = LLVMGetModuleDataLayout(LLVMGetGlobalParent(global));
    return LLVMABISizeOfType(layout, LLVMGlobalGetValueType(global));
}

/* Ordinary code reaches 2 GB around itself, and shares that with the rest of the program. Only
 * x86-64 ELF has a position-independent way to put data farther off. */
static bool make_room_for_weights(Machine *m)
{
    uint64_t bytes = 0;
    for (LLVMValueRef g = LLVMGetFirstGlobal(m->module); g; g = LLVMGetNextGlobal(g))
        bytes += global_bytes(g);
    if (bytes > GIGABYTE && m->target->arch == ARCH_X86_64 && m->target->format == FORMAT_ELF)
        return create_back_end(m, LLVMCodeModelMedium);
    if (bytes < 2 * GIGABYTE - GIGABYTE / 8)
        return true;
    diag_fail(m->diag, "the weights take %llu bytes, more than code for %s can reach",
              (unsigned long long)bytes, m->target->triple);
    diag_hint(m->diag, "feed the largest weights as inputs, or split the model");
    return false;
}

static void destroy(void *machine)
{
    Machine *m = machine;
    LLVMContextDispose(m->context);
    LLVMDisposeTargetMachine(m->back_end);
}

static Machine *start(const char *prefix, const Target *target, Diag *diag)
{
    LLVMInitializeAllTargetInfos();
    LLVMInitializeAllTargets();
    LLVMInitializeAllTargetMCs();
    LLVMInitializeAllAsmPrinters();
    LLVMInitializeAllAsmParsers();

    Machine *m = NEW(diag->arena, Machine);
    *m = (Machine){diag->arena, diag, prefix, target, LLVMContextCreate()};
    arena_defer(m->arena, destroy, m);
    LLVMContextSetDiagnosticHandler(m->context, record_error, diag);
    return create_back_end(m, LLVMCodeModelDefault) ? m : NULL;
}

Machine *machine_create(PlannedModel model, MachineOptions options, Diag *diag)
{
    const Target *target = model.plans[0]->target;
    if (model.plan_count > 1 && target->arch != ARCH_X86_64) {
        diag_fail(diag, "an object for %s can hold code for only one CPU", target->triple);
        diag_hint(diag, "name the oldest CPU that must run it");
        return NULL;
    }
    Machine *m = start(model.prefix, target, diag);
    if (!m)
        return NULL;

    Version *versions = NEW_ARRAY(m->arena, Version, model.plan_count);
    for (int i = 0; i < model.plan_count; i++) {
        versions[i] = (Version){model.plans[i]->target, create_module(m)};
        emit_model(versions[i].module, model.plans[i],
                   (ModelOptions){.prefix = model.prefix, .with_probes = options.with_probes});
    }
    m->module = emit_dispatch(m->arena, model.prefix, versions, model.plan_count);
    add_unwind_tables(m);
    if ((options.verify && !verify(m)) || !run_passes(m) || !make_room_for_weights(m))
        return NULL;
    return m;
}

/* A copy of the module in which large constants are only declared. */
static LLVMModuleRef copy_without_weights(const Machine *m)
{
    enum { LONGEST_LISTED = 256 };
    LLVMModuleRef copy = LLVMCloneModule(m->module);
    for (LLVMValueRef g = LLVMGetFirstGlobal(copy); g; g = LLVMGetNextGlobal(g)) {
        if (global_bytes(g) > LONGEST_LISTED) {
            LLVMSetInitializer(g, NULL);
            LLVMSetLinkage(g, LLVMExternalLinkage);
            LLVMSetVisibility(g, LLVMHiddenVisibility);
        }
    }
    return copy;
}

static void dispose_buffer(void *buffer)
{
    LLVMDisposeMemoryBuffer(buffer);
}

static bool emit_file(const Machine *m, LLVMModuleRef module, LLVMCodeGenFileType kind, Bytes *file)
{
    char *message = NULL;
    LLVMMemoryBufferRef buffer = NULL;
    if (LLVMTargetMachineEmitToMemoryBuffer(m->back_end, module, kind, &message, &buffer))
        return fail_in_llvm(m->diag, take_message(m->arena, message));
    arena_defer(m->arena, dispose_buffer, buffer);
    *file = (Bytes){LLVMGetBufferStart(buffer), LLVMGetBufferSize(buffer)};
    return !diag_failed(m->diag);
}

bool machine_llvm_ir(Machine *machine, Text *text)
{
    LLVMModuleRef copy = copy_without_weights(machine);
    char *listing = LLVMPrintModuleToString(copy);
    text_append(text, listing, strlen(listing));
    LLVMDisposeMessage(listing);
    LLVMDisposeModule(copy);
    return true;
}

bool machine_assembly(Machine *machine, Text *text)
{
    LLVMModuleRef copy = copy_without_weights(machine);
    Bytes listing = {0};
    bool ok = emit_file(machine, copy, LLVMAssemblyFile, &listing);
    if (ok)
        text_append(text, listing.data, listing.size);
    LLVMDisposeModule(copy);
    return ok;
}

bool machine_object(Machine *machine, Object *object)
{
    *object = (Object){.prefix = machine->prefix, .target = machine->target};
    for (LLVMValueRef f = LLVMGetFirstFunction(machine->module); f; f = LLVMGetNextFunction(f)) {
        if (LLVMIsDeclaration(f) || LLVMGetLinkage(f) != LLVMExternalLinkage)
            continue;
        size_t length = 0;
        const char *name = arena_printf(machine->arena, "%s", LLVMGetValueName2(f, &length));
        PUSH(machine->arena, object->exports, name);
    }
    bool ok = emit_file(machine, machine->module, LLVMObjectFile, &object->bytes);

    /* The context holds a copy of every weight. */
    LLVMContextDispose(machine->context);
    machine->context = NULL;
    machine->module = NULL;
    return ok;
}

bool machine_empty_object(const Target *target, Bytes *bytes, Diag *diag)
{
    Machine *m = start("empty", target, diag);
    return m && emit_file(m, create_module(m), LLVMObjectFile, bytes);
}
