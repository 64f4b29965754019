/* The cost model: how long work takes on one core of the target. Whoever weighs a choice counts the
 * work, and asks here for its time; no other file knows a machine's rates or widths. */
#pragma once

#include "ir/ir.h"
#include "target/target.h"

/* The sizes to estimate at. A data-dependent size that is not given counts as its bound. */
typedef struct Assumed {
    int64_t fallback;     /* for every symbol that is not given */
    const int64_t *given; /* by symbol id; negative where not given */
    int given_count;
} Assumed;

/* `values` follows the entry symbols. Negative ones, and all other symbols, count as 1. */
Assumed assume_entry_sizes(Arena *arena, const Program *program, const int64_t *values);

typedef struct Cost {
    double flops;
    double bytes; /* read and written */
    double compute_ns, memory_ns;
    bool inaccurate; /* a size or a trip count had to be guessed */
} Cost;

/* The instruction by itself, reading its operands from memory and writing its result. A while or a
 * case costs nothing of its own: its regions do the work. */
Cost inst_cost(const Inst *inst, const Target *target, Assumed sizes);

/* Moving this many bytes, which come from the smallest cache that holds them. */
double memory_time(double bytes, const Target *target);
double cache_time(double bytes, const Target *target);    /* for bytes known to be in cache */
double uncached_time(double bytes, const Target *target); /* and for those known not to be */

/* What moving `bytes` takes beyond the first cache's time, while `working_set` bytes are in use. */
double spill_time(double bytes, double working_set, const Target *target);
/* Bytes that no cache holds, such as weights on their first use, at the peak rate. */
double cold_time(double bytes, const Target *target);

/* So many vector multiply-adds, or other simple instructions, at the peak rate. */
double peak_time(double instructions, const Target *target);

/* One trip of an inner loop. */
typedef struct Trip {
    double multiplies, loads; /* instructions */
    double streamed_bytes;    /* that come from the second cache */
} Trip;

double trip_cycles(Trip trip, const Target *target);

/* A core computes while it waits for memory, so the slower of the two counts. */
double cost_time(Cost cost);

Cost cost_add(Cost a, Cost b);
Cost cost_repeat(Cost cost, double times);

/* These set *guessed, unless it is NULL, where they use the fallback or a bound. */
int64_t assumed_size(Dim size, Assumed sizes, bool *guessed);
double assumed_count(Shape shape, Assumed sizes, bool *guessed);
double assumed_bytes(const Inst *value, Assumed sizes, bool *guessed);

/* How often a region runs each time the program does. A loop that counts up to a size is known; any
 * other is guessed to run once, and each branch to take an equal share. */
double region_runs(const Region *region, Assumed sizes, bool *guessed);
