/* Replacing a set of files, all or none. Terminating signals wait until the temporary files are
 * gone, so there is no handler, and no state for one to find. */
#include "base/file.h"

#include "base/bytes.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static const int terminating_signals[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGXFSZ, SIGXCPU};

typedef struct Staged {
    const char *target; /* NULL for what is written in place */
    char *temporary;
    char *buffer; /* for the pieces of its content */
    bool exists;
} Staged;

enum { NAME_TRIES = 100 };

static bool fail_write(const char *path, int error, Diag *diag)
{
    return diag_fail(diag, "%s: cannot write: %s", path, strerror(error));
}

/* These two return an errno or 0. */
static int write_all(int descriptor, Bytes rest)
{
    while (rest.size) {
        ssize_t size = write(descriptor, rest.data, rest.size);
        if (size >= 0)
            rest = (Bytes){rest.data + size, rest.size - (size_t)size};
        else if (errno != EINTR)
            return errno;
    }
    return 0;
}

static int write_and_close(int descriptor, Content content, char *buffer)
{
    int error = 0;
    for (int i = 0; i < content.count && !error; i++)
        error = write_all(descriptor, piece_bytes(content.items[i], buffer));
    return close(descriptor) && !error ? errno : error;
}

static bool write_in_place(const OutputFile *file, char *buffer, Diag *diag)
{
    int descriptor = open(file->path, O_WRONLY | O_APPEND | O_CLOEXEC);
    int error = descriptor < 0 ? errno : write_and_close(descriptor, file->content, buffer);
    return !error || fail_write(file->path, error, diag);
}

/* Even where the shell has sent it to a file, that file is not ours to replace. */
static bool names_a_descriptor(const char *path)
{
    return !strcmp(path, "/dev/stdout") || !strcmp(path, "/dev/stderr") ||
           bytes_start_with(bytes_of(path), "/dev/fd/");
}

/* A symbolic link stays, and what it points to is replaced. */
static Staged plan(Arena *arena, const char *path, int position)
{
    struct stat status;
    const char *target = path_behind_links(arena, path);
    if (!target || names_a_descriptor(path) || (!stat(path, &status) && !S_ISREG(status.st_mode)))
        return (Staged){0};
    char *temporary = arena_printf(arena, "%s/.ingot-%ld-%d-00", path_folder(arena, target),
                                   (long)getpid(), position);
    return (Staged){target, temporary};
}

/* Returns an errno or 0. Unlike mkstemp, this leaves the permissions to the umask. */
static int write_temporary(Staged *staged, Content content)
{
    char *digits = staged->temporary + strlen(staged->temporary) - 2;
    for (int attempt = 0; attempt < NAME_TRIES; attempt++) {
        digits[0] = (char)('0' + attempt / 10);
        digits[1] = (char)('0' + attempt % 10);
        int descriptor = open(staged->temporary, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
        staged->exists = descriptor >= 0;
        if (staged->exists)
            return write_and_close(descriptor, content, staged->buffer);
        if (errno != EEXIST)
            break;
    }
    return errno;
}

static bool is_interrupted(void)
{
    sigset_t pending;
    (void)sigpending(&pending);
    for (int i = 0; i < COUNT_OF(terminating_signals); i++) {
        struct sigaction action;
        if (sigismember(&pending, terminating_signals[i]) &&
            !sigaction(terminating_signals[i], NULL, &action) && action.sa_handler != SIG_IGN)
            return true;
    }
    return false;
}

/* Returns an errno or 0, and which file it concerns. Allocates nothing, so it cannot be left by
 * running out of memory. */
static int replace_all(const OutputFile *files, Staged *staged, int count, int *culprit)
{
    for (int i = 0; i < count; i++) {
        *culprit = i;
        int error = staged[i].target ? write_temporary(&staged[i], files[i].content) : 0;
        if (error)
            return error;
    }
    if (is_interrupted())
        return EINTR;
    for (int i = 0; i < count; i++) {
        *culprit = i;
        if (staged[i].target && rename(staged[i].temporary, staged[i].target))
            return errno;
        staged[i].exists = false;
    }
    return 0;
}

bool files_write(const OutputFile *files, int count, Diag *diag)
{
    Staged *staged = NEW_ARRAY(diag->arena, Staged, count);
    for (int i = 0; i < count; i++) {
        staged[i] = plan(diag->arena, files[i].path, i);
        staged[i].buffer = arena_alloc(diag->arena, content_buffer_size(files[i].content), 1);
        if (!staged[i].target && !write_in_place(&files[i], staged[i].buffer, diag))
            return false;
    }

    sigset_t blocked, before;
    (void)sigemptyset(&blocked);
    for (int i = 0; i < COUNT_OF(terminating_signals); i++)
        (void)sigaddset(&blocked, terminating_signals[i]);
    (void)sigprocmask(SIG_BLOCK, &blocked, &before);
    int culprit = 0, error = replace_all(files, staged, count, &culprit);
    for (int i = 0; i < count; i++)
        if (staged[i].exists)
            (void)unlink(staged[i].temporary);
    (void)sigprocmask(SIG_SETMASK, &before, NULL);
    return !error || fail_write(files[culprit].path, error, diag);
}

bool file_write(const char *path, Bytes content, Diag *diag)
{
    return files_write(&(OutputFile){path, content_from(diag->arena, content)}, 1, diag);
}
