#include "base/suggest.h"

#include "base/integer.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

enum { MAX_EDITS = 3, FAR = MAX_EDITS + 2 };

static bool same_letter(char a, char b)
{
    return tolower((unsigned char)a) == tolower((unsigned char)b);
}

/* Insertions, deletions, changes and swaps of neighbours, or FAR where `budget` is too few. */
static int count_edits(const char *a, const char *b, int budget)
{
    while (*a && same_letter(*a, *b)) {
        a++;
        b++;
    }
    if (!*a && !*b)
        return 0;
    if (!budget)
        return FAR;
    int64_t rest = FAR;
    if (*a)
        rest = min_int(rest, count_edits(a + 1, b, budget - 1));
    if (*b)
        rest = min_int(rest, count_edits(a, b + 1, budget - 1));
    if (*a && *b)
        rest = min_int(rest, count_edits(a + 1, b + 1, budget - 1));
    if (*a && *b && same_letter(a[0], b[1]) && same_letter(a[1], b[0]))
        rest = min_int(rest, count_edits(a + 2, b + 2, budget - 1));
    return (int)min_int(rest + 1, FAR);
}

static bool holds(const char *name, const char *part, size_t part_size)
{
    for (; *name; name++)
        if (!strncasecmp(name, part, part_size))
            return true;
    return false;
}

void suggestions_offer(Suggestions *near, const char *name)
{
    size_t size = strlen(near->typed);
    int distance = count_edits(near->typed, name, (int)min_int(((int64_t)size + 2) / 4, MAX_EDITS));
    if (distance == FAR && size >= 3 && size <= 256 && holds(name, near->typed, size))
        distance = MAX_EDITS + 1;
    if (distance == FAR || (near->count && distance > near->distance))
        return;
    if (distance < near->distance)
        near->count = 0;
    near->distance = distance;
    for (int i = 0; i < near->count; i++)
        if (!strcmp(near->names[i], name))
            return;
    if (near->count < MAX_SUGGESTIONS)
        near->names[near->count++] = name;
}

bool suggestions_hint(const Suggestions *near, Diag *diag)
{
    if (!near->count)
        return false;
    Text list = {.arena = diag->arena};
    for (int i = 0; i < near->count; i++) {
        const char *separator = i == near->count - 1 ? " or " : ", ";
        text_printf(&list, "%s'%s'", i ? separator : "", near->names[i]);
    }
    diag_hint(diag, "did you mean %s?", text_string(&list));
    return true;
}
