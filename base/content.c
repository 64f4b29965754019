#include "base/content.h"

#include <string.h>

Content content_from(Arena *arena, Bytes bytes)
{
    Content content = {0};
    content_add(arena, &content, bytes);
    return content;
}

void content_add(Arena *arena, Content *content, Bytes bytes)
{
    if (bytes.size)
        PUSH(arena, *content, ((ContentPiece){bytes.data, bytes.size}));
}

void content_add_zeros(Arena *arena, Content *content, size_t count)
{
    if (count)
        content_add(arena, content, (Bytes){arena_alloc(arena, count, 1), count});
}

void content_add_all(Arena *arena, Content *content, Content more)
{
    EACH (piece, more)
        PUSH(arena, *content, *piece);
}

size_t content_size(Content content)
{
    size_t size = 0;
    EACH (piece, content)
        size += piece->size;
    return size;
}

Bytes content_joined(Arena *arena, Content content)
{
    char *whole = arena_alloc(arena, content_size(content), 1);
    size_t at = 0;
    EACH (piece, content) {
        if (piece->make)
            piece->make(whole + at, piece->source);
        else
            memcpy(whole + at, piece->source, piece->size);
        at += piece->size;
    }
    return (Bytes){whole, at};
}

size_t content_buffer_size(Content content)
{
    size_t size = 0;
    EACH (piece, content)
        if (piece->make && piece->size > size)
            size = piece->size;
    return size;
}

Bytes piece_bytes(ContentPiece piece, char *buffer)
{
    if (!piece.make)
        return (Bytes){piece.source, piece.size};
    piece.make(memset(buffer, 0, piece.size), piece.source);
    return (Bytes){buffer, piece.size};
}
