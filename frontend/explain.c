/* The errors that need a look at the graph: why a value is unknown, and what is unsupported. */
#include "frontend/endpoint.h"
#include "frontend/lowerer.h"

#include <stdlib.h>
#include <string.h>

enum { MAX_SHOWN = 8 };

static bool is_argument(const Scope *scope, const Node *node)
{
    return node->id < scope->function->argument_count;
}

/* Steps from a function's argument to what the caller gave for it. */
static const Edge *leave_function(Scope **scope, const Node *argument)
{
    const Node *call = (*scope)->call;
    int index = argument->id + call->inputs.count - (*scope)->function->argument_count;
    *scope = (*scope)->caller;
    return index >= 0 ? &call->inputs.items[index] : NULL;
}

/* 0 for a number, 1 for an expression in the symbols, 2 for data. */
static int uncertainty(Scope *scope, const Edge *edge)
{
    Items outputs = scope->nodes[edge->source->id].outputs;
    int index = edge_output(scope->lowerer->context.registry, edge);
    if (index < 0 || index >= outputs.count)
        return 0;
    Item item = outputs.items[index];
    if (item.kind != ITEM_TENSOR)
        return 2;
    return item.value->op == OP_CONSTANT ? 0 : ir_is_known_at_shape_time(item.value) ? 1 : 2;
}

static const Edge *least_known_input(Scope *scope, const Node *node, const Edge *output)
{
    const Registry *registry = scope->lowerer->context.registry;
    Flow flow = registry_flow(registry, node->op);
    int index = edge_output(registry, output);
    if (flow == FLOW_IDENTITY && index < node->inputs.count)
        return &node->inputs.items[index];
    const Edge *least = NULL;
    int most = 0;
    EACH (edge, node->inputs)
        if (!is_back_edge(registry, node, edge) && uncertainty(scope, edge) > most) {
            least = edge;
            most = uncertainty(scope, edge);
        }
    return least;
}

/* Follows the demand that const analysis made of this input to where it could not be met. */
void explain_unknown(Op *op, int index)
{
    Lowerer *l = lowerer_of(op);
    Diag *diag = l->b->diag;
    Scope *scope = op->operands->scope;
    Text path = {.arena = l->arena};
    text_printf(&path, "'%s' (%s)", op->node->name, op->node->op);
    const Node *node = op->node;
    const Edge *edge = index < node->inputs.count ? &node->inputs.items[index] : NULL;
    int shown = 0;
    while (edge && uncertainty(scope, edge)) {
        node = edge->source;
        if (is_argument(scope, node) && !scope->caller)
            break;
        if (is_argument(scope, node)) {
            edge = leave_function(&scope, node);
            continue;
        }
        bool stops = registry_is_metadata(l->context.registry, node->op);
        edge = stops ? NULL : least_known_input(scope, node, edge);
        if (++shown <= MAX_SHOWN || !edge)
            text_printf(&path, " <- '%s' (%s)", node->name, node->op);
        else if (shown == MAX_SHOWN + 1)
            text_printf(&path, " <- ...");
    }
    if (edge && !scope->caller && edge->source->id < l->selection->feeds.count) {
        const char *feed = l->selection->feeds.items[edge->source->id].name;
        diag_hint(diag, "the path is %s <- the feed '%s'", text_string(&path), feed);
        diag_hint(diag, "fix its value with --bind %s=VALUE", feed);
    } else if (edge) {
        diag_hint(diag, "the path is %s <- a variable of a loop, which changes",
                  text_string(&path));
    } else {
        diag_hint(diag, "the path is %s", text_string(&path));
        if (registry_is_metadata(l->context.registry, node->op))
            diag_hint(diag, "give the feeds fixed sizes with --feed NAME=SHAPE");
    }
}

void note_predicate(Scope *scope, const Edge *edge)
{
    Lowerer *l = scope->lowerer;
    while (edge && !l->open_flag) {
        const Node *node = edge->source;
        if (is_argument(scope, node) && scope->caller) {
            edge = leave_function(&scope, node);
        } else if (is_argument(scope, node)) {
            const Endpoints *feeds = &l->selection->feeds;
            if (node->id < feeds->count && feeds->items[node->id].type == DT_BOOL)
                l->open_flag = node;
            return;
        } else {
            bool passes = registry_flow(l->context.registry, node->op) == FLOW_IDENTITY ||
                          !strcmp(node->op, "Squeeze");
            edge = passes && node->inputs.count == 1 ? node->inputs.items : NULL;
        }
    }
}

void hint_at_open_flag(Lowerer *l)
{
    if (!l->open_flag)
        return;
    const char *name = l->selection->feeds.items[l->open_flag->id].name;
    diag_hint(l->b->diag, "'%s' chooses between branches; --bind %s=false leaves out the other one",
              name, name);
}

typedef struct Tally {
    Arena *arena;
    OpCounts counts;
    Map seen; /* nodes and functions, by address */
} Tally;

static bool is_new(Tally *tally, const void *address)
{
    void **slot = map_slot(tally->arena, &tally->seen, &address, sizeof address);
    bool was_new = !*slot;
    *slot = tally;
    return was_new;
}

static int compare_ops(const void *a, const void *b)
{
    return strcmp(((const OpCount *)a)->op, ((const OpCount *)b)->op);
}

static OpCounts merge_counts(OpCounts ops)
{
    if (ops.count)
        qsort(ops.items, (size_t)ops.count, sizeof(OpCount), compare_ops);
    int kept = 0;
    for (int i = 0; i < ops.count; i++)
        if (kept && !compare_ops(&ops.items[kept - 1], &ops.items[i]))
            ops.items[kept - 1].count++;
        else
            ops.items[kept++] = ops.items[i];
    ops.count = kept;
    return ops;
}

OpCounts unsupported_ops(Arena *arena, const Selection *selection, const Registry *registry)
{
    const GraphFile *file = &selection->model->file;
    Tally tally = {arena};
    ARRAY(const Function *) functions = {0};
    PUSH(arena, functions, &selection->main);
    for (int i = 0; i < functions.count; i++) {
        const Function *function = functions.items[i];
        if (!function || !is_new(&tally, function))
            continue;
        for (int id = function->argument_count; id < function->body.nodes.count; id++) {
            const Node *node = function->body.nodes.items[id];
            if (graph_find_function(file, node->op))
                PUSH(arena, functions, graph_find_function(file, node->op));
            else if (!registry_find(registry, node->op))
                PUSH(arena, tally.counts, ((OpCount){node->op, 1}));
            EACH (attr, node->attrs)
                for (int k = 0;
                     attr->kind == ATTR_FUNCTION && attr->name[0] != '_' && k < attr->count; k++)
                    PUSH(arena, functions, graph_find_function(file, attr->functions[k].name));
        }
    }
    return merge_counts(tally.counts);
}

typedef ARRAY(const Missing *) Faults;

/* Appends the faults behind `from`, stopping at each. */
static void collect_faults(Arena *arena, const Missing *from, Faults *faults)
{
    ARRAY(const Missing *) pending = {0};
    for (PUSH(arena, pending, from); pending.count;) {
        const Missing *missing = pending.items[--pending.count];
        EACH (cause, missing->causes) {
            if ((*cause)->is_reported)
                continue;
            (*cause)->is_reported = true;
            if ((*cause)->node)
                PUSH(arena, *faults, *cause);
            else
                PUSH(arena, pending, *cause);
        }
    }
}

static const char *tensor_name(Arena *arena, const Missing *fault)
{
    return fault->output ? arena_printf(arena, "%s:%d", fault->path, fault->output) : fault->path;
}

static void hint_at_cuts(Lowerer *l, Faults last)
{
    const Graph *graph = &l->selection->model->file.graph;
    Text flags = {.arena = l->arena};
    Map named = {0};
    EACH (fault, last) {
        if (registry_find(l->context.registry, (*fault)->node->op) ||
            !graph_find_node(graph, bytes_of((*fault)->path)))
            continue;
        const char *name = tensor_name(l->arena, *fault);
        void **slot = map_slot(l->arena, &named, name, strlen(name));
        if (!*slot && named.count <= MAX_SHOWN)
            text_printf(&flags, " --feed %s=SHAPE", name);
        *slot = l;
    }
    if (flags.size)
        diag_hint(l->b->diag, "compute that part yourself, and feed its result:%s%s",
                  text_string(&flags), named.count > MAX_SHOWN ? " ..." : "");
}

static void report_unsupported(Lowerer *l, OpCounts ops, const Missing *first, Faults last)
{
    Text list = {.arena = l->arena};
    EACH (op, ops)
        text_printf(&list, "%s%s (%d)", list.size ? ", " : "", op->op, op->count);
    diag_fail(l->b->diag, "the fetches need %s: %s",
              ops.count == 1 ? "an unsupported op" : "unsupported ops", text_string(&list));
    diag_hint(l->b->diag, "node '%s' (%s) is one of them", first->path, first->node->op);
    hint_at_cuts(l, last);
}

static void report_source(Lowerer *l, const Missing *fault)
{
    Diag *diag = l->b->diag;
    const Attr *type = node_find_attr(fault->node, "dtype");
    DataType given = type && type->kind == ATTR_TYPE && type->count ? type->types[0] : DT_INVALID;
    Type storage;
    if (!data_type_storage(given, &storage) || !node_is_placeholder(fault->node)) {
        diag_fail(diag, "node '%s' (%s): tensors of type %s are not supported", fault->path,
                  fault->node->op, data_type_name(given));
        diag_hint(diag, "feed a numeric tensor that follows it, or fetch one that comes before");
        return;
    }
    if (fault->output > 0) {
        diag_fail(diag, "node '%s' (%s): has 1 output, but '%s:%d' is read", fault->path,
                  fault->node->op, fault->node->name, fault->output);
        return;
    }
    diag_fail(diag, "node '%s' (%s): the fetches need it, but it is not fed", fault->path,
              fault->node->op);
    if (given == DT_BOOL)
        diag_hint(diag, "fix it with --bind %s=false, or feed it with --feed %s=scalar",
                  fault->path, fault->path);
    else
        diag_hint(diag, "feed it with --feed %s=SHAPE, or fix it with --bind %s=VALUE", fault->path,
                  fault->path);
}

void report_missing(Lowerer *l, Missing *missing)
{
    Faults faults = {0};
    Missing root = {.causes = {&missing, 1}};
    collect_faults(l->arena, &root, &faults);
    Faults last = faults;
    Tally tally = {l->arena};
    const Missing *unsupported = NULL;
    for (int i = 0; i < faults.count; i++) {
        const Missing *fault = faults.items[i];
        collect_faults(l->arena, fault, &faults);
        if (registry_find(l->context.registry, fault->node->op) || !is_new(&tally, fault->node))
            continue;
        unsupported = unsupported ? unsupported : fault;
        PUSH(l->arena, tally.counts, ((OpCount){fault->node->op, 1}));
    }
    last.items = faults.items;
    if (unsupported)
        report_unsupported(l, merge_counts(tally.counts), unsupported, last);
    else
        report_source(l, faults.items[0]);
}
