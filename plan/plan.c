/* Turns each region into a list of tasks, in the order of its instructions. */
#include "plan/planner.h"

typedef struct Lister {
    Plan *plan;
    const Value *heroes;
    Twins twins;
} Lister;

static bool needs_kernel(const Plan *plan, Value value)
{
    return plan->is_stored[value->id] && value->op != OP_PARAMETER && value->op != OP_RESULT &&
           !is_weight(value) && !plan->is_house[value->id];
}

/* Inlining lets a loop keep its small values in registers, but a long body is split into functions,
 * which cannot. */
static bool is_short_loop(const Plan *plan, const Region *region)
{
    int tasks = 0;
    EACH_INST (inst, region)
        tasks += needs_kernel(plan, inst) || opcode_has(inst->op, TRAIT_NO_TENSOR);
    return region->first && is_in_loop(region->first) && tasks <= MOST_INLINED_TASKS;
}

/* The weights that pass through the cache between two runs of a region: those of one trip of the
 * nearest loop, or else of the whole program. */
static double weight_bytes_between_runs(const Region *region, double around)
{
    double bytes = region->owner && region->owner->op == OP_CASE ? around : 0;
    EACH_INST (inst, region)
        if (multiplies_by_weights(inst))
            bytes += assumed_bytes(inst->in[1], (Assumed){1}, NULL);
    return bytes;
}

static Tasks list_tasks(Lister *lister, const Region *region, double weight_bytes_around)
{
    Plan *plan = lister->plan;
    Arena *arena = plan->program->arena;
    Tasks tasks = {0};
    double weight_bytes = weight_bytes_between_runs(region, weight_bytes_around);
    Setting setting = {is_short_loop(plan, region), weight_bytes > (double)plan->target->l2_bytes};
    EACH_INST (inst, region) {
        Task task = {.inst = inst};
        if (inst->op == OP_CHECK || inst->op == OP_SIZE) {
            if (runs_in_prologue(inst)) {
                PUSH(arena, plan->prologue, inst);
                continue;
            }
            task.kind = inst->op == OP_CHECK ? TASK_CHECK : TASK_SIZE;
        } else if (inst->regions.count) {
            task.kind = inst->op == OP_WHILE ? TASK_WHILE : TASK_CASE;
            task.bodies = NEW_ARRAY(arena, Tasks, inst->regions.count);
            for (int i = 0; i < inst->regions.count; i++)
                task.bodies[i] = list_tasks(lister, inst->regions.items[i], weight_bytes);
        } else if (needs_kernel(plan, inst)) {
            Stage stage = {
                create_kernel(plan, inst, lister->heroes[inst->id], setting, &lister->twins)};
            task = (Task){TASK_KERNELS};
            PUSH(arena, task.stages, stage);
        } else {
            continue;
        }
        PUSH(arena, tasks, arena_copy(arena, &task, sizeof task));
    }
    return tasks;
}

Plan *plan_create(Program *program, const Target *target, PlanOptions options)
{
    Plan *plan = NEW(program->arena, Plan);
    *plan = (Plan){program, target};
    plan->is_stored = NEW_ARRAY(program->arena, bool, program->inst_count);
    plan->is_house = NEW_ARRAY(program->arena, bool, program->inst_count);
    plan->housings = NEW_ARRAY(program->arena, Housing, program->inst_count);
    plan->buffers = NEW_ARRAY(program->arena, Buffer *, program->inst_count);
    plan->sensitivities = find_sensitivities(program);

    if (!options.without_fusion)
        find_houses(plan);
    Lister lister = {plan, choose_stored_values(plan, !options.without_fusion)};
    plan->tasks = list_tasks(&lister, program->body, 0);
    if (!options.without_bands)
        form_bands(plan);
    share_among_threads(plan, plan->tasks);
    assign_buffers(plan);
    return plan;
}
