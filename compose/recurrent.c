#include "compose/recurrent.h"

#include "compose/indexing.h"
#include "compose/normalization.h"

CellOptions usual_cell(void)
{
    return (CellOptions){{ACTIVATION_SIGMOID},
                         {ACTIVATION_TANH},
                         {ACTIVATION_TANH},
                         .places = {GATE_INPUT, GATE_FORGET, GATE_CANDIDATE, GATE_OUTPUT}};
}

Value gate_columns(Builder *b, Value gates, int which, Dim units)
{
    return ir_slice_axis(b, gates, rank_of(gates) - 1, dim_mul(units, DIM(which)), units);
}

static Value plus(Builder *b, Value x, Value term)
{
    return term ? ir_add(b, x, term) : x;
}

static Value clipped(Builder *b, Value x, double bound)
{
    if (bound <= 0)
        return x;
    Value high = ir_like(b, x, bound);
    return FORMULA(b, "clamp(x, -high, high)", x, high);
}

static Value open_gate(Builder *b, Value sum, Activation activation, const CellOptions *options)
{
    return activate(b, clipped(b, sum, options->gate_clip), activation);
}

/* `cell` is the state that its peephole sees. */
static Value lstm_gate(Builder *b, Value sums, LstmGate gate, Value cell,
                       const CellOptions *options)
{
    Value sum = gate_columns(b, sums, options->places[gate], dim_of(cell, -1));
    if (options->peepholes[gate])
        sum = ir_add(b, sum, ir_mul(b, cell, options->peepholes[gate]));
    if (options->norm_scales[gate]) {
        NormOptions norm = {options->norm_epsilon, options->norm_scales[gate],
                            options->norm_offsets[gate]};
        sum = layer_norm(b, sum, AXIS(rank_of(sum) - 1), norm).y;
    }
    if (gate == GATE_FORGET && options->forget_bias != 0)
        sum = ir_add(b, sum, ir_like(b, sum, options->forget_bias));
    return open_gate(b, sum, gate == GATE_CANDIDATE ? options->of_candidate : options->of_gates,
                     options);
}

LstmStep lstm_step(Builder *b, Value sums, Value before, const CellOptions *options)
{
    Value input, forget;
    if (options->coupling == INPUT_FROM_FORGET) {
        forget = lstm_gate(b, sums, GATE_FORGET, before, options);
        input = FORMULA(b, "1 - forget", forget);
    } else {
        input = lstm_gate(b, sums, GATE_INPUT, before, options);
        forget = options->coupling == FORGET_FROM_INPUT
                     ? FORMULA(b, "1 - input", input)
                     : lstm_gate(b, sums, GATE_FORGET, before, options);
    }
    Value candidate = lstm_gate(b, sums, GATE_CANDIDATE, before, options);
    Value cell =
        FORMULA(b, "input * candidate + forget * before", input, candidate, forget, before);
    cell = clipped(b, cell, options->cell_clip);
    Value output = lstm_gate(b, sums, GATE_OUTPUT, cell, options);
    Value squashed = activate(b, cell, options->of_cell);
    return (LstmStep){
        {input, forget, candidate, output}, cell, squashed, ir_mul(b, output, squashed)};
}

/* In the steps below, `projected` is the input's product with its bias. */
static Value times_weights(Builder *b, const RecurrentLayer *layer, Value x, Value weights)
{
    return ir_dot(b, rounded_dynamically(b, x, layer->rounding), weights);
}

static Value plain_next(Builder *b, const RecurrentLayer *layer, Value projected, Value hidden)
{
    Value sum = ir_add(b, projected, times_weights(b, layer, hidden, layer->from_state));
    return open_gate(b, sum, layer->cell.of_candidate, &layer->cell);
}

static Value gru_next(Builder *b, const RecurrentLayer *layer, Value projected, Value hidden)
{
    enum { UPDATE, RESET, CANDIDATE };
    const CellOptions *cell = &layer->cell;
    bool resets_after = layer->kind == CELL_GRU_RESET_AFTER;
    Dim units = dim_of(hidden, 1), at_once = dim_mul(units, DIM(resets_after ? 3 : 2));
    Value fed_back =
        times_weights(b, layer, hidden, ir_slice_axis(b, layer->from_state, 1, DIM(0), at_once));
    if (resets_after)
        fed_back = plus(b, fed_back, layer->state_bias);
    Value gates[2];
    for (int i = UPDATE; i <= RESET; i++) {
        Value own = gate_columns(b, projected, i, units);
        gates[i] =
            open_gate(b, ir_add(b, own, gate_columns(b, fed_back, i, units)), cell->of_gates, cell);
    }
    Value recalled;
    if (resets_after) {
        recalled = ir_mul(b, gates[RESET], gate_columns(b, fed_back, CANDIDATE, units));
    } else {
        Value weights = gate_columns(b, layer->from_state, CANDIDATE, units);
        recalled = times_weights(b, layer, ir_mul(b, gates[RESET], hidden), weights);
    }
    Value sum = ir_add(b, gate_columns(b, projected, CANDIDATE, units), recalled);
    Value candidate = open_gate(b, sum, cell->of_candidate, cell), update = gates[UPDATE];
    return FORMULA(b, "(1 - update) * candidate + update * hidden", update, candidate, hidden);
}

static RecurrentState lstm_next(Builder *b, const RecurrentLayer *layer, Value projected,
                                RecurrentState state)
{
    Value sums = ir_add(b, projected, times_weights(b, layer, state.hidden, layer->from_state));
    LstmStep step = lstm_step(b, sums, state.cell, &layer->cell);
    if (layer->projection) {
        Value outputs = plus(b, times_weights(b, layer, step.hidden, layer->projection),
                             layer->projection_bias);
        step.hidden = clipped(b, outputs, layer->projection_clip);
    }
    return (RecurrentState){step.hidden, step.cell};
}

static RecurrentState next_state(Builder *b, const RecurrentLayer *layer, Value projected,
                                 RecurrentState state)
{
    if (layer->kind == CELL_LSTM)
        return lstm_next(b, layer, projected, state);
    return (RecurrentState){
        (layer->kind == CELL_PLAIN ? plain_next : gru_next)(b, layer, projected, state.hidden)};
}

/* As a column, to meet the states. */
static Value checked_lengths(Builder *b, Value lengths, Value x)
{
    lengths = ir_ensure_shape(b, lengths, SHAPE(dim_of(x, 1)));
    ir_check(b, index_in_range(b, lengths, dim_add(dim_of(x, 0), DIM(1))),
             "a sequence's length is out of range");
    return ir_insert_axis(b, ir_convert(b, lengths, TYPE_I32), 1);
}

/* The inputs of all steps meet their weights in one product, before the loop. */
Value run_recurrent_layer(Builder *b, const RecurrentLayer *layer, Value x, RecurrentState *state)
{
    enum { OUTPUTS, HIDDEN, CELL };
    int count = layer->kind == CELL_LSTM ? 3 : 2;
    Value bias = layer->bias;
    if (layer->state_bias && layer->kind != CELL_GRU_RESET_AFTER)
        bias = plus(b, layer->state_bias, bias);
    Value projected = plus(b, times_weights(b, layer, x, layer->from_input), bias);
    Value lengths = layer->lengths ? checked_lengths(b, layer->lengths, x) : NULL;
    Value steps = ir_dim(b, TYPE_I32, dim_of(x, 0));
    Shape outputs = shape_join(SHAPE(dim_of(x, 0)), state->hidden->shape);
    Value carried[] = {ir_full(b, x->type, outputs, 0), state->hidden, state->cell};
    IR_FOR (b, loop, steps, carried, count) {
        Value t = layer->is_reversed ? FORMULA(b, "steps - 1 - loop.index", steps, loop.index)
                                     : loop.index;
        RecurrentState next = next_state(b, layer, ir_take(b, projected, 0, t),
                                         (RecurrentState){carried[HIDDEN], carried[CELL]});
        if (layer->state_steps.scale)
            next.hidden = rounded_to_steps(b, next.hidden, layer->state_steps, layer->state_type);
        Value is_live = lengths ? ir_lt(b, t, lengths) : ir_scalar(b, TYPE_BOOL, 1);
        Value output = FORMULA(b, "is_live ? next.hidden : 0", next.hidden, is_live);
        carried[OUTPUTS] = ir_put(b, OP_SELECT, carried[OUTPUTS], 0, t, output);
        carried[HIDDEN] = ir_select(b, is_live, next.hidden, carried[HIDDEN]);
        if (layer->kind == CELL_LSTM)
            carried[CELL] = ir_select(b, is_live, next.cell, carried[CELL]);
    }
    *state = (RecurrentState){carried[HIDDEN], carried[CELL]};
    return carried[OUTPUTS];
}
