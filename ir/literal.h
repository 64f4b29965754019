/* A tensor whose elements are known: dense, row-major, naturally aligned, in the host's order. */
#pragma once

#include "ir/shape.h"
#include "ir/type.h"

typedef struct Literal {
    Type type;
    Shape shape; /* static */
    int64_t count;
    void *data;
} Literal;

/* Filled with zeros. */
Literal *literal_create(Arena *arena, Type type, Shape shape);
size_t literal_bytes(const Literal *literal);

/* One element, converted as OP_CONVERT does. */
double literal_real(const Literal *literal, int64_t at);
int64_t literal_int(const Literal *literal, int64_t at);
void literal_set_real(Literal *literal, int64_t at, double value);
void literal_set_int(Literal *literal, int64_t at, int64_t value);
