/* Command-line flags, described by tables that also give the help text. `--flag value`,
 * `--flag=value`, `-o value`, `-ovalue` and `--` work, and flags may follow operands. */
#pragma once

#include "base/diag.h"

#include <stdint.h>

typedef struct Flag {
    const char *name;
    const char *value; /* what the help calls it; NULL for a switch; "[=X]" where it is optional */
    const char *help;
    bool repeats;
} Flag;

typedef struct FlagGroup {
    const char *title;
    const Flag *flags; /* ends in {0} */
} FlagGroup;

typedef ARRAY(const char *) Words;

typedef struct Arguments {
    Arena *arena;
    Words operands;
    Words names, values; /* of the flags given, in order; a switch's value is "" */
} Arguments;

/* Both lists end in NULL. */
bool flags_parse(char *const *words, const FlagGroup *const *groups, Arguments *arguments,
                 Diag *diag);
void flags_describe(Text *text, const FlagGroup *group);

/* Names include their dashes. flag_value gives the last value, or NULL. */
const char *flag_value(const Arguments *arguments, const char *name);
Words flag_values(const Arguments *arguments, const char *name);

/* Reads a decimal number from `low` to `high`, or reports that `flag` needs one. */
bool flag_number(const char *flag, const char *text, int64_t low, int64_t high, int64_t *number,
                 Diag *diag);

typedef struct Assignment {
    const char *name, *value;
} Assignment;

/* Splits NAME=VALUE at the first equals sign. Without one, the name is NULL. */
Assignment flag_assignment(Arena *arena, const char *text);
