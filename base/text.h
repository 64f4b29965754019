/* Byte strings that carry their length, and text that grows in an arena. */
#pragma once

#include "base/arena.h"

#include <stdarg.h>
#include <stdbool.h>

#define PRINTF_LIKE(format_at) __attribute__((format(printf, format_at, (format_at) + 1)))

typedef struct Bytes {
    const char *data;
    size_t size;
} Bytes;

Bytes bytes_of(const char *string);
bool bytes_equal(Bytes a, Bytes b);

/* Start one with `(Text){.arena = arena}`. */
typedef struct Text {
    Arena *arena;
    char *data;
    size_t size, capacity;
} Text;

void text_append(Text *text, const void *data, size_t size);
void text_append_byte(Text *text, unsigned byte); /* its low eight bits */
void text_printf(Text *text, const char *format, ...) PRINTF_LIKE(2);
void text_vprintf(Text *text, const char *format, va_list arguments)
    __attribute__((format(printf, 2, 0)));
const char *text_string(const Text *text);

char *arena_printf(Arena *arena, const char *format, ...) PRINTF_LIKE(2);
