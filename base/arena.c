#include "base/arena.h"

#include "base/map.h"

#include <stdalign.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

enum { FIRST_CHUNK_BYTES = 1 << 16, CHUNK_BYTES = 1 << 20, FIRST_CHAINS = 16 };

/* AddressSanitizer sees only the ends of what malloc returns. */
#if defined(__SANITIZE_ADDRESS__) || defined(FUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION)
enum { SHARES_CHUNKS = 0 };
#else
enum { SHARES_CHUNKS = 1 };
#endif

typedef struct Block {
    struct Block *next;
    max_align_t data[];
} Block;

typedef struct Deferred {
    struct Deferred *next;
    void (*cleanup)(void *);
    void *resource;
} Deferred;

struct Arena {
    Block *chunks;
    Block **large; /* chains by address, so that one is quick to find and release */
    size_t large_count, chain_count;
    char *free;
    size_t room;
    Deferred *deferred;
    void (*exhausted)(void);
};

static _Noreturn void give_up(void (*exhausted)(void))
{
    if (exhausted)
        exhausted();
    abort();
}

Arena *arena_create(void (*exhausted)(void))
{
    Arena *arena = calloc(1, sizeof *arena);
    if (!arena)
        give_up(exhausted);
    arena->exhausted = exhausted;
    return arena;
}

Arena *arena_create_scratch(const Arena *parent)
{
    return arena_create(parent->exhausted);
}

static void free_blocks(Block *block)
{
    while (block) {
        Block *next = block->next;
        free(block);
        block = next;
    }
}

void arena_destroy(Arena *arena)
{
    for (const Deferred *deferred = arena->deferred; deferred; deferred = deferred->next)
        deferred->cleanup(deferred->resource);
    free_blocks(arena->chunks);
    for (size_t i = 0; i < arena->chain_count; i++)
        free_blocks(arena->large[i]);
    free((void *)arena->large);
    free(arena);
}

static Block *create_block(const Arena *arena, size_t bytes)
{
    Block *block = calloc(1, sizeof *block + bytes);
    if (!block)
        give_up(arena->exhausted);
    return block;
}

static void *link_block(Block **list, Block *block)
{
    block->next = *list;
    *list = block;
    return block->data;
}

static Block **chain_of(const Arena *arena, const void *data)
{
    return &arena->large[hash_bytes(0, (const void *)&data, sizeof data) % arena->chain_count];
}

static void double_chains(Arena *arena)
{
    Arena old = *arena;
    size_t count = old.chain_count ? 2 * old.chain_count : FIRST_CHAINS;
    Block **chains = (Block **)calloc(count, sizeof *chains);
    if (!chains)
        give_up(arena->exhausted);
    arena->large = chains;
    arena->chain_count = count;
    for (size_t i = 0; i < old.chain_count; i++)
        for (Block *block = old.large[i], *next = NULL; block; block = next) {
            next = block->next;
            link_block(chain_of(arena, block->data), block);
        }
    free((void *)old.large);
}

static void *add_large(Arena *arena, size_t bytes)
{
    if (arena->large_count == arena->chain_count)
        double_chains(arena);
    Block *block = create_block(arena, bytes);
    arena->large_count++;
    return link_block(chain_of(arena, block->data), block);
}

void *arena_alloc(Arena *arena, size_t count, size_t size)
{
    size_t bytes = 0;
    if (__builtin_mul_overflow(count, size, &bytes) || bytes > PTRDIFF_MAX / 2)
        give_up(arena->exhausted);
    if (bytes >= ARENA_LARGE_BYTES)
        return add_large(arena, bytes);
    if (!SHARES_CHUNKS)
        return link_block(&arena->chunks, create_block(arena, bytes));

    const size_t alignment = alignof(max_align_t);
    bytes = bytes ? (bytes + alignment - 1) / alignment * alignment : alignment;
    if (bytes > arena->room) {
        /* Scratch arenas are many and mostly small, so the first chunk is too. */
        arena->room = arena->chunks || bytes > FIRST_CHUNK_BYTES ? CHUNK_BYTES : FIRST_CHUNK_BYTES;
        arena->free = link_block(&arena->chunks, create_block(arena, arena->room));
    }
    void *data = arena->free;
    arena->free += bytes;
    arena->room -= bytes;
    return data;
}

void *arena_copy(Arena *arena, const void *data, size_t bytes)
{
    void *copy = arena_alloc(arena, bytes, 1);
    if (bytes)
        memcpy(copy, data, bytes);
    return copy;
}

void arena_release(Arena *arena, const void *data)
{
    if (!arena->large_count)
        return;
    for (Block **link = chain_of(arena, data); *link; link = &(*link)->next) {
        Block *block = *link;
        if ((const void *)block->data == data) {
            *link = block->next;
            free(block);
            arena->large_count--;
            return;
        }
    }
}

void arena_defer(Arena *arena, void (*cleanup)(void *), void *resource)
{
    Deferred *deferred = NEW(arena, Deferred);
    *deferred = (Deferred){arena->deferred, cleanup, resource};
    arena->deferred = deferred;
}
