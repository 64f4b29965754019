/* A thread pool for `run` and `bench`. Its workers spin between jobs, as a program that cares about
 * microseconds would have them do, and yield the core when the wait grows long. */
#pragma once

#include "base/diag.h"

typedef struct Pool Pool;

/* `threads` counts the calling thread. The workers end with the diagnostic's arena. */
Pool *pool_create(int threads, Diag *diag);

/* A model's parallel_for. */
void pool_run(void *pool, void (*task)(void *context, size_t index), void *context, size_t count);
