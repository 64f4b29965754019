/* Rebuilds TensorFlow 1's control flow into nested regions. Its graphs have no `if` and no `while`,
 * only nodes that route values:
 *
 *   no, yes = Switch(x, p)               Switch
 *   a = Neg(no)                 becomes  fork on p { false: a } { true: b }, with the phi y
 *   b = Exp(yes)
 *   y = Merge(a, b)
 *
 *   first = Enter(0)                     Enter
 *   i = Merge(first, next)               frame, with the phi i {
 *   go = LoopCond(i < 9)        becomes      header: Less, LoopCond, Switch
 *   done, again = Switch(i, go)              body:   Add, NextIteration
 *   next = NextIteration(again + 1)          exits:  Exit
 *   result = Exit(done)                  }
 *
 * Nothing marks which nodes belong to a branch, but each has a guard that says when it runs
 * (guard.h, liveness.h), and a block holds the nodes of one guard. The order is a topological sort,
 * as in Kahn's algorithm, with a list of ready nodes for each guard. A block takes all that is
 * ready under its own guard before it opens a fork or a frame, so one fork usually holds a whole
 * conditional. Where it does not, a second fork on the same predicate is just as right: whatever is
 * read outside the branch that computes it escapes as a result of the fork. */
#include "frontend/lower/liveness.h"

/* The Enters with one frame's name. A loop starts once all have their inputs. */
typedef struct Entrance {
    Nodes enters;
    int waiting;
} Entrance;

typedef struct Placement {
    Nodes users;
    int waiting;        /* for this many edges */
    MergeRole merge;    /* of a Merge */
    Entrance *entrance; /* of an Enter */
    Block *block;       /* NULL until it is placed */
} Placement;

typedef struct Rebuild {
    Liveness *liveness;
    Arena *arena;
    Placement *nodes; /* by id */
    Map handed_out;   /* the outputs that a block already has as results */
} Rebuild;

static bool has_failed(const Rebuild *r)
{
    return diag_failed(r->liveness->diag);
}

/* Puts the split, and those around it, on their guards' work lists. */
static void mark_busy(Rebuild *r, Split *split)
{
    for (; split && !split->has_work; split = split->parent->split) {
        split->has_work = true;
        PUSH(r->arena, split->parent->busy, split);
    }
}

static void make_ready(Rebuild *r, const Node *node)
{
    Liveness *l = r->liveness;
    MergeRole *merge = &r->nodes[node->id].merge;
    bool is_merge = flow_of(l, node) == FLOW_MERGE;
    if (is_merge)
        *merge = merge_role(l, node);
    Guard *guard = l->alive[node->id] = is_merge ? merge->guard : node_guard(l, node);
    if (!guard)
        return;
    if (guard->depth > MAX_NESTING)
        refuse_node(
            l, node,
            arena_printf(r->arena, "branches and loops nest more than %d deep", MAX_NESTING));
    if (merge->fork) {
        PUSH(r->arena, merge->fork->merges, node);
        mark_busy(r, merge->fork);
    } else {
        PUSH(r->arena, guard->ready, node);
        mark_busy(r, guard->split);
    }
}

static void release_users(Rebuild *r, const Node *node)
{
    Nodes users = r->nodes[node->id].users;
    for (int i = users.count - 1; i >= 0 && !has_failed(r); i--)
        if (!--r->nodes[users.items[i]->id].waiting)
            make_ready(r, users.items[i]);
}

static void hand_out(Rebuild *r, const Block *block, Outputs *results, Output output)
{
    uintptr_t key[] = {(uintptr_t)block, (uintptr_t)output.node, (uintptr_t)output.index};
    void **slot = map_slot(r->arena, &r->handed_out, key, sizeof key);
    if (!*slot)
        PUSH(r->arena, *results, output);
    *slot = results;
}

/* Brings the edge's value to the block that uses it, by walking up from both to their common
 * ancestor. It escapes each fork that it leaves, and is state of a loop whose header
 * computes it. */
static void route(Rebuild *r, const Edge *edge, const Block *user)
{
    bool is_switch = flow_of(r->liveness, edge->source) == FLOW_SWITCH;
    Output output = {edge->source, is_switch ? 0 : edge_output(r->liveness->registry, edge)};
    const Block *home = r->nodes[edge->source->id].block, *below = NULL;
    while (home && home != user) {
        if (user->depth > home->depth) {
            below = user;
            user = user->parent;
            continue;
        }
        if (home->fork) {
            output.side = home == &home->fork->branches[1];
            hand_out(r, home, &home->fork->escapes, output);
        }
        home = home->parent;
    }
    if (home && home->frame && (below == &home->frame->body || below == &home->frame->exits))
        hand_out(r, home, &home->frame->state, output);
}

static void route_conditional(Rebuild *r, const Edge *edge, Conditions conditions,
                              const Block *user)
{
    route(r, edge, user);
    EACH (condition, conditions)
        route(r, condition->predicate.edge, user);
}

static void place_merge(Rebuild *r, const Node *node, Block *block)
{
    const MergeRole *merge = &r->nodes[node->id].merge;
    if (merge->phi.node) {
        route(r, merge->phi.sides[0], block);
        PUSH(r->arena, block->frame->phis, merge->phi);
        return;
    }
    EACH (candidate, merge->candidates)
        route_conditional(r, candidate->input, candidate->conditions, block);
    PUSH(r->arena, block->steps, ((Step){node, merge->candidates}));
}

static void enter_frame(Rebuild *r, const Node *enter)
{
    Entrance *entrance = r->nodes[enter->id].entrance;
    if (--entrance->waiting)
        return;
    Guard *around = enters_guard(r->liveness, entrance->enters);
    mark_busy(r, split_create(&r->liveness->guards, around, &(Split){SPLIT_FRAME, enter}));
}

static void exit_frame(Liveness *l, const Node *node)
{
    const Guard *guard = l->alive[node->id];
    if (guard != guard->loop || guard->side)
        refuse_node(l, node, "does not follow the false side of a Switch on its loop's condition");
    else
        l->alive[node->id] = guard->frame->split->parent;
}

static void place_node(Rebuild *r, const Node *node, Block *block)
{
    Liveness *l = r->liveness;
    Flow flow = flow_of(l, node);
    r->nodes[node->id].block = block;
    if (flow == FLOW_MERGE) {
        place_merge(r, node, block);
    } else {
        EACH (input, node->inputs)
            route(r, input, block);
        PUSH(r->arena, block->steps, (Step){node});
    }
    if (flow == FLOW_NEXT_ITERATION && !l->alive[node->id]->frame)
        refuse_node(l, node, "is not inside a loop");
    if (flow == FLOW_EXIT)
        exit_frame(l, node);
    if (flow == FLOW_ENTER)
        enter_frame(r, node);
    else
        release_users(r, node);
}

static Split *fill_block(Rebuild *r, Guard *guard, Block *block);

static void fill_inner_block(Rebuild *r, Guard *guard, Block *block, Block *parent)
{
    block->parent = parent;
    block->depth = parent->depth + 1;
    const Split *loop = fill_block(r, guard, block);
    if (loop)
        refuse_node(r->liveness, loop->node, "tests a loop's condition under another predicate");
}

static void place_fork(Rebuild *r, Split *split, Block *block)
{
    Fork *fork = NEW(r->arena, Fork);
    *fork = (Fork){split->node, split->predicate, {{.fork = fork}, {.fork = fork}}};
    PUSH(r->arena, block->steps, ((Step){.fork = fork}));
    route(r, split->predicate.edge, block);
    for (int side = 0; side < 2; side++)
        fill_inner_block(r, split->sides[side], &fork->branches[side], block);

    /* What the true side made ready on the false side needs another fork. */
    Nodes merges = split->merges;
    split->merges = (Nodes){0};
    split->has_work = false;
    if (split->sides[0]->ready.count || split->sides[0]->busy.count)
        mark_busy(r, split);
    EACH (node, merges) {
        Placement *placement = &r->nodes[(*node)->id];
        for (int side = 0; side < 2; side++)
            route(r, placement->merge.phi.sides[side], &fork->branches[side]);
        PUSH(r->arena, fork->phis, placement->merge.phi);
        placement->block = block;
        release_users(r, *node);
    }
}

static void place_frame(Rebuild *r, Split *split, Block *block)
{
    Liveness *l = r->liveness;
    Frame *frame = NEW(r->arena, Frame);
    frame->header = (Block){.parent = block, .depth = block->depth + 1, .frame = frame};
    PUSH(r->arena, block->steps, ((Step){.frame = frame}));
    Guard *inside = split->sides[0];
    Nodes enters = r->nodes[split->node->id].entrance->enters;
    EACH (enter, enters)
        l->alive[(*enter)->id] = inside;
    EACH (enter, enters)
        release_users(r, *enter);

    const Split *loop = fill_block(r, inside, &frame->header);
    if (!loop) {
        refuse_node(l, split->node, "enters a loop that has no Switch on a LoopCond");
        return;
    }
    frame->condition = loop->predicate.edge->source;
    route(r, loop->predicate.edge, &frame->header);
    fill_inner_block(r, loop->sides[1], &frame->body, &frame->header);
    fill_inner_block(r, loop->sides[0], &frame->exits, &frame->header);
    EACH (phi, frame->phis) {
        const Edge *next = phi->sides[1];
        const Guard *guard = l->alive[next->source->id];
        if (guard == inside || guard == loop->sides[1])
            route(r, next, &frame->body);
        else
            refuse_node(l, next->source, "does not run once in each iteration of its loop");
    }
}

/* Places all that is ready under the guard. A loop's own split is given back instead, since its two
 * sides are the frame's body and exits. */
static Split *fill_block(Rebuild *r, Guard *guard, Block *block)
{
    Split *loop = NULL;
    for (int next_split = 0; !has_failed(r);) {
        if (guard->ready.count) {
            place_node(r, guard->ready.items[--guard->ready.count], block);
            continue;
        }
        if (next_split == guard->busy.count)
            break;
        Split *split = guard->busy.items[next_split++];
        if (split->kind == SPLIT_FORK)
            place_fork(r, split, block);
        else if (split->kind == SPLIT_FRAME)
            place_frame(r, split, block);
        else if (loop || !block->frame)
            refuse_node(r->liveness, split->node,
                        "its LoopCond is not the one condition of a loop");
        else
            loop = split;
    }
    guard->busy.count = 0;
    return loop;
}

static void join_entrance(Rebuild *r, const Node *enter, Map *by_name)
{
    const Attr *name = node_find_attr(enter, "frame_name");
    if (!name || name->kind != ATTR_STRING || !name->count) {
        refuse_node(r->liveness, enter, "attr 'frame_name' is missing");
        return;
    }
    void **slot = map_slot(r->arena, by_name, name->strings[0].data, name->strings[0].size);
    Entrance *entrance = *slot = *slot ? *slot : NEW(r->arena, Entrance);
    entrance->waiting++;
    PUSH(r->arena, entrance->enters, enter);
    r->nodes[enter->id].entrance = entrance;
}

static bool routes_values(Flow flow)
{
    return flow == FLOW_SWITCH || flow == FLOW_MERGE || flow == FLOW_ENTER || flow == FLOW_EXIT ||
           flow == FLOW_NEXT_ITERATION || flow == FLOW_LOOP_CONDITION;
}

/* Leaves go first, in the root. Each other node waits for its edges, but a loop's way back. */
static void count_edges(Rebuild *r, const Function *function, Nodes order, Block *root)
{
    Liveness *l = r->liveness;
    Map entrances = {0};
    EACH (node, function->body.nodes)
        if (is_leaf(*node)) {
            l->alive[(*node)->id] = &l->guards.root;
            r->nodes[(*node)->id].block = root;
        }
    EACH (each, order) {
        const Node *node = *each;
        if (is_leaf(node) && routes_values(flow_of(l, node)))
            refuse_node(l, node, "has no inputs");
        else if (is_leaf(node))
            PUSH(r->arena, root->steps, (Step){node});
        else if (flow_of(l, node) == FLOW_ENTER)
            join_entrance(r, node, &entrances);
        for (int i = 0; node_edge(node, i); i++) {
            const Edge *edge = node_edge(node, i);
            if (is_back_edge(l->registry, node, edge) || is_leaf(edge->source))
                continue;
            r->nodes[node->id].waiting++;
            PUSH(r->arena, r->nodes[edge->source->id].users, node);
        }
    }
}

static void route_result(Rebuild *r, const Edge *result, BlockTree *tree)
{
    Liveness *l = r->liveness;
    const Guard *guard = edge_guard(l, result);
    if (guard->frame) {
        refuse_node(l, result->source, "is fetched, but is inside a loop");
        return;
    }
    Conditions conditions = guard_without(&l->guards, guard, &l->guards.root);
    route_conditional(r, result, conditions, &tree->root);
    if (conditions.count)
        PUSH(r->arena, tree->conditional_results, ((ConditionalResult){result, conditions}));
}

static void rebuild_regions(Rebuild *r, const Function *function, Nodes order, BlockTree *tree)
{
    count_edges(r, function, order, &tree->root);
    for (int i = order.count - 1; i >= 0 && !has_failed(r); i--)
        if (!is_leaf(order.items[i]) && !r->nodes[order.items[i]->id].waiting)
            make_ready(r, order.items[i]);
    fill_block(r, &r->liveness->guards.root, &tree->root);
    EACH (node, order)
        if (!r->nodes[(*node)->id].block)
            refuse_node(r->liveness, *node, "waits for a loop that in turn waits for it");
    for (int i = 0; i < function->results.count && !has_failed(r); i++)
        route_result(r, &function->results.items[i], tree);
}

BlockTree *block_tree_of(const Function *function, const Registry *registry, Diag *diag)
{
    Arena *arena = diag->arena;
    Nodes order = {0};
    if (!topological_order(function, registry, &order, diag))
        return NULL;
    bool is_one_block = true;
    EACH (node, order) {
        if (!check_input_count(registry, *node, diag))
            return NULL;
        is_one_block &= !routes_values(registry_flow(registry, (*node)->op));
    }
    BlockTree *tree = NEW(arena, BlockTree);
    if (is_one_block) {
        EACH (node, order)
            PUSH(arena, tree->root.steps, (Step){*node});
        return tree;
    }
    int count = function->body.nodes.count;
    Liveness liveness = {registry, diag, {arena}, NEW_ARRAY(arena, Guard *, count)};
    rebuild_regions(&(Rebuild){&liveness, arena, NEW_ARRAY(arena, Placement, count)}, function,
                    order, tree);
    return diag_failed(diag) ? NULL : tree;
}
