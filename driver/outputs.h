/* Keeps a command's outputs from overwriting its inputs, or each other. */
#pragma once

#include "driver/pipeline.h"

/* Or a pipe. */
bool is_device(const char *path);

Paths files_read(Arena *arena, const Source *source, const Selection *selection);

/* Any of the outputs' `paths` may be NULL. */
bool check_distinct(const char *const *paths, int count, Paths inputs, Diag *diag);
