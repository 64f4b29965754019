/* What the fetches need but cannot have: unsupported ops and types, and Placeholders that are not
 * fed. One error lists them, with the tensors that could be fed instead. */
#include "base/escape.h"
#include "frontend/lower/lowerer.h"
#include "frontend/select/cuts.h"
#include "frontend/select/endpoint.h"

#include <stdlib.h>
#include <string.h>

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

OpCounts unsupported_ops(Arena *arena, const Selection *selection)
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
            else if (!registry_find(selection->model->registry, node->op))
                PUSH(arena, tally.counts, ((OpCount){node->op, 1}));
            EACH (attr, node->attrs)
                for (int k = 0;
                     attr->kind == ATTR_FUNCTION && attr->name[0] != '_' && k < attr->count; k++)
                    PUSH(arena, functions, graph_find_function(file, attr->functions[k].name));
        }
    }
    return merge_counts(tally.counts);
}

/* " --feed NAME=TYPE:SHAPE", with only the parts that the user must supply. */
static void suggest_feed(Text *flags, const Selection *selection, const Endpoint *feed)
{
    Text word = {.arena = flags->arena};
    if (selection->entries.count > 1)
        text_printf(&word, "%s/", selection->signature->key);
    text_printf(&word, "%s", feed->name);
    if (!feed->type || feed->rank < 0)
        text_printf(&word, "=%s%s", feed->type ? "" : "TYPE:",
                    feed->rank < 0 ? "SHAPE" : feed_shape_string(flags->arena, feed));
    text_printf(flags, " --feed %s", quote_shell(flags->arena, text_string(&word)));
}

static void explain_blanks(Diag *diag, const char *flags)
{
    if (strstr(flags, "SHAPE") || strstr(flags, "TYPE:"))
        diag_hint(diag, "a SHAPE is written batch,64 or scalar%s",
                  strstr(flags, "TYPE:") ? ", and a TYPE float32 or int64" : "");
}

void report_incomplete_feeds(Lowerer *l)
{
    Text names = {.arena = l->arena}, flags = {.arena = l->arena};
    bool lacks_type = false, lacks_rank = false;
    int count = 0;
    /* A string that is to be parsed or decoded is better not fed at all. */
    bool asks_for_strings = l->context.registry->dialect->takes_strings &&
                            !unsupported_ops(l->arena, l->selection).count;
    EACH (feed, l->selection->feeds) {
        Type storage;
        bool can_be_fed = data_type_storage(feed->type, &storage) ||
                          (feed->type == DT_STRING && asks_for_strings);
        if (feed->type && (feed->rank >= 0 || !can_be_fed))
            continue;
        lacks_type |= !feed->type;
        lacks_rank |= feed->rank < 0;
        text_printf(&names, "%s'%s'", count++ ? ", " : "", feed->name);
        suggest_feed(&flags, l->selection, feed);
    }
    if (!count)
        return;
    /* Naming one feed ends the search for the others. */
    EACH (feed, l->selection->feeds)
        if (l->selection->chose_feeds && feed->type && feed->rank >= 0)
            suggest_feed(&flags, l->selection, feed);
    diag_fail(l->b->diag, "feed%s %s: the graph does not tell %s %s", count > 1 ? "s" : "",
              text_string(&names), count > 1 ? "their" : "its",
              lacks_type && lacks_rank ? "type and rank"
              : lacks_type             ? "type"
                                       : "rank");
    diag_hint(l->b->diag, "give what is missing:%s", text_string(&flags));
    explain_blanks(l->b->diag, text_string(&flags));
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

static bool is_unsupported(const Lowerer *l, const Missing *fault)
{
    return fault->data || !registry_find(l->context.registry, fault->node->op);
}

static void hint_at_cuts(Lowerer *l, Faults last)
{
    Texts paths = {0};
    EACH (fault, last)
        if (is_unsupported(l, *fault))
            PUSH(l->arena, paths, (*fault)->path);
    Endpoints feeds = feeds_to_avoid(l->arena, l->selection, paths);
    Text flags = {.arena = l->arena};
    EACH (feed, feeds)
        suggest_feed(&flags, l->selection, feed);
    if (!paths.count || !feeds.count)
        return;
    diag_hint(l->b->diag, "compute that part yourself, and feed its result:%s",
              text_string(&flags));
    explain_blanks(l->b->diag, text_string(&flags));
}

static void report_unsupported(Lowerer *l, OpCounts ops, const Missing *first, Faults last)
{
    Text list = {.arena = l->arena};
    EACH (op, ops)
        text_printf(&list, "%s%s (%d)", list.size ? ", " : "", op->op, op->count);
    diag_fail(l->b->diag, "the fetches need %s: %s",
              ops.count == 1 ? "an unsupported op" : "unsupported ops", text_string(&list));
    diag_hint(l->b->diag, "node '%s' (%s) is one of them", first->path, first->node->op);
    for (const WayOut *way = l->context.registry->dialect->ways_out; way && way->op; way++)
        EACH (op, ops)
            if (!strcmp(op->op, way->op))
                diag_hint(l->b->diag, "%s: %s", way->op, way->advice);
    hint_at_cuts(l, last);
}

static void hint_at_unfed(Lowerer *l, Faults faults)
{
    const Model *model = l->selection->model;
    Tally tally = {l->arena};
    Text flags = {.arena = l->arena};
    EACH (fault, faults) {
        Endpoint feed = {(*fault)->path, .node = (*fault)->node, .rank = -1};
        if (registry_flow(model->registry, feed.node->op) != FLOW_INPUT ||
            !is_new(&tally, feed.node))
            continue;
        endpoint_fill_in(&feed, declared_endpoint(model, &feed), &(Diag){l->arena});
        suggest_feed(&flags, l->selection, &feed);
    }
    diag_hint(l->b->diag, "feed what is missing:%s", text_string(&flags));
    explain_blanks(l->b->diag, text_string(&flags));
}

static void report_source(Lowerer *l, Faults faults)
{
    const Missing *fault = faults.items[0];
    Diag *diag = l->b->diag;
    const Attr *type = node_find_attr(fault->node, "dtype");
    const Attr *value = node_find_attr(fault->node, "value");
    DataType given = type && type->kind == ATTR_TYPE && type->count ? type->types[0] : DT_INVALID;
    if (value && value->kind == ATTR_TENSOR && value->count)
        given = value->tensors[0]->type;
    Type storage;
    bool is_text = given == DT_STRING && l->context.registry->dialect->takes_strings;
    if (!(is_text || data_type_storage(given, &storage)) ||
        registry_flow(l->context.registry, fault->node->op) != FLOW_INPUT) {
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
    hint_at_unfed(l, faults);
    diag_hint(diag, "or fix its value with --bind %s",
              quote_shell(l->arena, arena_printf(l->arena, "%s=%s", fault->path,
                                                 given == DT_BOOL ? "false" : "VALUE")));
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
        if (!is_unsupported(l, fault) || !is_new(&tally, fault->node))
            continue;
        unsupported = unsupported ? unsupported : fault;
        const char *op = fault->data
                             ? arena_printf(l->arena, "%s of %s", fault->node->op, fault->data)
                             : fault->node->op;
        PUSH(l->arena, tally.counts, ((OpCount){op, 1}));
    }
    last.items = faults.items;
    if (unsupported)
        report_unsupported(l, merge_counts(tally.counts), unsupported, last);
    else
        report_source(l, faults);
}
