/* cmocka, and what nearly every test needs. */
#pragma once

#include "base/diag.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

/* A test's state is a fresh arena. */
#define TEST(name) cmocka_unit_test_setup_teardown(name, test_create_arena, test_destroy_arena)
int test_create_arena(void **state);
int test_destroy_arena(void **state);

/* A seeded stream of numbers from low to high, both included. */
int64_t random_between(uint64_t *seed, int64_t low, int64_t high);

/* How many random trials to run: `usual`, times the environment's INGOT_TEST_EFFORT if it
 * is set. */
int64_t test_repeats(int64_t usual);
/* The environment's INGOT_TEST_SEED, or 0. */
uint64_t test_first_seed(void);
