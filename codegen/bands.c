/* Runs a band's kernels in turns. Each earlier stage's scratch holds a range of its steps, which
 * slides forwards: what the next band still needs moves to the front, and the rest is computed
 * behind it. A kernel is given a pointer to where its value would begin if it were whole, so the
 * same code serves inside a band and outside. */
#include "codegen/frame.h"
#include "codegen/kernels/kernels.h"
#include "codegen/run.h"

typedef struct Slider {
    const Kernel *kernel;
    Dim step_bytes;
    Reg scratch, begin, end; /* the last two are variables: the steps held */
    Span held, needed, missing;
    Reg origin;
} Slider;

static Dim step_in(Emitter *e, Reg variable)
{
    return dim_between(e, get(e, variable), DIM(0), DIM(INT64_MAX / 2));
}

static void find_needs(Emitter *e, const Stage *stage, const Slider *sliders, Slider *s)
{
    Dim size = s->kernel->step_elements, begin = s->kernel->steps, end = DIM(0);
    EACH (reader, stage->readers) {
        Span read = footprint_span(&reader->footprint, sliders[reader->stage].missing);
        begin = computed(e, dim_min(begin, dim_div(read.begin, size)));
        end = computed(e, dim_max(end, dim_ceil_div(read.end, size)));
    }
    s->held.begin = step_in(e, s->begin);
    s->held.end = step_in(e, s->end);
    s->needed.end = computed(e, dim_min(end, s->kernel->steps));
    s->needed.begin = computed(e, dim_clamp(begin, s->held.begin, s->needed.end));
    s->missing = (Span){computed(e, dim_max(s->needed.begin, s->held.end)), s->needed.end};
}

static void slide(Emitter *e, Slider *s)
{
    Dim dropped = dim_mul(dim_sub(s->needed.begin, s->held.begin), s->step_bytes);
    Dim kept = dim_mul(dim_sub(s->held.end, s->needed.begin), s->step_bytes);
    IF (e, below(e, DIM(0), dropped))
        copy_bytes(e, s->scratch, address_at(e, s->scratch, TYPE_U8, dropped), kept, true);
    set(e, s->begin, dim_value(e, s->needed.begin, e->i64));
    set(e, s->end, dim_value(e, s->needed.end, e->i64));
    s->origin = address_at(e, s->scratch, TYPE_U8,
                           dim_sub(DIM(0), dim_mul(s->needed.begin, s->step_bytes)));
}

static void run_stage(Run *run, const Slider *sliders, int stage)
{
    const Kernel *kernel = sliders[stage].kernel;
    Reg *pointers = kernel_pointers(run->e, kernel);
    for (int i = 0; i <= kernel->inputs.count; i++)
        for (const Slider *s = sliders; !pointers[i]; s++)
            if (s->kernel->root == (i ? kernel->inputs.items[i - 1] : kernel->root))
                pointers[i] = s->origin;
    emit_probe(run, kernel->id);
    call_kernel(run->e, kernel, pointers, sliders[stage].missing, (Span){DIM(0), kernel->panels});
}

void emit_bands(Run *run, const Task *task, Span steps, Dim part)
{
    Emitter *e = run->e;
    int last = task->stages.count - 1;
    Slider *sliders = NEW_ARRAY(e->arena, Slider, last + 1);
    Dim own_share = dim_add(e->plan->workspace_bytes, dim_mul(part, e->plan->thread_bytes));
    sliders[last].kernel = task->stages.items[last].kernel;
    for (int i = 0; i < last; i++) {
        const Kernel *kernel = task->stages.items[i].kernel;
        Slider *s = &sliders[i];
        *s = (Slider){kernel, dim_mul(kernel->step_elements, DIM(type_bytes(kernel->root->type)))};
        s->scratch = address_at(e, argument(e, ARGUMENT_WORKSPACE), TYPE_U8,
                                dim_add(own_share, plan_buffer(e->plan, kernel->root)->offset));
        s->begin = variable(e, LLVMConstNull(e->i64));
        s->end = variable(e, LLVMConstNull(e->i64));
    }

    Dim size = DIM(task->band_steps);
    FOR (e, band, dim_ceil_div(dim_sub(steps.end, steps.begin), size)) {
        Dim begin = computed(e, dim_add(steps.begin, dim_mul(band.at, size)));
        sliders[last].missing =
            (Span){begin, computed(e, dim_min(dim_add(begin, size), steps.end))};
        for (int i = last - 1; i >= 0; i--)
            find_needs(e, &task->stages.items[i], sliders, &sliders[i]);
        for (int i = 0; i <= last; i++) {
            if (i < last)
                slide(e, &sliders[i]);
            run_stage(run, sliders, i);
        }
    }
}
