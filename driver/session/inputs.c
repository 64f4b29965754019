#include "driver/session/inputs.h"

#include "driver/session/memory.h"
#include "driver/session/ports.h"
#include "frontend/npy/npy.h"

#include <inttypes.h>
#include <string.h>

/* An input's size is a number or a symbol. NULL for a number. */
static int64_t *symbol_value(const Inputs *in, Dim size)
{
    const Symbol *symbol = dim_as_symbol(size);
    return symbol ? &in->dims[find_entry_symbol(in->program, symbol->name)] : NULL;
}

/* NumPy has no bfloat16, so float32 stands in for it. */
static const Literal *round_to_bfloat16(Arena *arena, const Literal *wide)
{
    Literal *narrow = literal_create(arena, TYPE_BF16, wide->shape);
    for (int64_t i = 0; i < wide->count; i++)
        literal_set_real(narrow, i, literal_real(wide, i));
    return narrow;
}

static bool take_input(Inputs *in, int index, const char *path, NpyArray array, Diag *diag)
{
    const Port *port = &in->ports.items[index];
    if (in->values[index])
        return diag_fail(diag, "%s: input '%s' is given twice", path, port->name);

    DataType type = port_data_type(port, port->value->type);
    DataType file_type = type == DT_BFLOAT16 ? DT_FLOAT : type;
    const Shape *shape = &array.literal->shape;
    bool fits = array.type == file_type && shape->rank == port->value->shape.rank;
    const char *conflict = NULL;
    for (int axis = 0; fits && axis < shape->rank; axis++) {
        int64_t size = shape->dims[axis].constant;
        Dim declared = port->value->shape.dims[axis];
        int64_t *value = symbol_value(in, declared);
        if (value && *value < 0)
            *value = size;
        fits = size == (value ? *value : declared.constant);
        if (value && !fits)
            conflict = arena_printf(diag->arena, "%s is already %" PRId64,
                                    dim_string(diag->arena, declared), *value);
    }
    if (!fits) {
        diag_fail(diag, "%s: input '%s' needs %s, but the file holds %s", path, port->name,
                  describe_tensor(diag->arena, type, port->value->shape),
                  describe_tensor(diag->arena, array.type, *shape));
        if (conflict)
            diag_hint(diag, "%s", conflict);
        if (array.type != file_type)
            diag_hint(diag, "save it with .astype('%s')",
                      type == DT_STRING ? "str" : data_type_name(file_type));
        return false;
    }
    in->values[index] =
        type == DT_BFLOAT16 ? round_to_bfloat16(diag->arena, array.literal) : array.literal;
    return true;
}

/* A key of a .npz is an input's name, or its position as in0 or NumPy's own arr_0. */
static int input_for_key(const Inputs *in, const char *key, Arena *arena)
{
    int index = find_port(in->ports, key);
    for (int i = 0; index < 0 && i < in->program->inputs.count; i++)
        if (!strcmp(key, arena_printf(arena, "arr_%d", i)) ||
            !strcmp(key, arena_printf(arena, "in%d", i)))
            index = i;
    return index;
}

/* `wanted` is the one input to take from the file, or -1 for all that it holds. */
static bool take_file(Inputs *in, const char *path, int wanted, Diag *diag)
{
    NpyArrays arrays = {0};
    PUSH(diag->arena, in->files_read, path);
    if (!npy_read(path, &arrays, diag))
        return false;
    if (arrays.count == 1 && wanted >= 0)
        return take_input(in, wanted, path, arrays.items[0], diag);
    if (arrays.count == 1 && in->program->inputs.count == 1)
        return take_input(in, 0, path, arrays.items[0], diag);

    int taken = 0;
    Text keys = {.arena = diag->arena};
    EACH (array, arrays) {
        if (!array->name)
            return diag_fail(diag, "%s: say which input this is, with --input NAME=FILE", path);
        text_printf(&keys, "%s'%s'", keys.size ? ", " : "", array->name);
        int index = input_for_key(in, array->name, diag->arena);
        if (index < 0 || (wanted >= 0 && index != wanted))
            continue;
        if (!take_input(in, index, path, *array, diag))
            return false;
        taken++;
    }
    return taken || diag_fail(diag, "%s: none of its arrays is named after the input: it holds %s",
                              path, keys.size ? text_string(&keys) : "nothing");
}

bool inputs_read(Inputs *in, const Program *program, const Arguments *arguments, Diag *diag)
{
    *in = (Inputs){program, dims_from_flags(arguments, program, diag),
                   NEW_ARRAY(diag->arena, const Literal *, program->body->parameters.count)};
    EACH (port, program->inputs)
        PUSH(diag->arena, in->ports, *port);
    EACH (port, program->variables)
        PUSH(diag->arena, in->ports, *port);
    if (!in->dims)
        return false;
    Words flags = flag_values(arguments, "--input");
    EACH (flag, flags) {
        Assignment input = flag_assignment(diag->arena, *flag);
        int index = input.name ? find_port(in->ports, input.name) : -1;
        if (input.name && index < 0 && !path_exists(*flag))
            return fail_unknown_port(in->ports, "input", input.name, diag);
        if (!take_file(in, index < 0 ? *flag : input.value, index, diag))
            return false;
    }
    return true;
}

/* Reals from 1/16 to 1, which suit logarithms and divisions. Integers are 1, which suits most
 * indices, counts and attention masks. */
static void fill_plausibly(Literal *literal, uint64_t seed)
{
    bool is_real = type_is(literal->type, CLASS_FLOAT);
    for (int64_t i = 0; i < literal->count; i++) {
        double unit = (double)(hash_bytes(seed, &i, sizeof i) >> 11) * 0x1p-53;
        literal_set_real(literal, i,
                         is_real ? (1 + 15 * unit) / 16 : literal->type != TYPE_BOOL || unit < 0.5);
    }
}

static void fill_with_words(Literal *literal, uint64_t seed)
{
    enum { LETTERS = 8 };
    static const char alphabet[] = "abcdefghijklmnopqrstuvwxyz";
    for (int64_t i = 0; i < literal->count; i += 2) {
        const char *word = alphabet + hash_bytes(seed, &i, sizeof i) % (sizeof alphabet - LETTERS);
        literal_set_int(literal, i, (int64_t)(uintptr_t)word);
        literal_set_int(literal, i + 1, LETTERS);
    }
}

bool inputs_invent(Inputs *in, Diag *diag)
{
    for (int i = 0; i < in->program->entry_symbols.count; i++)
        if (in->dims[i] < 0)
            in->dims[i] = 1;
    for (int i = 0; i < in->program->inputs.count; i++) {
        if (in->values[i])
            continue;
        const Port *port = &in->program->inputs.items[i];
        Shape shape = port->value->shape;
        for (int axis = 0; axis < shape.rank; axis++) {
            const int64_t *value = symbol_value(in, shape.dims[axis]);
            shape.dims[axis] = value ? DIM(*value) : shape.dims[axis];
        }
        Literal *literal = allocate_tensor(port, port->value->type, shape, diag);
        if (!literal)
            return false;
        if (port->is_string)
            fill_with_words(literal, (uint64_t)i);
        else
            fill_plausibly(literal, (uint64_t)i);
        in->values[i] = literal;
    }
    return true;
}
