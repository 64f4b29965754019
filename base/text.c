#include "base/text.h"

#include <stdio.h>
#include <string.h>

Bytes bytes_of(const char *string)
{
    return (Bytes){string, strlen(string)};
}

bool bytes_equal(Bytes a, Bytes b)
{
    return a.size == b.size && (!a.size || !memcmp(a.data, b.data, a.size));
}

/* Lengthens the text by `size` bytes, which a NUL follows, and returns the first. */
static char *extend(Text *text, size_t size)
{
    if (text->size + size >= text->capacity) {
        text->capacity = 2 * text->size + size + 1;
        char *grown = arena_alloc(text->arena, text->capacity, 1);
        if (text->size)
            memcpy(grown, text->data, text->size);
        text->data = grown;
    }
    text->size += size;
    text->data[text->size] = '\0';
    return text->data + text->size - size;
}

void text_append(Text *text, const void *data, size_t size)
{
    if (size)
        memcpy(extend(text, size), data, size);
}

void text_append_byte(Text *text, unsigned byte)
{
    text_append(text, &(unsigned char){(unsigned char)byte}, 1);
}

void text_vprintf(Text *text, const char *format, va_list arguments)
{
    va_list again;
    va_copy(again, arguments);
    int size = vsnprintf(NULL, 0, format, again);
    va_end(again);
    if (size >= 0)
        (void)vsnprintf(extend(text, (size_t)size), (size_t)size + 1, format, arguments);
}

void text_printf(Text *text, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    text_vprintf(text, format, arguments);
    va_end(arguments);
}

const char *text_string(const Text *text)
{
    return text->data ? text->data : "";
}

char *arena_printf(Arena *arena, const char *format, ...)
{
    Text text = {.arena = arena};
    va_list arguments;
    va_start(arguments, format);
    text_vprintf(&text, format, arguments);
    va_end(arguments);
    return text.data;
}
