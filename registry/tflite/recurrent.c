/* Recurrent layers, whose states are variables among their inputs. Those that are all integers
 * compute in floats, and round their state as the file stores it. */
#include "compose/recurrent.h"
#include "compose/indexing.h"
#include "registry/tflite/weights.h"

#include <math.h>

/* Where one direction of a layer has its inputs. */
typedef struct Direction {
    int weights; /* the first of those that TFLite lists in one order for every LSTM, or RNN */
    int state, auxiliary_weights;
    bool is_reversed;
} Direction;

/* From an LSTM's `weights`. The gates come in LstmGate's order; a peephole for all but the
 * candidate. */
enum { RECURRENT = 4, PEEPHOLES = 8, BIASES = 11, PROJECTION = 15, PROJECTION_BIAS, NORMS = 19 };

/* A bias of int32 has a scale too. */
static Value optional_reals(Builder *b, Op *op, int index)
{
    if (!has_input(op, index))
        return NULL;
    Value x = wide_input(b, op, index);
    return type_is(x->type, CLASS_FLOAT) ? x : dequantize(b, x, input_quantization(b, op, index));
}

/* A vector stands for a diagonal matrix. */
static Weights matrix_input(Builder *b, Op *op, int index)
{
    if (rank_of(input(op, index)) != 1)
        return weights_input(b, op, index, 2, 0);
    Value diagonal = optional_reals(b, op, index);
    Value row = positions_along(b, TYPE_I32, dim_of(diagonal, 0), 0, 2);
    Value column = positions_along(b, TYPE_I32, dim_of(diagonal, 0), 1, 2);
    return (Weights){FORMULA(b, "row == column ? diagonal : 0", diagonal, row, column)};
}

static Value joined_matrices(Builder *b, Op *op, int first, int count)
{
    Weights parts[LSTM_GATES];
    for (int i = 0; i < count; i++)
        parts[i] = matrix_input(b, op, first + i);
    return weights_as_reals(b, weights_side_by_side(b, parts, count));
}

/* Without weights for its input gate, an LSTM couples that to its forget gate. */
static int first_gate(const Op *op, CellKind kind, Direction d)
{
    return kind == CELL_LSTM && !has_input(op, d.weights);
}

static void read_gates(Builder *b, Op *op, Direction d, RecurrentLayer *layer)
{
    static const LstmGate peeping[] = {GATE_INPUT, GATE_FORGET, GATE_OUTPUT};
    CellOptions *cell = &layer->cell;
    int first = first_gate(op, CELL_LSTM, d);
    cell->coupling = first ? INPUT_FROM_FORGET : UNCOUPLED;
    bool is_normalized =
        d.auxiliary_weights == NONE && has_input(op, d.weights + NORMS + GATE_FORGET);
    Value biases[LSTM_GATES];
    for (int gate = first; gate < LSTM_GATES; gate++) {
        cell->places[gate] = gate - first;
        biases[gate] = optional_reals(b, op, d.weights + BIASES + gate);
        if (!biases[gate])
            biases[gate] = ir_fail(b, "a gate has no bias");
        if (is_normalized) {
            cell->norm_scales[gate] = optional_reals(b, op, d.weights + NORMS + gate);
            cell->norm_offsets[gate] = biases[gate];
        }
    }
    for (int i = first; i < COUNT_OF(peeping); i++)
        cell->peepholes[peeping[i]] = optional_reals(b, op, d.weights + PEEPHOLES + i);
    layer->bias = is_normalized ? NULL : ir_concat(b, biases + first, LSTM_GATES - first, 0);
}

static RecurrentLayer read_lstm(Builder *b, Op *op, Direction d)
{
    int first = first_gate(op, CELL_LSTM, d);
    RecurrentLayer layer = {CELL_LSTM, usual_cell()};
    layer.cell.of_candidate = layer.cell.of_cell = attr_activation(b, op);
    layer.cell.norm_epsilon = 1e-8;
    layer.cell.cell_clip = attr_float(op, "cell_clip", 0);
    if (is_quantized_input(op, d.state + 1)) {
        double most = INT16_MAX * input_steps(b, op, d.state + 1).scale;
        layer.cell.cell_clip = layer.cell.cell_clip > 0 ? fmin(layer.cell.cell_clip, most) : most;
    }
    read_gates(b, op, d, &layer);
    layer.from_input = joined_matrices(b, op, d.weights + first, LSTM_GATES - first);
    layer.from_state = joined_matrices(b, op, d.weights + RECURRENT + first, LSTM_GATES - first);
    if (has_input(op, d.weights + PROJECTION)) {
        layer.projection = joined_matrices(b, op, d.weights + PROJECTION, 1);
        layer.projection_bias = optional_reals(b, op, d.weights + PROJECTION_BIAS);
        layer.projection_clip = attr_float(op, "proj_clip", 0);
    }
    return layer;
}

static RecurrentLayer read_rnn(Builder *b, Op *op, Direction d)
{
    RecurrentLayer layer = {CELL_PLAIN, .cell.of_candidate = attr_activation(b, op)};
    layer.from_input = joined_matrices(b, op, d.weights, 1);
    layer.from_state = joined_matrices(b, op, d.weights + 1, 1);
    layer.bias = optional_reals(b, op, d.weights + 2);
    return layer;
}

/* A state that is fed, and so no variable, starts afresh in each call. */
static void keep_state(Builder *b, Op *op, int index, Value value)
{
    if (input_is_variable(op, index))
        write_variable(
            op, index,
            stored_like_input(b, op, index, ir_reshape(b, value, input(op, index)->shape)));
}

static Value state_input(Builder *b, Op *op, int index, Dim batch, Dim size)
{
    Value state = real_input(b, op, index);
    ir_require_equal(b, shape_count(state->shape), dim_mul(batch, size),
                     "the file fixes the state's size, and with it the batch");
    return ir_reshape(b, state, SHAPE(batch, size));
}

/* x and the result have time first. `auxiliary` is more of x, with weights of its own, or NULL. */
static Value run_direction(Builder *b, Op *op, Direction d, Value x, Value auxiliary)
{
    CellKind kind = (CellKind)op->def->tag;
    RecurrentLayer layer = (kind == CELL_LSTM ? read_lstm : read_rnn)(b, op, d);
    int first = first_gate(op, kind, d), gates = (kind == CELL_LSTM ? LSTM_GATES : 1) - first;
    layer.is_reversed = d.is_reversed;
    if (auxiliary) {
        Value more = joined_matrices(b, op, d.auxiliary_weights + first, gates);
        layer.from_input = ir_concat(b, (Value[]){layer.from_input, more}, 2, 0);
        x = ir_concat(b, (Value[]){x, auxiliary}, 2, 2);
    }
    if (!auxiliary && !is_quantized_input(op, 0) && is_quantized_input(op, d.weights + first))
        layer.rounding = dynamic_range(op);
    if (is_quantized_input(op, d.state)) {
        layer.state_steps = input_quantization(b, op, d.state);
        layer.state_type = input(op, d.state)->type;
    }
    Dim batch = dim_of(x, 1), units = dim_div(dim_of(layer.from_state, 1), DIM(gates));
    RecurrentState state = {state_input(b, op, d.state, batch, dim_of(layer.from_state, 0))};
    if (kind == CELL_LSTM)
        state.cell = state_input(b, op, d.state + 1, batch, units);
    Value outputs = run_recurrent_layer(b, &layer, x, &state);
    keep_state(b, op, d.state, state.hidden);
    if (kind == CELL_LSTM)
        keep_state(b, op, d.state + 1, state.cell);
    return outputs;
}

static Direction only_direction(const Op *op)
{
    return (Direction){1, op->def->tag == CELL_LSTM ? 18 : 4, NONE};
}

/* From or to the layout that `time_major` names. */
static Value time_swapped(Builder *b, Op *op, Value x, bool is_usually_time_major)
{
    if (rank_of(x) != 3)
        return ir_fail(b, "a sequence must have rank 3, but has rank %d", rank_of(x));
    return attr_int(op, "time_major", is_usually_time_major) ? x : ir_move_axis(b, x, 0, 1);
}

static void lower_sequence(Builder *b, Op *op)
{
    Value x = time_swapped(b, op, real_input(b, op, 0), false);
    Value outputs = run_direction(b, op, only_direction(op), x, NULL);
    set_real_output(b, op, 0, time_swapped(b, op, outputs, false));
}

/* The oldest LSTM has one matrix for its input and its state, and shows its steps as outputs. */
static void lower_basic_lstm(Builder *b, Op *op)
{
    enum { X, HIDDEN, WEIGHTS, BIAS, CELL };
    Value parts[] = {real_input(b, op, X), NULL};
    parts[1] = real_input(b, op, HIDDEN);
    Value both = ir_concat(b, parts, 2, checked_axis(op, -1, rank_of(parts[0])));
    Value sums = ir_dot(b, both, joined_matrices(b, op, WEIGHTS, 1));
    sums = has_input(op, BIAS) ? ir_add(b, sums, optional_reals(b, op, BIAS)) : sums;
    CellOptions cell = usual_cell();
    cell.places[GATE_CANDIDATE] = 1;
    cell.places[GATE_FORGET] = 2;
    LstmStep step = lstm_step(b, sums, real_input(b, op, CELL), &cell);
    Value outputs[] = {step.hidden, step.cell, both, sums};
    for (int i = 0; i < COUNT_OF(outputs) && i < output_count(op); i++)
        set_real_output(b, op, i, outputs[i]);
    keep_state(b, op, HIDDEN, step.hidden);
    keep_state(b, op, CELL, step.cell);
}

static void lower_one_step(Builder *b, Op *op)
{
    if (attr_int(op, "kernel_type", 0)) {
        lower_basic_lstm(b, op);
        return;
    }
    Value x = ir_insert_axis(b, real_input(b, op, 0), 0);
    ir_require_equal(b, DIM(rank_of(x)), DIM(3), "the input must be a matrix");
    set_real_output(b, op, 0,
                    ir_drop_axes(b, run_direction(b, op, only_direction(op), x, NULL), AXIS(0)));
}

/* An auxiliary input without weights is what the backward direction reads. */
static void lower_bidirectional(Builder *b, Op *op)
{
    static const Direction of_lstm[] = {{1, 35, 40}, {18, 37, 44, true}};
    static const Direction of_rnn[] = {{1, 4, 10}, {5, 8, 11, true}};
    bool is_lstm = op->def->tag == CELL_LSTM;
    const Direction *directions = is_lstm ? of_lstm : of_rnn;
    int second_input = directions[0].auxiliary_weights - 1;
    Value x = time_swapped(b, op, real_input(b, op, 0), is_lstm), second = NULL, outputs[2];
    if (has_input(op, second_input))
        second = time_swapped(b, op, real_input(b, op, second_input), is_lstm);
    bool has_weights = has_input(op, directions[0].auxiliary_weights + is_lstm);
    for (int i = 0; i < 2; i++) {
        Value own = i && second && !has_weights ? second : x;
        outputs[i] = run_direction(b, op, directions[i], own, has_weights ? second : NULL);
        outputs[i] = time_swapped(b, op, outputs[i], is_lstm);
    }
    if (attr_int(op, "merge_outputs", 0))
        set_output(op, 0, ir_concat(b, outputs, 2, 2));
    else
        set_outputs(op, outputs, 2);
}

/* A low-rank filter over time: each feature's last few values are the state. The integer kernel
 * applies no activation. */
static void lower_svdf(Builder *b, Op *op)
{
    enum { X, OF_FEATURES, OF_TIME, BIAS, STATE };
    Value features = ir_dot(b, real_input(b, op, X), joined_matrices(b, op, OF_FEATURES, 1));
    Value of_time = weights_as_reals(b, weights_input(b, op, OF_TIME, 2, X));
    Dim batch = dim_of(features, 0), count = dim_of(of_time, 0), memory = dim_of(of_time, 1);
    int64_t rank = attr_int(op, "rank", 0);
    if (rank < 1)
        ir_fail(b, "its rank must be positive");
    Value state = state_input(b, op, STATE, batch, dim_mul(count, memory));
    state = ir_reshape(b, state, SHAPE(batch, count, memory));
    Value parts[] = {ir_slice_axis(b, state, 2, DIM(1), dim_sub(memory, DIM(1))), NULL};
    parts[1] = stored_like_input(b, op, STATE, ir_insert_axis(b, features, 2));
    if (is_quantized_input(op, STATE))
        parts[1] = dequantize(b, parts[1], input_quantization(b, op, STATE));
    state = ir_concat(b, parts, 2, 2);
    Shape grouped = SHAPE(batch, dim_div(count, DIM(rank)), dim_mul(memory, DIM(rank)));
    Value sums =
        ir_reduce_away(b, OP_ADD, ir_reshape(b, ir_mul(b, state, of_time), grouped), AXIS(2));
    sums = has_input(op, BIAS) ? ir_add(b, sums, optional_reals(b, op, BIAS)) : sums;
    keep_state(b, op, STATE, state);
    set_real_output(b, op, 0,
                    is_quantized_output(op, 0) ? sums : activate(b, sums, attr_activation(b, op)));
}

#define UP_TO(count) .inputs = (count), .optional_inputs = IN_FROM(1)

const OpDef tflite_recurrent_ops[] = {
    {"BIDIRECTIONAL_SEQUENCE_LSTM", lower_bidirectional, CELL_LSTM, UP_TO(48)},
    {"BIDIRECTIONAL_SEQUENCE_RNN", lower_bidirectional, CELL_PLAIN, UP_TO(12)},
    {"LSTM", lower_one_step, CELL_LSTM, UP_TO(24)},
    {"RNN", lower_one_step, CELL_PLAIN, .inputs = 5},
    {"SVDF", lower_svdf, .inputs = 5, .optional_inputs = IN(3)},
    {"UNIDIRECTIONAL_SEQUENCE_LSTM", lower_sequence, CELL_LSTM, UP_TO(24)},
    {"UNIDIRECTIONAL_SEQUENCE_RNN", lower_sequence, CELL_PLAIN, .inputs = 5},
    {0},
};
