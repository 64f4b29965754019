#include "driver/flags.h"

#include "base/suggest.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

static const Flag *find_flag(const FlagGroup *const *groups, const char *name, Diag *diag)
{
    Suggestions near = {.typed = name};
    for (; *groups; groups++) {
        for (const Flag *flag = (*groups)->flags; flag->name; flag++) {
            if (!strcmp(flag->name, name))
                return flag;
            suggestions_offer(&near, flag->name);
        }
    }
    diag_fail(diag, "unknown flag '%s'", name);
    suggestions_hint(&near, diag);
    return NULL;
}

static bool value_is_optional(const Flag *flag)
{
    return flag->value && flag->value[0] == '[' && flag->value[1] == '=';
}

/* A flag and the value that is written in the same word, if any. */
static Assignment split_flag(Arena *arena, const char *word)
{
    if (word[1] != '-')
        return (Assignment){arena_printf(arena, "%.2s", word), word[2] ? word + 2 : NULL};
    Assignment split = flag_assignment(arena, word);
    return split.name ? split : (Assignment){word, NULL};
}

bool flags_parse(char *const *words, const FlagGroup *const *groups, Arguments *arguments,
                 Diag *diag)
{
    Arena *arena = diag->arena;
    *arguments = (Arguments){.arena = arena};
    for (bool only_operands = false; *words; words++) {
        if (only_operands || (*words)[0] != '-' || !(*words)[1]) {
            PUSH(arena, arguments->operands, *words);
            continue;
        }
        only_operands = !strcmp(*words, "--");
        if (only_operands)
            continue;

        Assignment given = split_flag(arena, *words);
        const Flag *flag = find_flag(groups, given.name, diag);
        if (!flag)
            return false;
        if (given.value && !flag->value)
            return diag_fail(diag, "%s takes no value", flag->name);
        if (flag->value && !value_is_optional(flag)) {
            if (!given.value && words[1] && strncmp(words[1], "--", 2))
                given.value = *++words;
            if (!given.value || !*given.value)
                return diag_fail(diag, "%s needs a value: %s", flag->name, flag->value);
        }
        PUSH(arena, arguments->names, flag->name);
        PUSH(arena, arguments->values, given.value ? given.value : "");
        if (flag->value && !flag->repeats && flag_values(arguments, flag->name).count > 1)
            return diag_fail(diag, "%s is given twice", flag->name);
    }
    return true;
}

void flags_describe(Text *text, const FlagGroup *group)
{
    for (const Flag *flag = group->flags; flag->name; flag++) {
        const char *gap = flag->value && !value_is_optional(flag) ? " " : "";
        const char *spelling =
            arena_printf(text->arena, "%s%s%s", flag->name, gap, flag->value ? flag->value : "");
        text_printf(text, "  %-28s %s\n", spelling, flag->help);
    }
}

Words flag_values(const Arguments *arguments, const char *name)
{
    Words values = {0};
    for (int i = 0; i < arguments->names.count; i++)
        if (!strcmp(arguments->names.items[i], name))
            PUSH(arguments->arena, values, arguments->values.items[i]);
    return values;
}

const char *flag_value(const Arguments *arguments, const char *name)
{
    Words values = flag_values(arguments, name);
    return values.count ? values.items[values.count - 1] : NULL;
}

bool flag_number(const char *flag, const char *text, int64_t low, int64_t high, int64_t *number,
                 Diag *diag)
{
    char *end = NULL;
    errno = 0;
    *number = strtoll(text, &end, 10);
    if (errno || end == text || *end || *number < low || *number > high)
        return diag_fail(diag, "%s needs a number from %" PRId64 " to %" PRId64 ", not '%s'", flag,
                         low, high, text);
    return true;
}

Assignment flag_assignment(Arena *arena, const char *text)
{
    const char *equals = strchr(text, '=');
    if (!equals)
        return (Assignment){NULL, text};
    return (Assignment){arena_printf(arena, "%.*s", (int)(equals - text), text), equals + 1};
}
