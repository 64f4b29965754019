/* A product whose weights have a scale for each block of the depth. Each block has sums of its own,
 * which are scaled once and added to the tile's, so the steps multiply by no scale. Where the
 * inputs are integers too, so are a block's sums, and a zero point costs one subtraction
 * from each. */
#include "base/integer.h"
#include "codegen/kernels/product.h"
#include "codegen/kernels/product_prefetch.h"
#include "codegen/llvm/dot.h"

static bool has_integer_blocks(const Product *p)
{
    return p->hero->in_count == PRODUCT_OPERANDS;
}

static void declare_block_sums(Product *p, TileSums sums)
{
    Emitter *e = p->e;
    bool has_halves = p->step.instruction == DOT_PAIRS_OR_BYTES;
    Type type = has_halves ? TYPE_I16 : has_integer_blocks(p) ? TYPE_I32 : p->type;
    for (int v = 0; v < p->vectors; v++) {
        Reg zeros =
            LLVMConstNull(with_lanes(register_type(e, type), sum_lanes(p, v) << has_halves));
        for (int r = 0; r < p->rows.size; r++)
            sums[r][v] = variable(e, zeros);
    }
}

static Reg row_parameter(Product *p, ProductOperand which, int row, Dim block)
{
    use_lanes(p->e, 1);
    return element_at(p->e, p->hero->in[which], SHAPE(dim_add(p->rows.first, DIM(row)), block));
}

static void add_block(Product *p, TileSums sums, Dim block, Dim depth)
{
    Emitter *e = p->e;
    for (int at = 0; at < p->rows.size * p->vectors; at++) {
        int r = at / p->vectors, v = at % p->vectors;
        Reg sum = get(e, sums[r][v]), total = p->sums[0][r][v];
        Reg scale = load_block_parameter(p, PRODUCT_SCALES, depth, v, p->type);
        if (has_integer_blocks(p)) {
            sum = p->step.instruction == DOT_PAIRS_OR_BYTES ? add_neighbours(e, sum) : sum;
            Reg zeros = load_block_parameter(p, PRODUCT_ZEROS, depth, v, TYPE_I32);
            Reg excess = emit_binary(e, OP_MUL, TYPE_I32,
                                     row_parameter(p, PRODUCT_ROW_SUMS, r, block), zeros);
            sum = emit_convert(e, emit_binary(e, OP_SUB, TYPE_I32, sum, excess), TYPE_I32, p->type);
            scale = emit_binary(e, OP_MUL, p->type, scale,
                                row_parameter(p, PRODUCT_ROW_SCALES, r, block));
        }
        set(e, total, emit_multiply_add(e, p->type, sum, scale, get(e, total)));
    }
}

void accumulate_blocks(Product *p)
{
    enum { UNROLLED_STEPS = 4 };
    Emitter *e = p->e;
    Reg pointers[MAX_ROWS];
    for (int r = 0; r < p->rows.size; r++)
        pointers[r] = row_pointer(p, r, SCALAR);
    Dim blocks = has_integer_blocks(p) ? dim_of(p->hero->in[PRODUCT_ROW_SUMS], 1)
                                       : dim_of(p->hero->in[PRODUCT_SCALES], 0);
    Dim length = dim_div(p->shape.depth, blocks), step = DIM(step_depth(p->step));
    int unroll = p->rows.size > 1 ? 1 : UNROLLED_STEPS;
    FOR (e, block, blocks) {
        Dim depth = dim_mul(block.at, length);
        TileSums sums;
        declare_block_sums(p, sums);
        FOR_TILES (e, k, NULL, dim_div(length, step), unroll, REMAINDER_SMALLER) {
            for (int i = 0; i < k.size; i++) {
                Dim first = dim_add(depth, dim_mul(dim_add(k.first, DIM(i)), step));
                emit_prefetches(p, (Span){first, dim_add(first, step)});
                accumulate_step(p, sums, pointers, DIM(0), first);
            }
        }
        prefetch_block_parameters(p, depth);
        add_block(p, sums, block.at, depth);
    }
}
