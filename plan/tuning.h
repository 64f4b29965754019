/* The numbers that the plan's choices turn on. They come from measurement, and no result depends on
 * them. Facts about a machine are in target/target.h. */
#pragma once

/* An open size counts as TYPICAL_SIZE where a batch of 1 would leave fewer than FEW_ROWS. */
enum { TYPICAL_SIZE = 64, FEW_ROWS = 8 };

/* Fusion. The limits keep recursion shallow and kernels small, whatever the graph. */
enum { MAX_DEPTH = 48, MAX_FUSED = 200, MAX_FUSED_PARTS = 8 };
enum { FEW_COLUMNS = 64 };         /* a product with no more reads a transposed operand in place */
enum { MANY_REPEATS = 8 };         /* a transpose that is broadcast so often is stored first */
enum { SHORTEST_HOUSED_ROW = 16 }; /* in elements; shorter parts are copied into their concat */

/* Maps. A formula between these costs runs on several registers side by side. */
enum { LONG_FORMULA = 12, HUGE_FORMULA = 400 };

/* Bands. */
enum { MAX_STAGES = 10 };
#define CALL_NS 40.0       /* for each stage in each turn */
#define UNHIDDEN_SHARE 0.6 /* of a lone kernel's traffic; its arithmetic hides the rest */

/* Loops. */
#define LONGEST_INLINED_NS 200.0
enum { MOST_INLINED_TASKS = 256 };
enum { LOCAL_REGISTERS = 8 }; /* a value that fits so many is computed at once, and kept there */

/* Scatters. */
enum { ROW_REGISTERS = 4 }; /* side by side, along a row of updates */

/* Threads. */
#define LEAST_SHARE_NS 8000.0

/* Looking only among the slots freed last keeps the layout linear, and finds those still
 * in cache. */
enum { SLOT_CANDIDATES = 32 };
