#include "base/map.h"

#include <string.h>

typedef struct MapEntry {
    uint64_t hash;
    const void *key;
    size_t key_size;
    void *value;
} MapEntry;

static uint64_t mix(uint64_t hash, uint64_t word)
{
    hash = (hash ^ word) * 0x9e3779b97f4a7c15U;
    return hash ^ (hash >> 32);
}

uint64_t hash_bytes(uint64_t seed, const void *data, size_t size)
{
    const unsigned char *bytes = data;
    uint64_t hash = mix(seed, size), word = 0;
    for (; size >= sizeof word; size -= sizeof word, bytes += sizeof word) {
        memcpy(&word, bytes, sizeof word);
        hash = mix(hash, word);
    }
    for (word = 0; size; size--)
        word = word << 8 | *bytes++;
    return mix(mix(hash, word), 0);
}

/* The key's entry, or the empty one where it belongs. */
static MapEntry *probe(const Map *map, uint64_t hash, const void *key, size_t key_size)
{
    for (size_t at = hash;; at++) {
        MapEntry *entry = &map->entries[at & (map->capacity - 1)];
        if (!entry->key || (entry->hash == hash && entry->key_size == key_size &&
                            (!key_size || !memcmp(entry->key, key, key_size))))
            return entry;
    }
}

static void grow(Arena *arena, Map *map)
{
    Map old = *map;
    map->capacity = old.capacity ? 2 * old.capacity : 16;
    map->entries = NEW_ARRAY(arena, MapEntry, map->capacity);
    for (size_t i = 0; i < old.capacity; i++) {
        const MapEntry *entry = &old.entries[i];
        if (entry->key)
            *probe(map, entry->hash, entry->key, entry->key_size) = *entry;
    }
}

void *map_get(const Map *map, const void *key, size_t key_size)
{
    return map->count ? probe(map, hash_bytes(0, key, key_size), key, key_size)->value : NULL;
}

void **map_slot(Arena *arena, Map *map, const void *key, size_t key_size)
{
    if (3 * map->count >= 2 * map->capacity)
        grow(arena, map);
    uint64_t hash = hash_bytes(0, key, key_size);
    MapEntry *entry = probe(map, hash, key, key_size);
    if (!entry->key) {
        *entry = (MapEntry){hash, arena_copy(arena, key, key_size), key_size, NULL};
        map->count++;
    }
    return &entry->value;
}
