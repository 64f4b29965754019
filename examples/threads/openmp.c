#include "threads.h"

static void parallel_for(void *pool, void (*task)(void *, size_t), void *context, size_t count)
{
    (void)pool;
#pragma omp parallel for
    for (size_t i = 0; i < count; i++)
        task(context, i);
}

void start_threads(digits_args *args, int threads)
{
    args->threads = threads;
    args->parallel_for = parallel_for;
}

void stop_threads(digits_args *args)
{
    args->parallel_for = NULL;
}
