/* Protocol buffers' wire format.
 *
 * protobuf-c trusts its input more than we can: it recurses without limit, merges a repeated
 * singular message wrongly and in quadratic time, cuts a string at a NUL, copies every weight, and
 * fails without saying where or why. So it never sees a file. The binary and the text reader each
 * check one against the schema and write out the fields that we model, and protobuf-c
 * unpacks that. */
#pragma once

#include "base/bytes.h"
#include "base/diag.h"
#include "proto/markers.pb-c.h"

typedef ProtobufCMessageDescriptor Schema;
typedef ProtobufCFieldDescriptor SchemaField;

enum { MAX_MESSAGE_DEPTH = 100 };

typedef enum WireType { WIRE_VARINT = 0, WIRE_64 = 1, WIRE_SIZED = 2, WIRE_32 = 5 } WireType;

WireType wire_type_of(const SchemaField *field);

typedef struct WireField {
    uint64_t number;
    WireType type;
    uint64_t value; /* for WIRE_SIZED, the size that the field declares */
    Bytes payload;  /* as much of it as there is */
} WireField;

typedef enum WireStatus { WIRE_WHOLE, WIRE_CUT_SHORT, WIRE_MALFORMED } WireStatus;

WireStatus take_field(Bytes *rest, WireField *field);
/* The first with this number, as much of it as a file that was cut short still has; or zeros. */
WireField find_field(Bytes message, uint64_t number);

typedef struct WireWriter {
    Text wire;
    int depth;
    int64_t budget; /* how many more bytes the unpacked messages may take */
} WireWriter;

WireWriter wire_writer(Arena *arena, size_t file_size);

void wire_put_number(WireWriter *writer, const SchemaField *field, uint64_t bits);
void wire_put_bytes(WireWriter *writer, const SchemaField *field, Bytes bytes);
/* `bytes` must outlive the unpacked message. */
void wire_put_span(WireWriter *writer, const SchemaField *field, Bytes bytes);

/* Starts a message, and gives the mark that closes it. Returns the limit broken, or NULL. */
const char *wire_open(WireWriter *writer, const SchemaField *field, size_t *mark);
void wire_close(WireWriter *writer, size_t mark);

/* The message, in the arena. Uses up the writer. */
void *wire_unpack(WireWriter *writer, const Schema *schema, const char *path, Diag *diag);

Bytes span_bytes(const Span *span);
/* Copies, each with a NUL after it. */
const Bytes *terminated_strings(Arena *arena, const ProtobufCBinaryData *from, size_t count);
