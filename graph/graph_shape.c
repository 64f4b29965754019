#include "graph/graph_shape.h"

#include "base/integer.h"

#include <inttypes.h>
#include <string.h>

Knowledge graph_size_knowledge(int64_t size)
{
    return size >= 0 ? SIZE_KNOWN : size == -1 ? SIZE_UNKNOWN : SIZE_SYMBOLIC;
}

Knowledge graph_shape_knowledge(GraphShape shape)
{
    Knowledge least = shape.rank < 0 ? SIZE_UNKNOWN : SIZE_KNOWN;
    for (int axis = 0; axis < shape.rank; axis++)
        if (graph_size_knowledge(shape.sizes[axis]) > least)
            least = graph_size_knowledge(shape.sizes[axis]);
    return least;
}

int64_t graph_shape_count(GraphShape shape)
{
    return graph_shape_knowledge(shape) == SIZE_KNOWN ? graph_shape_least_count(shape) : -1;
}

int64_t graph_shape_least_count(GraphShape shape)
{
    int64_t count = 1;
    for (int axis = 0; axis < shape.rank; axis++)
        count = saturating_mul(count, shape.sizes[axis] < 0 ? 1 : shape.sizes[axis]);
    return count;
}

bool graph_shape_fixed(GraphShape shape, Shape *result)
{
    *result = SCALAR;
    if (graph_shape_knowledge(shape) != SIZE_KNOWN || shape.rank > MAX_RANK)
        return false;
    for (int axis = 0; axis < shape.rank; axis++)
        shape_push(result, DIM(shape.sizes[axis]));
    return true;
}

bool graph_shapes_identical(GraphShape a, GraphShape b)
{
    return a.rank == b.rank &&
           (a.rank <= 0 || !memcmp(a.sizes, b.sizes, (size_t)a.rank * sizeof *a.sizes));
}

const char *graph_shape_string(Arena *arena, GraphShape shape)
{
    if (shape.rank < 0)
        return "?";
    Text text = {.arena = arena};
    for (int axis = 0; axis < shape.rank; axis++) {
        text_printf(&text, "%s", axis ? ", " : "");
        if (shape.sizes[axis] < 0)
            text_printf(&text, "?");
        else
            text_printf(&text, "%" PRId64, shape.sizes[axis]);
    }
    return arena_printf(arena, "[%s]", text_string(&text));
}

static Dim read_size(GraphSymbols *symbols, int64_t size)
{
    if (size >= 0)
        return DIM(size);
    void **slot = map_slot(symbols->arena, &symbols->by_size, &size, sizeof size);
    if (!*slot || size == -1) {
        const char *name = arena_printf(symbols->arena, "d%d", symbol_count(symbols->pool));
        *slot = symbol_create(symbols->pool, name, SYMBOL_ENTRY, 1, DIM_SYMBOL_LIMIT);
    }
    return ((const Symbol *)*slot)->dim;
}

bool graph_shape_read(GraphSymbols *symbols, GraphShape shape, Shape *result)
{
    if (shape.rank < 0 || shape.rank > MAX_RANK)
        return false;
    *result = SCALAR;
    for (int axis = 0; axis < shape.rank; axis++)
        shape_push(result, read_size(symbols, shape.sizes[axis]));
    return true;
}

bool graph_shapes_equal(GraphSymbols *symbols, GraphShape a, GraphShape b)
{
    Shape left, right;
    return graph_shape_read(symbols, a, &left) && graph_shape_read(symbols, b, &right) &&
           shape_equal(left, right);
}

bool graph_shapes_broadcast(GraphSymbols *symbols, GraphShape a, GraphShape b, GraphShape *result)
{
    if (a.rank < 0 || b.rank < 0)
        return false;
    int rank = (int)max_int(a.rank, b.rank);
    int64_t *sizes = NEW_ARRAY(symbols->arena, int64_t, rank);
    for (int back = 1; back <= rank; back++) {
        int64_t left = back <= a.rank ? a.sizes[a.rank - back] : 1;
        int64_t right = back <= b.rank ? b.sizes[b.rank - back] : 1;
        if (left != 1 && right != 1 && (left != right || left == -1))
            return false;
        sizes[rank - back] = left == 1 ? right : left;
    }
    *result = (GraphShape){rank, sizes};
    return true;
}

/* The count of `a` over the product of b's symbols, where that divides it. */
static bool cancel_symbols(GraphSymbols *symbols, GraphShape a, GraphShape b, Dim *quotient)
{
    Shape dividend, divisor;
    if (!graph_shape_read(symbols, a, &dividend) || !graph_shape_read(symbols, b, &divisor))
        return false;
    for (int axis = 0; axis < divisor.rank; axis++)
        if (dim_is_static(divisor.dims[axis]))
            divisor.dims[axis] = DIM(1);
    return dim_divide_exactly(shape_count(dividend), shape_count(divisor), quotient);
}

bool graph_shape_is_smaller(GraphSymbols *symbols, GraphShape a, GraphShape b)
{
    Dim rest;
    if (graph_shape_least_count(a) == 0)
        return b.rank >= 0 && graph_shape_least_count(b) > 0;
    return cancel_symbols(symbols, b, a, &rest) && dim_less(DIM(graph_shape_least_count(a)), rest);
}

int64_t graph_shape_ratio(GraphSymbols *symbols, GraphShape a, GraphShape b)
{
    Dim rest;
    int64_t divisor = graph_shape_least_count(b);
    if (divisor == 0 || !cancel_symbols(symbols, a, b, &rest) || !dim_is_static(rest))
        return -1;
    return rest.constant / divisor;
}
