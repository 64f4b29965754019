#include "registry/onnx/windows.h"

#include "base/integer.h"
#include "compose/checks.h"
#include "registry/onnx/common.h"

#include <inttypes.h>
#include <string.h>

Value channels_last(Builder *b, Value x)
{
    if (rank_of(x) < 3 || rank_of(x) > MAX_SPATIAL + 2)
        return ir_fail(b, "needs a batch, channels and 1 to %d spatial axes, but has shape %s",
                       MAX_SPATIAL, shape_string(b->arena, x->shape));
    return ir_move_axis(b, x, 1, rank_of(x) - 1);
}

Value channels_first(Builder *b, Value x)
{
    return ir_move_axis(b, x, rank_of(x) - 1, 1);
}

void read_list(Builder *b, Op *op, const char *name, int count, int least, int64_t *list)
{
    Ints given = attr_ints(op, name);
    bool is_given = given.count && require_count(b, given.count, count, name);
    for (int i = 0; i < count; i++) {
        list[i] = is_given ? given.items[i] : max_int(least, 0);
        if (list[i] < least || list[i] > INT32_MAX) {
            ir_fail(b, "%s must hold numbers from %d to 2^31 - 1, but has %" PRId64, name, least,
                    list[i]);
            list[i] = 1;
        }
    }
}

Shape required_sizes(Builder *b, Op *op, const char *name, int spatial)
{
    int64_t list[MAX_SPATIAL];
    if (!attr_ints(op, name).count)
        ir_fail(b, "attr '%s' is missing", name);
    read_list(b, op, name, spatial, 1, list);
    Shape sizes = SCALAR;
    for (int a = 0; a < spatial; a++)
        shape_push(&sizes, DIM(list[a]));
    return sizes;
}

WindowOptions read_window_options(Builder *b, Op *op, int spatial, bool is_transposed)
{
    enum { NOTSET, SAME_UPPER, SAME_LOWER, VALID };
    WindowOptions options = {.rounds_up = attr_flag(op, "ceil_mode", false)};
    read_list(b, op, "strides", spatial, 1, options.strides);
    read_list(b, op, "dilations", spatial, 1, options.dilations);
    bool is_blank = !strcmp(attr_string(op, "auto_pad", ""), "");
    int rule =
        is_blank ? NOTSET : attr_choice(op, "auto_pad", "NOTSET|SAME_UPPER|SAME_LOWER|VALID");
    if (rule == SAME_UPPER || rule == SAME_LOWER)
        options.padding = rule == SAME_UPPER ? PADDING_SAME : PADDING_SAME_LOWER;
    if (rule != NOTSET)
        return options;
    int64_t pads[2 * MAX_SPATIAL];
    read_list(b, op, "pads", 2 * spatial, is_transposed ? -INT32_MAX : 0, pads);
    for (int a = 0; a < spatial; a++) {
        options.low[a] = DIM(pads[a]);
        options.high[a] = DIM(pads[spatial + a]);
    }
    return options;
}
