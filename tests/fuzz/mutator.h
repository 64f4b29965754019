#pragma once

#include "registry/registry.h"

/* Changes a GraphDef, text or binary, into a similar binary one of at most `room` bytes. Returns
 * its size, or 0 where that cannot be done. */
size_t mutate_graph(const Registry *registry, uint8_t *data, size_t size, size_t room,
                    unsigned seed);
