/* Growable arrays in an arena. A zeroed one is empty. */
#pragma once

#include "base/arena.h"

#define ARRAY(Type)          \
    struct {                 \
        Type *items;         \
        int count, capacity; \
    }

/* `item` must not depend on the array's count. */
#define PUSH(arena, array, item)                                                           \
    ((array).items = array_reserve(arena, (array).items, (array).count, &(array).capacity, \
                                   sizeof *(array).items),                                 \
     (array).items[(array).count] = (item), (void)(array).count++)

/* Points `it` at each item in turn. The array must not grow meanwhile. */
#define EACH(it, array)                                  \
    for (__typeof__(&*(array).items) it = (array).items; \
         (it) && (it) < (array).items + (array).count; (it)++)

#define COUNT_OF(items) ((int)(sizeof(items) / sizeof *(items)))

/* Returns storage that holds the `count` items and has room for one more. */
void *array_reserve(Arena *arena, void *items, int count, int *capacity, size_t item_size);
