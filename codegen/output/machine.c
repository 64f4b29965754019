#include "codegen/output/machine.h"

#include "base/escape.h"
#include "base/integer.h"
#include "codegen/llvm/back_end.h"
#include "codegen/llvm/constants.h"
#include "codegen/output/conventions.h"
#include "codegen/output/elf.h"
#include "codegen/run/dispatch.h"
#include "codegen/run/model.h"

#include <llvm-c/Analysis.h>
#include <llvm-c/Core.h>
#include <llvm-c/ErrorHandling.h>
#include <llvm-c/Target.h>
#include <llvm-c/Transforms/PassBuilder.h>

#include <string.h>

#define GIGABYTE (INT64_C(1) << 30)

struct Machine {
    Arena *arena;
    Diag *diag;
    const char *prefix;
    const Target *target;
    LLVMContextRef context; /* owns the module */
    LLVMTargetMachineRef back_end;
    LLVMModuleRef module;
    Weights weights;
    Prefixes entry_prefixes;
};

const Plan *plan_of(PlannedModel model, int cpu, int entry)
{
    return model.plans[cpu * model.entry_count + entry];
}

Prefixes entry_prefixes(Arena *arena, PlannedModel model)
{
    Prefixes prefixes = {0};
    Map taken = {0};
    for (int i = 0; i < model.entry_count; i++) {
        const char *key = plan_of(model, 0, i)->program->key;
        PUSH(arena, prefixes,
             key ? arena_printf(arena, "%s_%s", model.prefix, unique_identifier(arena, &taken, key))
                 : model.prefix);
    }
    return prefixes;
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
    const char *host_cpu = take_llvm_message(diag->arena, LLVMGetHostCPUName());
    const char *host_features = take_llvm_message(diag->arena, LLVMGetHostCPUFeatures());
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
        fail_in_llvm(diag, take_llvm_message(diag->arena, LLVMGetDiagInfoDescription(info)));
}

static bool create_back_end(Machine *m, LLVMCodeModel code_model)
{
    LLVMDisposeTargetMachine(m->back_end);
    m->back_end = back_end_create(m->target, code_model, m->diag);
    return m->back_end != NULL;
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

static bool verify(const Machine *m)
{
    char *message = NULL;
    bool is_broken = LLVMVerifyModule(m->module, LLVMReturnStatusAction, &message);
    const char *report = take_llvm_message(m->arena, message);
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

/* Ordinary code reaches 2 GB around itself, and shares that with the rest of the program. In ELF,
 * larger weights get a section that linkers put after all that code must reach: on x86-64 with a
 * code model that goes any distance, and on AArch64 within the 4 GB that its addresses span. */
static const char *far_section(const Machine *m)
{
    if (m->weights.bytes <= GIGABYTE || m->target->format != FORMAT_ELF)
        return NULL;
    return m->target->arch == ARCH_X86_64    ? ".lrodata.weights"
           : m->target->arch == ARCH_AARCH64 ? ".data1"
                                             : NULL;
}

static bool make_room_for_weights(Machine *m)
{
    if (far_section(m) && m->target->arch == ARCH_X86_64)
        return create_back_end(m, LLVMCodeModelMedium);
    if (m->weights.bytes < (far_section(m) ? 4 : 2) * GIGABYTE - GIGABYTE / 8)
        return true;
    diag_fail(m->diag, "the weights take %lld bytes, more than code for %s can reach",
              (long long)m->weights.bytes, m->target->triple);
    diag_hint(m->diag,
              "narrow them with --weights, feed the largest as inputs, or split the model");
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
    Machine *m = NEW(diag->arena, Machine);
    *m = (Machine){diag->arena, diag, prefix, target, LLVMContextCreate()};
    arena_defer(m->arena, destroy, m);
    LLVMContextSetDiagnosticHandler(m->context, record_error, diag);
    return create_back_end(m, LLVMCodeModelDefault) ? m : NULL;
}

Machine *machine_create(PlannedModel model, MachineOptions options, Diag *diag)
{
    const Target *target = model.plans[0]->target;
    if (model.cpu_count > 1 && target->arch != ARCH_X86_64) {
        diag_fail(diag, "an object for %s can hold code for only one CPU", target->triple);
        diag_hint(diag, "name the oldest CPU that must run it");
        return NULL;
    }
    Machine *m = start(model.prefix, target, diag);
    if (!m)
        return NULL;

    m->entry_prefixes = entry_prefixes(m->arena, model);
    const ModelOptions emitting = {model.prefix, m->entry_prefixes.items, model.entry_count,
                                   options.with_probes};
    Version *versions = NEW_ARRAY(m->arena, Version, model.cpu_count);
    for (int i = 0; i < model.cpu_count; i++) {
        versions[i] = (Version){plan_of(model, i, 0)->target, create_module(m)};
        emit_model(versions[i].module, model.plans + (ptrdiff_t)i * model.entry_count, &m->weights,
                   emitting);
    }
    m->module = emit_dispatch(m->arena, model.prefix, versions, model.cpu_count);
    follow_conventions(m->module, target);
    if ((options.verify && !verify(m)) || !run_passes(m) || !make_room_for_weights(m))
        return NULL;
    return m;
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
        return fail_in_llvm(m->diag, take_llvm_message(m->arena, message));
    arena_defer(m->arena, dispose_buffer, buffer);
    *file = (Bytes){LLVMGetBufferStart(buffer), LLVMGetBufferSize(buffer)};
    return !diag_failed(m->diag);
}

static LLVMValueRef define_weights(const Machine *m, const char *bytes, size_t size)
{
    LLVMValueRef content = LLVMConstStringInContext2(m->context, bytes, size, true);
    LLVMValueRef block = LLVMAddGlobal(m->module, LLVMTypeOf(content), "weights");
    LLVMSetInitializer(block, content);
    LLVMSetGlobalConstant(block, true);
    LLVMSetLinkage(block, LLVMPrivateLinkage);
    LLVMSetAlignment(block, WEIGHTS_ALIGNMENT);
    LLVMValueRef declared = LLVMGetNamedGlobal(m->module, WEIGHTS_GLOBAL);
    LLVMReplaceAllUsesWith(declared, block);
    LLVMDeleteGlobal(declared);
    return block;
}

static bool emit_object(const Machine *m, Content *object)
{
    Bytes bytes = {0};
    bool ok = emit_file(m, m->module, LLVMObjectFile, &bytes);
    *object = content_from(m->arena, bytes);
    return ok;
}

static bool emit_weights_through_llvm(const Machine *m, Content *object)
{
    Bytes block = content_joined(m->arena, weights_content(&m->weights, m->arena));
    define_weights(m, block.data, block.size);
    arena_release(m->arena, block.data);
    return emit_object(m, object);
}

static bool emit_weights_behind_code(const Machine *m, Content *object)
{
    const char *section = far_section(m) ? far_section(m) : ".rodata.weights";
    LLVMValueRef placeholder = define_weights(m, "", 1);
    LLVMSetSection(placeholder, section);
    LLVMSetExternallyInitialized(placeholder, true);
    Bytes code = {0};
    if (!emit_file(m, m->module, LLVMObjectFile, &code))
        return false;

    size_t offset = (size_t)round_up((int64_t)code.size, WEIGHTS_ALIGNMENT);
    char *head = memcpy(arena_alloc(m->arena, offset, 1), code.data, code.size);
    elf_move_section(head, section, offset, (uint64_t)m->weights.bytes);
    *object = content_from(m->arena, (Bytes){head, offset});
    content_add_all(m->arena, object, weights_content(&m->weights, m->arena));
    return true;
}

void machine_llvm_ir(Machine *machine, Text *text)
{
    char *listing = LLVMPrintModuleToString(machine->module);
    text_append(text, listing, strlen(listing));
    LLVMDisposeMessage(listing);
}

bool machine_assembly(Machine *machine, Text *text)
{
    LLVMModuleRef copy = LLVMCloneModule(machine->module); /* emission changes a module */
    Bytes listing = {0};
    bool ok = emit_file(machine, copy, LLVMAssemblyFile, &listing);
    if (ok)
        text_append(text, listing.data, listing.size);
    LLVMDisposeModule(copy);
    return ok;
}

bool machine_object(Machine *machine, Object *object)
{
    *object = (Object){machine->prefix, machine->entry_prefixes, machine->target};
    for (LLVMValueRef f = LLVMGetFirstFunction(machine->module); f; f = LLVMGetNextFunction(f)) {
        if (LLVMIsDeclaration(f) || LLVMGetLinkage(f) != LLVMExternalLinkage)
            continue;
        size_t length = 0;
        const char *name = arena_printf(machine->arena, "%s", LLVMGetValueName2(f, &length));
        PUSH(machine->arena, object->exports, name);
    }
    if (!LLVMGetNamedGlobal(machine->module, WEIGHTS_GLOBAL))
        return emit_object(machine, &object->content);
    return machine->target->format == FORMAT_ELF
               ? emit_weights_behind_code(machine, &object->content)
               : emit_weights_through_llvm(machine, &object->content);
}

bool machine_empty_object(const Target *target, Bytes *bytes, Diag *diag)
{
    Machine *m = start("empty", target, diag);
    if (!m)
        return false;
    LLVMModuleRef module = create_module(m);
    follow_conventions(module, target);
    return emit_file(m, module, LLVMObjectFile, bytes);
}
