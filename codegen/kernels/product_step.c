/* One step of a tile along the depth: load a few vectors of weights, decode them, and multiply each
 * by a run of inputs from each row. A lane is a column, and holds that column's whole run:
 *
 *     weights   | w0 w1 w2 w3 | w0 w1 w2 w3 | ...     of columns 0, 1, ...
 *     inputs    | x0 x1 x2 x3 | x0 x1 x2 x3 | ...     of one row, repeated
 *
 * So integer instructions fit the same tile as floats, whose run is one. */
#include "base/integer.h"
#include "codegen/kernels/product.h"
#include "codegen/llvm/dot.h"

static Reg as_vector_of(Emitter *e, Reg x, Type type, int count)
{
    return LLVMBuildBitCast(e->builder, x, with_lanes(memory_type(e, type), count), "");
}

/* `lanes` integers of `bytes` each, from any address. */
static Reg load_words(Emitter *e, Reg address, int bytes, int lanes)
{
    LLVMTypeRef word = LLVMIntTypeInContext(e->context, 8 * (unsigned)bytes);
    Reg words = LLVMBuildLoad2(e->builder, with_lanes(word, lanes), address, "");
    LLVMSetAlignment(words, 1);
    return words;
}

static Reg load_weights(Product *p, Dim depth, int vector)
{
    Emitter *e = p->e;
    use_lanes(e, sum_lanes(p, vector));
    if (p->weights->op != OP_PACK) {
        Shape index = result_index(p, 0, vector_columns(p, vector));
        return element_at(e, p->weights, shape_with(index, index.rank - 2, depth));
    }
    Reg panels = pointer_to(e, p->weights);
    Dim offset = dim_div(panel_offset(p, depth, DIM(0)), DIM(1 + p->step.has_nibbles));
    offset = dim_add(offset, DIM(vector * p->lanes * p->step.run));
    if (p->step.run == 1)
        return load_at(e, panels, p->weights->type, dim_add(offset, e->lanes.index));
    Reg words = load_words(e, address_at(e, panels, TYPE_U8, offset), p->step.run, p->lanes);
    return p->lanes == 1 ? words : as_vector_of(e, words, TYPE_U8, p->lanes * p->step.run);
}

static Dim block_parameter_offset(const Product *p, Value matrix, Dim depth, int vector)
{
    Dim blocks = dim_of(matrix, 0);
    Dim block = dim_is(blocks, 1) ? DIM(0) : dim_div(depth, dim_div(p->shape.depth, blocks));
    Dim panel = dim_add(dim_div(p->columns.first, DIM(p->lanes)), DIM(vector));
    return index_offset(SHAPE(DIM(0), p->group, panel, block, DIM(0)), packed_shape(matrix));
}

Reg load_block_parameter(Product *p, ProductOperand which, Dim depth, int vector, Type type)
{
    Emitter *e = p->e;
    Value matrix = p->hero->in[which];
    use_lanes(e, sum_lanes(p, vector));
    if (matrix->op != OP_PACK)
        return emit_convert(e, element_at(e, matrix, SHAPE(DIM(0), DIM(0))), matrix->type, type);
    Dim offset = dim_add(block_parameter_offset(p, matrix, depth, vector), e->lanes.index);
    return emit_convert(e, load_at(e, pointer_to(e, matrix), matrix->type, offset), matrix->type,
                        type);
}

void prefetch_block_parameters(Product *p, Dim depth)
{
    for (int which = PRODUCT_ZEROS; which <= PRODUCT_SCALES; which++) {
        Value matrix = p->hero->in[which];
        for (int v = 0; v < p->vectors && matrix->op == OP_PACK && p->lanes > 1; v++) {
            Dim next = block_parameter_offset(p, matrix, depth, v + p->vectors);
            prefetch(p->e, address_at(p->e, pointer_to(p->e, matrix), matrix->type, next),
                     p->rows.size == 1 ? FIRST_CACHE : SECOND_CACHE);
        }
    }
}

/* The type in which integer weights are decoded. Integers of 16 bits let NEON multiply
 * them long. */
static Type decoding_type(const Product *p)
{
    if (p->step.run > 2)
        return TYPE_I8;
    bool is_short = p->input->type == TYPE_I16 && p->lanes > 1 && type_bytes(p->weights->type) == 1;
    return is_short ? TYPE_I16 : TYPE_I32;
}

static Reg each_repeated(Emitter *e, Reg x, int times)
{
    int picks[MAX_LANES], count = lanes_of(x) * times;
    for (int i = 0; i < count; i++)
        picks[i] = i / times;
    return lanes_of(x) == 1 || times == 1 ? x : shuffle(e, x, NULL, picks, count);
}

static Reg decode_weights(Product *p, Reg stored, int half, Dim depth, int vector)
{
    Emitter *e = p->e;
    Type from = p->weights->type, type = decoding_type(p);
    if (!type_is(from, CLASS_INTEGER) || type_bytes(from) > 2)
        return emit_convert(e, stored, from, p->type);
    if (p->step.instruction == DOT_SPLIT_QUADS)
        return stored;
    Reg w = emit_convert(e, stored, p->step.has_nibbles ? TYPE_U8 : from, type);
    if (p->step.has_nibbles) {
        w = half ? LLVMBuildLShr(e->builder, w, int_like(e, w, 4), "")
                 : emit_binary(e, OP_AND, type, w, int_like(e, w, 15));
        w = from == TYPE_I8 ? emit_binary(e, OP_SUB, type, w, int_like(e, w, 8)) : w;
    }
    if (p->hero->in_count > PRODUCT_ZEROS && p->hero->in_count < PRODUCT_OPERANDS) {
        if (type_is(p->hero->in[PRODUCT_ZEROS]->type, CLASS_FLOAT)) {
            w = emit_convert(e, w, type, p->type);
            type = p->type;
        }
        Reg zeros = load_block_parameter(p, PRODUCT_ZEROS, depth, vector, type);
        w = emit_binary(e, OP_SUB, type, w, each_repeated(e, zeros, p->step.run));
    }
    bool has_integer_blocks = p->hero->in_count == PRODUCT_OPERANDS;
    return p->step.run > 1 || has_integer_blocks ? w : emit_convert(e, w, type, p->type);
}

static Reg load_inputs(Product *p, Reg row, Dim k)
{
    Emitter *e = p->e;
    Type type = p->input->type;
    use_lanes(e, 1);
    if (p->step.run == 1)
        return load_at(e, row, type, dim_mul(k, p->run_stride));
    return load_words(e, address_at(e, row, type, k), p->step.run * type_bytes(type), 1);
}

static Reg multiply_add(Product *p, Reg sum, Reg x, Reg weights)
{
    Emitter *e = p->e;
    bool has_integer_blocks = p->hero->in_count == PRODUCT_OPERANDS;
    if (p->step.run == 1) {
        Type type = has_integer_blocks ? TYPE_I32 : p->type;
        if (p->input->type == TYPE_I16)
            x = splat(e, x, lanes_of(weights));
        x = emit_convert(e, x, p->input->type, type);
        return add_product(e, type, sum, x, weights, p->skips_holes);
    }
    x = splat(e, x, p->lanes);
    if (!has_integer_blocks)
        return emit_dot(e, p->step.instruction, sum, x, weights);
    /* Here the weights are what has no sign. */
    if (p->step.instruction == DOT_PAIRS_OR_BYTES)
        return emit_binary(e, OP_ADD, TYPE_I16, sum, multiply_byte_pairs(e, weights, x));
    bool is_mixed = p->step.instruction == DOT_MIXED_QUADS;
    return emit_dot(e, p->step.instruction, sum, is_mixed ? weights : x, is_mixed ? x : weights);
}

/* smmla keeps a square of sums in each register. Rows [a0 a1 a2 a3] and [b0 b1 b2 b3] become
 * [a0 a1 b0 b1] and [a2 a3 b2 b3], and the same exchange brings them back. */
void reorder_sums(Product *p, TileSums sums)
{
    Emitter *e = p->e;
    for (int r = 0; r < p->rows.size && p->step.instruction == DOT_SIGNED_OCTETS; r += 2) {
        for (int v = 0; v < p->vectors; v++) {
            Reg upper = get(e, sums[r][v]), lower = get(e, sums[r + 1][v]);
            set(e, sums[r][v], shuffle(e, upper, lower, (int[]){0, 1, 4, 5}, 4));
            set(e, sums[r + 1][v], shuffle(e, upper, lower, (int[]){2, 3, 6, 7}, 4));
        }
    }
}

static void add_squares(Product *p, TileSums sums, const Reg *pointers, const Reg *weights, Dim k)
{
    Emitter *e = p->e;
    for (int r = 0; r < p->rows.size; r += 2) {
        Reg upper = load_inputs(p, pointers[r], k);
        Reg lower = load_inputs(p, pointers[min_int(r + 1, p->rows.size - 1)], k);
        Reg x = shuffle(e, upper, lower, (int[]){0, 1}, 2);
        for (int at = 0; at < 2 * p->vectors; at++) {
            Reg sum = sums[r + at % 2][at / 2],
                columns = lane_range(e, weights[at / 2], at % 2 * 16, 16);
            set(e, sum, emit_dot(e, DOT_SIGNED_OCTETS, get(e, sum), x, columns));
        }
    }
}

static void add_rows(Product *p, TileSums sums, const Reg *pointers, const Reg *weights, Dim k)
{
    for (int r = 0; r < p->rows.size; r++) {
        Reg x = load_inputs(p, pointers[r], k);
        for (int v = 0; v < p->vectors; v++)
            set(p->e, sums[r][v], multiply_add(p, get(p->e, sums[r][v]), x, weights[v]));
    }
}

void accumulate_step(Product *p, TileSums sums, const Reg *pointers, Dim depth, Dim k)
{
    Reg stored[MAX_VECTORS], weights[MAX_VECTORS];
    for (int v = 0; v < p->vectors; v++)
        stored[v] = load_weights(p, dim_add(depth, k), v);
    for (int half = 0; half <= p->step.has_nibbles; half++) {
        for (int v = 0; v < p->vectors; v++)
            weights[v] = decode_weights(p, stored[v], half, dim_add(depth, k), v);
        (p->step.instruction == DOT_SIGNED_OCTETS ? add_squares : add_rows)(
            p, sums, pointers, weights, dim_add(k, DIM(half * p->step.run)));
    }
}
