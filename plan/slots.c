/* Lays out the workspace. Buffers whose lives do not overlap share a slot, which is as large as the
 * largest of them. Slots are chosen at typical sizes; their offsets are exact at any. */
#include "base/integer.h"
#include "plan/planner.h"

#include <stdlib.h>

typedef struct Tenancy {
    Buffer *buffer;
    Slot *slot;
} Tenancy;

typedef ARRAY(Slot *) Slots;

/* For the methods whose time is quadratic. */
enum { MOST_BUFFERS = 4096 };

static const Assumed typical = {8};

static int by_first_time(const void *a, const void *b)
{
    const Buffer *x = (*(Tenancy *const *)a)->buffer, *y = (*(Tenancy *const *)b)->buffer;
    return x->first != y->first ? x->first - y->first : x->index - y->index;
}

static int by_last_time(const void *a, const void *b)
{
    const Buffer *x = (*(Tenancy *const *)a)->buffer, *y = (*(Tenancy *const *)b)->buffer;
    return x->last != y->last ? x->last - y->last : x->index - y->index;
}

static int64_t slot_bytes(const Slot *slot, Assumed sizes)
{
    int64_t bytes = 0;
    EACH (size, slot->sizes)
        bytes = max_int(bytes, assumed_size(*size, sizes, NULL));
    return bytes;
}

/* The free slot nearest in size. Growing one costs memory, so that counts for more. */
static Slot *take_slot(Plan *plan, Slots *free_slots, Dim bytes)
{
    double wanted = (double)assumed_size(bytes, typical, NULL), least_misfit = 0;
    int best = NONE;
    for (int i = free_slots->count - 1; i >= 0 && i >= free_slots->count - SLOT_CANDIDATES; i--) {
        double size = (double)slot_bytes(free_slots->items[i], typical);
        double misfit = size < wanted ? wanted - size : (size - wanted) / 64;
        if (best == NONE || misfit < least_misfit) {
            best = i;
            least_misfit = misfit;
        }
    }
    if (best == NONE) {
        Slot *slot = NEW(plan->program->arena, Slot);
        PUSH(plan->program->arena, plan->slots, slot);
        return slot;
    }
    Slot *slot = free_slots->items[best];
    for (free_slots->count--; best < free_slots->count; best++)
        free_slots->items[best] = free_slots->items[best + 1];
    return slot;
}

static void make_room(Arena *arena, Slot *slot, Dim bytes)
{
    EACH (size, slot->sizes) {
        if (dim_at_most(*size, bytes))
            *size = bytes;
        if (dim_at_most(bytes, *size))
            return;
    }
    PUSH(arena, slot->sizes, bytes);
}

static void lay_out(Plan *plan)
{
    Dim offset = DIM(0);
    EACH (it, plan->slots) {
        Slot *slot = *it;
        slot->offset = offset;
        if (slot->sizes.count == 1 && dim_is_static(slot->sizes.items[0])) {
            offset =
                dim_add(offset, DIM(round_up(slot->sizes.items[0].constant, BUFFER_ALIGNMENT)));
        } else {
            slot->end = symbol_create(plan->program->pool, "offset", SYMBOL_SHAPE, 0, INT64_MAX);
            offset = slot->end->dim;
        }
    }
    plan->workspace_bytes = offset;
}

static int largest_first(const void *a, const void *b)
{
    const Buffer *x = *(Buffer *const *)a, *y = *(Buffer *const *)b;
    int64_t excess = assumed_size(y->bytes, typical, NULL) - assumed_size(x->bytes, typical, NULL);
    return excess ? (excess > 0) - (excess < 0) : x->index - y->index;
}

static bool lives_meet(const Buffer *x, const Buffer *y)
{
    return x->first <= y->last && y->first <= x->last;
}

static int64_t end_of(const Buffer *buffer)
{
    return buffer->offset.constant + round_up(buffer->bytes.constant, BUFFER_ALIGNMENT);
}

/* "Greedy by size": each buffer, from the largest down, takes the lowest gap that is free for its
 * whole life. That wastes less than slots, but needs fixed sizes, and quadratic time. */
static void pack_tightly(Plan *plan, Buffer *const *buffers, int count)
{
    Arena *arena = plan->program->arena;
    Buffer **placed = COPY_ARRAY(arena, buffers, count); /* the first so many, by their offsets */
    qsort(placed, (size_t)count, sizeof(Buffer *), largest_first);
    int64_t total = 0;
    for (int i = 0; i < count; i++) {
        Buffer *buffer = placed[i];
        buffer->offset = DIM(0);
        for (int k = 0; k < i && placed[k]->offset.constant < end_of(buffer); k++)
            if (lives_meet(placed[k], buffer))
                buffer->offset = DIM(max_int(buffer->offset.constant, end_of(placed[k])));
        int at = i;
        for (; at > 0 && placed[at - 1]->offset.constant > buffer->offset.constant; at--)
            placed[at] = placed[at - 1];
        placed[at] = buffer;
        total = max_int(total, end_of(buffer));
    }
    make_room(arena, take_slot(plan, &(Slots){0}, DIM(total)), DIM(total));
    lay_out(plan);
}

static bool can_pack_tightly(const Plan *plan, Buffer *const *buffers, int count)
{
    bool are_fixed = true;
    for (int i = 0; i < count; i++)
        are_fixed &= dim_is_static(buffers[i]->bytes);
    return plan->target->is_frugal && are_fixed && count && count <= MOST_BUFFERS;
}

/* In the order of time, a small buffer that lives long may sit in a large slot, and make another
 * grow as large. Giving the largest their slots first avoids that, but reuses less of what is still
 * in cache. So it is taken only where it saves much. A buffer's index is its place
 * in `tenancies`. */
static void try_largest_first(Plan *plan, Buffer *const *buffers, Tenancy *tenancies, int count)
{
    Arena *arena = plan->program->arena;
    Buffer **sorted = COPY_ARRAY(arena, buffers, count);
    qsort(sorted, (size_t)count, sizeof(Buffer *), largest_first);
    int *homes = NEW_ARRAY(arena, int, count), *last_met = NEW_ARRAY(arena, int, count);
    Plan other = *plan;
    other.slots.items = NULL;
    other.slots.count = other.slots.capacity = 0;
    for (int i = 0; i < count; i++) {
        for (int k = 0; k < i; k++)
            last_met[homes[k]] = lives_meet(sorted[k], sorted[i]) ? i : last_met[homes[k]];
        while (homes[i] < other.slots.count && last_met[homes[i]] == i)
            homes[i]++;
        if (homes[i] == other.slots.count)
            PUSH(arena, other.slots, NEW(arena, Slot));
        make_room(arena, other.slots.items[homes[i]], sorted[i]->bytes);
    }
    int64_t bytes = plan_workspace_estimate(plan, typical);
    if (bytes - plan_workspace_estimate(&other, typical) <
        max_int(bytes / 4, plan->target->l2_bytes))
        return;
    plan->slots = other.slots;
    for (int i = 0; i < count; i++)
        tenancies[sorted[i]->index].slot = other.slots.items[homes[i]];
}

void assign_slots(Plan *plan, Buffer *const *buffers, int count)
{
    if (can_pack_tightly(plan, buffers, count)) {
        pack_tightly(plan, buffers, count);
        return;
    }
    Arena *arena = plan->program->arena;
    Tenancy *tenancies = NEW_ARRAY(arena, Tenancy, count);
    Tenancy **arriving = NEW_ARRAY(arena, Tenancy *, count);
    Tenancy **leaving = NEW_ARRAY(arena, Tenancy *, count);
    for (int i = 0; i < count; i++) {
        tenancies[i].buffer = buffers[i];
        arriving[i] = leaving[i] = &tenancies[i];
    }
    qsort(arriving, (size_t)count, sizeof(Tenancy *), by_first_time);
    qsort(leaving, (size_t)count, sizeof(Tenancy *), by_last_time);

    Slots free_slots = {0};
    for (int i = 0, left = 0; i < count; i++) {
        Tenancy *tenancy = arriving[i];
        for (; leaving[left]->buffer->last < tenancy->buffer->first; left++)
            PUSH(arena, free_slots, leaving[left]->slot);
        tenancy->slot = take_slot(plan, &free_slots, tenancy->buffer->bytes);
        make_room(arena, tenancy->slot, tenancy->buffer->bytes);
    }
    if (count && count <= MOST_BUFFERS)
        try_largest_first(plan, buffers, tenancies, count);
    lay_out(plan);
    for (int i = 0; i < count; i++)
        buffers[i]->offset = tenancies[i].slot->offset;
}

int64_t plan_workspace_estimate(const Plan *plan, Assumed sizes)
{
    int64_t bytes = plan->thread_bytes.constant;
    EACH (slot, plan->slots) {
        int64_t size = min_int(slot_bytes(*slot, sizes), INT64_MAX / 2);
        bytes = saturating_add(bytes, round_up(size, BUFFER_ALIGNMENT));
    }
    return bytes;
}
