/* Moves the nodes of a called function into the graph, where they can be fed and fetched:
 *
 *     y = PartitionedCall[f](x)                   y/relu = Relu(x)
 *     f(a): relu = Relu(a)           becomes      y = IdentityN(y/relu)
 *
 * They get the names by which errors and `inspect` know them already. */
#include "frontend/tensorflow/open_call.h"

#include <string.h>

typedef struct Opener {
    Arena *arena;
    Model *model;
    const Node *call;
    const Function *function;
    Attrs given;   /* what the call says of the function's placeholders */
    Node **copies; /* by id in the function; NULL for its arguments */
    /* Likewise: the name that edges use for its outputs, or `several_names`. */
    const char **output_names;
} Opener;

static const char several_names[] = "";

static Attrs instantiate(const Opener *o, Attrs attrs)
{
    Attrs filled = {0};
    EACH (attr, attrs) {
        Attr value = *attr;
        EACH (given, o->given)
            if (attr->kind == ATTR_PLACEHOLDER && !strcmp(given->name, attr->strings[0].data))
                value = *given;
        value.name = attr->name;
        if (attr->kind == ATTR_FUNCTION) {
            FunctionRef *functions = COPY_ARRAY(o->arena, attr->functions, attr->count);
            for (int i = 0; i < attr->count; i++)
                functions[i].attrs = instantiate(o, functions[i].attrs);
            value.functions = functions;
        }
        PUSH(o->arena, filled, value);
    }
    return filled;
}

static void note_output_names(Opener *o, Edges edges)
{
    EACH (edge, edges) {
        if (!edge->source || !edge->output)
            continue;
        const char **known = &o->output_names[edge->source->id];
        *known = !*known || !strcmp(*known, edge->output) ? edge->output : several_names;
    }
}

/* A function names a node's outputs, and only a row tells their numbers. Without one, each output
 * gets a node "NODE/OUTPUT" to go by, which reads a number that no feed can stand for
 * by mistake. */
static Edge through_named_node(Opener *o, Edge edge)
{
    const char *name = arena_printf(o->arena, "%s/%s", edge.source->name, edge.output);
    name = edge.index ? arena_printf(o->arena, "%s_%d", name, edge.index) : name;
    Graph *graph = &o->model->file.graph;
    Node *named = graph_add_node(o->arena, graph, name, "Identity");
    if (named)
        PUSH(o->arena, named->inputs,
             ((Edge){edge.name, edge.source, .index = MAX_OUTPUTS + named->id}));
    else
        named = graph_find_node(graph, bytes_of(name));
    bool is_ours = named->inputs.count == 1 && named->inputs.items[0].source == edge.source;
    return (Edge){name, is_ours ? named : NULL};
}

static bool has_unknown_number(const Opener *o, const Edge *edge, int id)
{
    const Attr *shapes = node_find_attr(edge->source, "_output_shapes");
    bool has_others = shapes && shapes->count > 1 && strcmp(edge->output, "output");
    return !registry_find(o->model->registry, edge->source->op) &&
           (o->output_names[id] == several_names || has_others);
}

static Edge outer_edge(Opener *o, Edge edge)
{
    if (!edge.source)
        return edge;
    int id = edge.source->id;
    if (id < o->function->argument_count) {
        Edge given = o->call->inputs.items[id];
        given.index = edge.index == CONTROL_INDEX ? CONTROL_INDEX : given.index;
        return given;
    }
    edge.source = o->copies[id];
    if (!edge.output || edge.index == CONTROL_INDEX)
        return edge;
    if (has_unknown_number(o, &edge, id))
        return through_named_node(o, edge);
    int index = edge_output(o->model->registry, &edge);
    return (Edge){edge.name, index < 0 ? NULL : edge.source, .index = index < 0 ? 0 : index};
}

static Edges outer_edges(Opener *o, Edges edges)
{
    Edges outer = {0};
    EACH (edge, edges)
        PUSH(o->arena, outer, outer_edge(o, *edge));
    return outer;
}

static Edges outer_controls(Opener *o, Edges controls)
{
    Edges outer = outer_edges(o, controls);
    EACH (edge, o->call->controls)
        PUSH(o->arena, outer, *edge);
    return outer;
}

static bool find_callee(Opener *o)
{
    const Attr *attr = node_find_attr(o->call, "f");
    FunctionRef callee = {o->call->op, o->call->attrs};
    if (registry_flow(o->model->registry, o->call->op) == FLOW_CALL && attr &&
        attr->kind == ATTR_FUNCTION && attr->count == 1)
        callee = attr->functions[0];
    else if (registry_find(o->model->registry, o->call->op))
        return false;
    o->function = graph_find_function(&o->model->file, callee.name);
    o->given = callee.attrs;
    return o->function && o->function->argument_count == o->call->inputs.count;
}

static const char *outer_name(const Opener *o, int id)
{
    return arena_printf(o->arena, "%s/%s", o->call->name, o->function->body.nodes.items[id]->name);
}

static bool copy_nodes(Opener *o)
{
    Graph *graph = &o->model->file.graph;
    const Graph *body = &o->function->body;
    for (int id = o->function->argument_count; id < body->nodes.count; id++)
        if (graph_find_node(graph, bytes_of(outer_name(o, id))))
            return false;
    o->copies = NEW_ARRAY(o->arena, Node *, body->nodes.count);
    o->output_names = NEW_ARRAY(o->arena, const char *, body->nodes.count);
    note_output_names(o, o->function->results);
    for (int id = o->function->argument_count; id < body->nodes.count; id++) {
        const Node *node = body->nodes.items[id];
        o->copies[id] = graph_add_node(o->arena, graph, outer_name(o, id), node->op);
        o->copies[id]->attrs = instantiate(o, node->attrs);
        note_output_names(o, node->inputs);
    }
    for (int id = o->function->argument_count; id < body->nodes.count; id++) {
        o->copies[id]->inputs = outer_edges(o, body->nodes.items[id]->inputs);
        o->copies[id]->controls = outer_controls(o, body->nodes.items[id]->controls);
    }
    return true;
}

bool open_call(Arena *arena, Model *model, Node *call)
{
    Opener o = {arena, model, call};
    if (!find_callee(&o) || !copy_nodes(&o))
        return false;
    Edges results = outer_edges(&o, o.function->results);
    const Attr *declared = node_find_attr(call, "Tout");
    Attr types = {"T", ATTR_TYPE, true, results.count,
                  .types = NEW_ARRAY(arena, DataType, results.count)};
    if (declared && declared->kind == ATTR_TYPE && declared->count == results.count)
        types.types = declared->types;
    const Attr *shapes = node_find_attr(call, "_output_shapes");
    call->controls = outer_controls(&o, o.function->control_results);
    call->inputs = results;
    call->op = "IdentityN";
    call->attrs = (Attrs){0};
    PUSH(arena, call->attrs, types);
    if (shapes)
        PUSH(arena, call->attrs, *shapes);
    return true;
}
