/* Changing bytes at random seldom leaves a graph, so it seldom reaches a lowering. This changes a
 * few whole fields instead: a number becomes an edge case, an op another op, an input
 * another node. */
#include "tests/fuzz/mutator.h"

#include "frontend/wire/message.h"
#include "graph/tensor.h"
#include "proto/markers.pb-c.h"
#include "tests/fuzz/fuzz.h"

#include <stdlib.h>
#include <string.h>

typedef struct Mutator {
    Arena *arena;
    const Registry *registry;
    ARRAY(Bytes) inputs; /* that nodes read, up to the one being written */
    WireWriter writer;
    unsigned seed;
    int field_count;
    int odds; /* one field in this many changes; 0 while they are only counted */
} Mutator;

static size_t below(Mutator *m, size_t count)
{
    return (size_t)rand_r(&m->seed) % count;
}

static uint64_t other_integer(Mutator *m, uint64_t old)
{
    static const int64_t edges[] = {
        15,
        16,
        17,
        31,
        32,
        33,
        64,
        255,
        1 << 16,
        1 << 20,
        1 << 30,
        INT32_MAX,
        INT32_MIN,
        INT64_C(1) << 31,
        INT64_C(1) << 32,
        INT64_C(1) << 62,
        INT64_MAX,
        INT64_MIN,
    };
    switch (below(m, 4)) {
    case 0:
        return (uint64_t)edges[below(m, COUNT_OF(edges))];
    case 1:
        return old + 2 * below(m, 2) - 1;
    default:
        return (uint64_t)below(m, 8) - 3;
    }
}

static uint64_t other_number(Mutator *m, const SchemaField *field, uint64_t old)
{
    static const uint32_t floats[] = {0,          0x3f000000, 0xbf800000, 1,
                                      0x5f000000, 0x7f800000, 0x7fc00000};
    if (field->type == PROTOBUF_C_TYPE_ENUM)
        return below(m, DT_UINT64 + 2);
    if (field->type == PROTOBUF_C_TYPE_BOOL)
        return !old;
    return field->type == PROTOBUF_C_TYPE_FLOAT ? floats[below(m, COUNT_OF(floats))]
                                                : other_integer(m, old);
}

/* Nearly always one that takes as many inputs, since any other is refused at once. */
static const char *other_op(Mutator *m, Bytes old)
{
    enum { TRIES = 32 };
    const OpDef *like = registry_find(m->registry,
                                      arena_printf(m->arena, "%.*s", (int)old.size, old.data)),
                *other = NULL;
    for (int i = 0; i < TRIES; i++) {
        other = m->registry->ops.items[below(m, (size_t)m->registry->ops.count)]->rows.items[0];
        if (!like || op_input_count(other) == op_input_count(like))
            break;
    }
    return other->name;
}

/* Mostly what a node shortly before reads, which is likely to be in scope. */
static Bytes other_input(Mutator *m)
{
    enum { NEAR = 12 };
    size_t count = (size_t)m->inputs.count;
    Bytes input = m->inputs.items[count - 1 - below(m, count > NEAR && below(m, 4) ? NEAR : count)];
    if (below(m, 4))
        return input;
    int size = (int)input.size;
    return bytes_of(below(m, 2)
                        ? arena_printf(m->arena, "^%.*s", size, input.data)
                        : arena_printf(m->arena, "%.*s:%zu", size, input.data, below(m, 4)));
}

static Bytes other_bytes(Mutator *m, const SchemaField *field, Bytes old)
{
    if (!strcmp(field->name, "op") || !strcmp(field->name, "op_type"))
        return bytes_of(other_op(m, old));
    if (!strcmp(field->name, "input") && m->inputs.count && below(m, 8))
        return other_input(m);
    size_t room = old.size + 8;
    uint8_t *data = arena_alloc(m->arena, room, 1);
    memcpy(data, old.data, old.size);
    if (field->descriptor != &span__descriptor || old.size < 4)
        return (Bytes){(char *)data, LLVMFuzzerMutate(data, old.size, room)};
    uint8_t *element = data + 4 * below(m, old.size / 4);
    uint64_t value = other_integer(m, *element);
    memcpy(element, &value, 4 << below(m, 2));
    return (Bytes){(char *)data, old.size};
}

static void put_fields(Mutator *m, Bytes rest, const Schema *schema);

static void put_value(Mutator *m, const SchemaField *field, WireField found, bool changes)
{
    bool is_span = field->descriptor == &span__descriptor;
    if (found.type != WIRE_SIZED) {
        wire_put_number(&m->writer, field,
                        changes ? other_number(m, field, found.value) : found.value);
    } else if (is_span || field->type != PROTOBUF_C_TYPE_MESSAGE) {
        Bytes bytes = found.payload;
        if (is_span)
            memcpy(&bytes, found.payload.data + 2, sizeof bytes);
        wire_put_bytes(&m->writer, field, changes ? other_bytes(m, field, bytes) : bytes);
        if (!strcmp(field->name, "input"))
            PUSH(m->arena, m->inputs, bytes);
    } else {
        size_t mark = 0;
        if (wire_open(&m->writer, field, &mark))
            return;
        put_fields(m, found.payload, field->descriptor);
        wire_close(&m->writer, mark);
    }
}

/* A field that is picked is dropped, doubled or changed. */
static void put_field(Mutator *m, const SchemaField *field, WireField found)
{
    m->field_count++;
    bool is_name = !strcmp(field->name, "name") || !strcmp(field->name, "key");
    size_t fate = m->odds && !below(m, (size_t)m->odds * (is_name ? 8 : 1)) ? 1 + below(m, 10) : 0;
    if (fate == 2 && field->label == PROTOBUF_C_LABEL_REPEATED)
        put_value(m, field, found, false);
    if (fate != 1)
        put_value(m, field, found, fate > 2);
}

static void put_fields(Mutator *m, Bytes rest, const Schema *schema)
{
    for (WireField found; rest.size && take_field(&rest, &found) == WIRE_WHOLE;) {
        const SchemaField *field =
            protobuf_c_message_descriptor_get_field(schema, (unsigned)found.number);
        WireField element = {.type = wire_type_of(field)};
        if (found.type == element.type) {
            put_field(m, field, found);
            continue;
        }
        int width = element.type == WIRE_32 ? 4 : 8;
        while (element.type == WIRE_VARINT
                   ? take_varint(&found.payload, &element.value)
                   : take_little_endian(&found.payload, width, &element.value))
            put_field(m, field, element);
    }
}

static const ProtobufCMessage *read_message(Arena *arena, const Schema *schema, Bytes content)
{
    Diag diag = {.arena = arena};
    MessageFile opened;
    if (!message_file_open((File){"", content}, (const Schema *[]){NULL}, &opened, &diag))
        return NULL;
    return message_read(&opened, schema, &diag);
}

static Bytes mutated(Mutator *m, const ProtobufCMessage *message)
{
    size_t size = protobuf_c_message_get_packed_size(message);
    uint8_t *packed = arena_alloc(m->arena, size, 1);
    protobuf_c_message_pack(message, packed);
    for (int pass = 0; pass < 2; pass++) {
        m->odds = pass ? 1 + m->field_count / (1 + (int)below(m, 4)) : 0;
        m->inputs.count = 0;
        m->writer = wire_writer(m->arena, size);
        put_fields(m, (Bytes){(char *)packed, size}, message->descriptor);
    }
    return (Bytes){m->writer.wire.data, m->writer.wire.size};
}

/* A program fuzzes one format. */
static const Registry *registry_for(const Dialect *dialect, int version)
{
    static Diag diag;
    static const Registry *registry;
    if (!registry) {
        diag.arena = arena_create(NULL);
        registry = registry_create(dialect, version, &diag);
    }
    return registry;
}

size_t mutate_graph(GraphKind kind, uint8_t *data, size_t size, size_t room, unsigned seed)
{
    Mutator m = {arena_create(NULL), registry_for(kind.dialect, kind.version), .seed = seed};
    const ProtobufCMessage *message =
        seed % 8 ? read_message(m.arena, kind.schema, (Bytes){(char *)data, size}) : NULL;
    Bytes result = message ? mutated(&m, message) : (Bytes){0};
    if (result.size > room)
        result.size = 0;
    if (result.size)
        memcpy(data, result.data, result.size);
    arena_destroy(m.arena);
    return result.size ? result.size : LLVMFuzzerMutate(data, size, room);
}

size_t mutate_words(uint8_t *data, size_t size, size_t room, unsigned seed)
{
    Mutator m = {.seed = seed};
    if (size < sizeof(uint32_t) || !below(&m, 4))
        return LLVMFuzzerMutate(data, size, room);
    for (size_t count = 1 + below(&m, 3); count > 0; count--) {
        uint32_t word = 0;
        uint8_t *place = data + sizeof word * below(&m, size / sizeof word);
        memcpy(&word, place, sizeof word);
        word = below(&m, 4) ? (uint32_t)other_integer(&m, word) : (uint32_t)below(&m, 256);
        memcpy(place, &word, sizeof word);
    }
    return size;
}
