/* What a file will hold, as a row of pieces. Joining rows copies no bytes, and a piece may be made
 * only as it is written. So packed weights are never all in memory beside their sources. */
#pragma once

#include "base/array.h"
#include "base/text.h"

typedef struct ContentPiece {
    const void *source; /* the bytes; or, with `make`, what they are made from */
    size_t size;
    void (*make)(char *zeros, const void *source); /* must not allocate */
} ContentPiece;

typedef ARRAY(ContentPiece) Content;

Content content_from(Arena *arena, Bytes bytes);
void content_add(Arena *arena, Content *content, Bytes bytes);
void content_add_zeros(Arena *arena, Content *content, size_t count);
void content_add_all(Arena *arena, Content *content, Content more);
size_t content_size(Content content);

/* A copy of it all, which arena_release can give back. */
Bytes content_joined(Arena *arena, Content content);

/* To take the pieces one by one. A made piece stays in the buffer until the next is made. */
size_t content_buffer_size(Content content);
Bytes piece_bytes(ContentPiece piece, char *buffer);
