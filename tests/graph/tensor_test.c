#include "graph/tensor.h"

#include "frontend/model.h"
#include "graph/tensor_name.h"
#include "tests/support/test.h"

#include <limits.h>

#define SIX "tensor_shape { dim { size: 2 } dim { size: 3 } } "

static const GraphTensor *value_of(const Model *model, const char *node)
{
    return node_find_attr(graph_find_node(&model->file.graph, bytes_of(node)), "value")->tensors[0];
}

static const GraphTensor *parse_tensor(const char *fields, Diag *diag)
{
    const char *text = arena_printf(
        diag->arena, "node { name: 'c' op: 'Const' attr { key: 'value' value { tensor { %s }}}}",
        fields);
    const Model *model = model_parse((File){"g", bytes_of(text)}, (ReadOptions){0}, diag);
    if (!model)
        fail_msg("%s", diag->message);
    return value_of(model, "c");
}

/* As "[2, 3]: 1 2 3 4 5 6", or the error. */
static const char *describe(const GraphTensor *tensor, Diag *diag)
{
    TensorValue value;
    if (!tensor_decode(tensor, &value, diag))
        return diag->message;
    Text text = {.arena = diag->arena};
    text_printf(&text, "%s%s:", shape_string(diag->arena, value.shape),
                value.is_splat ? " splat" : "");
    for (int64_t at = 0; at < value.literal->count; at++)
        text_printf(&text, " %.10g", literal_real(value.literal, at));
    return text_string(&text);
}

static void tensors_decode_as_in_tensorflow(void **state)
{
    static const char *const cases[][2] = {
        {"dtype: DT_FLOAT " SIX "float_val: [1, 2, 3]", "[2, 3]: 1 2 3 3 3 3"},
        {"dtype: DT_FLOAT " SIX, "[2, 3] splat: 0"},
        {"dtype: DT_FLOAT " SIX "int_val: 7", "[2, 3] splat: 0"},
        {"dtype: DT_FLOAT_REF float_val: [4, 5]", "[]: 4"},
        {"dtype: DT_FLOAT tensor_shape { unknown_rank: true } float_val: 4", "[]: 4"},
        {"dtype: DT_FLOAT tensor_shape { dim {} } float_val: 4", "[0]:"},
        {"dtype: DT_INT8 int_val: 300", "[]: 44"},
        {"dtype: DT_QUINT16 int_val: -1", "[]: 65535"},
        {"dtype: DT_UINT32 uint32_val: 4294967295", "[]: 4294967295"},
        {"dtype: DT_HALF half_val: 0x3e00", "[]: 1.5"},
        {"dtype: DT_INT16 int_val: 9 tensor_content: '\\1\\1'", "[]: 257"},
        {"dtype: DT_COMPLEX64 " SIX "scomplex_val: [1, 2]", "[2, 3, 2] splat: 1 2"},
        {"dtype: DT_COMPLEX128 tensor_shape { dim { size: 3 } } dcomplex_val: [1, 2, 3, 4]",
         "[3, 2]: 1 2 3 4 3 4"},
        {"dtype: DT_INT32 tensor_shape { dim { size: 1000000000000 } } int_val: 1",
         "[1000000000000] splat: 1"},

        {"dtype: DT_INT32 tensor_shape { dim { size: 1000000000000 } } int_val: [1, 2]",
         "a tensor of shape [1000000000000] lists 2 values, and repeating the last would take more "
         "than the limit of 64 MiB"},
        {"dtype: DT_FLOAT " SIX "tensor_content: 'abc'",
         "a float32 tensor of shape [2, 3] takes 24 bytes, but 3 are given"},
        {"dtype: DT_BOOL tensor_content: '\\2'", "a bool tensor holds the byte 2"},
        {"dtype: DT_FLOAT tensor_shape { dim { size: -1 } }",
         "the tensor has the negative size -1"},
        {"dtype: DT_FLOAT tensor_shape { dim [{size: 4294967296}, {size: 4294967296}, {}] }",
         "the size of a tensor of shape [4294967296, 4294967296, 0] overflows"},
        {"dtype: DT_FLOAT tensor_shape { dim [{},{},{},{},{},{},{},{},{},{},{},{},{},{},{},{},{}] "
         "}",
         "the tensor has rank 17, and the limit is 16"},
        {"dtype: DT_STRING", "a tensor of type string cannot be a constant"},
        {"dtype: -7", "a tensor of type an unknown type cannot be a constant"},
    };
    for (int i = 0; i < COUNT_OF(cases); i++) {
        Diag diag = {.arena = *state};
        assert_string_equal(describe(parse_tensor(cases[i][0], &diag), &diag), cases[i][1]);
    }
}

static void every_type_reads_as_tensorflow_wrote_it(void **state)
{
    Diag diag = {.arena = *state};
    const Model *model =
        model_read(SOURCE_DIR "/tests/frontend/files/constants.pb", (ReadOptions){0}, &diag);
    assert_int_equal(model->file.graph.nodes.count, 30);
    for (int id = 0; id < 30; id += 2) {
        const char *name = model->file.graph.nodes.items[id]->name;
        const GraphTensor *counting = value_of(model, name);
        const GraphTensor *splat = value_of(model, arena_printf(*state, "%s/splat", name));
        bool is_complex = data_type_is_complex(counting->type);
        assert_string_equal(data_type_name(counting->type), name);
        assert_string_equal(describe(counting, &diag),
                            is_complex                  ? "[2, 3, 2]: 0 0 1 0 2 0 3 0 4 0 5 0"
                            : counting->type == DT_BOOL ? "[2, 3]: 0 1 1 1 1 1"
                                                        : "[2, 3]: 0 1 2 3 4 5");
        assert_string_equal(describe(splat, &diag),
                            is_complex ? "[2, 3, 2] splat: 1 0" : "[2, 3] splat: 1");
    }
}

static void strings_come_in_two_forms(void **state)
{
    static const char *const cases[][2] = {
        {"string_val: ['a', 'bc']", "a|bc|bc|"},
        {"", "|||"},
        {"tensor_content: '\\1\\0\\2abc'", "a||bc|"},
        {"tensor_content: '\\1\\0\\3abc'", "a string tensor's content is malformed"},
    };
    for (int i = 0; i < COUNT_OF(cases); i++) {
        Diag diag = {.arena = *state};
        const char *fields = arena_printf(
            *state, "dtype: DT_STRING tensor_shape { dim { size: 3 } } %s", cases[i][0]);
        Strings strings;
        Text text = {.arena = *state};
        if (tensor_strings(parse_tensor(fields, &diag), &strings, &diag))
            EACH (string, strings)
                text_printf(&text, "%.*s|", (int)string->size, string->data);
        assert_string_equal(diag.message ? diag.message : text_string(&text), cases[i][1]);
    }
}

static void names_match_their_own_node_only(void **state)
{
    (void)state;
    static const struct {
        const char *name, *node;
        int index;
    } cases[] = {
        {"abc", "abc", 0},
        {"abc:0", "abc", 0},
        {"abc:123", "abc", 123},
        {"^abc", "abc", -1},
        {"abc/xyz", "abc", -2},
        {"abc/xyz:1", "abc", -2},
        {"^abc/xyz", "abc", -2},
        {"abc", "abc/xyz", -2},
        {"abc1", "abc", -2},
        {"abc:", "abc", -2},
        {"abc:x", "abc", -2},
        {"a:b:2", "a:b", 2},
        {"123", "123", 0},
        {"", "abc", -2},
        {"abc:99999999999999999999999", "abc", INT_MAX},
    };
    for (int i = 0; i < COUNT_OF(cases); i++)
        assert_int_equal(tensor_name_match(bytes_of(cases[i].name), bytes_of(cases[i].node)),
                         cases[i].index);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(tensors_decode_as_in_tensorflow),
        TEST(every_type_reads_as_tensorflow_wrote_it),
        TEST(strings_come_in_two_forms),
        TEST(names_match_their_own_node_only),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
