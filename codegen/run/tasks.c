/* Tasks in order, with their loops and branches. */
#include "base/integer.h"
#include "codegen/kernels/kernels.h"
#include "codegen/run/frame.h"
#include "codegen/run/run.h"

#include <string.h>

/* LLVM's time grows faster than a function's length, so long lists become trees of functions. A
 * loop's scalar work is brief, and needs one function to stay in registers, so it counts
 * for less. */
enum { MOST_TASKS_A_FUNCTION = 64, BRIEF_TASKS_A_TASK = 4 };

bool fit_one_function(Task *const *tasks, int count)
{
    int weight = 0;
    for (int i = 0; i < count; i++) {
        const Task *task = tasks[i];
        bool is_brief = task->kind == TASK_KERNELS
                            ? last_kernel(task)->is_inlined
                            : task->kind == TASK_COPY || (!task->bodies && is_in_loop(task->inst));
        weight += is_brief ? 1 : BRIEF_TASKS_A_TASK;
    }
    return weight <= MOST_TASKS_A_FUNCTION * BRIEF_TASKS_A_TASK;
}

Reg status_value(Run *run, int position)
{
    return LLVMConstInt(run->e->i32, (uint64_t)-position, true);
}

void emit_check(Run *run, Reg condition, const char *message)
{
    Arena *arena = run->e->arena;
    void **position = map_slot(arena, &run->statuses, message, strlen(message));
    if (!*position) {
        *position = arena_copy(arena, &run->messages.count, sizeof(int));
        PUSH(arena, run->messages, message);
    }
    return_unless(run->e, condition, status_value(run, *(const int *)*position));
}

void call_checked(Emitter *e, Reg function, Reg *arguments, int count)
{
    Reg status = call(e, function, arguments, count);
    return_unless(e, emit_binary(e, OP_EQ, TYPE_I32, status, int_like(e, status, 0)), status);
}

void emit_probe(Run *run, int kernel_id)
{
    Reg id = LLVMConstInt(run->e->i32, (uint64_t)kernel_id, true);
    if (run->probe)
        call(run->e, run->probe, &id, 1);
}

static Reg scalar_operand(Emitter *e, const Inst *inst)
{
    Value operand = inst->in[0];
    return load_at(e, buffer_pointer(e, plan_buffer(e->plan, operand)), operand->type, DIM(0));
}

static void emit_size(Run *run, const Inst *size)
{
    Emitter *e = run->e;
    Reg value = scalar_operand(e, size);
    store_symbol(e, size->symbol, value);
    if (run->size_probe)
        call(e, run->size_probe,
             (Reg[]){LLVMConstInt(e->i32, (uint64_t)size->symbol->id, false), value}, 2);
}

static void emit_tasks(Run *run, Task *const *tasks, int count);

static void emit_while(Run *run, const Task *task)
{
    Emitter *e = run->e;
    Locals locals = enter_locals(e, task);
    REPEAT (e, loop) {
        bind_locals(e, locals);
        leave_unless(e, &loop, load_at(e, buffer_pointer(e, task->go), TYPE_BOOL, DIM(0)));
        emit_tasks(run, task->bodies[0].items, task->bodies[0].count);
    }
    leave_locals(e, task, locals);
}

static void emit_case(Run *run, const Task *task)
{
    Emitter *e = run->e;
    Reg selector = scalar_operand(e, task->inst);
    int last = task->inst->regions.count - 1;
    selector = emit_binary(e, OP_MIN, TYPE_U32, selector, int_like(e, selector, last));
    for (int branch = 0; branch <= last; branch++)
        IF (e, emit_binary(e, OP_EQ, TYPE_U32, selector, int_like(e, selector, branch)))
            emit_tasks(run, task->bodies[branch].items, task->bodies[branch].count);
}

static void emit_task(Run *run, const Task *task)
{
    Emitter *e = run->e;
    switch (task->kind) {
    case TASK_KERNELS:
        emit_kernels_task(run, task);
        break;
    case TASK_COPY: {
        Reg to = buffer_pointer(e, task->to);
        copy_bytes(e, to, buffer_pointer(e, task->from), task->bytes, false);
        break;
    }
    case TASK_CHECK:
        emit_check(run, scalar_operand(e, task->inst), task->inst->message);
        break;
    case TASK_SIZE:
        emit_size(run, task->inst);
        break;
    case TASK_WHILE:
        emit_while(run, task);
        break;
    case TASK_CASE:
        emit_case(run, task);
        break;
    }
}

static void emit_tasks(Run *run, Task *const *tasks, int count)
{
    int share = 1;
    while (!fit_one_function(tasks, count) && ceil_div(count, share) > MOST_TASKS_A_FUNCTION)
        share *= MOST_TASKS_A_FUNCTION;
    for (int first = 0; first < count; first += share) {
        if (share == 1) {
            emit_task(run, tasks[first]);
        } else {
            Reg function = define_tasks(run, tasks + first, (int)min_int(share, count - first));
            call_checked(run->e, function, &run->e->frame, 1);
        }
    }
}

Reg define_tasks(Run *run, Task *const *tasks, int count)
{
    Emitter *e = run->e;
    Suspended outer = function_begin(e, "tasks", e->i32, &e->pointer, 1);
    e->frame = LLVMGetParam(e->function, 0);
    emit_tasks(run, tasks, count);
    return function_end(e, outer, status_value(run, STATUS_OK));
}
