/* The fused LSTM and GRU cells. Their weights stack the input's rows above the state's. */
#include "registry/formula.h"
#include "registry/op.h"

/* Inputs of the LSTM ops, counted from x. */
enum { X, CELL, HIDDEN, WEIGHTS, INPUT_PEEPHOLE, FORGET_PEEPHOLE, OUTPUT_PEEPHOLE, BIAS };
enum { VERSION_1, VERSION_2 };

static const char *const lstm_outputs[] = {"i", "cs", "f", "o", "ci", "co", "h"};

/* The layer's weights for the input, and for a state of `units`, with this many gates. */
typedef struct Layer {
    Value from_input, from_state, bias;
} Layer;

static Layer read_layer(Builder *b, Value weights, Value bias, Value x, Dim units, int gates)
{
    Dim inputs = dim_of(x, -1), width = dim_mul(units, DIM(gates));
    weights = ir_ensure_shape(b, weights, SHAPE(dim_add(inputs, units), width));
    Layer layer = {ir_slice_axis(b, weights, 0, DIM(0), inputs)};
    layer.from_state = ir_slice_axis(b, weights, 0, inputs, units);
    layer.bias = ir_ensure_shape(b, bias, SHAPE(width));
    return layer;
}

static Value project_input(Builder *b, Layer layer, Value x)
{
    return ir_add(b, ir_dot(b, x, layer.from_input), layer.bias);
}

static Value add_state(Builder *b, Layer layer, Value projected, Value state)
{
    return ir_add(b, projected, ir_dot(b, state, layer.from_state));
}

static Value gate(Builder *b, Value gates, int which, Dim units)
{
    return ir_slice_axis(b, gates, rank_of(gates) - 1, dim_mul(units, DIM(which)), units);
}

/* Defines each of lstm_outputs. `x` is the position of that input. */
static Formulas lstm_step(Builder *b, Op *op, int x, Value gates, Value before)
{
    bool is_first_version = op->def->variant == VERSION_1;
    Dim units = dim_of(before, -1);
    Formulas f = FORMULAS(b, before);
    define(&f, "i", gate(b, gates, 0, units));
    define(&f, "ci", gate(b, gates, is_first_version ? 1 : 2, units));
    define(&f, "f", gate(b, gates, is_first_version ? 2 : 1, units));
    define(&f, "o", gate(b, gates, 3, units));
    define(&f, "forget_bias",
           ir_like(b, gates, is_first_version ? attr_float(op, "forget_bias", 1) : 0));
    bool has_peepholes = attr_bool(op, "use_peephole", false);
    if (has_peepholes) {
        define(&f, "wci", ir_ensure_shape(b, input(op, x + INPUT_PEEPHOLE), SHAPE(units)));
        define(&f, "wcf", ir_ensure_shape(b, input(op, x + FORGET_PEEPHOLE), SHAPE(units)));
        define(&f, "wco", ir_ensure_shape(b, input(op, x + OUTPUT_PEEPHOLE), SHAPE(units)));
        compute(&f, "i += before * wci; f += before * wcf");
    }
    compute(
        &f,
        "i = sigmoid(i); f = sigmoid(f + forget_bias); ci = tanh(ci); cs = i * ci + f * before");
    float clip = attr_float(op, "cell_clip", is_first_version ? 3 : 0);
    if (clip > 0) {
        define(&f, "clip", ir_like(b, gates, clip));
        compute(&f, "cs = clamp(cs, -clip, clip)");
    }
    if (has_peepholes)
        compute(&f, "o += cs * wco");
    compute(&f, "o = sigmoid(o); co = tanh(cs); h = o * co");
    return f;
}

static void lower_lstm_cell(Builder *b, Op *op)
{
    Value x = input_of_rank(op, X, 2), cell = input_of_rank(op, CELL, 2);
    cell = ir_ensure_shape(b, cell, shape_with(cell->shape, 0, dim_of(x, 0)));
    Value hidden = ir_ensure_shape(b, input(op, HIDDEN), cell->shape);
    Layer layer = read_layer(b, input(op, WEIGHTS), input(op, BIAS), x, dim_of(cell, 1), 4);
    Formulas f = lstm_step(b, op, 0, add_state(b, layer, project_input(b, layer, x), hidden), cell);
    for (int i = 0; i < COUNT_OF(lstm_outputs); i++)
        set_output(op, i, compute(&f, lstm_outputs[i]));
}

/* The states that each step began with: `first`, then all but the last of `states`. */
static Value preceding(Builder *b, Value first, Value states)
{
    Value all = ir_concat(b, (const Value[]){ir_insert_axis(b, first, 0), states}, 2, 0);
    return ir_slice_axis(b, all, 0, DIM(0), dim_of(states, 0));
}

/* The loop records only the two states. The gates are seldom wanted, and follow from those for all
 * steps at once. Steps past seq_len_max leave zeros in the states, and mean nothing in the gates.
 */
static void lower_lstm_sequence(Builder *b, Op *op)
{
    enum { CS, H, ALL_CS, ALL_H, STATE_COUNT };
    Value steps = input_of_rank(op, 0, 0), x = input_of_rank(op, 1 + X, 3);
    Value cell = input_of_rank(op, 1 + CELL, 2);
    cell = ir_ensure_shape(b, cell, shape_with(cell->shape, 0, dim_of(x, 1)));
    Value hidden = ir_ensure_shape(b, input(op, 1 + HIDDEN), cell->shape);
    Value length = ir_dim(b, steps->type, dim_of(x, 0));
    ir_check(b, FORMULA(b, "steps >= 0 && steps <= length", steps, length),
             "seq_len_max is out of range");
    Layer layer = read_layer(b, input(op, 1 + WEIGHTS), input(op, 1 + BIAS), x, dim_of(cell, 1), 4);
    Value projected = project_input(b, layer, x);
    Value zeros = ir_full(b, x->type, shape_join(SHAPE(dim_of(x, 0)), cell->shape), 0);
    Value state[] = {cell, hidden, zeros, zeros};
    IR_FOR (b, step, steps, state, STATE_COUNT) {
        Value gates = add_state(b, layer, ir_take(b, projected, 0, step.index), state[H]);
        Formulas f = lstm_step(b, op, 1, gates, state[CS]);
        state[CS] = compute(&f, "cs");
        state[H] = compute(&f, "h");
        state[ALL_CS] = ir_put(b, OP_SELECT, state[ALL_CS], 0, step.index, state[CS]);
        state[ALL_H] = ir_put(b, OP_SELECT, state[ALL_H], 0, step.index, state[H]);
    }
    Value gates = add_state(b, layer, projected, preceding(b, hidden, state[ALL_H]));
    Formulas f = lstm_step(b, op, 1, gates, preceding(b, cell, state[ALL_CS]));
    define(&f, "cs", state[ALL_CS]);
    define(&f, "h", state[ALL_H]);
    for (int i = 0; i < COUNT_OF(lstm_outputs); i++)
        set_output(op, i, compute(&f, lstm_outputs[i]));
}

static void lower_gru_cell(Builder *b, Op *op)
{
    Value x = input_of_rank(op, 0, 2), h = input_of_rank(op, 1, 2);
    h = ir_ensure_shape(b, h, shape_with(h->shape, 0, dim_of(x, 0)));
    Dim units = dim_of(h, 1);
    Layer gating = read_layer(b, input(op, 2), input(op, 4), x, units, 2);
    Layer proposing = read_layer(b, input(op, 3), input(op, 5), x, units, 1);
    Value gates = ir_sigmoid(b, add_state(b, gating, project_input(b, gating, x), h));
    Value r = gate(b, gates, 0, units), u = gate(b, gates, 1, units);
    Value projected = project_input(b, proposing, x);
    Value c = ir_tanh(b, add_state(b, proposing, projected, ir_mul(b, h, r)));
    set_output(op, 0, r);
    set_output(op, 1, u);
    set_output(op, 2, c);
    set_output(op, 3, FORMULA(b, "u * (h - c) + c", u, h, c));
}

const OpDef recurrent_ops[] = {
    {"BlockLSTM", lower_lstm_sequence, VERSION_1, .outputs = "i cs f o ci co h"},
    {"BlockLSTMV2", lower_lstm_sequence, VERSION_2, .outputs = "i cs f o ci co h"},
    {"GRUBlockCell", lower_gru_cell, .outputs = "r u c h"},
    {"LSTMBlockCell", lower_lstm_cell, VERSION_1, .outputs = "i cs f o ci co h"},
    {0},
};
