/* The passes, in the order in which they run. */
#include "passes/passes.h"

const Pass ir_passes[] = {
    {"fold", fold_constants},
    {"cse", merge_common_values},
    {"simplify", simplify},
    {"fold", fold_constants},
    {"cse", merge_common_values},
    /* Loops show their counters only once their invariant state is gone. */
    {"simplify", simplify},
    {"dce", remove_dead_code},
    {"fold_scales", fold_scales},
    {"hoist", hoist_invariants},
    {"simplify", simplify},
    {"fold", fold_constants},
    {"cse", merge_common_values},
    {0},
};
