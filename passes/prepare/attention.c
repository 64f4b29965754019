/* Recognises attention: a product, then scales and masks, a softmax, and a second product. The
 * match starts at the second product and walks back to the first. On its way forward again, it
 * moves each step that it passed into the primitive's operands:
 *
 *     select(causal, dot(q, k) * 0.125, -inf) + padding
 *
 * has the queries q * 0.125, keeps `causal`, and has the bias select(causal, 0, -inf) + padding.
 * The scores may lie in any order of their axes: an Order brings them to heads, queries, keys.
 * Needs simplified IR, in which every spelling of a softmax has come to one of two. */
#include "base/map.h"
#include "ir/index.h"
#include "passes/prepare/axis_order.h"
#include "passes/rewrite.h"

#include <math.h>

enum { LONGEST_CHAIN = 12, MOST_FEATURES = 1024 };

typedef struct Match {
    Rewriter *r;
    Builder *b;
    Value in[ATTENTION_OPERANDS]; /* a mask is NULL until there is one */
    bool is_capped, zeroes_nan;
} Match;

static Shape batch_of(Value x)
{
    return shape_range(x->shape, 0, rank_of(x) - 2);
}

static Value mask_or_neutral(const Match *m, AttentionOperand which, Shape shape)
{
    Type type = which == ATTENTION_KEEP ? TYPE_BOOL : m->in[ATTENTION_QUERIES]->type;
    return m->in[which] ? m->in[which] : ir_full(m->b, type, shape, which != ATTENTION_BIAS);
}

/* The keys for the same logits under another shape; NULL if that mixes heads with queries. */
static Value reshaped_keys(const Match *m, Value reshape)
{
    Value keys = m->in[ATTENTION_KEYS], shared = unbroadcast(keys);
    Shape matrix = shape_range(keys->shape, rank_of(keys) - 2, MAX_RANK);
    Shape all = shape_join(batch_of(reshape), matrix);
    if (dim_equal(dim_of(reshape, -2), dim_of(reshape->in[0], -2)))
        return ir_reshape(m->b, keys, all);
    if (!dim_is(shape_count(batch_of(shared)), 1) || !dim_equal(dim_of(shared, -2), matrix.dims[0]))
        return NULL;
    return ir_broadcast(m->b, ir_reshape(m->b, shared, matrix), all);
}

/* The logits, or the weights, go through a broadcast or a reshape, and so must the operands. */
static bool follow_view(Match *m, Value view)
{
    Builder *b = m->b;
    Value (*apply)(Builder *, Value, Shape) = view->op == OP_RESHAPE ? ir_reshape : ir_broadcast;
    Value queries = m->in[ATTENTION_QUERIES], keys = m->in[ATTENTION_KEYS];
    Dim depth = dim_of(keys, -1);
    if (rank_of(view) < 2)
        return false;
    m->in[ATTENTION_QUERIES] = apply(b, queries, shape_with(view->shape, rank_of(view) - 1, depth));
    m->in[ATTENTION_KEYS] =
        view->op == OP_RESHAPE
            ? reshaped_keys(m, view)
            : ir_broadcast(b, keys, shape_join(batch_of(view), SHAPE(dim_of(view, -1), depth)));
    for (int mask = ATTENTION_KEEP; mask < ATTENTION_OPERANDS; mask++)
        m->in[mask] = m->in[mask] ? apply(b, m->in[mask], view->shape) : NULL;
    return m->in[ATTENTION_KEYS] != NULL;
}

static bool keeps_keys(Value view)
{
    return dim_equal(dim_of(view, -1), dim_of(view->in[0], -1));
}

static Value with_last_two_swapped(Builder *b, Value x)
{
    return ir_move_axis(b, x, rank_of(x) - 1, rank_of(x) - 2);
}

/* Products with weights have kernels that pack them, and keep them narrow. */
static bool can_attend(Value dot)
{
    Value source = dot->in[1];
    while (is_view(source) || source->op == OP_CONVERT || source->op == OP_DEQUANTIZE)
        source = source->in[0];
    return dot->in_count == 2 && source->op != OP_CONSTANT &&
           (dot->type == TYPE_F32 || dot->type == TYPE_F64);
}

static bool are_few(Dim features)
{
    return dim_is_static(features) && features.constant > 0 && features.constant <= MOST_FEATURES;
}

static bool is_masked(const Match *m)
{
    return m->in[ATTENTION_KEEP] || m->in[ATTENTION_BIAS] || m->in[ATTENTION_FACTOR];
}

/* A constant for each query costs nothing in the queries. Any other factor may be infinite or 0, so
 * it must keep its place, before the masks. */
static bool scale_logits(Match *m, Opcode op, Value factor)
{
    Builder *b = m->b;
    Value compact = unbroadcast(factor), *bias = &m->in[ATTENTION_BIAS];
    bool is_scale = is_constant(factor) && dim_is(dim_of(compact, -1), 1);
    if (!is_scale && (op != OP_MUL || *bias))
        return false;
    if (is_scale && !m->is_capped)
        m->in[ATTENTION_QUERIES] = ir_binary(b, op, m->in[ATTENTION_QUERIES], compact);
    else
        m->in[ATTENTION_FACTOR] =
            ir_binary(b, op, mask_or_neutral(m, ATTENTION_FACTOR, factor->shape), factor);
    *bias = *bias ? ir_binary(b, op, *bias, factor) : NULL;
    return true;
}

/* Where a select takes the operand `side`. */
static Value where_taken(Builder *b, Value condition, int side)
{
    return side == 1 ? condition : ir_not(b, condition);
}

/* `side` is the operand that holds the logits. */
static bool apply_to_logits(Match *m, Value step, int side, Order order)
{
    Builder *b = m->b;
    if (step->op == OP_RESHAPE || step->op == OP_BROADCAST)
        return follow_view(m, step);
    if (step->op == OP_TANH)
        return !is_masked(m) && !m->is_capped && (m->is_capped = true);
    Value *bias = &m->in[ATTENTION_BIAS], *keep = &m->in[ATTENTION_KEEP];
    Value other = in_order(b, step->in[step->op == OP_SELECT ? 3 - side : 1 - side], order);
    switch (step->op) {
    case OP_ADD:
        *bias = *bias ? ir_add(b, *bias, other) : other;
        return true;
    case OP_SUB:
        *bias = ir_sub(b, mask_or_neutral(m, ATTENTION_BIAS, other->shape), other);
        return true;
    case OP_SELECT: {
        Value condition = in_order(b, step->in[0], order);
        Value is_kept = where_taken(b, condition, side);
        *bias = ir_select(b, is_kept, mask_or_neutral(m, ATTENTION_BIAS, other->shape), other);
        *keep = *keep ? ir_and(b, *keep, is_kept) : is_kept;
        return true;
    }
    default:
        return scale_logits(m, step->op, other);
    }
}

static bool may_hold_logits(Value step, int side, Order order)
{
    switch (step->op) {
    case OP_ADD:
    case OP_MUL:
    case OP_TANH:
        return true;
    case OP_SUB:
    case OP_DIV:
        return side == 0;
    case OP_SELECT:
        return side > 0;
    case OP_RESHAPE:
        return is_plain(order) && rank_of(step->in[0]) >= 2 && keeps_keys(step);
    default:
        return step->op == OP_BROADCAST && is_plain(order);
    }
}

/* The queries may be either operand. */
static bool match_product(Match *m, Value dot, Order order)
{
    int rank = rank_of(dot);
    bool has_keys_first = order.axes[rank - 1] != rank - 1;
    order = has_keys_first ? with_last_two_exchanged(order, rank) : order;
    if (order.axes[rank - 1] != rank - 1 || order.axes[rank - 2] != rank - 2 || !can_attend(dot) ||
        !are_few(dim_of(dot->in[0], -1)))
        return false;
    Value rows = in_order(m->b, dot->in[0], order);
    Value columns = in_order(m->b, with_last_two_swapped(m->b, dot->in[1]), order);
    *m = (Match){m->r, m->b, {has_keys_first ? columns : rows, has_keys_first ? rows : columns}};
    return true;
}

/* Nothing else may use a step, or the logits would be computed twice. */
static bool match_logits(Match *m, Value x, Order order, int uses, int depth)
{
    if (depth > LONGEST_CHAIN || use_count(m->r, x) != uses)
        return false;
    if (x->op == OP_DOT)
        return match_product(m, x, order);
    if (x->op == OP_TRANSPOSE)
        return match_logits(m, x->in[0], order_before(x, order), 1, depth + 1);
    for (int side = 0; side < x->in_count; side++)
        if (may_hold_logits(x, side, order) && match_logits(m, x->in[side], order, 1, depth + 1) &&
            apply_to_logits(m, x, side, order))
            return true;
    return false;
}

static bool reduces_keys(Value value, Opcode combine, Value x, Order order)
{
    return value->op == OP_REDUCE && value->combine == combine && value->in[0] == x &&
           value->reduced == AXIS(order.axes[rank_of(x) - 1]);
}

/* For x - max(x), gives x. Otherwise NULL. */
static Value unshifted(Value y, Order order)
{
    return y->op == OP_SUB && reduces_keys(unbroadcast(y->in[1]), OP_MAX, y->in[0], order)
               ? y->in[0]
               : NULL;
}

/* For exp(x - max(x)) / its sum, or times the reciprocal of that, gives x. Otherwise NULL. Some
 * models subtract the maximum themselves, before the softmax does. */
static Value softmax_input(const Match *m, Value y, Order order)
{
    if ((y->op != OP_MUL && y->op != OP_DIV) || y->in[0]->op != OP_EXP)
        return NULL;
    Value powers = y->in[0], total = unbroadcast(y->in[1]);
    if (y->op == OP_MUL)
        total = total->op == OP_DIV && is_splat_of(total->in[0], 1) ? total->in[1] : y;
    if (!reduces_keys(total, OP_ADD, powers, order) || use_count(m->r, powers) != 2)
        return NULL;
    Value x = unshifted(powers->in[0], order);
    return x && use_count(m->r, x) == 2 && unshifted(x, order) ? unshifted(x, order) : x;
}

static bool match_softmax(Match *m, Value y, Order order)
{
    Value logits = softmax_input(m, y, order);
    return logits && match_logits(m, logits, order, 2, 0);
}

static bool apply_gate(Match *m, Value factor, Order order)
{
    Value *gate = &m->in[ATTENTION_GATE];
    factor = in_order(m->b, factor, order);
    *gate = *gate ? ir_mul(m->b, *gate, factor) : factor;
    return true;
}

/* PyTorch's select(p != p, 0, p). */
static bool zeroes_nan(Value select)
{
    Value test = select->in[0], p = select->in[2];
    return test->op == OP_NE && test->in[0] == p && test->in[1] == p &&
           is_splat_of(select->in[1], 0);
}

/* Keras's select(mask, softmax(select(mask, x, -1e9)), 0). A gate would let a NaN through where
 * this select stops it, but a row that holds one has a key that the mask keeps, and so is NaN. */
static bool masks_again(const Match *m, Value select, int side, Order order)
{
    Value logits = softmax_input(m, select->in[side], order);
    if (!logits || logits->op != OP_SELECT || logits->in[0] != select->in[0])
        return false;
    const Literal *fill = value_as_splat(logits->in[3 - side]);
    return fill && isfinite(literal_real(fill, 0)) && is_splat_of(select->in[3 - side], 0) &&
           use_count(m->r, select->in[side]) == 1;
}

static bool match_weights(Match *m, Value x, Order order, int depth)
{
    if (depth > LONGEST_CHAIN || use_count(m->r, x) != 1)
        return false;
    if (match_softmax(m, x, order))
        return true;
    switch (x->op) {
    case OP_TRANSPOSE:
        return match_weights(m, x->in[0], order_before(x, order), depth + 1);
    case OP_RESHAPE:
    case OP_BROADCAST:
        return is_plain(order) && keeps_keys(x) && match_weights(m, x->in[0], order, depth + 1) &&
               follow_view(m, x);
    case OP_SELECT:
        if (zeroes_nan(x))
            return match_softmax(m, x->in[2], order) && (m->zeroes_nan = true);
        for (int side = 1; side < 3; side++)
            if (masks_again(m, x, side, order) && match_softmax(m, x->in[side], order))
                return apply_gate(m, ir_convert(m->b, where_taken(m->b, x->in[0], side), x->type),
                                  order);
        return false;
    case OP_MUL:
        for (int side = 0; side < 2; side++)
            if (match_weights(m, x->in[side], order, depth + 1))
                return apply_gate(m, x->in[1 - side], order);
        return false;
    default:
        return false;
    }
}

static void **check_of(Rewriter *r, Dim condition)
{
    return map_slot(rewriter_scratch(r), rewriter_state(r), &condition, sizeof condition);
}

static bool is_checked(Rewriter *r, Dim condition, const Inst *user)
{
    const Inst *check = *check_of(r, condition);
    return check && (!check->region->owner || check->region == user->region);
}

/* A slice that only gives the number of keys another spelling, which was checked to be equal. */
static bool respells_keys(Rewriter *r, Value slice)
{
    if (slice->op != OP_SLICE || use_count(r, slice) != 1)
        return false;
    Value whole = slice->in[0];
    Dim from = dim_of(whole, -1), to = dim_of(slice, -1);
    bool is_whole = shape_equal(shape_with(whole->shape, rank_of(whole) - 1, to), slice->shape);
    for (int axis = 0; axis < rank_of(slice); axis++)
        is_whole &= slice->ranges[axis].stride == 1;
    return is_whole && (is_checked(r, dim_if_equal(from, to), slice) ||
                        is_checked(r, dim_if_equal(to, from), slice));
}

/* `side` is the operand that holds the weights. On the right, the product is values' * weights'. */
static Value recognise(Rewriter *r, Builder *b, Value dot, int side)
{
    Match m = {r, b};
    int axis = rank_of(dot) - 2;
    Order order = side ? with_last_two_exchanged(plain_order(), rank_of(dot)) : plain_order();
    Value weights = dot->in[side];
    weights = !side && respells_keys(r, weights) ? weights->in[0] : weights;
    if (!can_attend(dot) || !are_few(dim_of(dot, -1 - side)) ||
        !match_weights(&m, weights, order, 0))
        return NULL;
    Shape scores = shape_in_order(weights, order);
    Value values = in_order(b, dot->in[1 - side], order);
    m.in[ATTENTION_VALUES] =
        ir_ensure_shape(b, values, shape_with(values->shape, axis, scores.dims[axis + 1]));
    for (int mask = ATTENTION_KEEP; mask < ATTENTION_OPERANDS; mask++)
        m.in[mask] = mask_or_neutral(&m, (AttentionOperand)mask, scores);
    return in_order(b, ir_attention(b, m.in, axis, m.is_capped, m.zeroes_nan), order);
}

/* Heads are merged by a transpose. The kernel can store its rows in that order at once. */
static Value absorb_transpose(Rewriter *r, Builder *b, Value transpose)
{
    Value attention = transpose->in[0], in[ATTENTION_OPERANDS];
    int last = rank_of(transpose) - 1, axis = 0;
    if (attention->op != OP_ATTENTION || use_count(r, attention) != 1 ||
        transpose->permutation[last] != last)
        return NULL;
    while (transpose->permutation[axis] != attention->axis)
        axis++;
    for (int i = 0; i < ATTENTION_OPERANDS; i++)
        in[i] = ir_transpose(b, attention->in[i], transpose->permutation);
    return ir_attention(b, in, axis, attention->is_capped, attention->zeroes_nan);
}

static Value attention_rule(Rewriter *r, Builder *b, Inst *inst)
{
    if (inst->op == OP_CHECK && inst->in[0]->op == OP_DIMS)
        *check_of(r, inst->in[0]->dims[0]) = inst;
    if (inst->op != OP_DOT)
        return inst->op == OP_TRANSPOSE ? absorb_transpose(r, b, inst) : NULL;
    Value attention = recognise(r, b, inst, 0);
    return attention ? attention : recognise(r, b, inst, 1);
}

void fuse_attention(Program *program, const PassContext *context)
{
    Map checks = {0};
    if (context->target->vector_bytes)
        rewrite(program, context, (Rewrite){attention_rule, &checks});
}
