#include "driver/depfile.h"

#include "base/bytes.h"

#include <glob.h>
#include <string.h>

/* Make takes `m[12].pb` literally, unless it matches some file as a pattern. */
static bool matches_as_pattern(const char *path)
{
    glob_t matches = {0};
    bool found = strchr(path, '[') && !glob(path, 0, NULL, &matches);
    globfree(&matches);
    return found;
}

/* The first character that no escape carries through both make and ninja, or NULL. */
static const char *find_unspellable(const char *path, bool is_target)
{
    for (const char *c = path; *c; c++)
        if ((unsigned char)*c < ' ' || strchr("\\;|'\"`&*?<>^\x7f", *c) ||
            (is_target && strchr("=%", *c)))
            return c;
    while (!strncmp(path, "./", 2))
        path += 2;
    if (*path == '~') /* a home folder */
        return path;
    if (bytes_end_with(bytes_of(path), ")")) /* a member of an archive */
        return strrchr(path, ')');
    return matches_as_pattern(path) ? strchr(path, '[') : NULL;
}

static bool refuse(const char *path, char culprit, Diag *diag)
{
    diag_fail(diag, "a depfile cannot name '%s': make or ninja would misread the '%c'", path,
              culprit);
    diag_hint(diag, "give a relative path or a symbolic link without it, or leave out --depfile");
    return false;
}

static bool append_path(Text *text, const char *path, bool is_target, Diag *diag)
{
    const char *culprit = find_unspellable(path, is_target);
    if (culprit)
        return refuse(path, *culprit, diag);
    text_printf(text, "%s", is_target ? "" : " \\\n  ");
    for (const char *c = path; *c; c++)
        text_printf(text, "%s%c", *c == '$' ? "$" : strchr(" #:", *c) ? "\\" : "", *c);
    text_printf(text, "%s", is_target ? ":" : "");
    return true;
}

/* Make reads `m.o: lr=0.1/m.pb` as setting a variable, and ninja does not know its escape `\=`. But
 * only the first word can start an assignment, so the compiler goes first, which is an
 * input too. */
static bool guard_equals_signs(Text *text, Paths inputs, Diag *diag)
{
    EACH (path, inputs) {
        if (!strchr(*path, '='))
            continue;
        const char *self = path_behind_links(diag->arena, "/proc/self/exe");
        if (!self || !path_exists(self) || strchr(self, '=') || find_unspellable(self, false))
            return refuse(*path, '=', diag);
        return append_path(text, self, false, diag);
    }
    return true;
}

bool depfile_write(Text *text, const char *target, Paths inputs, Diag *diag)
{
    if (!append_path(text, target, true, diag) || !guard_equals_signs(text, inputs, diag))
        return false;
    EACH (path, inputs)
        if (!append_path(text, *path, false, diag))
            return false;
    text_printf(text, "\n");
    return true;
}
