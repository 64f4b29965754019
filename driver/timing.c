#include "driver/timing.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { FEWEST_SAMPLES = 5, MOST_PROFILED_CALLS = 500 };

typedef ARRAY(double) Samples;

static int64_t now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (int64_t)time.tv_sec * 1000000000 + time.tv_nsec;
}

static int by_value(const void *left, const void *right)
{
    double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

static double percentile(Samples samples, int percent)
{
    qsort(samples.items, (size_t)samples.count, sizeof(double), by_value);
    return samples.items[((int64_t)(samples.count - 1) * percent + 50) / 100];
}

/* Returns the time of one call. */
static double warm_up(const Session *s, double seconds)
{
    int64_t start = now(), calls = 0;
    do {
        s->model.run(&s->args);
        calls++;
    } while ((double)(now() - start) < 1e8 * seconds);
    return (double)(now() - start) / (double)calls;
}

Timing time_calls(Arena *arena, const Session *s, double seconds)
{
    /* A sample lasts long enough for the clock not to matter. */
    int64_t calls_per_sample = 1 + (int64_t)(5e4 / fmax(warm_up(s, seconds), 1));
    Samples samples = {0};
    int64_t start = now(), end = start;
    while ((double)(end - start) < 1e9 * seconds || samples.count < FEWEST_SAMPLES) {
        int64_t begin = now();
        for (int64_t i = 0; i < calls_per_sample; i++)
            s->model.run(&s->args);
        end = now();
        PUSH(arena, samples, (double)(end - begin) / (double)calls_per_sample);
    }
    return (Timing){samples.count * calls_per_sample, percentile(samples, 0),
                    percentile(samples, 10), percentile(samples, 50), percentile(samples, 90)};
}

void stopwatch_probe(void *stopwatch, int32_t kernel)
{
    Stopwatch *watch = stopwatch;
    if (!watch->totals || !pthread_equal(watch->thread, pthread_self()))
        return;
    int64_t time = now();
    watch->totals[watch->current + 1] += (double)(time - watch->since);
    watch->visits[watch->current + 1]++;
    watch->current = kernel;
    watch->since = time;
}

static double probe_overhead(Arena *arena)
{
    Samples samples = {0};
    for (int i = 0; i < 21; i++) {
        double total = 0;
        int64_t visits = 0;
        Stopwatch watch = {&total, &visits, -1, now(), pthread_self()};
        while (visits < 100)
            stopwatch_probe(&watch, -1);
        PUSH(arena, samples, total / (double)visits);
    }
    return percentile(samples, 50);
}

const double *time_works(Arena *arena, const Session *s, Stopwatch *stopwatch, Works works,
                         double seconds)
{
    size_t slots = (size_t)s->compilation.plans.items[0]->kernels.count + 1;
    double overhead = probe_overhead(arena);
    Samples *samples = NEW_ARRAY(arena, Samples, works.count);
    *stopwatch = (Stopwatch){NEW_ARRAY(arena, double, slots), NEW_ARRAY(arena, int64_t, slots), -1,
                             now(), pthread_self()};
    warm_up(s, seconds);

    int64_t start = now();
    for (int call = 0; call < MOST_PROFILED_CALLS; call++) {
        if (call >= FEWEST_SAMPLES && (double)(now() - start) > 1e9 * seconds)
            break;
        memset(stopwatch->totals, 0, slots * sizeof(double));
        memset(stopwatch->visits, 0, slots * sizeof(int64_t));
        s->model.run(&s->args);
        for (int i = 0; i < works.count; i++) {
            int slot = works.items[i].kernel->id + 1;
            double time = stopwatch->totals[slot] - overhead * (double)stopwatch->visits[slot];
            PUSH(arena, samples[i], fmax(0, time));
        }
    }
    *stopwatch = (Stopwatch){0};

    double *medians = NEW_ARRAY(arena, double, works.count);
    for (int i = 0; i < works.count; i++)
        medians[i] = percentile(samples[i], 50);
    return medians;
}
