/* The passes, in the order in which they run. */
#include "passes/passes.h"

const Pass ir_passes[] = {
    {"fold", fold_constants},
    {"cse", merge_common_values},
    {0},
};
