/* An estimate for each node, as if it ran by itself: the cost of the instructions that it became.
 * So a node that moves no data is free, and so is one that folds into a constant. */
#pragma once

#include "analysis/lowered.h"
#include "ir/cost.h"

typedef struct NodeCost {
    const Origin *origin;
    Cost cost;
    double max_memory; /* the bytes of its outputs, where it has to store them */
} NodeCost;

typedef ARRAY(NodeCost *) NodeCosts;

/* One for each name among the nodes, in their order. No pass may have run on the program. */
NodeCosts node_costs(Arena *arena, const Program *program, LoweredNodes nodes, const Target *target,
                     Assumed sizes);
