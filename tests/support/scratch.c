#include "tests/support/scratch.h"

#include "tests/support/test.h"

#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place)
{
    (void)status, (void)kind, (void)place;
    return remove(path);
}

static void remove_folder(void *path)
{
    (void)nftw(path, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
}

const char *scratch_folder(Arena *arena)
{
    char *path = arena_printf(arena, "%s/scratch-XXXXXX", BINARY_DIR);
    assert_non_null(mkdtemp(path));
    arena_defer(arena, remove_folder, path);
    return path;
}

const char *scratch_write(Arena *arena, const char *folder, const char *name, Bytes content)
{
    Diag diag = {.arena = arena};
    const char *path = path_join(arena, folder, name);
    if (!file_write(path, content, &diag))
        fail_msg("%s", diag.message);
    return path;
}

Bytes scratch_read(Arena *arena, const char *folder, const char *name)
{
    Diag diag = {.arena = arena};
    File file;
    if (!file_read(path_join(arena, folder, name), &file, &diag))
        fail_msg("%s", diag.message);
    return file.content;
}

ShellResult scratch_shell(Arena *arena, const char *folder, const char *command)
{
    assert_false(setenv("SCRATCH", folder, 1) || setenv("SOURCE", SOURCE_DIR, 1) ||
                 setenv("BUILD", BINARY_DIR, 1));
    const char *setup = "exec 2>&1; PATH=\"$BUILD:$PATH\"; cd \"$SCRATCH\" || exit";
    FILE *pipe = popen(arena_printf(arena, "%s\n%s", setup, command), "r");
    assert_non_null(pipe);
    Text output = {.arena = arena};
    char buffer[4096];
    for (size_t size = 0; (size = fread(buffer, 1, sizeof buffer, pipe));)
        text_append(&output, buffer, size);
    int status = pclose(pipe);
    return (ShellResult){WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status),
                         text_string(&output)};
}
