/* The only code that prints. Names are escaped on their way out, and colour and progress appear
 * only on a terminal. */
#pragma once

#include "base/diag.h"

typedef enum ExitStatus { EXIT_DONE, EXIT_REFUSED, EXIT_USAGE } ExitStatus;

/* Makes running out of memory, a fatal error in LLVM and a file over its size limit end in a
 * message and EXIT_REFUSED. Returns the program's arena. */
Arena *console_start(void);

/* Prints the error, if any, and destroys the arena. Returns the status to exit with, which is
 * EXIT_REFUSED where the output could not be written. */
ExitStatus console_finish(const char *program, ExitStatus status, Diag *diag);

/* Text that is already safe for a terminal. */
void print_text(const char *text);

/* One line, which it escapes. */
void print_line(Arena *arena, const char *format, ...) PRINTF_LIKE(2);

/* A heading, after an empty line. */
void print_section(Arena *arena, const char *format, ...) PRINTF_LIKE(2);

/* Replaces the line of progress. NULL erases it. */
void show_progress(const char *step);

typedef struct Table {
    Arena *arena;
    const char *alignments; /* 'l' or 'r' for each column */
    bool has_titles;        /* in the first row */
    ARRAY(const char *) cells;
} Table;

/* `titles` are separated by '|', or NULL. */
Table table_create(Arena *arena, const char *alignments, const char *titles);
void table_cell(Table *table, const char *format, ...) PRINTF_LIKE(2);
void print_table(const Table *table);

/* Three significant digits and a unit: "12.3 MB", "450 us", "1.20 G". */
const char *format_bytes(Arena *arena, double bytes);
const char *format_time(Arena *arena, double nanoseconds);
const char *format_count(Arena *arena, double count);

/* "1 node", "2 nodes". */
const char *format_plural(Arena *arena, int count, const char *noun);
