/* Near matches for a mistyped name. Offer every known name, then ask for the hint:
 *
 *     Suggestions near = {.typed = name};
 *     EACH (node, graph->nodes)
 *         suggestions_offer(&near, (*node)->name);
 *     suggestions_hint(&near, diag);
 */
#pragma once

#include "base/diag.h"

enum { MAX_SUGGESTIONS = 3 };

typedef struct Suggestions {
    const char *typed;
    const char *names[MAX_SUGGESTIONS]; /* the nearest so far, all equally near */
    int count, distance;
} Suggestions;

/* Keeps `name` if it is a few edits from what was typed, or holds it, ignoring case. */
void suggestions_offer(Suggestions *near, const char *name);

/* Adds "did you mean 'a' or 'b'?" to the error just reported. False where nothing is near. */
bool suggestions_hint(const Suggestions *near, Diag *diag);
