/* Counting values into bins. */
#include "compose/formula.h"
#include "compose/indexing.h"
#include "compose/row_splits.h"
#include "registry/op.h"

/* Each value adds its weight to its bin in its row, of `rows` rows. Empty weights count as ones,
 * and a value past the last bin is dropped. The size and the weights are the op's last
 * two inputs. */
static Value count_bins(Builder *b, Op *op, Value values, Value row, Dim rows)
{
    Dim size = scalar_size_input(op, op->input_count - 2);
    Value weights = input(op, op->input_count - 1);
    ir_require_at_most(b, DIM(0), size, "the size must not be negative");
    ir_check(b, FORMULA(b, "values >= 0", values), "a value is negative");
    bool is_binary = attr_bool(op, "binary_output", false);
    if (is_binary || dim_is(shape_count(weights->shape), 0))
        weights = ir_full(b, weights->type, values->shape, 1);
    weights = ir_ensure_shape(b, weights, values->shape);
    Value zeros = ir_full(b, weights->type, SHAPE(rows, size), 0);
    return ir_scatter(b, is_binary ? OP_SELECT : OP_ADD, zeros,
                      (const Pick[]){{NONE, 0}, {NONE, 1}}, (const Value[]){row, values}, weights);
}

static Value count_in_one_row(Builder *b, Op *op, Value values)
{
    return ir_flatten(b, count_bins(b, op, values, ir_int(b, TYPE_I32, 0), DIM(1)));
}

static void lower_bincount(Builder *b, Op *op)
{
    set_output(op, 0, count_in_one_row(b, op, input(op, 0)));
}

static void lower_dense_bincount(Builder *b, Op *op)
{
    if (rank_of(input(op, 0)) < 2) {
        lower_bincount(b, op);
        return;
    }
    Value values = input_of_rank(op, 0, 2);
    Dim rows = dim_of(values, 0);
    set_output(op, 0, count_bins(b, op, values, positions_along(b, TYPE_I32, rows, 0, 2), rows));
}

static void lower_sparse_bincount(Builder *b, Op *op)
{
    Value indices = input_of_rank(op, 0, 2), values = input_of_rank(op, 1, 1);
    Value dense_shape = input_of_rank(op, 2, 1), zero = ir_int(b, TYPE_I32, 0);
    if (dim_is(dim_of(dense_shape, 0), 1)) {
        set_output(op, 0, count_in_one_row(b, op, values));
        return;
    }
    ir_require_equal(b, dim_of(dense_shape, 0), DIM(2), "the sparse tensor must have rank 1 or 2");
    Dim rows = data_size(op, ir_take(b, dense_shape, 0, zero));
    Value row = ir_ensure_shape(b, ir_take(b, indices, 1, zero), values->shape);
    check_indices(b, row, rows);
    set_output(op, 0, count_bins(b, op, values, row, rows));
}

static void lower_ragged_bincount(Builder *b, Op *op)
{
    Value splits = input_of_rank(op, 0, 1), values = input_of_rank(op, 1, 1);
    check_splits(b, splits, dim_of(values, 0));
    Value row = ids_of_splits(b, splits, dim_of(values, 0));
    set_output(op, 0, count_bins(b, op, values, row, dim_sub(dim_of(splits, 0), DIM(1))));
}

static void lower_histogram(Builder *b, Op *op)
{
    Value x = input(op, 0), range = ir_ensure_shape(b, input(op, 1), SHAPE(DIM(2)));
    Dim count = scalar_size_input(op, 2);
    ir_require_at_most(b, DIM(1), count, "nbins must be positive");
    x = ir_flatten(b, x);
    Value low = ir_slice_axis(b, range, 0, DIM(0), DIM(1));
    Value high = ir_slice_axis(b, range, 0, DIM(1), DIM(1));
    Value bins = ir_dim(b, TYPE_F64, count);
    Formulas f = FORMULAS(b, x, low, high, bins);
    ir_check(b, compute(&f, "low < high"), "the range must rise");
    ir_check(b, compute(&f, "x == x"), "a value is NaN");
    Value bin = compute(&f, "step = float64(high) / bins - float64(low) / bins;"
                            "int32(min((float64(max(x, low)) - float64(low)) / step, bins - 1))");
    Type type = attr_type(op, "dtype", DT_INT32);
    Value ones = ir_full(b, type, x->shape, 1);
    set_output(op, 0, ir_put(b, OP_ADD, ir_full(b, type, SHAPE(count), 0), 0, bin, ones));
}

const OpDef histogram_ops[] = {
    {"Bincount", lower_bincount, .inputs = 3, .size_inputs = IN(1)},
    {"DenseBincount", lower_dense_bincount, .inputs = 3, .size_inputs = IN(1)},
    {"HistogramFixedWidth", lower_histogram, .inputs = 3, .size_inputs = IN(2)},
    {"RaggedBincount", lower_ragged_bincount, .inputs = 4, .size_inputs = IN(2)},
    {"SparseBincount", lower_sparse_bincount, .inputs = 5, .size_inputs = IN(3)},
    {0},
};
