/* Gives every stored value a buffer, and adds the copies that this leaves necessary. Two rules
 * avoid most of them. A scatter, a loop or a case that makes a new version of a value takes over
 * the old version's buffer, where nothing reads that afterwards. And a value that a region yields
 * is computed straight into its destination, once what that held is dead; so are its earlier
 * versions. */
#include "base/integer.h"
#include "ir/builder.h"
#include "ir/index.h"
#include "ir/updates.h"
#include "plan/lifetimes.h"

#include <limits.h>

typedef struct Assigner {
    Plan *plan;
    Arena *arena;
    Lifetimes lives;
    /* By instruction id. */
    Value *old_versions;   /* of a scatter or a result; see note_old_versions */
    Values *results;       /* of a while or a case */
    Buffer **destinations; /* where a region's yield must end up */
    ARRAY(Buffer *) workspace;
    int constant_count;
} Assigner;

/* The value from outside a case that a branch yields as this result, changed or not; or NULL. */
static Value version_before_case(const Assigner *a, const Inst *choice, int index)
{
    EACH (branch, choice->regions) {
        Value value = without_reshapes((*branch)->yields.items[index]);
        while (value && value->region == *branch)
            value = a->old_versions[value->id];
        if (value && can_be_overwritten(a->plan->program, value))
            return value;
    }
    return NULL;
}

static void note_old_versions(Assigner *a, const Region *region)
{
    EACH_INST (inst, region) {
        EACH (inner, inst->regions)
            note_old_versions(a, *inner);
        Value *old = &a->old_versions[inst->id];
        if (inst->op == OP_SCATTER)
            *old = without_reshapes(inst->in[0]);
        else if (inst->op == OP_RESULT && inst->in[0]->op == OP_WHILE)
            *old = without_reshapes(inst->in[0]->in[1 + inst->index]);
        else if (inst->op == OP_RESULT)
            *old = version_before_case(a, inst->in[0], inst->index);
    }
}

static Dim bytes_of_value(Value value)
{
    Dim count = value->op == OP_PACK ? packed_count(value) : shape_count(value->shape);
    return dim_mul(count, DIM(type_bytes(value->type)));
}

static Buffer *new_buffer(Assigner *a, BufferKind kind, int index)
{
    Buffer *buffer = NEW(a->arena, Buffer);
    *buffer = (Buffer){kind, index};
    return buffer;
}

static Buffer *new_temporary(Assigner *a, Value value, int time)
{
    Buffer *buffer = new_buffer(a, BUFFER_WORKSPACE, a->workspace.count);
    Shape shape = value->op == OP_PACK ? packed_shape(value) : value->shape;
    buffer->bytes = dim_max(dim_mul(shape_capacity(shape), DIM(type_bytes(value->type))), DIM(0));
    buffer->first = buffer->last = time;
    PUSH(a->arena, a->workspace, buffer);
    return buffer;
}

static void occupy(Buffer *buffer, int until)
{
    buffer->busy_until = until;
    buffer->last = (int)max_int(buffer->last, until);
}

static void place(Assigner *a, Value value, Buffer *buffer, int time)
{
    a->plan->buffers[value->id] = buffer;
    occupy(buffer, (int)max_int(last_read(&a->lives, value), time));
}

static void add_copy(Assigner *a, Tasks *tasks, Value value, Buffer *from, Buffer *to)
{
    if (from == to || dim_is(bytes_of_value(value), 0))
        return;
    Task *task = NEW(a->arena, Task);
    *task = (Task){TASK_COPY, .from = from, .to = to, .bytes = bytes_of_value(value)};
    PUSH(a->arena, *tasks, task);
}

/* A case may read the old version itself, as its branches see to what they overwrite. */
static int takeover_time(const Task *task)
{
    return task->kind == TASK_CASE ? task->end : task->begin;
}

/* The buffer of `old`, if there is such a value and the task may overwrite it. */
static Buffer *spent_buffer(const Assigner *a, Value old, const Task *task)
{
    Buffer *buffer = old ? plan_buffer(a->plan, old) : NULL;
    bool is_writable = buffer && buffer->kind != BUFFER_INPUT && buffer->kind != BUFFER_CONSTANT;
    return is_writable && buffer->busy_until <= takeover_time(task) ? buffer : NULL;
}

/* The value's destination, if there is such a value and the destination is free. */
static Buffer *free_destination(const Assigner *a, Value value, const Task *task)
{
    Buffer *buffer = value ? a->destinations[value->id] : NULL;
    return buffer && buffer->busy_until < task->begin ? buffer : NULL;
}

static void assign_kernels(Assigner *a, Tasks *tasks, const Task *task)
{
    Value root = buffer_owner(a->plan, last_kernel(task)->root), old = a->old_versions[root->id];
    if (a->plan->buffers[root->id])
        return; /* a house, which its first part has placed */
    Buffer *buffer =
        is_append(a->plan->program, root) ? plan_buffer(a->plan, old) : spent_buffer(a, old, task);
    if (!buffer)
        buffer = free_destination(a, root, task);
    if (!buffer)
        buffer = new_temporary(a, root, task->begin);
    if (old)
        add_copy(a, tasks, root, plan_buffer(a->plan, old), buffer);
    place(a, root, buffer, task->end);
}

static void assign_region(Assigner *a, Tasks *tasks, const Region *region, Buffer **destinations);

static void place_results(Assigner *a, const Task *task, Buffer **buffers, int count)
{
    for (int i = 0; i < count; i++)
        occupy(buffers[i], task->end);
    EACH (result, a->results[task->inst->id])
        place(a, *result, buffers[(*result)->index], task->end);
}

/* Small state stays in the workspace, from where codegen/run/locals.c takes it into registers. */
static Buffer *state_buffer(Assigner *a, const Task *task, Value first, Value result)
{
    Buffer *buffer = spent_buffer(a, first, task);
    if (!buffer)
        buffer = free_destination(a, result, task);
    if (!buffer ||
        (buffer->kind != BUFFER_WORKSPACE && fits_registers(a->plan, bytes_of_value(first))))
        buffer = new_temporary(a, first, task->begin);
    return buffer;
}

static void assign_while(Assigner *a, Tasks *tasks, Task *task)
{
    const Inst *loop = task->inst;
    const Region *body = loop->regions.items[0];
    Buffer **state = NEW_ARRAY(a->arena, Buffer *, loop->in_count);
    for (int i = 0; i < loop->in_count; i++) {
        Value first = loop->in[i];
        state[i] = state_buffer(a, task, first, i ? a->lives.results[loop->id][i - 1] : NULL);
        add_copy(a, tasks, first, plan_buffer(a->plan, first), state[i]);
        occupy(state[i], task->end);
    }
    task->go = state[0];
    occupy(task->go, task->begin);
    EACH (parameter, body->parameters)
        place(a, *parameter, state[(*parameter)->index + 1], task->begin);
    assign_region(a, &task->bodies[0], body, state);
    occupy(task->go, task->end);
    place_results(a, task, state + 1, loop->in_count - 1);
}

/* A result that takes over a buffer finds the old version there, until the branch last
 * reads that. */
static void assign_case(Assigner *a, Task *task)
{
    const Inst *choice = task->inst;
    Values yields = choice->regions.items[0]->yields;
    Buffer **buffers = NEW_ARRAY(a->arena, Buffer *, yields.count);
    Value *taken_over = NEW_ARRAY(a->arena, Value, yields.count);
    for (int i = 0; i < yields.count; i++) {
        Value result = a->lives.results[choice->id][i];
        Value old = result ? a->old_versions[result->id] : NULL;
        buffers[i] = spent_buffer(a, old, task);
        if (buffers[i])
            taken_over[i] = old;
        else
            buffers[i] = free_destination(a, result, task);
        if (!buffers[i])
            buffers[i] = new_temporary(a, yields.items[i], task->begin);
        buffers[i]->busy_until = INT_MAX; /* so that no other result gets it */
    }
    for (int number = 0; number < choice->regions.count; number++) {
        const Region *branch = choice->regions.items[number];
        for (int i = 0; i < yields.count; i++) {
            int last = taken_over[i] ? last_read_in(&a->lives, taken_over[i], branch) : 0;
            occupy(buffers[i], (int)max_int(last, task->begin));
        }
        assign_region(a, &task->bodies[number], branch, buffers);
    }
    place_results(a, task, buffers, yields.count);
}

/* All copies happen as if at once, so a source that another one overwrites is set aside first. */
static void copy_yields(Assigner *a, Tasks *tasks, const Region *region, Buffer **destinations)
{
    int count = region->yields.count;
    Buffer **sources = NEW_ARRAY(a->arena, Buffer *, count);
    Map overwritten = {0};
    for (int i = 0; i < count; i++) {
        sources[i] = plan_buffer(a->plan, region->yields.items[i]);
        if (sources[i] != destinations[i])
            *map_slot(a->arena, &overwritten, &destinations[i], sizeof(Buffer *)) = destinations[i];
    }
    for (int i = 0; i < count; i++) {
        if (!map_get(&overwritten, &sources[i], sizeof(Buffer *)))
            continue;
        Buffer *aside = new_temporary(a, region->yields.items[i], region_end(&a->lives, region));
        add_copy(a, tasks, region->yields.items[i], sources[i], aside);
        sources[i] = aside;
    }
    for (int i = 0; i < count; i++)
        add_copy(a, tasks, region->yields.items[i], sources[i], destinations[i]);
}

static void hand_destination_back(Assigner *a, Value value, const Task *task)
{
    Value old = a->old_versions[value->id];
    if (old && old->region == value->region && !a->destinations[old->id] &&
        last_read(&a->lives, old) <= takeover_time(task))
        a->destinations[old->id] = a->destinations[value->id];
}

static void note_destinations(Assigner *a, Tasks tasks, const Region *region, Buffer **destinations)
{
    for (int i = 0; i < region->yields.count; i++) {
        Value yield = without_reshapes(region->yields.items[i]);
        if (yield->region == region)
            a->destinations[yield->id] = destinations[i];
    }
    for (int i = tasks.count - 1; i >= 0; i--) {
        const Task *task = tasks.items[i];
        if (task->kind == TASK_KERNELS)
            hand_destination_back(a, last_kernel(task)->root, task);
        else
            EACH (result, a->results[task->inst->id])
                hand_destination_back(a, *result, task);
    }
}

static void assign_region(Assigner *a, Tasks *tasks, const Region *region, Buffer **destinations)
{
    EACH_INST (inst, region) {
        if (inst->op == OP_RESULT)
            PUSH(a->arena, a->results[inst->in[0]->id], inst);
        if (is_weight(inst) && a->plan->is_stored[inst->id]) {
            Buffer *buffer = new_buffer(a, BUFFER_CONSTANT, a->constant_count++);
            buffer->constant = inst;
            a->plan->buffers[inst->id] = buffer;
        }
    }
    note_destinations(a, *tasks, region, destinations);

    Tasks with_copies = {0};
    EACH (task, *tasks) {
        if ((*task)->kind == TASK_KERNELS)
            assign_kernels(a, &with_copies, *task);
        else if ((*task)->kind == TASK_WHILE)
            assign_while(a, &with_copies, *task);
        else if ((*task)->kind == TASK_CASE)
            assign_case(a, *task);
        PUSH(a->arena, with_copies, *task);
    }
    copy_yields(a, &with_copies, region, destinations);
    *tasks = with_copies;
}

void assign_buffers(Plan *plan)
{
    const Program *program = plan->program;
    Arena *arena = program->arena;
    Assigner a = {plan,
                  arena,
                  find_lifetimes(plan),
                  .old_versions = NEW_ARRAY(arena, Value, program->inst_count),
                  .results = NEW_ARRAY(arena, Values, program->inst_count),
                  .destinations = NEW_ARRAY(arena, Buffer *, program->inst_count)};
    note_old_versions(&a, program->body);

    int yield_count = program->body->yields.count;
    int output_count = yield_count - program->variables.count;
    int input_count = program->body->parameters.count - program->variables.count;
    Buffer **destinations = NEW_ARRAY(arena, Buffer *, yield_count);
    for (int i = 0; i < yield_count; i++)
        destinations[i] = i < output_count ? new_buffer(&a, BUFFER_OUTPUT, i)
                                           : new_buffer(&a, BUFFER_VARIABLE, i - output_count);
    for (int i = 0; i < program->body->parameters.count; i++) {
        Buffer *buffer = i < input_count ? new_buffer(&a, BUFFER_INPUT, i)
                                         : destinations[output_count + i - input_count];
        place(&a, program->body->parameters.items[i], buffer, 0);
    }
    assign_region(&a, &plan->tasks, program->body, destinations);
    assign_slots(plan, a.workspace.items, a.workspace.count);
}
