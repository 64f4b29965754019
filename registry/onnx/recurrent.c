/* RNN, GRU and LSTM. Every input but X and the lengths has an axis for the directions, and each
 * direction is a layer of its own. */
#include "compose/recurrent.h"
#include "compose/matmul.h"
#include "compose/quantization.h"
#include "registry/common.h"
#include "registry/context.h"
#include "registry/onnx/common.h"

#include <strings.h>

enum { X, WEIGHTS, RECURRENCE, BIASES, LENGTHS, FIRST_HIDDEN, FIRST_CELL, PEEPHOLES, SCALES };
enum { FORWARD, REVERSE, BIDIRECTIONAL };

/* The lists of a node's activations. Each function takes the next alpha and beta, if it
 * has them. */
typedef struct ActivationLists {
    const Attr *names; /* NULL for the usual ones */
    Floats alphas, betas;
    int next_name, next_alpha, next_beta;
} ActivationLists;

static Activation next_activation(Builder *b, ActivationLists *lists, Activation usual)
{
    static const struct {
        const char *name;
        int parameters;
        Activation defaults;
    } known[] = {
        {"Relu", 0, {ACTIVATION_RELU}},
        {"Tanh", 0, {ACTIVATION_TANH}},
        {"Sigmoid", 0, {ACTIVATION_SIGMOID}},
        {"Softsign", 0, {ACTIVATION_SOFTSIGN}},
        {"Softplus", 0, {ACTIVATION_SOFTPLUS}},
        {"Elu", 1, {ACTIVATION_ELU, 1}},
        {"LeakyRelu", 1, {ACTIVATION_LEAKY_RELU, 0.01}},
        {"ThresholdedRelu", 1, {ACTIVATION_THRESHOLDED_RELU, 1}},
        {"Affine", 2, {ACTIVATION_AFFINE, 1, 0}},
        {"HardSigmoid", 2, {ACTIVATION_HARD_SIGMOID, 0.2, 0.5}},
        {"ScaledTanh", 2, {ACTIVATION_SCALED_TANH, 1, 1}},
    };
    if (!lists->names || !lists->names->count)
        return usual;
    if (lists->next_name == lists->names->count) {
        ir_fail(b, "each direction needs its own activations, but there are only %d",
                lists->names->count);
        return usual;
    }
    const char *name = lists->names->strings[lists->next_name++].data;
    for (int i = 0; i < COUNT_OF(known); i++) {
        if (strcasecmp(name, known[i].name) != 0)
            continue;
        Activation activation = known[i].defaults;
        if (known[i].parameters > 0 && lists->next_alpha < lists->alphas.count)
            activation.alpha = lists->alphas.items[lists->next_alpha++];
        if (known[i].parameters > 1 && lists->next_beta < lists->betas.count)
            activation.beta = lists->betas.items[lists->next_beta++];
        return activation;
    }
    ir_fail(b, "'%s' is not an activation of a recurrent cell", name);
    return usual;
}

typedef struct Network {
    Op *op;
    CellKind kind;
    Value x; /* [time, batch, inputs] */
    Dim units;
    int directions;
    bool is_batch_first;
    ActivationLists activations;
} Network;

/* One direction's part of an input, which has this shape. NULL where the input is left out. */
static Value part_of(Builder *b, const Network *n, int index, int direction, Shape shape)
{
    if (!has_input(n->op, index))
        return NULL;
    Value all = ir_widen(b, input_of_rank(n->op, index, shape.rank + 1));
    if (n->is_batch_first && (index == FIRST_HIDDEN || index == FIRST_CELL))
        all = ir_move_axis(b, all, 1, 0);
    all = ir_ensure_shape(b, all, shape_join(SHAPE(DIM(n->directions)), shape));
    return ir_reshape(b, ir_slice_axis(b, all, 0, DIM(direction), DIM(1)), shape);
}

/* As [depth, columns], which is how DynamicQuantizeLSTM holds its integers. */
static Value matrix_of(Builder *b, const Network *n, int index, int direction, Shape shape)
{
    if (!has_input(n->op, SCALES))
        return matrix_transpose(
            b, part_of(b, n, index, direction, SHAPE(shape.dims[1], shape.dims[0])));
    int scale = SCALES + 2 * (index - WEIGHTS);
    Shape each = rank_of(input(n->op, scale)) > 1 ? SHAPE(shape.dims[1]) : SCALAR;
    Quantization how = {part_of(b, n, scale, direction, each), .axis = 1};
    how.zero = part_of(b, n, scale + 1, direction, each);
    return dequantize(b, part_of(b, n, index, direction, shape), how);
}

static CellOptions read_cell(Builder *b, Network *n, int direction)
{
    CellOptions cell = usual_cell();
    cell.gate_clip = attr_float(n->op, "clip", 0);
    if (n->kind != CELL_PLAIN)
        cell.of_gates = next_activation(b, &n->activations, cell.of_gates);
    cell.of_candidate = next_activation(b, &n->activations, cell.of_candidate);
    if (n->kind != CELL_LSTM)
        return cell;
    cell.of_cell = next_activation(b, &n->activations, cell.of_cell);
    cell.coupling = attr_flag(n->op, "input_forget", false) ? FORGET_FROM_INPUT : UNCOUPLED;
    Value peepholes = part_of(b, n, PEEPHOLES, direction, SHAPE(dim_mul(n->units, DIM(3))));
    const LstmGate order[] = {GATE_INPUT, GATE_OUTPUT, GATE_FORGET, GATE_CANDIDATE};
    for (int i = 0; i < LSTM_GATES; i++) {
        cell.places[order[i]] = i;
        if (peepholes && order[i] != GATE_CANDIDATE)
            cell.peepholes[order[i]] = gate_columns(b, peepholes, i, n->units);
    }
    return cell;
}

static RecurrentLayer read_layer(Builder *b, Network *n, int direction)
{
    int gates = n->kind == CELL_PLAIN ? 1 : n->kind == CELL_LSTM ? LSTM_GATES : 3;
    Dim columns = dim_mul(n->units, DIM(gates));
    RecurrentLayer layer = {n->kind, read_cell(b, n, direction)};
    layer.from_input = matrix_of(b, n, WEIGHTS, direction, SHAPE(dim_of(n->x, 2), columns));
    layer.from_state = matrix_of(b, n, RECURRENCE, direction, SHAPE(n->units, columns));
    Value biases = part_of(b, n, BIASES, direction, SHAPE(dim_mul(columns, DIM(2))));
    if (biases) {
        layer.bias = gate_columns(b, biases, 0, columns);
        layer.state_bias = gate_columns(b, biases, 1, columns);
    }
    layer.rounding = has_input(n->op, SCALES) ? RANGE_OF_TENSOR : RANGE_NONE;
    layer.lengths = has_input(n->op, LENGTHS) ? input_of_rank(n->op, LENGTHS, 1) : NULL;
    return layer;
}

static Value first_state(Builder *b, const Network *n, int index, int direction)
{
    Shape shape = SHAPE(dim_of(n->x, 1), n->units);
    Value given = part_of(b, n, index, direction, shape);
    return given ? given : ir_full(b, n->x->type, shape, 0);
}

/* ONNX Runtime ends a sequence of no steps in zeros, whatever its first state. */
static void set_last_states(Builder *b, const Network *n, int output, Value *states)
{
    for (int d = 0; d < n->directions && has_input(n->op, LENGTHS); d++) {
        Value state = states[d], length = ir_insert_axis(b, input(n->op, LENGTHS), 1);
        states[d] = FORMULA(b, "length > 0 ? state : 0", state, length);
    }
    set_narrowed_output(b, n->op, output, ir_stack(b, states, n->directions, n->is_batch_first));
}

static Network read_network(Builder *b, Op *op)
{
    Network n = {op, (CellKind)op->def->tag, ir_widen(b, input_of_rank(op, X, 3))};
    if (n.kind == CELL_GRU && attr_flag(op, "linear_before_reset", false))
        n.kind = CELL_GRU_RESET_AFTER;
    n.is_batch_first = attr_flag(op, "layout", false);
    n.x = n.is_batch_first ? ir_move_axis(b, n.x, 1, 0) : n.x;
    n.units = dim_of(input_of_rank(op, RECURRENCE, 3), has_input(op, SCALES) ? 1 : 2);
    if (has_attr(op, "hidden_size"))
        n.units = ir_require_equal(b, n.units, DIM(required_int(op, "hidden_size")),
                                   "hidden_size differs from the last size of R");
    n.activations.names = find_attr(op, "activations", ATTR_STRING, true);
    n.activations.alphas = attr_floats(op, "activation_alpha");
    n.activations.betas = attr_floats(op, "activation_beta");
    return n;
}

static void lower_recurrent(Builder *b, Op *op)
{
    Network n = read_network(b, op);
    int way = attr_choice(op, "direction", "forward|reverse|bidirectional");
    n.directions = way == BIDIRECTIONAL ? 2 : 1;
    Value outputs[2], hidden[2], cells[2];
    for (int d = 0; d < n.directions; d++) {
        RecurrentLayer layer = read_layer(b, &n, d);
        layer.is_reversed = way == REVERSE || d == 1;
        RecurrentState state = {first_state(b, &n, FIRST_HIDDEN, d)};
        state.cell = n.kind == CELL_LSTM ? first_state(b, &n, FIRST_CELL, d) : NULL;
        outputs[d] = run_recurrent_layer(b, &layer, n.x, &state);
        hidden[d] = state.hidden;
        cells[d] = state.cell;
    }
    /* Models go on to [time, batch, directions * units], and that transpose undoes this one. */
    Value y = ir_stack(b, outputs, n.directions, 2);
    set_narrowed_output(b, op, 0,
                        n.is_batch_first ? ir_move_axis(b, y, 1, 0) : ir_move_axis(b, y, 2, 1));
    set_last_states(b, &n, 1, hidden);
    if (n.kind == CELL_LSTM)
        set_last_states(b, &n, 2, cells);
}

const OpDef onnx_recurrent_ops[] = {
    {"GRU", lower_recurrent, CELL_GRU, .inputs = 6, .optional_inputs = IN_FROM(BIASES),
     .outputs = "Y Y_h"},
    {"LSTM", lower_recurrent, CELL_LSTM, .inputs = 8, .optional_inputs = IN_FROM(BIASES),
     .outputs = "Y Y_h Y_c"},
    {"RNN", lower_recurrent, CELL_PLAIN, .inputs = 6, .optional_inputs = IN_FROM(BIASES),
     .outputs = "Y Y_h"},
    {"com.microsoft.DynamicQuantizeLSTM", lower_recurrent, CELL_LSTM, .inputs = 12,
     .optional_inputs = IN_FROM(BIASES) & ~IN_FROM(SCALES), .outputs = "Y Y_h Y_c"},
    {0},
};
