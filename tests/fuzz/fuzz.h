/* What libFuzzer calls, and what it offers. */
#pragma once

#include "base/diag.h"

#include <assert.h>
#include <stdint.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t room, unsigned seed);
size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t room);

/* Every reader gives either a result or an error. */
static inline void check_outcome(bool has_result, const Diag *diag)
{
    assert(has_result != diag_failed(diag));
}
