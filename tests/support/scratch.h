/* Files and commands, for tests that need the real thing. Whatever goes wrong fails the test. */
#pragma once

#include "base/file.h"

/* A new, empty folder, which is removed with the arena. */
const char *scratch_folder(Arena *arena);

/* Returns the file's path. */
const char *scratch_write(Arena *arena, const char *folder, const char *name, Bytes content);
Bytes scratch_read(Arena *arena, const char *folder, const char *name);

typedef struct ShellResult {
    int status;         /* 128 and up for a signal */
    const char *output; /* stdout and stderr */
} ShellResult;

/* Runs a command line in `folder`, where `ingot` is the compiler just built and $SOURCE is the
 * project's root. */
ShellResult scratch_shell(Arena *arena, const char *folder, const char *command);
