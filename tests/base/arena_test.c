#include "tests/support/test.h"

#include <malloc.h>

static size_t bytes_in_use(void)
{
    struct mallinfo2 heap = mallinfo2();
    return heap.uordblks + heap.hblkhd;
}

static void release_frees_just_the_large_block_it_is_given(void **state)
{
    enum { COUNT = 200 };
    int *small = NEW(*state, int), *blocks[COUNT];
    *small = -1;
    arena_release(*state, small);
    for (int i = 0; i < COUNT; i++) {
        blocks[i] = arena_alloc(*state, ARENA_LARGE_BYTES, 1);
        blocks[i][0] = i;
    }
    size_t before = bytes_in_use();
    for (int i = 0; i < COUNT; i++)
        arena_release(*state, blocks[i] + i % 2); /* every other one points inside its block */
    arena_release(*state, small);
    arena_release(*state, NULL);

    assert_int_equal(*small, -1);
    for (int i = 1; i < COUNT; i += 2)
        assert_int_equal(blocks[i][0], i);
#ifndef __SANITIZE_ADDRESS__ /* whose heap is its own */
    assert_in_range((before - bytes_in_use()) / ARENA_LARGE_BYTES, COUNT / 2, COUNT / 2 + 4);
#else
    (void)before;
#endif
}

int main(void)
{
    const struct CMUnitTest tests[] = {TEST(release_frees_just_the_large_block_it_is_given)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
