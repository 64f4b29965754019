/* inspect --cost: each node by itself, and then the whole model as it is planned. */
#include "analysis/costs.h"
#include "driver/views/views.h"
#include "driver/work.h"

typedef struct Totals {
    Cost nodes;
    double unfused_ns, planned_ns, workspace_bytes;
    int kernel_count;
} Totals;

static void json_cost(Json *json, Cost cost, double execution_ns, double max_memory)
{
    json_number(json, "flops", cost.flops);
    json_number(json, "compute_ns", cost.compute_ns);
    json_number(json, "memory_ns", cost.memory_ns);
    json_number(json, "execution_ns", execution_ns);
    json_number(json, "max_memory", max_memory);
    json_bool(json, "inaccurate", cost.inaccurate);
}

static void json_costs(Json *json, NodeCosts costs, Totals totals)
{
    json_open(json, "nodes", '{');
    EACH (it, costs) {
        const NodeCost *node = *it;
        json_open(json, node->origin->node, '{');
        json_string(json, "op", node->origin->op);
        json_cost(json, node->cost, cost_time(node->cost), node->max_memory);
        json_close(json, '}');
    }
    json_close(json, '}');
    json_open(json, "total", '{');
    json_cost(json, totals.nodes, totals.unfused_ns, totals.workspace_bytes);
    json_number(json, "planned_ns", totals.planned_ns);
    json_number(json, "kernels", totals.kernel_count);
    json_number(json, "workspace_bytes", totals.workspace_bytes);
    json_close(json, '}');
}

static void print_costs(Arena *arena, NodeCosts costs, Totals totals, const Target *target)
{
    Table table = table_create(arena, "rrrrrlll", "FLOPs|compute|memory|time|max memory||op|node");
    int free_count = 0;
    EACH (it, costs) {
        const NodeCost *node = *it;
        if (cost_time(node->cost) == 0) {
            free_count++;
            continue;
        }
        table_cell(&table, "%s", format_count(arena, node->cost.flops));
        table_cell(&table, "%s", format_time(arena, node->cost.compute_ns));
        table_cell(&table, "%s", format_time(arena, node->cost.memory_ns));
        table_cell(&table, "%s", format_time(arena, cost_time(node->cost)));
        table_cell(&table, "%s", format_bytes(arena, node->max_memory));
        table_cell(&table, "%s", node->cost.inaccurate ? "?" : "");
        table_cell(&table, "%s", node->origin->op);
        table_cell(&table, "%s", node->origin->node);
    }
    print_table(&table);
    if (free_count)
        print_line(arena, "  and %s at no cost", format_plural(arena, free_count, "node"));
    if (totals.nodes.inaccurate)
        print_line(arena, "  ? a size or a trip count is a guess; --dim SYMBOL=SIZE gives a size");

    print_section(arena, "Total for one %s core", target->cpu);
    print_line(arena, "  FLOPs         %s", format_count(arena, totals.nodes.flops));
    print_line(arena, "  node by node  %s", format_time(arena, totals.unfused_ns));
    print_line(arena, "  as planned    %s in %s", format_time(arena, totals.planned_ns),
               format_plural(arena, totals.kernel_count, "kernel"));
    print_line(arena, "  workspace     %s", format_bytes(arena, totals.workspace_bytes));
}

Program *lower_for_estimates(const Inspection *in, LoweredNodes *nodes, Assumed *sizes)
{
    Program *program = source_lower(in->selection, nodes, in->diag);
    const int64_t *dims = program ? dims_from_flags(in->arguments, program, in->diag) : NULL;
    if (!dims)
        return NULL;
    *sizes = assume_entry_sizes(in->arena, program, dims);
    return program;
}

bool view_cost(Inspection *in)
{
    LoweredNodes nodes = {0};
    Assumed sizes;
    Program *program = lower_for_estimates(in, &nodes, &sizes);
    if (!program)
        return false;
    const Target *target = &in->compilation.targets.items[0];
    NodeCosts costs = node_costs(in->arena, program, nodes, target, sizes);
    if (!compile_program(&in->compilation, program))
        return false;

    const Plan *plan = in->compilation.plans.items[0];
    Totals totals = {.planned_ns = works_estimate(plan_works(in->arena, plan, sizes)),
                     .workspace_bytes = (double)plan_workspace_estimate(plan, sizes),
                     .kernel_count = plan->kernels.count};
    EACH (node, costs) {
        totals.nodes = cost_add(totals.nodes, (*node)->cost);
        totals.unfused_ns += cost_time((*node)->cost);
    }
    if (in->json)
        json_costs(in->json, costs, totals);
    else
        print_costs(in->arena, costs, totals, target);
    return true;
}
