/* What would have to be fed, so that the fetches need none of some nodes. */
#pragma once

#include "frontend/select/selection.h"

/* The tensors that leave the nodes of these paths. For a node in a branch or a loop, they are the
 * outputs of that whole construct. Where no feed is named so far, the inputs that are still needed
 * follow, since naming one ends the search for the others. Each has what the file declares
 * of it. */
Endpoints feeds_to_avoid(Arena *arena, const Selection *selection, Texts paths);
