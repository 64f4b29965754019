#include "analysis/costs.h"

#include <string.h>

typedef struct Tally {
    const Target *target;
    Assumed sizes;
    Map costs_by_name;
    bool *is_folded; /* by instruction: it depends on no fed data */
} Tally;

static bool folds(const Tally *tally, const Inst *inst)
{
    if (inst->op == OP_PARAMETER || inst->regions.count)
        return false;
    /* With a symbolic shape, what a constant is stretched into is only made at run time. */
    bool is_folded = shape_is_static(inst->shape);
    for (int i = 0; i < inst->in_count; i++)
        is_folded &= tally->is_folded[inst->in[i]->id];
    return is_folded;
}

static void tally_region(Tally *tally, const Region *region)
{
    bool runs_guessed = false;
    double runs = region_runs(region, tally->sizes, &runs_guessed);
    EACH_INST (inst, region) {
        EACH (inner, inst->regions)
            tally_region(tally, *inner);
        tally->is_folded[inst->id] = folds(tally, inst);
        if (tally->is_folded[inst->id] || !inst->origin)
            continue;
        const char *name = inst->origin->node;
        NodeCost *node = map_get(&tally->costs_by_name, name, strlen(name));
        Cost cost = inst_cost(inst, tally->target, tally->sizes);
        cost.inaccurate |= runs_guessed && cost.bytes > 0;
        if (node)
            node->cost = cost_add(node->cost, cost_repeat(cost, runs));
    }
}

static double output_bytes(const LoweredNode *node, Assumed sizes, bool *guessed)
{
    double bytes = 0;
    EACH (output, node->outputs)
        if (output->value)
            bytes += assumed_bytes(output->value, sizes, guessed) *
                     (data_type_is_complex(output->type) ? 2 : 1);
    return bytes;
}

NodeCosts node_costs(Arena *arena, const Program *program, LoweredNodes nodes, const Target *target,
                     Assumed sizes)
{
    Tally tally = {target, sizes, .is_folded = NEW_ARRAY(arena, bool, program->inst_count)};
    NodeCosts costs = {0};
    EACH (node, nodes) {
        const char *name = node->origin->node;
        void **slot = map_slot(arena, &tally.costs_by_name, name, strlen(name));
        if (!*slot) {
            *slot = arena_copy(arena, &(NodeCost){.origin = node->origin}, sizeof(NodeCost));
            PUSH(arena, costs, *slot);
        }
    }
    tally_region(&tally, program->body);

    EACH (node, nodes) {
        const char *name = node->origin->node;
        NodeCost *total = map_get(&tally.costs_by_name, name, strlen(name));
        bool is_metadata = node->def && node->def->is_metadata;
        if (is_metadata)
            total->cost = (Cost){.compute_ns = 1};
        if (is_metadata || total->cost.bytes > 0)
            total->max_memory = output_bytes(node, sizes, &total->cost.inaccurate);
    }
    return costs;
}
