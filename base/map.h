/* A hash map from byte strings to pointers. A zeroed one is empty. It has no iteration, so no
 * output can depend on its order. */
#pragma once

#include "base/arena.h"

#include <stdint.h>

typedef struct Map {
    struct MapEntry *entries;
    size_t count, capacity;
} Map;

/* NULL where the key is absent. Never allocates. */
void *map_get(const Map *map, const void *key, size_t key_size);

/* The key's value, added as NULL where absent; valid until the next addition. Copies the key. */
void **map_slot(Arena *arena, Map *map, const void *key, size_t key_size);

uint64_t hash_bytes(uint64_t seed, const void *data, size_t size);
