#include "frontend/endpoint.h"

#include "frontend/lower.h"
#include "frontend/npy.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

bool node_is_placeholder(const Node *node)
{
    return !strcmp(node->op, "Placeholder") || !strcmp(node->op, "PlaceholderV2");
}

static bool check_rank(const Endpoint *endpoint, int rank, Diag *diag)
{
    return rank <= MAX_RANK || diag_fail(diag, "'%s' has rank %d, which is above the limit of %d",
                                         endpoint->name, rank, MAX_RANK);
}

bool endpoint_set_shape(Endpoint *feed, GraphShape shape, Diag *diag)
{
    if (!check_rank(feed, shape.rank, diag))
        return false;
    feed->rank = shape.rank;
    for (int axis = 0; axis < shape.rank; axis++)
        feed->sizes[axis] = (FeedSize){shape.sizes[axis]};
    return true;
}

static bool is_word_character(char c)
{
    return c == '_' || (isascii(c) && isalnum(c));
}

static bool parse_size(Arena *arena, Bytes word, FeedSize *size)
{
    size_t digits = 0, letters = 0;
    for (size_t i = 0; i < word.size; i++) {
        digits += isdigit((unsigned char)word.data[i]) != 0;
        letters += is_word_character(word.data[i]);
    }
    if (bytes_equal(word, bytes_of("?")) || bytes_equal(word, bytes_of("-1")))
        *size = (FeedSize){-1};
    else if (digits && digits == word.size && digits <= 18)
        *size = (FeedSize){strtoll(word.data, NULL, 10)};
    else if (letters && letters == word.size && !isdigit((unsigned char)word.data[0]))
        *size = (FeedSize){-1, arena_printf(arena, "%.*s", (int)word.size, word.data)};
    else
        return false;
    return true;
}

bool endpoint_parse_shape(Endpoint *feed, const char *text, Diag *diag)
{
    feed->rank = 0;
    if (!strcmp(text, "scalar"))
        return true;
    bool uses_x = strchr("0123456789?-", text[0]) && !text[strspn(text, "0123456789?-x")];
    for (const char *rest = text;; rest++) {
        rest += strspn(rest, " ");
        Bytes word = {rest, strcspn(rest, uses_x ? "x" : ", ")};
        rest += word.size;
        rest += strspn(rest, " ");
        if (!check_rank(feed, feed->rank + 1, diag))
            return false;
        if (!parse_size(diag->arena, word, &feed->sizes[feed->rank++]) ||
            (*rest && *rest != (uses_x ? 'x' : ','))) {
            diag_fail(diag, "feed '%s': '%s' is not a shape", feed->name, text);
            diag_hint(diag, "write it as batch,seq,64 or 1x224x224x3 or scalar");
            return false;
        }
        if (!*rest)
            return true;
    }
}

const char *feed_shape_string(Arena *arena, const Endpoint *feed)
{
    if (feed->rank <= 0)
        return feed->rank ? "?" : "scalar";
    Text text = {.arena = arena};
    for (int axis = 0; axis < feed->rank; axis++)
        if (feed->sizes[axis].symbol)
            text_printf(&text, "%s%s", axis ? "," : "", feed->sizes[axis].symbol);
        else
            text_printf(&text, "%s%" PRId64, axis ? "," : "", feed->sizes[axis].size);
    return text_string(&text);
}

static bool take_name(Arena *arena, Map *taken, const char *name)
{
    void **slot = map_slot(arena, taken, name, strlen(name));
    bool is_free = !*slot;
    *slot = taken;
    return is_free;
}

/* "images_0" for axis 0 of "input/images:1". */
static char *fresh_symbol(Arena *arena, Map *taken, const char *feed, int axis)
{
    const char *slash = strrchr(feed, '/');
    char *stem = arena_printf(arena, "%s", slash ? slash + 1 : feed);
    for (char *c = stem; *c; c++)
        if (!is_word_character(*c))
            *c = '_';
    const char *prefix = isalpha((unsigned char)stem[0]) ? "" : "n";
    char *name = arena_printf(arena, "%s%s_%d", prefix, stem, axis);
    for (size_t copy = taken->count; !take_name(arena, taken, name); copy++)
        name = arena_printf(arena, "%s%s_%d_%zu", prefix, stem, axis, copy);
    return name;
}

void name_feed_symbols(Arena *arena, Endpoints *feeds)
{
    Map taken = {0}, shared = {0};
    EACH (feed, *feeds)
        for (int axis = 0; axis < feed->rank; axis++)
            if (feed->sizes[axis].symbol)
                take_name(arena, &taken, feed->sizes[axis].symbol);
    EACH (feed, *feeds)
        for (int axis = 0; axis < feed->rank; axis++) {
            FeedSize *size = &feed->sizes[axis];
            if (size->symbol || size->size >= 0)
                continue;
            void **slot = map_slot(arena, &shared, &size->size, sizeof size->size);
            if (!*slot || size->size == -1)
                *slot = fresh_symbol(arena, &taken, feed->alias ? feed->alias : feed->name, axis);
            size->symbol = *slot;
        }
}

typedef struct ValueText {
    Arena *arena;
    const char *rest;
    Shape shape; /* a size is -1 until its first list ends */
    bool has_rank;
    ARRAY(Bytes) elements;
} ValueText;

static bool skip(ValueText *text, char c)
{
    text->rest += strspn(text->rest, " ");
    bool is_there = *text->rest == c;
    text->rest += is_there && c;
    return is_there;
}

static bool parse_nested(ValueText *text, int axis)
{
    if (!skip(text, '[')) {
        Bytes element = {text->rest, strcspn(text->rest, ",[] ")};
        text->rest += element.size;
        PUSH(text->arena, text->elements, element);
        text->has_rank = true;
        return element.size && axis == text->shape.rank;
    }
    if (axis == text->shape.rank) {
        if (text->has_rank || axis == MAX_RANK)
            return false;
        shape_push(&text->shape, DIM(-1));
    }
    int64_t count = 0;
    for (; !skip(text, ']'); count++)
        if ((count && !skip(text, ',')) || !parse_nested(text, axis + 1))
            return false;
    Dim *size = &text->shape.dims[axis];
    if (dim_is(*size, -1))
        *size = DIM(count);
    return dim_is(*size, count);
}

static bool parse_element(Bytes word, Literal *literal, int64_t at)
{
    bool is_true = bytes_equal(word, bytes_of("true")) || bytes_equal(word, bytes_of("True"));
    if (is_true || bytes_equal(word, bytes_of("false")) || bytes_equal(word, bytes_of("False"))) {
        literal_set_int(literal, at, is_true);
        return true;
    }
    char *end = NULL;
    if (type_is(literal->type, CLASS_FLOAT)) {
        literal_set_real(literal, at, strtod(word.data, &end));
        return end == word.data + word.size;
    }
    errno = 0;
    int64_t value = literal->type == TYPE_U64 && word.data[0] != '-'
                        ? (int64_t)strtoull(word.data, &end, 10)
                        : strtoll(word.data, &end, 10);
    literal_set_int(literal, at, value);
    return !errno && end == word.data + word.size && literal_int(literal, at) == value;
}

static bool read_value(Endpoint *bind, const char *path, Diag *diag)
{
    NpyArrays arrays = {0};
    if (!npy_read(path, &arrays, diag))
        return false;
    bind->file = path;
    Type wanted = TYPE_COUNT;
    data_type_storage(bind->type, &wanted);
    if (arrays.count != 1)
        return diag_fail(diag, "%s holds %d arrays, not one", path, arrays.count);
    NpyArray array = arrays.items[0];
    if (bind->type == DT_INVALID)
        bind->type = array.type;
    else if (array.literal->type != wanted ||
             data_type_is_complex(array.type) != data_type_is_complex(bind->type))
        return diag_fail(diag, "cannot bind '%s', which is %s, to %s, which holds %s", bind->name,
                         data_type_name(bind->type), path, data_type_name(array.type));
    bind->value = array.literal;
    return true;
}

bool endpoint_parse_value(Endpoint *bind, const char *text, Diag *diag)
{
    size_t size = strlen(text);
    if (size > 4 && !strcmp(text + size - 4, ".npy"))
        return read_value(bind, text, diag);
    Type type = TYPE_F32;
    ValueText parsed = {diag->arena, text};
    bool is_valid = data_type_storage(bind->type, &type) && !data_type_is_complex(bind->type) &&
                    parse_nested(&parsed, 0) && skip(&parsed, '\0');
    Literal *literal = is_valid ? literal_create(diag->arena, type, parsed.shape) : NULL;
    for (int at = 0; is_valid && at < parsed.elements.count; at++)
        is_valid = at < literal->count && parse_element(parsed.elements.items[at], literal, at);
    bind->value = literal;
    if (is_valid)
        return true;
    diag_fail(diag, "cannot bind '%s', which is %s, to '%s'", bind->name,
              data_type_name(bind->type), text);
    diag_hint(diag, "write the value as false or 0.5 or [2,3], or name a .npy file");
    return false;
}

static DataType type_attr(const Node *node, const char *name, int index)
{
    const Attr *attr = node_find_attr(node, name);
    if (!attr || attr->kind != ATTR_TYPE || (attr->is_list && index >= attr->count))
        return DT_INVALID;
    return attr->types[attr->is_list ? index : 0];
}

static GraphShape shape_attr(const Node *node, const char *name, int index)
{
    const Attr *attr = node_find_attr(node, name);
    return attr && attr->kind == ATTR_SHAPE && index < attr->count ? attr->shapes[index]
                                                                   : (GraphShape){.rank = -1};
}

/* For a tensor that we cannot lower: its node's attrs, or those of an op that reads it. */
static DataType guess_type(const Endpoint *endpoint, const Graph *graph)
{
    static const char *const own[] = {"dtype",       "out_type",     "DstT",           "Tout",
                                      "output_type", "output_types", "component_types"};
    DataType type = DT_INVALID;
    for (int i = 0; i < COUNT_OF(own) && !type; i++)
        type = type_attr(endpoint->node, own[i], endpoint->index);
    for (int i = 0; i < graph->nodes.count && !type; i++) {
        const Node *user = graph->nodes.items[i];
        const Edge *first = user->inputs.items;
        if (!user->inputs.count || first->source != endpoint->node ||
            first->index != endpoint->index)
            continue;
        type = !strcmp(user->op, "Select") || !strcmp(user->op, "SelectV2")
                   ? DT_BOOL
                   : type_attr(user, "SrcT", 0);
        type = type ? type : type_attr(user, "T", 0);
    }
    return type ? type : type_attr(endpoint->node, "T", endpoint->index);
}

/* Lowers what computes the tensor, only to see its type and shape. */
static bool probe(const Endpoint *endpoint, Model *model, const Registry *registry, DataType *type,
                  GraphShape *shape, Arena *arena)
{
    Diag ignored = {arena};
    Request request = {.config = NEW(arena, Config)};
    PUSH(arena, request.fetches,
         arena_printf(arena, "%s:%d", endpoint->node->name, endpoint->index));
    PUSH(arena, request.bounds, "1");
    Selection *selection = select_graph(model, &request, &ignored);
    LoweredNodes record = {0};
    if (!selection || !lower_selection(selection, registry, &record, &ignored))
        return false;
    EACH (node, record) {
        if (node->is_in_function || strcmp(node->origin->node, endpoint->node->name) ||
            endpoint->index >= node->outputs.count)
            continue;
        LoweredTensor tensor = node->outputs.items[endpoint->index];
        int64_t *sizes = NEW_ARRAY(arena, int64_t, MAX_RANK);
        for (int axis = 0; axis < rank_of(tensor.value); axis++)
            sizes[axis] = dim_is_static(dim_of(tensor.value, axis))
                              ? dim_of(tensor.value, axis).constant
                              : -1;
        *type = tensor.type;
        *shape = (GraphShape){rank_of(tensor.value), sizes};
        return true;
    }
    return false;
}

bool endpoint_complete(Endpoint *endpoint, Model *model, const Registry *registry, Diag *diag)
{
    if (endpoint->type && endpoint->rank >= 0)
        return true;
    const Node *node = endpoint->node;
    DataType type = DT_INVALID;
    GraphShape shape = {.rank = -1};
    if (node_is_placeholder(node) || (!node->inputs.count && node_find_attr(node, "shape")) ||
        !strcmp(node->op, "PlaceholderWithDefault")) {
        type = type_attr(node, "dtype", 0);
        shape = shape_attr(node, "shape", 0);
        /* Old files wrote an unknown shape as a scalar's. */
        if (shape.rank == 0 && model->file.producer <= 21 && !strcmp(node->op, "Placeholder"))
            shape.rank = -1;
    } else if (!probe(endpoint, model, registry, &type, &shape, diag->arena)) {
        type = guess_type(endpoint, &model->file.graph);
    }
    if (shape.rank < 0)
        shape = shape_attr(node, "_output_shapes", endpoint->index);
    endpoint->type = endpoint->type ? endpoint->type : type;
    return endpoint->rank >= 0 || endpoint_set_shape(endpoint, shape, diag);
}
