/* Arithmetic on sparse tensors. */
#include "compose/formula.h"
#include "compose/indexing.h"
#include "compose/row_splits.h"
#include "compose/search.h"
#include "compose/subsets.h"
#include "registry/common.h"
#include "registry/tensorflow/sparse_tensor.h"

/* Two tensors on the indices that either has. Where one has no entry, its value is 0. */
typedef struct Overlay {
    Sparse both;
    Value x, y, counts;
} Overlay;

static Overlay overlay(Builder *b, Op *op)
{
    Sparse x = sparse_input(b, op, 0, 1), y = sparse_input(b, op, 3, 1);
    y.shape = ir_ensure_shape(b, y.shape, x.shape->shape);
    ir_check(b, ir_eq(b, x.shape, y.shape), "the shapes differ");
    Value indices = ir_concat(b, (Value[]){x.indices, y.indices}, 2, 0);
    Distinct d = find_distinct(b, indices, 0, BY_VALUE);
    Value zeros = ir_full(b, x.values->type, d.firsts->shape, 0);
    Dim count = dim_of(x.values, 0);
    Overlay o = {x, .counts = d.counts};
    o.both.indices = ir_take(b, indices, 0, d.firsts);
    o.x = ir_put(b, OP_SELECT, zeros, 0, ir_slice_axis(b, d.ids, 0, DIM(0), count), x.values);
    Value ids_of_y = ir_slice_axis(b, d.ids, 0, count, dim_of(y.values, 0));
    o.y = ir_put(b, OP_SELECT, zeros, 0, ids_of_y, y.values);
    return o;
}

/* Only a sum of two entries can fall below the threshold. */
static void lower_add(Builder *b, Op *op)
{
    Overlay o = overlay(b, op);
    Value sum = o.both.values = ir_add(b, o.x, o.y), threshold = input_of_rank(op, 6, 0);
    Value stays = FORMULA(b, "o.counts == 1 || threshold <= abs(sum)", o.counts, threshold, sum);
    set_sparse_output(op, 0, 1, sparse_take(b, o.both, true_positions(b, stays)));
}

static void lower_extreme(Builder *b, Op *op)
{
    Overlay o = overlay(b, op);
    set_output(op, 0, o.both.indices);
    set_output(op, 1, ir_binary(b, (Opcode)op->def->tag, o.x, o.y));
}

/* The dense operand broadcasts to the sparse one's shape, which clamping does for an axis of 1. */
static void lower_with_dense(Builder *b, Op *op)
{
    Sparse s = sparse_input(b, op, 0, 1);
    Value dense = input(op, 3), columns[MAX_RANK];
    Pick picks[MAX_RANK];
    int skipped = s.rank - rank_of(dense);
    if (skipped < 0)
        ir_fail(b, "the dense operand's rank is above the sparse one's");
    check_within_shape(b, s);
    for (int axis = 0; axis < rank_of(dense) && !ir_failed(b); axis++) {
        Value size = ir_dim(b, TYPE_I64, dim_of(dense, axis));
        Value wanted = component(b, s.shape, skipped + axis);
        ir_check(b, FORMULA(b, "size == 1 || size == wanted", size, wanted),
                 "the dense operand does not broadcast to the sparse one");
        columns[axis] = component(b, s.indices, skipped + axis);
        picks[axis] = (Pick){NONE, axis};
    }
    if (ir_failed(b))
        return;
    Value other = ir_gather(b, dense, picks, columns, s.values->shape);
    if (op->def->tag == OP_DIV)
        check_divisor(b, s.values, other);
    set_output(op, 0, ir_binary(b, (Opcode)op->def->tag, s.values, other));
}

/* The sum or the maximum of the values that share an id, and 0 for an id that none has. */
static Value reduce_groups(Builder *b, Opcode combine, Value values, Value ids, Dim count)
{
    Value start = ir_full(b, values->type, SHAPE(count), 0);
    if (combine == OP_MAX)
        start = ir_put(b, OP_SELECT, start, 0, ids, values);
    return ir_put(b, combine, start, 0, ids, values);
}

/* The entries as the result indexes them. Its rank may be 0. */
static Sparse without_reduced_axes(Builder *b, Op *op)
{
    Sparse s = sparse_input(b, op, 0, 1);
    AxisSet axes = const_axes(op, 3, s.rank);
    bool keeps_axes = attr_bool(op, "keep_dims", false);
    check_within_shape(b, s);
    Value columns[MAX_RANK + 1] = {ir_slice_axis(b, s.indices, 1, DIM(0), DIM(0))};
    Value sizes[MAX_RANK + 1] = {ir_slice_axis(b, s.shape, 0, DIM(0), DIM(0))};
    int rank = 0;
    for (int axis = 0; axis < s.rank; axis++) {
        bool is_reduced = axes & AXIS(axis);
        if (is_reduced && !keeps_axes)
            continue;
        Value column = ir_slice_axis(b, s.indices, 1, DIM(axis), DIM(1));
        columns[++rank] = is_reduced ? ir_full(b, TYPE_I64, column->shape, 0) : column;
        sizes[rank] = is_reduced ? ir_full(b, TYPE_I64, SHAPE(DIM(1)), 1)
                                 : ir_slice_axis(b, s.shape, 0, DIM(axis), DIM(1));
    }
    s.indices = ir_concat(b, columns, rank + 1, 1);
    s.shape = ir_concat(b, sizes, rank + 1, 0);
    s.rank = rank;
    return s;
}

static void lower_reduce(Builder *b, Op *op)
{
    Sparse s = without_reduced_axes(b, op);
    Shape shape = SCALAR;
    for (int axis = 0; axis < s.rank; axis++)
        shape_push(&shape, data_size(op, component(b, s.shape, axis)));
    Value ids = merged_coordinates(b, s, 0, s.rank);
    Value flat = reduce_groups(b, (Opcode)op->def->tag, s.values, ids, shape_count(shape));
    set_output(op, 0, ir_reshape(b, flat, shape));
}

static void lower_reduce_to_sparse(Builder *b, Op *op)
{
    Sparse s = without_reduced_axes(b, op);
    Distinct d = find_distinct(b, merged_coordinates(b, s, 0, s.rank), 0, BY_VALUE);
    s.values = reduce_groups(b, (Opcode)op->def->tag, s.values, d.ids, dim_of(d.firsts, 0));
    s.indices = ir_take(b, s.indices, 0, d.firsts);
    set_sparse_output(op, 0, 1, s);
}

/* Over the last axis. As in TensorFlow, the results are in row-major order, whatever
 * the input's. */
static void lower_softmax(Builder *b, Op *op)
{
    Sparse s = sparse_reordered(b, sparse_input(b, op, 0, 1));
    if (s.rank < 2)
        ir_fail(b, "the sparse tensor must have rank 2 or more");
    Value x = ir_widen(b, s.values), row = merged_coordinates(b, s, 0, s.rank - 1);
    Value first = ir_sub(b, ir_iota(b, TYPE_I64, x->shape, 0), places_of_ids(b, row));
    Value largest = ir_take(b, ir_put(b, OP_MAX, x, 0, first, x), 0, first);
    Value powers = FORMULA(b, "exp(x - largest)", x, largest);
    Value sums = reduce_groups(b, OP_ADD, powers, first, dim_of(x, 0));
    set_output(op, 0, ir_convert(b, ir_div(b, powers, ir_take(b, sums, 0, first)), s.values->type));
}

const OpDef sparse_math_ops[] = {
    {"SparseAdd", lower_add, .inputs = 7, .outputs = "sum_indices sum_values sum_shape"},
    {"SparseDenseCwiseAdd", lower_with_dense, OP_ADD, .inputs = 4},
    {"SparseDenseCwiseDiv", lower_with_dense, OP_DIV, .inputs = 4},
    {"SparseDenseCwiseMul", lower_with_dense, OP_MUL, .inputs = 4},
    {"SparseReduceMax", lower_reduce, OP_MAX, .inputs = 4, .const_inputs = IN(3)},
    {"SparseReduceMaxSparse", lower_reduce_to_sparse, OP_MAX, .inputs = 4,
     .outputs = SPARSE_OUTPUTS, .const_inputs = IN(3)},
    {"SparseReduceSum", lower_reduce, OP_ADD, .inputs = 4, .const_inputs = IN(3)},
    {"SparseReduceSumSparse", lower_reduce_to_sparse, OP_ADD, .inputs = 4,
     .outputs = SPARSE_OUTPUTS, .const_inputs = IN(3)},
    {"SparseSoftmax", lower_softmax, .inputs = 3},
    {"SparseSparseMaximum", lower_extreme, OP_MAX, .inputs = 6,
     .outputs = "output_indices output_values"},
    {"SparseSparseMinimum", lower_extreme, OP_MIN, .inputs = 6,
     .outputs = "output_indices output_values"},
    {0},
};
