/* Shares a task's steps and panels among the caller's threads. No sum is ever split, and a step is
 * computed by the same code in any share, so results do not depend on the number of threads. */
#include "codegen/frame.h"
#include "codegen/kernels/kernels.h"
#include "codegen/run.h"

Reg *kernel_pointers(Emitter *e, const Kernel *kernel)
{
    Reg *pointers = NEW_ARRAY(e->arena, Reg, 1 + kernel->inputs.count);
    for (int i = 0; i <= kernel->inputs.count; i++) {
        const Buffer *buffer = plan_buffer(e->plan, i ? kernel->inputs.items[i - 1] : kernel->root);
        pointers[i] = buffer->kind == BUFFER_SCRATCH ? NULL : buffer_pointer(e, buffer);
    }
    return pointers;
}

static const Kernel *last_kernel(const Task *task)
{
    return task->stages.items[task->stages.count - 1].kernel;
}

static Span share_of(Emitter *e, Dim count, Dim part, Dim parts)
{
    Dim begin = computed(e, dim_div(dim_mul(count, part), parts));
    return (Span){begin, computed(e, dim_div(dim_mul(count, dim_add(part, DIM(1))), parts))};
}

static void emit_part(Run *run, const Task *task, Dim part, Dim parts)
{
    Emitter *e = run->e;
    const Kernel *kernel = last_kernel(task);
    if (task->stages.count > 1) {
        emit_bands(run, task, share_of(e, kernel->steps, part, parts), part);
        return;
    }
    /* The parts form a grid: as many as possible along the preferred side, the rest across it. */
    Dim preferred = task->splits_panels_first ? kernel->panels : kernel->steps;
    Dim other = task->splits_panels_first ? kernel->steps : kernel->panels;
    Dim along = computed(e, dim_max(dim_min(parts, preferred), DIM(1)));
    Dim across = computed(e, dim_max(dim_div(parts, along), DIM(1)));
    Dim line = computed(e, dim_div(part, along));
    IF (e, below(e, line, across)) {
        Span first = share_of(e, preferred, dim_sub(part, dim_mul(line, along)), along);
        Span second = share_of(e, other, line, across);
        call_kernel(e, kernel, kernel_pointers(e, kernel),
                    task->splits_panels_first ? second : first,
                    task->splits_panels_first ? first : second);
    }
}

/* void (frame, part), as parallel_for calls it. */
static Reg define_part(Run *run, const Task *task)
{
    Emitter *e = run->e;
    LLVMTypeRef parameters[] = {e->pointer, e->size};
    const char *name = arena_printf(e->arena, "part_of_%s", last_kernel(task)->name);
    Suspended outer = function_begin(e, name, NULL, parameters, 2);
    e->frame = LLVMGetParam(e->function, 0);
    emit_part(run, task, dim_between(e, LLVMGetParam(e->function, 1), DIM(0), DIM(INT32_MAX - 1)),
              run->parts->dim);
    return function_end(e, outer, NULL);
}

static void emit_in_parts(Run *run, const Task *task)
{
    Emitter *e = run->e;
    Reg part = define_part(run, task), parallel_for = argument(e, ARGUMENT_PARALLEL_FOR);
    Reg threads = argument(e, ARGUMENT_THREADS);
    threads = choose(e, LLVMBuildIsNotNull(e->builder, parallel_for, ""), threads,
                     int_like(e, threads, 1));
    Dim offered = dim_between(e, threads, DIM(INT32_MIN), DIM(INT32_MAX));
    Dim parts = computed(e, dim_clamp(offered, DIM(1), task->most_parts));
    store_symbol(e, run->parts, dim_value(e, parts, e->i64));

    Reg is_shared = below(e, DIM(1), parts);
    IF (e, is_shared) {
        LLVMTypeRef types[] = {e->pointer, e->pointer, e->pointer, e->size};
        LLVMTypeRef type = LLVMFunctionType(LLVMVoidTypeInContext(e->context), types, 4, false);
        Reg arguments[] = {argument(e, ARGUMENT_POOL), part, e->frame, NULL};
        arguments[3] = dim_value(e, parts, e->size);
        LLVMBuildCall2(e->builder, type, parallel_for, arguments, 4, "");
    }
    IF (e, negated(e, is_shared))
        call(e, part, (Reg[]){e->frame, LLVMConstNull(e->size)}, 2);
}

void emit_kernels_task(Run *run, const Task *task)
{
    Emitter *e = run->e;
    const Kernel *kernel = last_kernel(task);
    emit_probe(run, kernel->id);
    IF (e, below(e, DIM(0), shape_count(kernel->root->shape))) {
        if (dim_is(task->most_parts, 1) && task->stages.count == 1)
            call_kernel(e, kernel, kernel_pointers(e, kernel), (Span){DIM(0), kernel->steps},
                        (Span){DIM(0), kernel->panels});
        else
            emit_in_parts(run, task);
    }
}
