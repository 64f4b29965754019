/* One arena owns a compilation: everything is freed at once, and allocation never returns NULL. */
#pragma once

#include <stddef.h>

typedef struct Arena Arena;

/* `exhausted` runs when memory runs out and must not return. NULL aborts. */
Arena *arena_create(void (*exhausted)(void));
/* For short-lived work; runs out of memory as `parent` does. */
Arena *arena_create_scratch(const Arena *parent);
void arena_destroy(Arena *arena);

/* Zeroed, and aligned for any type. */
void *arena_alloc(Arena *arena, size_t count, size_t size);
void *arena_copy(Arena *arena, const void *data, size_t bytes);

enum { ARENA_LARGE_BYTES = 1 << 17 };

/* Gives a large allocation back early, so that weights do not pile up as passes rewrite them.
 * Does nothing for any other pointer. */
void arena_release(Arena *arena, const void *data);

/* Runs `cleanup(resource)` when the arena is destroyed, last registered first. */
void arena_defer(Arena *arena, void (*cleanup)(void *), void *resource);

#define NEW(arena, Type) ((Type *)arena_alloc(arena, 1, sizeof(Type)))
#define NEW_ARRAY(arena, Type, count) ((Type *)arena_alloc(arena, (size_t)(count), sizeof(Type)))
#define COPY_ARRAY(arena, items, count) arena_copy(arena, items, (size_t)(count) * sizeof *(items))
