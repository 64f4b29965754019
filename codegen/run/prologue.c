/* What follows from the caller's dims alone: whether they are valid, the sizes that the algebra
 * cannot express, and the layout of the workspace. */
#include "codegen/kernels/kernels.h"
#include "codegen/run/frame.h"
#include "codegen/run/run.h"

/* LLVM's time grows faster than a function's length, so a long prologue is cut into parts. Each
 * step leaves its results in the frame, so a cut may come between any two. */
enum { MOST_STEPS_A_PART = 64 };

typedef struct Prologue {
    Run *run;
    ARRAY(Reg) parts;
    Suspended outer;
    int steps; /* in the part being written */
} Prologue;

/* A part takes the frame and the caller's dims, as the whole does. */
static void begin_part(Prologue *p)
{
    Emitter *e = p->run->e;
    p->outer = function_begin(e, "prologue", e->i32, (LLVMTypeRef[]){e->pointer, e->pointer}, 2);
    e->frame = LLVMGetParam(e->function, 0);
    p->steps = 0;
}

static Reg end_part(Prologue *p)
{
    return function_end(p->run->e, p->outer, status_value(p->run, STATUS_OK));
}

static void begin_step(Prologue *p)
{
    if (p->steps == MOST_STEPS_A_PART) {
        PUSH(p->run->e->arena, p->parts, end_part(p));
        begin_part(p);
    }
    p->steps++;
}

static Reg join_parts(Prologue *p)
{
    Emitter *e = p->run->e;
    PUSH(e->arena, p->parts, end_part(p));
    if (p->parts.count == 1)
        return p->parts.items[0];
    begin_part(p);
    EACH (part, p->parts)
        call_checked(e, *part, (Reg[]){e->frame, LLVMGetParam(e->function, 1)}, 2);
    return end_part(p);
}

static void require(Run *run, Reg condition)
{
    return_unless(run->e, condition, status_value(run, STATUS_INVALID_DIMS));
}

/* Tested in floating point, where a product of sizes cannot wrap around. */
static void require_addressable(Run *run, Dim bytes)
{
    Emitter *e = run->e;
    Reg size = dim_magnitude(e, bytes);
    Reg limit = real_like(e, size, e->size == e->i32 ? 0x1p31 : 0x1p48);
    require(run, emit_binary(e, OP_LT, TYPE_F64, size, limit));
}

static void require_ports_addressable(Prologue *p, Values values)
{
    EACH (value, values) {
        Dim bytes = dim_mul(shape_capacity((*value)->shape), DIM(type_bytes((*value)->type)));
        if (!dim_is_static(bytes))
            begin_step(p);
        require_addressable(p->run, bytes);
    }
}

static void read_entry_symbol(Run *run, int position)
{
    Emitter *e = run->e;
    const Symbol *symbol = e->plan->program->entry_symbols.items[position];
    Reg size = load_at(e, LLVMGetParam(e->function, 1), TYPE_I64, DIM(position));
    require(run, emit_binary(e, OP_LE, TYPE_I64, int_like(e, size, symbol->low), size));
    require(run, emit_binary(e, OP_LE, TYPE_I64, size, int_like(e, size, symbol->high)));
    store_symbol(e, symbol, size);
}

static void emit_check_or_size(Run *run, const Inst *inst)
{
    Reg operand = element_at(run->e, inst->in[0], SCALAR);
    if (inst->op == OP_CHECK)
        emit_check(run, operand, inst->message);
    else
        store_symbol(run->e, inst->symbol, operand);
}

static void lay_out_slot(Run *run, const Slot *slot)
{
    Emitter *e = run->e;
    Dim bytes = DIM(0);
    EACH (size, slot->sizes) {
        require_addressable(run, *size);
        bytes = computed(e, dim_max(bytes, *size));
    }
    Dim end = dim_add(slot->offset,
                      dim_mul(dim_ceil_div(bytes, DIM(BUFFER_ALIGNMENT)), DIM(BUFFER_ALIGNMENT)));
    if (slot->end) {
        store_symbol(e, slot->end, dim_value(e, end, e->i64));
        require_addressable(run, slot->end->dim);
    }
}

Reg define_prologue(Run *run)
{
    const Plan *plan = run->e->plan;
    Prologue p = {run};
    begin_part(&p);
    for (int i = 0; i < plan->program->entry_symbols.count; i++) {
        begin_step(&p);
        read_entry_symbol(run, i);
    }
    require_ports_addressable(&p, plan->program->body->parameters);
    EACH (inst, plan->prologue) {
        begin_step(&p);
        emit_check_or_size(run, *inst);
    }
    require_ports_addressable(&p, plan->program->body->yields);
    EACH (slot, plan->slots) {
        begin_step(&p);
        lay_out_slot(run, *slot);
    }
    require_addressable(run, dim_add(plan->workspace_bytes, plan->thread_bytes));
    return join_parts(&p);
}
