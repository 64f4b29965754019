/* Chooses the values that are stored; every other one is computed inside the kernel that reads it.
 * A value is fused only where that computes each of its elements once: all its uses lie in one
 * kernel and ask for the same index. Views and generated values cost nothing, and are repeated
 * freely, and so are the formulas of attention's masks, which would take quadratic room. A read of
 * a value is not put off until that has been updated, which would force a copy. One sweep from
 * users to operands decides everything. */
#include "base/integer.h"
#include "ir/builder.h"
#include "ir/index.h"
#include "ir/updates.h"
#include "plan/planner.h"

/* The path of an index that is the root's own, up to reshapes. */
enum { ROOT_PATH = 0 };

typedef struct Use {
    Value root; /* NULL while unused */
    int path, depth;
    int latest; /* the position of the last root that needs it */
    bool is_repeated;
    bool is_mask; /* all of its uses lead to masks of attention */
} Use;

typedef struct Fuser {
    Plan *plan;
    bool may_fuse;
    Use *uses;
    int *fused_counts;
    Value *heroes;
    int *next_updates; /* the position of what next updates a value, or 0 */
    int path_count;
    int position; /* of the instruction at hand; it counts down */
} Fuser;

static void store(Fuser *f, Value value)
{
    f->plan->is_stored[without_reshapes(value)->id] = true;
}

static void add_use(Fuser *f, Value value, Use use)
{
    Use *known = &f->uses[value->id];
    use.depth++;
    if (known->root) {
        use.is_repeated |= known->is_repeated || known->root != use.root || known->path != use.path;
        use.is_mask &= known->is_mask;
        use.depth = (int)max_int(use.depth, known->depth);
        use.latest = (int)max_int(use.latest, known->latest);
    }
    *known = use;
}

static Use on_new_path(Fuser *f, Use use)
{
    use.path = ++f->path_count;
    return use;
}

static Use repeated(Use use)
{
    use.is_repeated = true;
    return use;
}

static bool is_walkable(Dim offset, const Symbol *position, bool needs_contiguous)
{
    Dim stride = DIM(1);
    return !position ||
           (index_stride(offset, position, &stride) && (!needs_contiguous || dim_is(stride, 1)));
}

/* Products and windows walk their input's last axis with a pointer, so the views between them and
 * memory must keep that axis evenly spaced, or contiguous. Otherwise it is copied. Each view is
 * tested, because another user may yet have it stored. */
static void use_in_rows(Fuser *f, Value value, Use use, bool needs_contiguous)
{
    Shape index = index_symbols(f->plan->program->pool, value->shape);
    const Symbol *position = dim_as_symbol(index.dims[index.rank - 1]);
    Value base = value;
    for (int depth = 0; is_view(base) && !f->plan->is_stored[base->id]; depth++) {
        index = index_through_view(base, index);
        base = base->in[0];
        if (depth == MAX_DEPTH || !is_walkable(index_offset(index, storage_shape(f->plan, base)),
                                               position, needs_contiguous)) {
            base = value;
            break;
        }
    }
    store(f, base);
    add_use(f, value, repeated(use));
}

/* Reading a transposed operand in place wastes cache lines, once for each panel of columns. */
static bool is_worth_copying(Value dot)
{
    return is_narrow_product(dot) || dim_estimate(dim_of(dot, -1), FEW_COLUMNS + 1) > FEW_COLUMNS;
}

/* Reading across rows many times over costs more than one copy. */
static bool repeats_transpose(Value broadcast)
{
    Value x = without_reshapes(broadcast->in[0]);
    if (x->op != OP_TRANSPOSE || x->permutation[rank_of(x) - 1] == rank_of(x) - 1 ||
        !rank_of(broadcast) || dim_is(dim_of(broadcast->in[0], -1), 1) ||
        dim_is(dim_of(x->in[0], -1), 1))
        return false;
    return dim_estimate(shape_count(broadcast->shape), TYPICAL_SIZE) / MANY_REPEATS >=
           dim_estimate(shape_count(x->shape), TYPICAL_SIZE);
}

static void use_operands(Fuser *f, Inst *inst, Use use)
{
    int rest = 0;
    switch (inst->op) {
    case OP_DOT:
    case OP_CONV:
    case OP_WINDOW:
    case OP_TILE_TRANSFORM:
        if (inst->op == OP_CONV && steps_across_taps(inst))
            store(f, inst->in[0]);
        use_in_rows(f, inst->in[rest++], use, inst->op != OP_DOT || is_worth_copying(inst));
        use = repeated(use);
        break;
    case OP_ATTENTION:
        add_use(f, inst->in[rest++], on_new_path(f, use));
        use_in_rows(f, inst->in[rest++], use, true);
        use_in_rows(f, inst->in[rest++], use, true);
        use.is_repeated = use.is_mask = true;
        break;
    case OP_FOURIER: /* every butterfly reads the roots */
    case OP_SCATTER:
        store(f, inst->in[rest++]);
        use = on_new_path(f, use);
        break;
    case OP_GATHER:
        add_use(f, inst->in[rest++], repeated(use));
        break;
    case OP_PAD:
    case OP_CONCAT:
        for (; rest < inst->in_count; rest++) {
            Use part = on_new_path(f, use);
            add_use(f, inst->in[rest], inst->op == OP_PAD && rest ? repeated(part) : part);
        }
        break;
    case OP_BROADCAST:
        if (repeats_transpose(inst))
            store(f, inst->in[0]);
        use = repeated(use);
        break;
    default:
        if (!opcode_is_elementwise(inst->op) && inst->op != OP_RESHAPE)
            use = on_new_path(f, use);
    }
    for (; rest < inst->in_count; rest++)
        add_use(f, inst->in[rest], use);
}

static bool is_in_memory(Value value)
{
    return value->op == OP_PARAMETER || value->op == OP_RESULT ||
           (is_weight(value) && !is_immediate(value));
}

/* Whether it takes a part of a value that is updated before its users run, or by one of them.
 * Storing the part lets the update happen in place. */
static bool must_read_early(const Fuser *f, Value value, Use use)
{
    for (int i = 0; i < value->in_count && !is_whole_view(value); i++) {
        Value source = value->in[i];
        for (int depth = 0;
             depth < MAX_DEPTH && is_whole_view(source) && !f->next_updates[source->id]; depth++)
            source = source->in[0];
        int update = f->next_updates[source->id];
        if (update && update <= use.latest &&
            !dim_at_most(shape_count(source->shape), shape_count(value->shape)))
            return true;
    }
    return false;
}

static void note_updates(Fuser *f, const Inst *inst)
{
    Values updated = updated_operands(f->plan->program, inst);
    EACH (operand, updated) {
        Value old = without_reshapes(*operand);
        if (can_be_overwritten(f->plan->program, old))
            f->next_updates[old->id] = f->position;
    }
}

/* A scatter whose updates may collide takes them one by one, which wastes a long
 * formula's vectors. */
static bool would_lose_vectors(const Fuser *f, Value value, Use use)
{
    return use.root->op == OP_SCATTER && !scatters_rows(f->plan, use.root) &&
           opcode_is_elementwise(value->op) && opcode_cost(value->op) >= LONG_FORMULA &&
           dim_high(shape_count(value->shape)) > 1;
}

/* Only what has a row for each query is worth computing again. */
static bool is_cheap_mask(Value value, Use use)
{
    bool is_cheap = value->op == OP_GATHER || value->op == OP_PAD ||
                    (opcode_is_elementwise(value->op) && opcode_cost(value->op) < LONG_FORMULA);
    int long_axes = 0;
    for (int axis = 0; axis < rank_of(value); axis++)
        long_axes += !dim_is(dim_of(value, axis), 1);
    return use.is_mask && is_cheap && long_axes >= 2;
}

static bool can_join_as_hero(const Fuser *f, Use use)
{
    return use.path == ROOT_PATH && !f->heroes[use.root->id];
}

/* Whether it makes bytes of a product's sums. If the product cannot join the same kernel, these
 * bytes are what to store, and not the sums. */
static bool narrows_sums(Value value)
{
    if (!opcode_is_elementwise(value->op) || value->type == TYPE_BOOL ||
        type_bytes(value->type) >= type_bytes(value->in[0]->type))
        return false;
    for (int depth = 0; depth < MAX_DEPTH && !takes_epilogue(value); depth++) {
        if (!opcode_is_elementwise(value->op) && value->op != OP_RESHAPE)
            return false;
        value = value->in[0];
    }
    return takes_epilogue(value);
}

static bool can_fuse(const Fuser *f, Value value, Use use)
{
    if (!value->in_count || value->op == OP_RESHAPE)
        return true;
    if (use.depth > MAX_DEPTH && (!is_view(value) || value->in[0]->in_count))
        return false;
    if (is_view(value) || (f->may_fuse && is_cheap_mask(value, use)))
        return true;
    if (!f->may_fuse || use.is_repeated || use.root->region != value->region ||
        f->fused_counts[use.root->id] >= MAX_FUSED || value->in_count > MAX_FUSED_PARTS ||
        would_lose_vectors(f, value, use))
        return false;
    if (opcode_has(value->op, TRAIT_HERO))
        return takes_epilogue(value) && can_join_as_hero(f, use);
    return can_join_as_hero(f, use) || !narrows_sums(value);
}

static void decide(Fuser *f, Value value)
{
    bool *is_stored = &f->plan->is_stored[value->id];
    Use use = f->uses[value->id];
    if ((!use.root && !*is_stored) || f->plan->is_house[value->id])
        return;
    if (is_in_memory(value)) {
        *is_stored = true;
        return;
    }
    if (*is_stored || !can_fuse(f, value, use) || must_read_early(f, value, use)) {
        *is_stored = true;
        use = (Use){value, ROOT_PATH, .latest = f->position};
    }
    f->fused_counts[use.root->id]++;
    if (opcode_has(value->op, TRAIT_HERO))
        f->heroes[use.root->id] = value;
    use_operands(f, value, use);
}

static void sweep(Fuser *f, const Region *region)
{
    EACH (yield, region->yields)
        store(f, *yield);
    for (Inst *inst = region->last; inst; inst = inst->previous) {
        if (inst->op == OP_CHECK || inst->op == OP_SIZE) {
            if (!runs_in_prologue(inst))
                store(f, inst->in[0]);
        } else if (inst->regions.count) {
            EACH (inner, inst->regions)
                sweep(f, *inner);
            for (int i = 0; i < inst->in_count; i++)
                store(f, inst->in[i]);
        } else {
            decide(f, inst);
        }
        note_updates(f, inst);
        f->position--;
    }
}

Value *choose_stored_values(Plan *plan, bool may_fuse)
{
    Arena *arena = plan->program->arena;
    int count = plan->program->inst_count;
    Fuser fuser = {plan,
                   may_fuse,
                   NEW_ARRAY(arena, Use, count),
                   NEW_ARRAY(arena, int, count),
                   NEW_ARRAY(arena, Value, count),
                   NEW_ARRAY(arena, int, count),
                   .position = count};
    sweep(&fuser, plan->program->body);
    return fuser.heroes;
}
