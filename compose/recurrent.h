/* Recurrent cells, and a layer that runs one over a sequence. The last axis of a cell's weights and
 * sums holds its gates one after another, each with a column for every unit. */
#pragma once

#include "compose/activation.h"
#include "compose/quantization.h"

typedef enum LstmGate { GATE_INPUT, GATE_FORGET, GATE_CANDIDATE, GATE_OUTPUT, LSTM_GATES } LstmGate;

/* A coupled gate is 1 minus the other, and needs no columns of its own. */
typedef enum Coupling { UNCOUPLED, FORGET_FROM_INPUT, INPUT_FROM_FORGET } Coupling;

typedef struct CellOptions {
    /* Usually sigmoid, tanh and tanh. A GRU has the first two, and a plain cell `of_candidate`. */
    Activation of_gates, of_candidate, of_cell;
    double gate_clip; /* bounds what each gate's activation takes; 0 for no bound */

    /* The rest are an LSTM's. Each value is a vector over the units, or NULL. */
    int places[LSTM_GATES]; /* where each gate stands among the columns */
    Coupling coupling;
    double forget_bias, cell_clip;
    Value peepholes[LSTM_GATES];
    /* A gate with a scale is layer-normalised after its peephole. */
    Value norm_scales[LSTM_GATES], norm_offsets[LSTM_GATES];
    double norm_epsilon;
} CellOptions;

/* With the usual activations, and the gates in the enum's order. */
CellOptions usual_cell(void);

/* Gate `which` of a tensor whose last axis holds several. */
Value gate_columns(Builder *b, Value gates, int which, Dim units);

typedef struct LstmStep {
    Value gates[LSTM_GATES]; /* after their activations */
    Value cell, squashed_cell, hidden;
} LstmStep;

/* `sums` are the gates' products and biases, and `before` is the cell state. */
LstmStep lstm_step(Builder *b, Value sums, Value before, const CellOptions *options);

typedef enum CellKind {
    CELL_PLAIN,
    CELL_GRU,             /* update, reset, candidate; the reset gate scales the state */
    CELL_GRU_RESET_AFTER, /* it scales the state's product and `state_bias` */
    CELL_LSTM,
} CellKind;

typedef struct RecurrentLayer {
    CellKind kind;
    CellOptions cell;
    Value from_input, from_state; /* [inputs, columns] and [outputs, columns] */
    Value bias, state_bias;       /* [columns], or NULL */
    /* An LSTM may project its units to its outputs: [units, outputs], [outputs] and a bound. */
    Value projection, projection_bias;
    double projection_clip;
    /* Where it has a scale, each step rounds its outputs to these steps of `state_type`. */
    Quantization state_steps;
    Type state_type;
    DynamicRange rounding; /* of whatever meets the weights */
    bool is_reversed;
    Value lengths; /* integers [batch], or NULL. Steps past one give zeros, and keep the state */
} RecurrentLayer;

typedef struct RecurrentState {
    Value hidden; /* [batch, outputs] */
    Value cell;   /* an LSTM's [batch, units] */
} RecurrentState;

/* From x [time, batch, inputs] to [time, batch, outputs]. `state` becomes the last one. */
Value run_recurrent_layer(Builder *b, const RecurrentLayer *layer, Value x, RecurrentState *state);
