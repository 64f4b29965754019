/* The steps of plan_create, in order, and then the analyses that they call. A function here calls
 * only those that it needs below it, and queries.h. */
#pragma once

#include "base/map.h"
#include "plan/queries.h"
#include "plan/tuning.h"

/* What is remembered of the kernels made so far; see kernel.c. */
typedef struct Twins {
    Map kernels, stand_ins;
} Twins;

/* What a kernel's region means for it. */
typedef struct Setting {
    bool may_inline;
    bool evicts_weights; /* its layers together outgrow the second cache, however small each is */
} Setting;

void find_houses(Plan *plan);
/* Fills plan->is_stored, and returns each root's hero by instruction id. */
Value *choose_stored_values(Plan *plan, bool may_fuse);
Kernel *create_kernel(Plan *plan, Value root, Value hero, Setting setting, Twins *twins);
void schedule_kernel(const Plan *plan, Kernel *kernel);
void schedule_map(const Plan *plan, Kernel *kernel);
void schedule_product(const Plan *plan, Kernel *kernel);
void form_bands(Plan *plan);
void share_among_threads(const Plan *plan, Tasks tasks);
void assign_buffers(Plan *plan);
void assign_slots(Plan *plan, Buffer *const *buffers, int count);

typedef struct Access {
    Value source; /* NULL where a pad or a concat tests the position */
    Dim offset;
} Access;

typedef ARRAY(Access) Accesses;

/* What the kernel reads for one element of its root, apart from its hero's operands, unless the
 * hero is a reduction. */
Accesses trace_accesses(const Plan *plan, const Kernel *kernel, Shape index);

/* The axis of the root along which the inputs are contiguous, where they are scattered along its
 * axis `written`; otherwise NONE. */
int transposed_axis(const Plan *plan, const Kernel *kernel, int written);

/* Whether a kernel of this kind can have footprints at all. */
bool reads_in_step(const Kernel *kernel);
/* False where the kernel's reads of the input do not move steadily with its steps. */
bool find_footprints(const Plan *plan, const Kernel *kernel, Value input, int stage, Stage *source);
