#include "tests/support/test.h"

#include "base/map.h"

#include <stdlib.h>

int test_create_arena(void **state)
{
    *state = arena_create(NULL);
    return 0;
}

int test_destroy_arena(void **state)
{
    arena_destroy(*state);
    return 0;
}

int64_t random_between(uint64_t *seed, int64_t low, int64_t high)
{
    ++*seed;
    return low + (int64_t)(hash_bytes(0, seed, sizeof *seed) % (uint64_t)(high - low + 1));
}

int64_t test_repeats(int64_t usual)
{
    const char *effort = getenv("INGOT_TEST_EFFORT");
    return effort ? usual * strtol(effort, NULL, 10) : usual;
}

uint64_t test_first_seed(void)
{
    const char *seed = getenv("INGOT_TEST_SEED");
    return seed ? strtoull(seed, NULL, 10) : 0;
}
