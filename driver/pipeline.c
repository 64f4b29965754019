#include "driver/pipeline.h"

#include "base/escape.h"
#include "base/suggest.h"
#include "driver/outputs.h"
#include "frontend/entries.h"
#include "ir/text/print.h"
#include "ir/verify.h"
#include "passes/addressable.h"
#include "passes/passes.h"
#include "passes/share_weights.h"
#include "passes/state/state.h"

#include <string.h>

/* Below the readers, errors name a node but not its file. */
static void blame_model(const Model *model, Diag *diag)
{
    if (diag_failed(diag) && strncmp(diag->message, model->path, strlen(model->path)))
        diag->message = arena_printf(diag->arena, "%s: %s", model->path, diag->message);
}

static Selection *choose_entry(Selection *first, const char *key, Diag *diag)
{
    if (!first || !key)
        return first;
    EACH (entry, first->entries)
        if ((*entry)->signature && !strcmp((*entry)->signature->key, key))
            return *entry;
    diag_fail(diag, "--entry: '%s' is not among the signatures that are compiled", key);
    diag_hint(diag, "add --signature %s", quote_shell(diag->arena, key));
    return NULL;
}

Selection *source_select_in(Model *model, const Source *source, Diag *diag)
{
    Request request = source->request;
    if (source->config && !(request.config = config_read(source->config, diag)))
        return NULL;
    Selection *selection = choose_entry(select_entries(model, &request, diag), source->entry, diag);
    blame_model(model, diag);
    return selection;
}

Selection *source_select(const Source *source, Diag *diag)
{
    Model *model = model_read(source->path, source->reading, diag);
    return model ? source_select_in(model, source, diag) : NULL;
}

static CarryRequest carry_request(Arena *arena, const Selection *selection)
{
    CarryRequest request = {0};
    EACH (pair, selection->carries)
        PUSH(arena, request.pairs, *pair);
    EACH (bound, selection->bounds)
        if (bound->is_symbol || !bound->name)
            PUSH(arena, request.capacities, ((Capacity){bound->name, bound->size}));
    return request;
}

Program *source_lower(const Selection *selection, LoweredNodes *record, Diag *diag)
{
    Program *program = lower_selection(selection, record, diag);
    if (program) {
        drop_idle_seeds(program->module);
        carry_state(program->module, carry_request(diag->arena, selection), diag);
    }
    blame_model(selection->model, diag);
    return diag_failed(diag) ? NULL : program;
}

bool compilation_set_targets(Compilation *c, const char *triple, const char *cpus,
                             const char *features)
{
    c->targets.count = 0;
    for (;;) {
        size_t size = cpus ? strcspn(cpus, ",") : 0;
        const char *cpu = cpus ? arena_printf(c->diag->arena, "%.*s", (int)size, cpus) : NULL;
        Target target;
        if (!machine_describe(&target, triple, cpu, features, c->diag))
            return false;
        PUSH(c->diag->arena, c->targets, target);
        if (!cpus || !cpus[size])
            return true;
        cpus += size + 1;
    }
}

/* Whether `name` is a pass, or one of `others`. */
static bool check_name(const char *name, const char *const *others, bool to_disable, Diag *diag)
{
    ARRAY(const char *) known = {0};
    for (const Pass *pass = ir_passes; pass->name; pass++) {
        if (!to_disable || !pass->is_required)
            PUSH(diag->arena, known, pass->name);
        else if (!strcmp(pass->name, name))
            return diag_fail(diag, "code generation relies on the pass '%s'", name);
    }
    for (; *others; others++)
        PUSH(diag->arena, known, *others);

    Suggestions near = {.typed = name};
    Text list = {.arena = diag->arena};
    for (int i = 0; i < known.count; i++) {
        if (!strcmp(known.items[i], name))
            return true;
        suggestions_offer(&near, known.items[i]);
        int first = 0;
        while (strcmp(known.items[first], known.items[i]))
            first++;
        if (first == i)
            text_printf(&list, "%s%s", i ? ", " : "", known.items[i]);
    }
    diag_fail(diag, "there is no pass named '%s'", name);
    if (!suggestions_hint(&near, diag))
        diag_hint(diag, "choose from %s", text_string(&list));
    return false;
}

bool compilation_check_names(const Compilation *c)
{
    static const char *const later_steps[] = {"share", "fuse", "band", NULL};
    static const char *const stages[] = {"share", "lower", "plan", "llvm", "asm", NULL};
    EACH (name, c->disabled)
        if (!check_name(*name, later_steps, true, c->diag))
            return false;
    return !c->last_stage || check_name(c->last_stage, stages, false, c->diag);
}

static bool is_disabled(const Compilation *c, const char *name)
{
    EACH (disabled, c->disabled)
        if (!strcmp(*disabled, name))
            return true;
    return false;
}

static bool runs_again(const Pass *pass)
{
    for (const Pass *later = pass + 1; later->name; later++)
        if (!strcmp(later->name, pass->name))
            return true;
    return false;
}

/* Where the pipeline has got to. The stages return whether to go on. */
typedef struct Progress {
    Compilation *c;
    ARRAY(TargetedProgram) units; /* in the order of PlannedModel's plans */
    int number;
    const char *stage;
    bool is_last;
} Progress;

static void begin_stage(Progress *p, const char *stage)
{
    p->stage = stage;
    p->is_last = p->c->last_stage && !strcmp(p->c->last_stage, stage);
    p->c->listing = (Text){.arena = p->c->diag->arena};
    if (p->c->show_progress)
        p->c->show_progress(stage);
}

static bool wants_listing(const Progress *p)
{
    return (p->is_last || p->c->dump_folder) && !diag_failed(p->c->diag);
}

/* Tells a unit's listings from the others', as in ".train.haswell". */
static const char *suffix_of(const Progress *p, const TargetedProgram *unit)
{
    Text suffix = {.arena = p->c->diag->arena};
    if (p->c->entry_count > 1)
        text_printf(&suffix, ".%s", identifier_from(suffix.arena, unit->program->key));
    if (p->units.count > p->c->entry_count)
        text_printf(&suffix, ".%s", identifier_from(suffix.arena, unit->target->cpu));
    return text_string(&suffix);
}

static void add_listing(Progress *p, const char *suffix, const char *extension, Text listing)
{
    Compilation *c = p->c;
    Arena *arena = c->diag->arena;
    Bytes content = {text_string(&listing), listing.size};
    if (p->is_last && *suffix)
        text_printf(&c->listing, "%s# %s\n", c->listing.size ? "\n" : "", suffix + 1);
    if (p->is_last)
        text_append(&c->listing, content.data, content.size);
    if (!c->dump_folder || !folder_create(c->dump_folder, c->diag))
        return;
    const char *name = arena_printf(arena, "%02d-%s%s.%s", p->number, p->stage, suffix, extension);
    Output dump = {path_join(arena, c->dump_folder, name), content_from(arena, content),
                   OUTPUT_LISTING, "--dump-dir"};
    outputs_write((Outputs){&dump, 1}, (Paths){0}, c->diag); /* no input is a listing */
}

static bool end_stage(Progress *p)
{
    p->number++;
    return !p->is_last && !diag_failed(p->c->diag);
}

static bool end_ir_stage(Progress *p)
{
    Diag *diag = p->c->diag;
    EACH (unit, p->units) {
        if (wants_listing(p)) {
            Text listing = {.arena = diag->arena};
            program_print(&listing, unit->program);
            add_listing(p, suffix_of(p, unit), "ir", listing);
        }
        if (p->c->verify && !diag_failed(diag) && !program_verify(unit->program, diag))
            diag_hint(diag, "this is a fault in ingot, found after the stage '%s'", p->stage);
    }
    return end_stage(p);
}

static void run_on_each(Progress *p, void (*run)(Program *program, const PassContext *context))
{
    Compilation *c = p->c;
    EACH (unit, p->units)
        if (!diag_failed(c->diag))
            run(unit->program, &(PassContext){.target = unit->target,
                                              .exact = c->exact,
                                              .diag = c->diag,
                                              .weights = c->weights});
}

static bool run_passes(Progress *p)
{
    begin_stage(p, "lower");
    if (!end_ir_stage(p))
        return false;
    for (const Pass *pass = ir_passes; pass->name; pass++) {
        begin_stage(p, pass->name);
        p->is_last &= !runs_again(pass);
        if (!is_disabled(p->c, pass->name))
            run_on_each(p, pass->run);
        if (!end_ir_stage(p))
            return false;
    }
    begin_stage(p, "share");
    if (!is_disabled(p->c, "share"))
        share_weights(p->units.items, p->units.count, p->c->diag);
    if (!end_ir_stage(p))
        return false;
    run_on_each(p, require_addressable_loops);
    return !diag_failed(p->c->diag);
}

static bool make_plans(Progress *p)
{
    Compilation *c = p->c;
    begin_stage(p, "plan");
    const PlanOptions options = {.without_fusion = is_disabled(c, "fuse"),
                                 .without_bands = is_disabled(c, "band")};
    EACH (unit, p->units) {
        const Plan *plan = plan_create(unit->program, unit->target, options);
        PUSH(c->diag->arena, c->plans, plan);
        if (wants_listing(p)) {
            Text listing = {.arena = c->diag->arena};
            plan_print(&listing, plan);
            add_listing(p, suffix_of(p, unit), "txt", listing);
        }
    }
    return end_stage(p);
}

static bool emit_plans(Progress *p)
{
    Compilation *c = p->c;
    begin_stage(p, "llvm");
    const MachineOptions options = {.with_probes = c->with_probes, .verify = c->verify};
    Machine *machine = machine_create(compilation_model(c), options, c->diag);
    if (wants_listing(p)) {
        Text listing = {.arena = c->diag->arena};
        machine_llvm_ir(machine, &listing);
        add_listing(p, "", "ll", listing);
    }
    if (!end_stage(p))
        return false;

    begin_stage(p, "asm");
    Text listing = {.arena = c->diag->arena};
    if (wants_listing(p) && machine_assembly(machine, &listing))
        add_listing(p, "", "s", listing);
    return end_stage(p) && machine_object(machine, &c->object);
}

static void compile_units(Progress *p)
{
    if (run_passes(p) && make_plans(p))
        emit_plans(p);
}

static bool begin(Compilation *c)
{
    return compilation_check_names(c) &&
           (c->targets.count || compilation_set_targets(c, NULL, NULL, NULL));
}

static bool finish(const Compilation *c)
{
    if (c->show_progress)
        c->show_progress(NULL);
    return !diag_failed(c->diag);
}

bool compile_program(Compilation *c, Program *program)
{
    Progress p = {.c = c};
    c->program = program;
    c->entry_count = 1;
    if (begin(c)) {
        PUSH(c->diag->arena, p.units, ((TargetedProgram){program, &c->targets.items[0]}));
        compile_units(&p);
    }
    return finish(c);
}

/* Passes rewrite a program for their target, so each target lowers its own. */
static bool add_units(Progress *p, const Selection *selection, const Target *target)
{
    Compilation *c = p->c;
    begin_stage(p, "lower");
    EACH (entry, selection->entries) {
        (*entry)->in_fixed_point = c->exact || !target->vector_bytes;
        (*entry)->has_short_pointers = target->pointer_bytes == 4;
    }
    Program *program = source_lower(selection, NULL, c->diag);
    if (!program)
        return false;
    c->program = c->program ? c->program : program;
    EACH (entry, program->module->entries)
        PUSH(c->diag->arena, p->units, ((TargetedProgram){*entry, target}));
    return true;
}

bool compile_selection(Compilation *c, const Selection *selection)
{
    Progress p = {.c = c};
    c->entry_count = selection->entries.count;
    bool go_on = begin(c);
    for (int i = 0; go_on && i < c->targets.count; i++)
        go_on = add_units(&p, selection, &c->targets.items[i]);
    if (go_on)
        compile_units(&p);
    blame_model(selection->model, c->diag);
    return finish(c);
}

PlannedModel compilation_model(const Compilation *c)
{
    return (PlannedModel){c->prefix, c->plans.items, c->plans.count / c->entry_count,
                          c->entry_count};
}

int compilation_entry(const Compilation *c)
{
    int entry = 0;
    while (c->plans.items[entry]->program != c->program)
        entry++;
    return entry;
}
