/* The forward-backward algorithm. A transcript "a b" becomes the states "- a - b -", and a path
 * stays in its state, moves on by one, or skips a blank. alpha[t, s] is the log of the probability
 * of all paths that are in state s at step t, and beta is the same with time and
 * states reversed. */
#include "compose/activation.h"
#include "compose/arrays.h"
#include "compose/indexing.h"
#include "compose/reduction.h"
#include "compose/row_splits.h"
#include "compose/search.h"
#include "registry/common.h"
#include "registry/tensorflow/ctc.h"

#include <math.h>

Value sequence_lengths(Builder *b, Op *op, int index, Value scores)
{
    Value lengths = ir_ensure_shape(b, input(op, index), SHAPE(dim_of(scores, 1)));
    ir_check(b, index_in_range(b, lengths, dim_add(dim_of(scores, 0), DIM(1))),
             "a sequence's length is out of range");
    return ir_convert(b, lengths, TYPE_I32);
}

Value log_add(Builder *b, Value x, Value y)
{
    return FORMULA(b, "most = max(x, y); most == -inf ? most : most + log1p(exp(min(x, y) - most))",
                   x, y);
}

typedef struct Transcripts {
    Value states; /* [batch, 2 * longest + 1] */
    Value counts; /* [batch], of the states in use */
    Value blank;
} Transcripts;

static Transcripts read_transcripts(Builder *b, Op *op, Value scores, Value blank)
{
    Value label = ir_convert(b, input_of_rank(op, 2, 1), TYPE_I32);
    Value row = ir_ensure_shape(b, component(b, input_of_rank(op, 1, 2), 0), label->shape);
    Dim batch = dim_of(scores, 1);
    check_indices(b, row, batch);
    check_indices(b, label, dim_of(scores, 2));
    Value last_row = preceding_rows(b, row, -1), last_label = preceding_rows(b, label, -1);
    Formulas f = FORMULAS(b, row, last_row, label, last_label, blank);
    ir_check(b, compute(&f, "row >= last_row"), "the labels are not in order");
    ir_check(b, compute(&f, "row != last_row || last_label != blank || label == blank"),
             "a label follows a blank, which ends a transcript");
    Value kept = true_positions(
        b, compute(&f, attr_bool(op, "preprocess_collapse_repeated", false)
                           ? "label != blank && (row != last_row || label != last_label)"
                           : "label != blank"));
    Value at[2] = {ir_take(b, row, 0, kept)}, sizes = segment_sizes(b, at[0], batch);
    Value place = places_of_ids(b, at[0]);
    at[1] = FORMULA(b, "2 * place + 1", place);
    Dim most = dim_min(dim_bound(dim_of(label, 0)), dim_of(scores, 0));
    Dim longest = ir_size(b, longest_segment(b, sizes, most), most);
    Value blanks = ir_broadcast(b, blank, SHAPE(batch, dim_add(dim_mul(longest, DIM(2)), DIM(1))));
    Transcripts t = {.blank = blank, .counts = FORMULA(b, "int32(2 * sizes + 1)", sizes)};
    t.states = ir_scatter(b, OP_SELECT, blanks, (const Pick[]){{NONE, 0}, {NONE, 1}}, at,
                          ir_take(b, label, 0, kept));
    return t;
}

static Value from_earlier_state(Builder *b, Value x, int distance, double fill)
{
    Value padded = ir_pad_axis(b, x, 1, DIM(distance), DIM(0), ir_like(b, x, fill));
    return ir_slice_axis(b, padded, 1, DIM(0), dim_of(x, 1));
}

/* `emitted` is [time, batch, states]. Gives alpha less the step's own emission. */
static Value arrivals(Builder *b, Op *op, Value emitted, Value states, Value blank)
{
    Value two_before = from_earlier_state(b, states, 2, -1);
    Value merges = ir_int(b, TYPE_BOOL, attr_bool(op, "ctc_merge_repeated", true));
    Formulas f = FORMULAS(b, emitted, states, two_before, blank, merges);
    define(&f, "place", ir_iota(b, TYPE_I32, states->shape, 1));
    compute(&f, "may_stay = merges || states == blank;"
                "may_skip = states != blank && !(merges && states == two_before)");
    Value state[] = {emitted, compute(&f, "place < 2 ? 0 : -inf")};
    IR_FOR (b, step, ir_dim(b, TYPE_I32, dim_of(emitted, 0)), state, 2) {
        Value alpha = ir_add(b, state[1], ir_take(b, emitted, 0, step.index));
        state[0] = ir_put(b, OP_SELECT, state[0], 0, step.index, state[1]);
        define(&f, "alpha", alpha);
        define(&f, "skipped", from_earlier_state(b, alpha, 2, -INFINITY));
        Value stayed = compute(&f, "may_stay ? alpha : -inf");
        Value near = log_add(b, stayed, from_earlier_state(b, alpha, 1, -INFINITY));
        state[1] = log_add(b, near, compute(&f, "may_skip ? skipped : -inf"));
    }
    return state[0];
}

static Value backwards(Builder *b, Value x, Value lengths, Value counts)
{
    return reverse_sequences(b, reverse_sequences(b, x, lengths, 0, 1), counts, 2, 1);
}

/* The probability, for each step and class, that a path of the transcript has that class there. */
static Value occupancy(Builder *b, Value shares, Value states, Shape shape)
{
    Value classes = ir_insert_axis(b, states, 0);
    const Pick picks[] = {{0, NONE}, {1, NONE}, {NONE, 0}};
    return ir_scatter(b, OP_ADD, ir_full(b, shares->type, shape, 0), picks, &classes, shares);
}

/* The row's tag says that the blank is the first class, and not the last. */
static void lower_loss(Builder *b, Op *op)
{
    Value scores = input_of_rank(op, 0, 3), lengths = sequence_lengths(b, op, 3, scores);
    Value blank = ir_dim(b, TYPE_I32, op->def->tag ? DIM(0) : dim_sub(dim_of(scores, 2), DIM(1)));
    Transcripts t = read_transcripts(b, op, scores, blank);
    Value is_scored = FORMULA(b, "lengths > 0 && t.counts / 2 <= lengths", lengths, t.counts);
    if (!attr_bool(op, "ignore_longer_outputs_than_inputs", false))
        ir_check(b, FORMULA(b, "is_scored || lengths == 0", is_scored, lengths),
                 "a transcript is longer than its sequence");
    t.counts = ir_min(b, t.counts, ir_dim(b, TYPE_I32, dim_of(t.states, 1)));

    Softmax y = softmax(b, scores);
    Value classes = ir_insert_axis(b, t.states, 0);
    Shape shape = shape_with(scores->shape, 2, dim_of(t.states, 1));
    Value emitted = ir_gather(b, y.logarithms, (const Pick[]){{0, NONE}, {1, NONE}, {NONE, 0}},
                              &classes, shape);
    Value alpha = ir_add(b, arrivals(b, op, emitted, t.states, blank), emitted);
    Value reversed = reverse_sequences(b, t.states, t.counts, 1, 0);
    Value beta = arrivals(b, op, backwards(b, emitted, lengths, t.counts), reversed, blank);
    beta = backwards(b, beta, lengths, t.counts);

    Value step = positions_along(b, TYPE_I32, shape.dims[0], 0, 3),
          place = positions_along(b, TYPE_I32, shape.dims[2], 2, 3);
    Value length = ir_insert_axis(b, lengths, 1), count = ir_insert_axis(b, t.counts, 1),
          counts_at_all = ir_insert_axis(b, is_scored, 1);
    Formulas f =
        FORMULAS(b, alpha, beta, step, place, length, count, counts_at_all, y.probabilities);
    Value ends =
        compute(&f, "step == length - 1 && place < count && place >= count - 2 ? alpha : -inf");
    define(&f, "total", log_sum_exp(b, ends, AXIS(0) | AXIS(2)));
    set_output(op, 0, ir_flatten(b, compute(&f, "counts_at_all ? -total : 0")));
    Value shares = compute(&f, "place < count && total > -inf ? exp(alpha + beta - total) : 0");
    define(&f, "occupied", occupancy(b, shares, t.states, scores->shape));
    set_output(op, 1,
               compute(&f, "counts_at_all && step < length ? y.probabilities - occupied : 0"));
}

const OpDef ctc_loss_ops[] = {
    {"CTCLoss", lower_loss, false, .inputs = 4, .outputs = "loss gradient"},
    {"CTCLossV2", lower_loss, true, .inputs = 4, .outputs = "loss gradient"},
    {0},
};
