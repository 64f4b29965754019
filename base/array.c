#include "base/array.h"

#include <limits.h>
#include <stdint.h>
#include <string.h>

void *array_reserve(Arena *arena, void *items, int count, int *capacity, size_t item_size)
{
    if (count < *capacity)
        return items;
    if (count > INT_MAX / 2)
        return arena_alloc(arena, SIZE_MAX, item_size); /* reports exhaustion */
    *capacity = count ? 2 * count : 4;
    void *grown = arena_alloc(arena, (size_t)*capacity, item_size);
    if (count)
        memcpy(grown, items, (size_t)count * item_size);
    return grown;
}
