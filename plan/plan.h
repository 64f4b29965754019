/* The plan says how a program runs: which values are stored and where, which kernel computes each,
 * and in what loops. It leaves the IR as it is, so the evaluator can check any plan.
 *
 * A kernel stores one value, its root, and computes the unstored values below it on the way. Its
 * work is a number of steps, each a contiguous piece of the root, and it can be asked for any range
 * of them. That one mechanism serves threads, which share out the steps, and bands, in which
 * several kernels take turns so that what passes between them stays in cache. */
#pragma once

#include "ir/cost.h"
#include "ir/product.h"
#include "ir/sensitivity.h"

enum { BUFFER_ALIGNMENT = 64 };

typedef enum BufferKind {
    BUFFER_INPUT,
    BUFFER_OUTPUT,
    BUFFER_VARIABLE,
    BUFFER_CONSTANT,
    BUFFER_WORKSPACE,
    BUFFER_SCRATCH, /* a moving part of a value, in the running thread's share of the workspace */
} BufferKind;

typedef struct Buffer {
    BufferKind kind;
    int index;      /* among the buffers of its kind */
    Value constant; /* a constant, or a pack of one */
    Dim bytes, offset;
    int first, last; /* the times between which it holds something */
    int busy_until;  /* the last use of what it holds now */
} Buffer;

/* A part of the workspace that buffers use in turn. */
typedef struct Slot {
    ARRAY(Dim) sizes;  /* it is as large as the largest, in bytes */
    const Symbol *end; /* where sizes are symbolic: the next slot's offset */
    Dim offset;
} Slot;

/* The place of a value that is stored inside a concat; see plan/houses.c. */
typedef struct Housing {
    Value house;   /* the outermost one; NULL for a value with a buffer of its own */
    int64_t start; /* in elements */
} Housing;

typedef enum KernelKind {
    KERNEL_MAP, /* reductions too */
    KERNEL_PRODUCT,
    KERNEL_WINDOW, /* pooling and depthwise convolution */
    KERNEL_TRANSFORM,
    KERNEL_PACK,
    KERNEL_SCAN,
    KERNEL_SCATTER,
    KERNEL_SORT,
    KERNEL_FOURIER,
    KERNEL_ATTENTION,
} KernelKind;

enum { MAX_CUTS = 16 };

/* The root as [outer, middle, inner], with vectors along the last. A step is one outer index; or,
 * where the inner axis is everything, one round of vectors. A map that transposes has [outer,
 * read, middle, written], and its step is a strip of the axis along which it reads. */
typedef struct MapSchedule {
    Shape loops;
    bool is_flat;
    int unroll;
    int cut_count;
    int64_t cuts[MAX_CUTS]; /* where a concat or a pad changes source along the inner axis */
} MapSchedule;

/* A value too large for the cache, which a product passes through in order. */
typedef struct Stream {
    Value value;
    int64_t row_elements; /* for each row of the product */
} Stream;

/* A step is one tile of rows; or, where there is a batch, one matrix. */
typedef struct ProductSchedule {
    ProductShape shape;
    int tile_rows;
    int panel_width;       /* the columns of a tile and of a panel: the lanes of a few registers */
    int64_t block_tiles;   /* so many tiles use one panel of weights before the next is read */
    int64_t depth_pieces;  /* a deep product is summed in so many passes, through its root */
    bool skips_zeros;      /* a tile of one row passes over the weights that its zeros would meet */
    bool skips_padding;    /* a tile passes over the taps at which all its rows meet padding */
    int64_t typical_tiles; /* in a block */
    int weights_level;     /* the nearest cache that holds the weights: 1, 2, or 3 for neither */
    ARRAY(Stream) streams;
    bool streams_by_group; /* a block is too large to fetch ahead, but one group of it is not */
    Value bias_sum;        /* an add of the product and a row, with which its sums begin; or NULL */
} ProductSchedule;

typedef struct Kernel {
    int id;
    KernelKind kind;
    const char *name;          /* an identifier, as profilers show it */
    const struct Kernel *code; /* the first kernel that differs only in its arguments */
    Value root;
    Value hero;    /* the instruction that shapes the loops, if any; the rest is its epilogue */
    Values body;   /* all that it computes, operands first */
    Values inputs; /* the stored values that it reads */
    Values banded; /* those of its inputs and its root that pass through the scratch of a band */
    ARRAY(const Symbol *) symbols;
    Cost cost;
    bool is_inlined;       /* it runs in a loop, and is so brief that a call would show */
    bool has_cold_weights; /* a product's, which leave the cache between two of its runs */

    int lanes;       /* of the vectors that it computes on, which may span several registers */
    bool transposes; /* a map or a pack that reads along another axis than it writes */
    Dim steps;
    Dim step_elements; /* of the root; the last step may have fewer. 0 where steps are uneven */
    Dim panels;        /* a product's groups, or else its panels, can be shared out too */
    Dim scratch_bytes; /* that it works in, of the running thread's share of the workspace */
    union {
        MapSchedule map;
        ProductSchedule product;
        int tile_pixels;  /* of a window kernel */
        int tile_queries; /* of attention */
    };
} Kernel;

/* What a kernel's steps read of one input. A step does `step_size` units of work, and `row_size`
 * units make a row. An image of `rows_out` such rows reads one of `rows_in` rows, each of
 * `row_elements`: its row w reads `window` rows from w * stride - low, as far as they exist. */
typedef struct Footprint {
    int64_t step_size, row_size;
    int64_t rows_out, rows_in, row_elements;
    int64_t stride, low, window;
} Footprint;

typedef struct Reader {
    int stage;
    Footprint footprint;
} Reader;

/* A kernel's place in a band. All but the last write scratch, which later stages read. */
typedef struct Stage {
    Kernel *kernel;
    ARRAY(Reader) readers;
} Stage;

typedef enum TaskKind {
    TASK_KERNELS,
    TASK_COPY,
    TASK_CHECK,
    TASK_SIZE,
    TASK_WHILE,
    TASK_CASE,
} TaskKind;

typedef struct Task Task;
typedef ARRAY(Task *) Tasks;

struct Task {
    TaskKind kind;
    int begin, end; /* times, which number the tasks in order */

    ARRAY(Stage) stages; /* several make a band */
    int64_t turn_steps;  /* a band: the steps of its last stage in one turn */
    Dim most_parts;      /* the threads that the work can keep busy */
    bool splits_panels_first;

    Inst *inst;    /* a check, size, while or case */
    Tasks *bodies; /* one for each of its regions */
    Buffer *go;    /* a while's flag */

    Buffer *from, *to;
    Dim bytes;
};

typedef struct Plan {
    Program *program;
    const Target *target;
    Values prologue; /* the checks and sizes that need only the caller's dims */
    Tasks tasks;
    ARRAY(Kernel *) kernels;

    /* By instruction id. */
    bool *is_stored, *is_house;
    Housing *housings;
    const Sensitivity *sensitivities;
    Buffer **buffers; /* see plan_buffer */

    ARRAY(Slot *) slots;
    /* The workspace is workspace_bytes + max(threads, 1) * thread_bytes. */
    Dim workspace_bytes, thread_bytes;
} Plan;

typedef struct PlanOptions {
    bool without_fusion, without_bands;
} PlanOptions;

/* Needs a program that went through ir_passes. */
Plan *plan_create(Program *program, const Target *target, PlanOptions options);
void plan_print(Text *text, const Plan *plan);

/* The workspace of a run on one thread, at assumed sizes. */
int64_t plan_workspace_estimate(const Plan *plan, Assumed sizes);
/* A kernel's cost at assumed sizes: what it computes, and the bytes of its inputs and its root. */
Cost kernel_cost(const Kernel *kernel, const Target *target, Assumed sizes);
