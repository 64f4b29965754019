/* TFLite stores a sparse tensor as TACO does: a tree with a level for each axis, in a chosen order,
 * whose leaves are the values. A dense level has every child; a compressed one lists those that it
 * has, as CSR does. An axis may be cut into blocks, whose insides are further levels.
 *
 *     [[0, 7, 0], [8, 0, 9]]     rows dense; columns with segments [0, 1, 3] and indices [1, 0, 2]
 *
 * Going down level by level gives each node's offset in the whole: [0], [0, 3], then [1, 3, 5]. */
#include "base/integer.h"
#include "frontend/tflite/reader.h"

typedef ARRAY(int64_t) Offsets;

typedef struct Level {
    FlatTable table;
    int64_t size, stride; /* stride counts elements of the whole */
} Level;

enum { FORMAT, DENSE_SIZE, SEGMENTS, INDICES = 4 }; /* a level's fields */

/* A union of tables that each hold a list: of int32, uint16 or uint8. */
static FlatVector index_list(FlatTable level, int field)
{
    uint64_t member = flat_unsigned(level, field, 1);
    return flat_vector(flat_table(level, field + 1), 0, member == 3 ? 1 : member == 2 ? 2 : 4);
}

/* Fills in the levels in the order of the axes, and then of the blocks. False where they
 * are wrong. */
static bool measure_levels(FlatTable sparsity, GraphShape shape, Level *levels, int *order,
                           int count)
{
    enum { TRAVERSAL_ORDER, BLOCK_MAP, DIM_METADATA };
    FlatVector traversal = flat_vector(sparsity, TRAVERSAL_ORDER, 4);
    FlatVector blocked = flat_vector(sparsity, BLOCK_MAP, 4);
    const int64_t *given = flat_ints(traversal), *axes = flat_ints(blocked);
    if (traversal.count != count || blocked.count != count - shape.rank)
        return false;
    for (int i = 0; i < count; i++) {
        if (given[i] < 0 || given[i] >= count || levels[given[i]].table.in)
            return false;
        order[i] = (int)given[i];
        levels[order[i]].table = flat_table_at(flat_tables(sparsity, DIM_METADATA), i, "level");
    }
    for (int64_t axis = shape.rank - 1, stride = 1; axis >= 0; axis--) {
        levels[axis].size = shape.sizes[axis];
        levels[axis].stride = stride;
        stride = saturating_mul(stride, shape.sizes[axis]);
    }
    for (int i = 0; i < blocked.count; i++) {
        Level *inner = &levels[shape.rank + i];
        inner->size = flat_signed(inner->table, DENSE_SIZE, 4);
        if (axes[i] < 0 || axes[i] >= shape.rank || inner->size < 1)
            return false;
        Level *outer = &levels[axes[i]];
        inner->stride = outer->stride;
        outer->stride = saturating_mul(outer->stride, inner->size);
        outer->size /= inner->size;
    }
    return true;
}

/* Replaces the nodes with their children. False where those are wrong, or more than `most`. */
static bool descend(Arena *arena, Level level, Offsets *nodes, int64_t most)
{
    bool is_dense = !flat_unsigned(level.table, FORMAT, 1);
    FlatVector segments = index_list(level.table, SEGMENTS),
               listed = index_list(level.table, INDICES);
    const int64_t *bounds = flat_ints(segments), *indices = flat_ints(listed);
    if (!is_dense && segments.count <= nodes->count)
        return false;
    Offsets children = {0};
    for (int i = 0; i < nodes->count; i++) {
        int64_t begin = is_dense ? 0 : bounds[i], end = is_dense ? level.size : bounds[i + 1];
        if (begin < 0 || (!is_dense && end > listed.count) || end - begin > most - children.count)
            return false;
        for (int64_t at = begin; at < end; at++) {
            int64_t index = is_dense ? at : indices[at];
            if (index < 0 || index >= level.size)
                return false;
            PUSH(arena, children, nodes->items[i] + index * level.stride);
        }
    }
    *nodes = children;
    return true;
}

const GraphTensor *tflite_sparse_places(FlatTable sparsity, GraphShape shape, int64_t most)
{
    enum { MAX_LEVELS = 2 * MAX_RANK };
    FlatFile *in = sparsity.in;
    Arena *arena = in->diag->arena;
    Level levels[MAX_LEVELS] = {0};
    int order[MAX_LEVELS] = {0}, count = flat_vector(sparsity, 0, 4).count;
    int64_t elements = graph_shape_count(shape);
    bool is_sound = count <= MAX_LEVELS && elements >= 0 && elements <= INT32_MAX &&
                    measure_levels(sparsity, shape, levels, order, count);
    Offsets nodes = {0};
    if (elements)
        PUSH(arena, nodes, 0);
    for (int i = 0; i < count && is_sound; i++) {
        int64_t room = i == count - 1 ? most : min_int(in->budget, INT32_MAX / 2);
        is_sound = descend(arena, levels[order[i]], &nodes, room);
        in->budget -= nodes.count;
    }
    if (!is_sound) {
        flat_fail(in, "a sparse tensor's indices do not fit its shape or its values");
        return NULL;
    }
    int64_t size = nodes.count;
    GraphTensor places = {DT_INT64, {1, COPY_ARRAY(arena, &size, 1)}};
    places.content = (Bytes){size ? (const char *)nodes.items : "", (size_t)size * sizeof(int64_t)};
    return COPY_ARRAY(arena, &places, 1);
}
