#include "analysis/const_analysis.h"

/* Lowering refuses deeper calls, so nothing is lost by not looking into them. */
enum { MAX_DEPTH = 128 };

typedef struct FunctionFacts {
    const Mark *marks;
    bool *invariants;
    bool is_being_marked;
} FunctionFacts;

struct ConstAnalysis {
    Arena *arena;
    const GraphFile *file;
    const Registry *registry;
    Map facts; /* by the function's address */
    int depth;
};

typedef struct Walk {
    ConstAnalysis *analysis;
    const EdgeFilter *filter;
    Mark *marks;
    ARRAY(const Node *) pending;
    Map passed; /* the demands that have moved through a node's output */
} Walk;

ConstAnalysis *const_analysis_create(Arena *arena, const GraphFile *file, const Registry *registry)
{
    ConstAnalysis *analysis = NEW(arena, ConstAnalysis);
    *analysis = (ConstAnalysis){arena, file, registry};
    return analysis;
}

static FunctionFacts *facts_of(ConstAnalysis *analysis, const Function *function)
{
    void **slot = map_slot(analysis->arena, &analysis->facts, &function, sizeof(Function *));
    if (!*slot)
        *slot = NEW(analysis->arena, FunctionFacts);
    return *slot;
}

static const Function *loop_body(const ConstAnalysis *analysis, const Node *loop)
{
    const Attr *body = node_find_attr(loop, "body");
    return body && body->kind == ATTR_FUNCTION && body->count
               ? graph_find_function(analysis->file, body->functions[0].name)
               : NULL;
}

/* Follows result `index` back through identities and the invariants of inner loops. */
static bool returns_argument(ConstAnalysis *analysis, const Function *body, int index)
{
    const Edge *edge = &body->results.items[index];
    for (int hops = 0; edge->source && hops <= body->body.nodes.count; hops++) {
        const Node *node = edge->source;
        if (node->id < body->argument_count)
            return node->id == index;
        Flow flow = registry_flow(analysis->registry, node->op);
        int output = edge_output(analysis->registry, edge);
        bool passes =
            flow == FLOW_IDENTITY ||
            (flow == FLOW_LOOP && is_loop_invariant(analysis, loop_body(analysis, node), output));
        if (!passes || output < 0 || output >= node->inputs.count)
            return false;
        edge = &node->inputs.items[output];
    }
    return false;
}

bool is_loop_invariant(ConstAnalysis *analysis, const Function *body, int index)
{
    if (!body || index < 0 || index >= body->results.count || analysis->depth >= MAX_DEPTH)
        return false;
    FunctionFacts *facts = facts_of(analysis, body);
    if (!facts->invariants) {
        facts->invariants = NEW_ARRAY(analysis->arena, bool, body->results.count);
        analysis->depth++;
        for (int i = 0; i < body->results.count; i++)
            facts->invariants[i] = returns_argument(analysis, body, i);
        analysis->depth--;
    }
    return facts->invariants[index];
}

/* Whether the walk has not yet carried this demand through that output. */
static bool passes_first_time(Walk *walk, const Node *node, int output, Demand demand)
{
    int key[] = {node->id, output, (int)demand};
    void **slot = map_slot(walk->analysis->arena, &walk->passed, key, sizeof key);
    bool is_first = !*slot;
    *slot = walk;
    return is_first;
}

/* Marks the producer of an input. Identities and loops pass the demand on and stay unmarked. */
static void demand_input(Walk *walk, const Node *user, int input, Demand demand)
{
    const Registry *registry = walk->analysis->registry;
    const Node *node = user;
    for (int index = input;;) {
        const Edge *edge = &node->inputs.items[index];
        const EdgeFilter *filter = walk->filter;
        if (!edge->source || (filter && !filter->accepts(node, index, filter->context)))
            return;
        node = edge->source;
        Flow flow = registry_flow(registry, node->op);
        if (flow != FLOW_IDENTITY && flow != FLOW_LOOP)
            break;
        index = edge_output(registry, edge);
        if (index < 0 || index >= node->inputs.count ||
            !passes_first_time(walk, node, index, demand))
            return;
    }
    if (walk->marks[node->id].demand >= demand)
        return;
    bool stops = registry_is_metadata(registry, node->op);
    walk->marks[node->id] = (Mark){demand, user, input, stops};
    if (!stops)
        PUSH(walk->analysis->arena, walk->pending, node);
}

/* What a function demands of its arguments, the caller demands of its inputs. */
static void demand_arguments(Walk *walk, const Node *node, const char *name, Flow flow)
{
    ConstAnalysis *analysis = walk->analysis;
    const Function *function = graph_find_function(analysis->file, name);
    if (!function || facts_of(analysis, function)->is_being_marked || analysis->depth >= MAX_DEPTH)
        return;
    const Mark *marks = const_marks(analysis, function, NULL);
    int first = flow == FLOW_BRANCH;
    for (int i = 0; i < function->argument_count && first + i < node->inputs.count; i++)
        if (marks[i].demand &&
            (flow != FLOW_LOOP || is_loop_invariant(analysis, loop_body(analysis, node), i)))
            demand_input(walk, node, first + i, marks[i].demand);
}

static void demand_as_registered(Walk *walk, const Node *node)
{
    const OpDef *def = registry_find(walk->analysis->registry, node->op);
    if (!def) {
        demand_arguments(walk, node, node->op, FLOW_CALL);
        return;
    }
    for (int i = 0; i < node->inputs.count && !def->is_metadata; i++)
        if (input_set_has(def->const_inputs, i, node->inputs.count))
            demand_input(walk, node, i, DEMAND_NUMBER);
        else if (input_set_has(def->size_inputs, i, node->inputs.count))
            demand_input(walk, node, i, DEMAND_SIZE);
    if (def->flow != FLOW_CALL && def->flow != FLOW_BRANCH && def->flow != FLOW_LOOP)
        return;
    EACH (attr, node->attrs)
        for (int i = 0; attr->kind == ATTR_FUNCTION && attr->name[0] != '_' && i < attr->count; i++)
            demand_arguments(walk, node, attr->functions[i].name, def->flow);
}

const Mark *const_marks(ConstAnalysis *analysis, const Function *function, const EdgeFilter *filter)
{
    FunctionFacts *facts = facts_of(analysis, function);
    if (facts->marks && !filter)
        return facts->marks;
    Walk walk = {analysis, filter, NEW_ARRAY(analysis->arena, Mark, function->body.nodes.count)};
    facts->is_being_marked = true;
    analysis->depth++;
    EACH (node, function->body.nodes)
        demand_as_registered(&walk, *node);
    analysis->depth--;
    facts->is_being_marked = false;
    while (walk.pending.count) {
        const Node *node = walk.pending.items[--walk.pending.count];
        for (int i = 0; i < node->inputs.count; i++)
            demand_input(&walk, node, i, walk.marks[node->id].demand);
    }
    if (!filter)
        facts->marks = walk.marks;
    return walk.marks;
}
