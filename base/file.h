/* Whole files in, whole files out. Every error here starts with the path. */
#pragma once

#include "base/content.h"
#include "base/diag.h"

typedef struct File {
    const char *path;
    Bytes content; /* read-only, with no NUL after it; lives as long as the arena */
    bool is_mapped;
} File;

/* Maps a large file, and reads a small one or a pipe. */
bool file_read(const char *path, File *file, Diag *diag);

/* Lets the system take back the memory behind part of a mapped file, which stays readable. */
void file_forget(Bytes mapped);

bool path_exists(const char *path);
bool path_is_folder(const char *path);
const char *path_join(Arena *arena, const char *folder, const char *name);
const char *path_folder(Arena *arena, const char *path); /* "." where it names none */
const char *path_name(const char *path);                 /* what follows the last slash */

/* Where a chain of symbolic links ends, whether or not a file is there. NULL if it has no end. */
const char *path_behind_links(Arena *arena, const char *path);

/* Creates the missing parents too. */
bool folder_create(const char *path, Diag *diag);

typedef struct OutputFile {
    const char *path;
    Content content;
} OutputFile;

/* Writes all the files under temporary names, and only then renames them. A failure or a
 * terminating signal leaves no partial file, and earlier files as they were. A device or a pipe is
 * written in place. A program that ignores SIGXFSZ gets an error for a file over its limit. */
bool files_write(const OutputFile *files, int count, Diag *diag);
bool file_write(const char *path, Bytes content, Diag *diag);
