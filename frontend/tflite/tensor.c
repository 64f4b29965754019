/* A tensor's type, quantisation and elements. */
#include "frontend/tflite/reader.h"

#include <inttypes.h>
#include <string.h>

enum { SHAPE_FIELD, TYPE, BUFFER, NAME, QUANTIZATION, IS_VARIABLE, SPARSITY, EXTERNAL_BUFFER = 10 };

static DataType type_of(FlatTable tensor)
{
    static const DataType types[] = {
        DT_FLOAT,    DT_HALF,     DT_INT32,     DT_UINT8,  DT_INT64,  DT_STRING,
        DT_BOOL,     DT_INT16,    DT_COMPLEX64, DT_INT8,   DT_DOUBLE, DT_COMPLEX128,
        DT_UINT64,   DT_RESOURCE, DT_VARIANT,   DT_UINT32, DT_UINT16, DT_INT4,
        DT_BFLOAT16, DT_INT2,     DT_UINT4,     DT_FLOAT8, DT_FLOAT8,
    };
    uint64_t number = flat_unsigned(tensor, TYPE, 1);
    return number < COUNT_OF(types) ? types[number] : DT_INVALID;
}

/* A model of over 2 GB keeps its buffers after the FlatBuffer. Buffer 0 is always empty. */
static Bytes content_of(TfliteReader *r, FlatTable tensor)
{
    enum { DATA, OFFSET, SIZE };
    int64_t index = (int64_t)flat_unsigned(tensor, BUFFER, 4);
    if (!index)
        return (Bytes){""};
    FlatTable buffer = flat_table_at(r->buffers, index, "buffer");
    uint64_t offset = flat_unsigned(buffer, OFFSET, 8);
    return offset > 1 ? flat_range(r->in, offset, flat_unsigned(buffer, SIZE, 8))
                      : flat_bytes(buffer, DATA);
}

static GraphTensor stored_tensor(TfliteReader *r, FlatTable tensor)
{
    FlatVector sizes = flat_vector(tensor, SHAPE_FIELD, 4);
    GraphTensor stored = {type_of(tensor), {sizes.count, flat_ints(sizes)}, content_of(r, tensor)};
    stored.is_packed = true;
    stored.is_mapped = r->in->file.is_mapped;
    for (int axis = 0; axis < sizes.count; axis++)
        if (stored.shape.sizes[axis] < -1 || (stored.content.size && stored.shape.sizes[axis] < 0))
            flat_fail(r->in, "tensor '%s' has a negative size", flat_string(tensor, NAME));
    return stored;
}

/* The scales and zero points of blocks are tensors of their own, with the blocks on the
 * last axis. */
static void read_blocks(TfliteReader *r, FlatVector tensors, FlatTable details, Encoding *encoding)
{
    enum { SCALES, ZERO_POINTS, BLOCK_SIZE };
    const GraphTensor **parts[] = {&encoding->scales, &encoding->zero_points};
    for (int field = SCALES; field <= ZERO_POINTS; field++) {
        int64_t index = flat_signed(details, field, 4);
        if (field == ZERO_POINTS && index <= 0)
            continue;
        GraphTensor part = stored_tensor(r, flat_table_at(tensors, index, "tensor"));
        *parts[field] = COPY_ARRAY(r->arena, &part, 1);
    }
    encoding->block = flat_signed(details, BLOCK_SIZE, 4);
    encoding->axis = -1;
    if (encoding->block < 1)
        flat_fail(r->in, "a block of quantised numbers is empty");
}

static const GraphTensor *vector_tensor(TfliteReader *r, FlatVector vector, DataType type)
{
    int64_t count = vector.count;
    GraphTensor tensor = {type, {count != 1, COPY_ARRAY(r->arena, &count, 1)}};
    tensor.content = flat_range(r->in, vector.at, (uint64_t)(count * vector.width));
    return count ? COPY_ARRAY(r->arena, &tensor, 1) : NULL;
}

static const Encoding *read_encoding(TfliteReader *r, FlatVector tensors, FlatTable tensor)
{
    enum { SCALE = 2, ZERO_POINT, DETAILS_KIND, DETAILS, QUANTIZED_DIMENSION };
    enum { CUSTOM_DETAILS = 1, BLOCKWISE };
    Encoding *encoding = NEW(r->arena, Encoding);
    encoding->type = type_of(tensor);
    FlatTable parameters = flat_table(tensor, QUANTIZATION);
    uint64_t kind = flat_unsigned(parameters, DETAILS_KIND, 1);
    if (!data_type_is_integer(encoding->type))
        return encoding;
    if (kind == BLOCKWISE) {
        read_blocks(r, tensors, flat_table(parameters, DETAILS), encoding);
    } else if (kind) {
        diag_fail(r->in->diag, "%s: tensor '%s' has a kind of quantisation that is not supported",
                  r->model->path, flat_string(tensor, NAME));
        diag_hint(r->in->diag, "quantise it per tensor, per channel or per block");
    } else {
        FlatVector scales = flat_vector(parameters, SCALE, 4);
        bool is_unset = scales.count == 1 && flat_floats(scales)[0] == 0;
        encoding->scales = is_unset ? NULL : vector_tensor(r, scales, DT_FLOAT);
        encoding->zero_points = vector_tensor(r, flat_vector(parameters, ZERO_POINT, 8), DT_INT64);
        encoding->axis = flat_signed(parameters, QUANTIZED_DIMENSION, 4);
    }
    return encoding;
}

/* The interpreter fills a variable with zeros, or one of int8 with its zero point. */
static void fill_variable(GraphTensor *value, const Encoding *encoding)
{
    bool has_zero_point = value->type == DT_INT8 && encoding->scales && encoding->zero_points &&
                          encoding->zero_points->content.size;
    value->is_abridged = true;
    value->content = has_zero_point ? (Bytes){encoding->zero_points->content.data, 1} : (Bytes){""};
}

FileTensor tflite_read_tensor(TfliteReader *r, FlatVector tensors, int64_t index)
{
    FlatTable table = flat_table_at(tensors, index, "tensor");
    GraphTensor value = stored_tensor(r, table);
    FileTensor tensor = {flat_string(table, NAME), read_encoding(r, tensors, table), value.shape};
    tensor.is_variable = flat_unsigned(table, IS_VARIABLE, 1);
    if (flat_unsigned(table, EXTERNAL_BUFFER, 4)) {
        diag_fail(r->in->diag, "%s: tensor '%s' lies in another file, which is not supported",
                  r->model->path, tensor.name);
        diag_hint(r->in->diag, "export the model with its weights inside");
    }
    if (tensor.is_variable)
        fill_variable(&value, tensor.encoding);
    else if (flat_has(table, SPARSITY) && !diag_failed(r->in->diag))
        value.places = tflite_sparse_places(flat_table(table, SPARSITY), value.shape,
                                            tensor_stored_count(&value));
    if (tensor.is_variable || value.places || value.content.size || !graph_shape_count(value.shape))
        tensor.value = COPY_ARRAY(r->arena, &value, 1);
    return tensor;
}
