#include "codegen/output/weights.h"

#include "base/integer.h"
#include "base/text.h"
#include "ir/index.h"

#include <string.h>

static int64_t weight_bytes(const Weight *weight)
{
    Value pack = weight->pack;
    if (!pack)
        return (int64_t)literal_bytes(weight->source);
    return packed_count(pack).constant * type_bytes(pack->type) >> pack->panels->has_nibbles;
}

/* An earlier weight with the same bytes; or else `weight`, which later ones will then find. */
static const Weight *first_alike(Weights *weights, Arena *arena, Weight *weight)
{
    Text key = {arena};
    text_printf(&key, "%d;", (int)weight->source->type);
    if (weight->pack) {
        Shape layout = packed_shape(weight->pack);
        text_append(&key, layout.dims, (size_t)layout.rank * sizeof(Dim));
        text_printf(&key, "%d %d;", weight->pack->panels->run, weight->pack->panels->has_nibbles);
    }
    void **first = literal_slot(&weights->by_content, &key, weight->source);
    if (!*first)
        *first = weight;
    return *first;
}

int64_t weights_reserve(Weights *weights, Arena *arena, const Literal *source, Value pack)
{
    Weight *weight = NEW(arena, Weight);
    *weight = (Weight){source, pack};
    const Weight *first = first_alike(weights, arena, weight);
    if (first != weight)
        return first->offset;
    int64_t bytes = weight_bytes(weight);
    weight->offset =
        round_up(weights->bytes, power_of_two_at_least(min_int(bytes, WEIGHTS_ALIGNMENT)));
    weights->bytes = weight->offset + bytes;
    PUSH(arena, weights->all, weight);
    return weight->offset;
}

/* Puts the bytes of position k of the depth into their places in a panel. */
static void write_interleaved(uint8_t *panel, const char *row, int64_t count, int64_t k, Value pack)
{
    const Panels *panels = pack->panels;
    int64_t run = max_int(panels->run, 1), number = k / run;
    int shift = panels->has_nibbles ? (int)(number % 2) * 4 : 0;
    int bias = panels->has_nibbles && pack->type == TYPE_I8 ? 8 : 0;
    uint8_t *to = panel + (number >> panels->has_nibbles) * panels->width * run + k % run;
    for (int64_t column = 0; column < count; column++)
        to[column * run] |= (uint8_t)((uint8_t)(row[column] + bias) << shift);
}

static void write_packed(char *to, const void *packed_weight)
{
    const Weight *weight = packed_weight;
    const char *source = weight->source->data;
    Value pack = weight->pack;
    Shape layout = packed_shape(pack);
    int64_t element = type_bytes(pack->type), groups = layout.dims[1].constant;
    int64_t panels = layout.dims[2].constant, depth = layout.dims[3].constant;
    int64_t row_bytes = layout.dims[4].constant * element;
    int64_t group_bytes = pack->shape.dims[pack->shape.rank - 1].constant / groups * element;
    bool is_interleaved = pack->panels->run > 1 || pack->panels->has_nibbles;
    for (int64_t matrix = 0; matrix < layout.dims[0].constant * groups; matrix++) {
        const char *corner =
            source + (matrix / groups * depth * groups + matrix % groups) * group_bytes;
        for (int64_t panel = 0; panel < panels; panel++) {
            int64_t used = min_int(row_bytes, group_bytes - panel * row_bytes);
            for (int64_t k = 0; k < depth; k++) {
                const char *row = corner + k * groups * group_bytes + panel * row_bytes;
                if (is_interleaved)
                    write_interleaved((uint8_t *)to, row, used, k, pack);
                else
                    memcpy(to + k * row_bytes, row, (size_t)used);
            }
            to += depth * row_bytes >> pack->panels->has_nibbles;
        }
    }
}

Content weights_content(const Weights *weights, Arena *arena)
{
    Content content = {0};
    int64_t end = 0;
    EACH (it, weights->all) {
        const Weight *weight = *it;
        size_t size = (size_t)weight_bytes(weight);
        content_add_zeros(arena, &content, (size_t)(weight->offset - end));
        if (weight->pack)
            PUSH(arena, content, ((ContentPiece){weight, size, write_packed}));
        else
            content_add(arena, &content, (Bytes){weight->source->data, size});
        end = weight->offset + (int64_t)size;
    }
    return content;
}
