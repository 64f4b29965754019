/* Decides how many threads each task can keep busy. A thread pays only for a share that outlasts
 * waking it and moving its data between caches. The work is taken to grow with the largest tensor,
 * so that symbolic sizes decide at run time. */
#include "plan/planner.h"

#include <math.h>

static double task_ns(const Plan *plan, const Task *task, Assumed sizes)
{
    double ns = 1;
    EACH (stage, task->stages)
        ns += cost_time(kernel_cost(stage->kernel, plan->target, sizes));
    return ns;
}

static void share_task(const Plan *plan, Task *task)
{
    const Kernel *last = last_kernel(task);
    bool reduces = last->hero && last->hero->op == OP_REDUCE;
    Shape largest = reduces ? last->hero->in[0]->shape : last->root->shape;
    if (last->kind == KERNEL_ATTENTION)
        largest = last->hero->in[ATTENTION_BIAS]->shape;
    Assumed sizes = typical_sizes(largest);
    double share =
        assumed_count(largest, sizes, NULL) * LEAST_SHARE_NS / task_ns(plan, task, sizes);
    Dim worthwhile = dim_div(shape_count(largest), DIM(share < 1e15 ? share + 1 : 1e15));
    /* A single row has to read all the weights too. */
    if (last->has_cold_weights)
        worthwhile = dim_max(worthwhile,
                             DIM(fmin(task_ns(plan, task, (Assumed){1}) / LEAST_SHARE_NS, 1e15)));

    bool is_alone = task->stages.count == 1;
    Dim pieces = is_alone ? dim_mul(last->steps, last->panels) : last->steps;
    task->most_parts = dim_max(dim_min(worthwhile, pieces), DIM(1));
    if (is_alone && last->kind == KERNEL_PRODUCT) {
        Assumed ones = {1};
        task->splits_panels_first = assumed_bytes(last->hero->in[1], ones, NULL) >
                                    assumed_bytes(last->hero->in[0], ones, NULL);
    }
}

void share_among_threads(const Plan *plan, Tasks tasks)
{
    EACH (task, tasks) {
        if ((*task)->kind == TASK_KERNELS)
            share_task(plan, *task);
        for (int i = 0; (*task)->bodies && i < (*task)->inst->regions.count; i++)
            share_among_threads(plan, (*task)->bodies[i]);
    }
}
