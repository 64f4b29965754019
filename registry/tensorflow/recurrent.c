/* The fused LSTM and GRU cells, and their gradients. Their weights stack the input's rows above the
 * state's. */
#include "compose/recurrent.h"
#include "registry/common.h"

/* Inputs of the LSTM ops, counted from x. */
enum { X, CELL, HIDDEN, WEIGHTS, INPUT_PEEPHOLE, FORGET_PEEPHOLE, OUTPUT_PEEPHOLE, BIAS };
enum { VERSION_1, VERSION_2 };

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

/* Here and below, `x` is the position of that input. */
static CellOptions read_cell(Builder *b, Op *op, int x, Dim units)
{
    CellOptions cell = usual_cell();
    bool is_first_version = op->def->tag == VERSION_1;
    if (is_first_version) {
        cell.places[GATE_CANDIDATE] = 1;
        cell.places[GATE_FORGET] = 2;
        cell.forget_bias = attr_float(op, "forget_bias", 1);
    }
    cell.cell_clip = attr_float(op, "cell_clip", is_first_version ? 3 : 0);
    if (attr_bool(op, "use_peephole", false)) {
        const LstmGate gates[] = {GATE_INPUT, GATE_FORGET, GATE_OUTPUT};
        for (int i = 0; i < COUNT_OF(gates); i++)
            cell.peepholes[gates[i]] =
                ir_ensure_shape(b, input(op, x + INPUT_PEEPHOLE + i), SHAPE(units));
    }
    return cell;
}

static void set_lstm_outputs(Op *op, LstmStep step)
{
    const Value outputs[] = {step.gates[GATE_INPUT],
                             step.cell,
                             step.gates[GATE_FORGET],
                             step.gates[GATE_OUTPUT],
                             step.gates[GATE_CANDIDATE],
                             step.squashed_cell,
                             step.hidden};
    set_outputs(op, outputs, COUNT_OF(outputs));
}

static void lower_lstm_cell(Builder *b, Op *op)
{
    Value x = input_of_rank(op, X, 2), cell = input_of_rank(op, CELL, 2);
    cell = ir_ensure_shape(b, cell, shape_with(cell->shape, 0, dim_of(x, 0)));
    Value hidden = ir_ensure_shape(b, input(op, HIDDEN), cell->shape);
    Layer layer = read_layer(b, input(op, WEIGHTS), input(op, BIAS), x, dim_of(cell, 1), 4);
    CellOptions options = read_cell(b, op, 0, dim_of(cell, 1));
    Value sums = add_state(b, layer, project_input(b, layer, x), hidden);
    set_lstm_outputs(op, lstm_step(b, sums, cell, &options));
}

/* The states that each step began with: `first`, then all but the last of `states`. */
static Value preceding(Builder *b, Value first, Value states)
{
    Value all = ir_concat(b, (const Value[]){ir_insert_axis(b, first, 0), states}, 2, 0);
    return ir_slice_axis(b, all, 0, DIM(0), dim_of(states, 0));
}

typedef struct Sequence {
    Value steps, x, cell, hidden;
    Layer layer;
    Shape states; /* [time, batch, units] */
} Sequence;

static Sequence read_sequence(Builder *b, Op *op)
{
    Value steps = input_of_rank(op, 0, 0), x = input_of_rank(op, 1 + X, 3);
    Value cell = input_of_rank(op, 1 + CELL, 2);
    cell = ir_ensure_shape(b, cell, shape_with(cell->shape, 0, dim_of(x, 1)));
    Value hidden = ir_ensure_shape(b, input(op, 1 + HIDDEN), cell->shape);
    Value length = ir_dim(b, steps->type, dim_of(x, 0));
    ir_check(b, FORMULA(b, "steps >= 0 && steps <= length", steps, length),
             "seq_len_max is out of range");
    Layer layer = read_layer(b, input(op, 1 + WEIGHTS), input(op, 1 + BIAS), x, dim_of(cell, 1), 4);
    return (Sequence){steps, x, cell, hidden, layer, shape_join(SHAPE(dim_of(x, 0)), cell->shape)};
}

/* The loop records only the two states. The gates are seldom wanted, and follow from those for all
 * steps at once. Steps past seq_len_max leave zeros in the states, and mean nothing in
 * the gates. */
static void lower_lstm_sequence(Builder *b, Op *op)
{
    enum { CS, H, ALL_CS, ALL_H, STATE_COUNT };
    Sequence s = read_sequence(b, op);
    CellOptions options = read_cell(b, op, 1, dim_of(s.cell, 1));
    Value projected = project_input(b, s.layer, s.x), zeros = ir_full(b, s.x->type, s.states, 0);
    Value state[] = {s.cell, s.hidden, zeros, zeros};
    IR_FOR (b, step, s.steps, state, STATE_COUNT) {
        Value gates = add_state(b, s.layer, ir_take(b, projected, 0, step.index), state[H]);
        LstmStep next = lstm_step(b, gates, state[CS], &options);
        state[CS] = next.cell;
        state[H] = next.hidden;
        state[ALL_CS] = ir_put(b, OP_SELECT, state[ALL_CS], 0, step.index, state[CS]);
        state[ALL_H] = ir_put(b, OP_SELECT, state[ALL_H], 0, step.index, state[H]);
    }
    Value gates = add_state(b, s.layer, projected, preceding(b, s.hidden, state[ALL_H]));
    LstmStep all = lstm_step(b, gates, preceding(b, s.cell, state[ALL_CS]), &options);
    all.cell = state[ALL_CS];
    all.hidden = state[ALL_H];
    set_lstm_outputs(op, all);
}

typedef struct Gru {
    Value x, h;
    Layer gating, proposing;
} Gru;

static Gru read_gru(Builder *b, Op *op)
{
    Value x = input_of_rank(op, 0, 2), h = input_of_rank(op, 1, 2);
    h = ir_ensure_shape(b, h, shape_with(h->shape, 0, dim_of(x, 0)));
    Layer gating = read_layer(b, input(op, 2), input(op, 4), x, dim_of(h, 1), 2);
    return (Gru){x, h, gating, read_layer(b, input(op, 3), input(op, 5), x, dim_of(h, 1), 1)};
}

static void lower_gru_cell(Builder *b, Op *op)
{
    Gru g = read_gru(b, op);
    Value gates = ir_sigmoid(b, add_state(b, g.gating, project_input(b, g.gating, g.x), g.h));
    Value r = gate_columns(b, gates, 0, dim_of(g.h, 1)),
          u = gate_columns(b, gates, 1, dim_of(g.h, 1));
    Value projected = project_input(b, g.proposing, g.x);
    Value c = ir_tanh(b, add_state(b, g.proposing, projected, ir_mul(b, g.h, r)));
    set_output(op, 0, r);
    set_output(op, 1, u);
    set_output(op, 2, c);
    set_output(op, 3, FORMULA(b, "u * (g.h - c) + c", u, g.h, c));
}

/* Defines `gates`, the gradient before their activations, and `cs_before`, that of the cell state
 * `before`. Needs the step's results but h, and their gradients `cs_grad` and `h_grad`. */
static void lstm_step_back(Formulas *f, Op *op, int x, Dim units)
{
    CellOptions cell = read_cell(f->b, op, x, units);
    bool has_peepholes = cell.peepholes[GATE_INPUT];
    define(f, "wci", cell.peepholes[GATE_INPUT]);
    define(f, "wcf", cell.peepholes[GATE_FORGET]);
    define(f, "wco", cell.peepholes[GATE_OUTPUT]);
    compute(f, "do = o * (1 - o) * h_grad * co; dcs = (1 - co * co) * h_grad * o + cs_grad");
    if (has_peepholes)
        compute(f, "dcs += do * wco");
    compute(f, "dci = (1 - ci * ci) * dcs * i; df = f * (1 - f) * dcs * before;"
               "di = i * (1 - i) * dcs * ci; cs_before = dcs * f");
    if (has_peepholes)
        compute(f, "cs_before += di * wci + df * wcf");
    Values gates = values_named(f, op->def->tag == VERSION_1 ? "di dci df do" : "di df dci do");
    define(f, "gates", ir_concat(f->b, gates.items, gates.count, 1));
}

/* Sets three outputs from `first` on. */
static void set_peephole_gradients(Builder *b, Op *op, int first, Value gates, Value before,
                                   Value cs)
{
    const int which[] = {0, op->def->tag == VERSION_1 ? 2 : 1, 3};
    for (int i = 0; i < 3; i++) {
        Value terms =
            ir_mul(b, gate_columns(b, gates, which[i], dim_of(cs, -1)), i < 2 ? before : cs);
        Value sum = ir_reduce_away(b, OP_ADD, terms, ALL_AXES(rank_of(terms)) >> 1);
        set_output(op, first + i,
                   attr_bool(op, "use_peephole", false) ? sum
                                                        : ir_full(b, sum->type, sum->shape, 0));
    }
}

static void lower_lstm_cell_gradient(Builder *b, Op *op)
{
    Value before = input_of_rank(op, CELL, 2), given[8];
    for (int i = 0; i < COUNT_OF(given); i++)
        given[i] = ir_ensure_shape(b, input(op, BIAS + 1 + i), before->shape);
    Formulas f = formulas_create(b, "i cs f o ci co cs_grad h_grad", given);
    define(&f, "before", before);
    lstm_step_back(&f, op, 0, dim_of(before, 1));
    set_output(op, 0, compute(&f, "cs_before"));
    set_output(op, 1, compute(&f, "gates"));
    set_peephole_gradients(b, op, 2, compute(&f, "gates"), before, given[1]);
}

static Value times_transposed(Builder *b, Value x, Value weights)
{
    return ir_dot(b, x, ir_move_axis(b, weights, 0, 1));
}

/* [steps, batch, n] as [steps * batch, n]. */
static Value all_rows(Builder *b, Value x)
{
    return ir_reshape(b, x, SHAPE(dim_mul(dim_of(x, 0), dim_of(x, 1)), dim_of(x, 2)));
}

/* Only the gates' gradients need the loop. */
static void lower_lstm_sequence_gradient(Builder *b, Op *op)
{
    enum { CS, H, ALL_GATES, STATE_COUNT };
    Sequence s = read_sequence(b, op);
    Dim units = dim_of(s.cell, 1);
    Value given[10], state[STATE_COUNT];
    for (int i = 0; i < 9; i++)
        given[i] = ir_ensure_shape(b, input(op, 1 + BIAS + 1 + i), s.states);
    Value all_cs = given[1], all_h = given[6], all_before = given[9] = preceding(b, s.cell, all_cs);
    state[CS] = state[H] = ir_full(b, s.x->type, s.cell->shape, 0);
    state[ALL_GATES] = ir_full(b, s.x->type, shape_with(s.states, 2, dim_of(s.layer.bias, 0)), 0);
    IR_FOR (b, step, s.steps, state, STATE_COUNT) {
        Value t = FORMULA(b, "int32(s.steps) - 1 - step.index", s.steps, step.index), now[10];
        for (int i = 0; i < COUNT_OF(now); i++)
            now[i] = ir_take(b, given[i], 0, t);
        Formulas f = formulas_create(b, "i cs f o ci co h cs_grad h_grad before", now);
        define(&f, "from_next_cs", state[CS]);
        define(&f, "from_next_h", state[H]);
        compute(&f, "cs_grad += from_next_cs; h_grad += from_next_h");
        lstm_step_back(&f, op, 1, units);
        Value gates = compute(&f, "gates");
        state[CS] = compute(&f, "cs_before");
        state[H] = times_transposed(b, gates, s.layer.from_state);
        state[ALL_GATES] = ir_put(b, OP_SELECT, state[ALL_GATES], 0, t, gates);
    }
    Value gates = state[ALL_GATES];
    Value read = ir_concat(b, (const Value[]){s.x, preceding(b, s.hidden, all_h)}, 2, 2);
    read = ir_move_axis(b, all_rows(b, read), 0, 1);
    set_output(op, 0, times_transposed(b, gates, s.layer.from_input));
    set_output(op, 1, state[CS]);
    set_output(op, 2, state[H]);
    set_output(op, 3, ir_dot(b, read, all_rows(b, gates)));
    set_peephole_gradients(b, op, 4, gates, all_before, all_cs);
    set_output(op, 7, ir_reduce_away(b, OP_ADD, gates, AXIS(0) | AXIS(1)));
}

static void lower_gru_cell_gradient(Builder *b, Op *op)
{
    Gru g = read_gru(b, op);
    Value given[4];
    for (int i = 0; i < COUNT_OF(given); i++)
        given[i] = ir_ensure_shape(b, input(op, 6 + i), g.h->shape);
    Formulas f = formulas_create(b, "r u c dh", given);
    define(&f, "h", g.h);
    Value dc = compute(&f, "dh * (1 - u) * (1 - c * c)");
    define(&f, "d_reset", times_transposed(b, dc, g.proposing.from_state));
    compute(&f, "dr = d_reset * h * r * (1 - r); du = dh * (h - c) * u * (1 - u)");
    Value gates = ir_concat(b, values_named(&f, "dr du").items, 2, 1);
    Value dx = times_transposed(b, gates, g.gating.from_input);
    define(&f, "through_gates", times_transposed(b, gates, g.gating.from_state));
    set_output(op, 0, ir_add(b, dx, times_transposed(b, dc, g.proposing.from_input)));
    set_output(op, 1, compute(&f, "through_gates + d_reset * r + dh * u"));
    set_output(op, 2, dc);
    set_output(op, 3, gates);
}

#define SEQUENCE_GRADIENTS \
    "x_grad cs_prev_grad h_prev_grad w_grad wci_grad wcf_grad wco_grad b_grad"

const OpDef recurrent_ops[] = {
    {"BlockLSTM", lower_lstm_sequence, VERSION_1, .inputs = 9, .outputs = "i cs f o ci co h"},
    {"BlockLSTMGrad", lower_lstm_sequence_gradient, VERSION_1, .inputs = 18,
     .outputs = SEQUENCE_GRADIENTS},
    {"BlockLSTMGradV2", lower_lstm_sequence_gradient, VERSION_2, .inputs = 18,
     .outputs = SEQUENCE_GRADIENTS},
    {"BlockLSTMV2", lower_lstm_sequence, VERSION_2, .inputs = 9, .outputs = "i cs f o ci co h"},
    {"GRUBlockCell", lower_gru_cell, .inputs = 6, .outputs = "r u c h"},
    {"GRUBlockCellGrad", lower_gru_cell_gradient, .inputs = 10,
     .outputs = "d_x d_h_prev d_c_bar d_r_bar_u_bar"},
    {"LSTMBlockCell", lower_lstm_cell, VERSION_1, .inputs = 8, .outputs = "i cs f o ci co h"},
    {"LSTMBlockCellGrad", lower_lstm_cell_gradient, VERSION_1, .inputs = 16,
     .outputs = "cs_prev_grad dicfo wci_grad wcf_grad wco_grad"},
    {0},
};
