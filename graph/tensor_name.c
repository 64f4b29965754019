#include "graph/tensor_name.h"

#include "base/integer.h"

#include <limits.h>

static bool is_digit(char c)
{
    return c >= '0' && c <= '9';
}

TensorName tensor_name_parse(Bytes name)
{
    if (name.size && name.data[0] == '^')
        return (TensorName){{name.data + 1, name.size - 1}, CONTROL_INDEX};

    size_t digits = name.size;
    while (digits && is_digit(name.data[digits - 1]))
        digits--;
    if (digits == name.size || digits < 2 || name.data[digits - 1] != ':')
        return (TensorName){name, 0};

    int64_t index = 0;
    for (size_t at = digits; at < name.size; at++)
        index = min_int(10 * index + (name.data[at] - '0'), INT_MAX);
    return (TensorName){{name.data, digits - 1}, (int)index};
}

int tensor_name_match(Bytes name, Bytes node)
{
    TensorName parsed = tensor_name_parse(name);
    return bytes_equal(parsed.node, node) ? parsed.index : OTHER_NODE;
}
