#include "driver/outputs.h"

#include <string.h>
#include <sys/stat.h>

bool is_device(const char *path)
{
    struct stat status;
    return !stat(path, &status) && (S_ISCHR(status.st_mode) || S_ISFIFO(status.st_mode));
}

static bool exist_as_one(const char *a, const char *b)
{
    struct stat first, second;
    return !stat(a, &first) && !stat(b, &second) && first.st_dev == second.st_dev &&
           first.st_ino == second.st_ino;
}

static bool is_same_file(Arena *arena, const char *a, const char *b)
{
    bool same_place = !strcmp(path_name(a), path_name(b)) &&
                      exist_as_one(path_folder(arena, a), path_folder(arena, b));
    return (same_place || exist_as_one(a, b)) && !is_device(a);
}

bool check_distinct(const char *const *paths, int count, Paths inputs, Diag *diag)
{
    for (int i = 0; i < count; i++) {
        if (!paths[i])
            continue;
        for (int earlier = 0; earlier < i; earlier++)
            if (paths[earlier] && is_same_file(diag->arena, paths[i], paths[earlier]))
                return diag_fail(diag, "two outputs would be written to '%s'", paths[i]);
        EACH (input, inputs)
            if (is_same_file(diag->arena, paths[i], *input))
                return diag_fail(diag, "the output '%s' would overwrite an input", paths[i]);
    }
    return true;
}

Paths files_read(Arena *arena, const Source *source, const Selection *selection)
{
    Paths paths = {0};
    EACH (path, selection->model->files_read)
        PUSH(arena, paths, *path);
    EACH (bind, selection->binds)
        if (bind->file)
            PUSH(arena, paths, bind->file);
    if (source->config)
        PUSH(arena, paths, source->config);
    return paths;
}
