#include "threads.h"

#include <pthreadpool.h>

static void parallel_for(void *pool, void (*task)(void *, size_t), void *context, size_t count)
{
    pthreadpool_parallelize_1d(pool, task, context, count, 0);
}

void start_threads(digits_args *args, int threads)
{
    args->threads = threads;
    args->parallel_for = parallel_for;
    args->pool = pthreadpool_create((size_t)threads);
}

void stop_threads(digits_args *args)
{
    args->parallel_for = NULL;
    pthreadpool_destroy(args->pool);
}
