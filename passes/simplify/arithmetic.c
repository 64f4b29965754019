/* Identities of the elementwise primitives. x * 0 and x - x are zero only for integers, and x + 0
 * is not x where x is -0. */
#include "passes/simplify/rules.h"

#include <math.h>

static Value filled(Builder *b, const Inst *like, double number)
{
    return ir_full(b, like->type, like->shape, number);
}

static bool adds_nothing(Opcode op, Value x, Value y)
{
    if (!is_splat_of(y, 0))
        return false;
    bool adds_negative_zero = !signbit(literal_real(value_as_splat(y), 0)) == (op == OP_SUB);
    bool is_sum = x->op == OP_DOT || x->op == OP_CONV; /* which starts from +0 */
    return !type_is(x->type, CLASS_FLOAT) || adds_negative_zero || is_sum;
}

/* Unlike the square root, the power is +0 at -0, and +infinity at -infinity. */
static Value power_of_half(Builder *b, Value x)
{
    Value is_lowest = ir_eq(b, x, ir_like(b, x, -INFINITY));
    Value root = ir_abs(b, ir_sqrt(b, x));
    return ir_select(b, is_lowest, ir_like(b, x, INFINITY), root);
}

static Value simplify_power(Builder *b, Value x, Value exponent)
{
    const Literal *splat = value_as_splat(exponent);
    double power = splat ? literal_real(splat, 0) : NAN;
    if (power == 0)
        return filled(b, x, 1);
    if (power == 1)
        return x;
    if (power == 2 || power == 3 || power == 4) {
        Value square = ir_mul(b, x, x);
        return power == 2 ? square : ir_mul(b, square, power == 3 ? x : square);
    }
    if (power == 0.5)
        return power_of_half(b, x);
    if (power != -1 && power != -0.5)
        return NULL;
    Value divisor = power == -1 ? x : power_of_half(b, x);
    return ir_div(b, ir_like(b, x, 1), divisor);
}

static Limits limits_within(Value value, int clamps)
{
    Limits any = {-INFINITY, INFINITY};
    bool is_clamp =
        (value->op == OP_MIN || value->op == OP_MAX) && type_is(value->type, CLASS_FLOAT);
    const Literal *edge = is_clamp && clamps ? value_as_splat(value->in[1]) : NULL;
    if (!edge)
        return any;
    Limits x = limits_within(value->in[0], clamps - 1);
    double (*clamp)(double, double) = value->op == OP_MIN ? fmin : fmax;
    return (Limits){clamp(x.low, literal_real(edge, 0)), clamp(x.high, literal_real(edge, 0))};
}

Limits limits_of(Value value)
{
    return limits_within(value, 2);
}

static bool is_already_clamped(Opcode op, Value x, Value y)
{
    const Literal *edge = type_is(x->type, CLASS_FLOAT) ? value_as_splat(y) : NULL;
    return edge && (op == OP_MAX ? limits_of(x).low >= literal_real(edge, 0)
                                 : limits_of(x).high <= literal_real(edge, 0));
}

/* and, or, min and max. */
static Value simplify_idempotent(Builder *b, const Inst *inst, Value x, Value y)
{
    bool is_repeated = x->op == inst->op && (x->in[0] == y || x->in[1] == y);
    if (x == y || is_repeated || is_already_clamped(inst->op, x, y) ||
        is_identity_of(b->arena, inst->op, y))
        return x;
    bool absorbs = inst->op == OP_AND ? is_splat_of(y, 0)
                                      : inst->op == OP_OR && is_identity_of(b->arena, OP_AND, y);
    return absorbs ? y : NULL;
}

static Value simplify_binary(Builder *b, const Inst *inst)
{
    Value x = inst->in[0], y = inst->in[1];
    bool is_real = type_is(x->type, CLASS_FLOAT);
    if (opcode_is_commutative(inst->op) && is_constant(x) && !is_constant(y))
        return rebuild(b, inst, (Value[]){y, x}, inst->shape);
    switch (inst->op) {
    case OP_ADD:
    case OP_SUB:
        if (adds_nothing(inst->op, x, y))
            return x;
        if (y->op == OP_NEG)
            return ir_binary(b, inst->op == OP_ADD ? OP_SUB : OP_ADD, x, y->in[0]);
        return inst->op == OP_SUB && x == y && !is_real ? filled(b, inst, 0) : NULL;
    case OP_MUL:
    case OP_DIV:
        if (is_splat_of(y, 1))
            return x;
        if (is_splat_of(y, -1))
            return ir_neg(b, x);
        if (x->op == OP_NEG && is_constant(y) && is_real)
            return ir_binary(b, inst->op, x->in[0], ir_neg(b, unbroadcast(y)));
        return is_splat_of(y, 0) && !is_real ? y : NULL;
    case OP_POW:
        return simplify_power(b, x, y);
    case OP_AND:
    case OP_OR:
    case OP_MIN:
    case OP_MAX:
        return simplify_idempotent(b, inst, x, y);
    case OP_XOR:
    case OP_SHIFT_LEFT:
    case OP_SHIFT_RIGHT:
        return is_splat_of(y, 0) ? x : NULL;
    default:
        if (!opcode_is_compare(inst->op) || x != y || is_real)
            return NULL;
        return filled(b, inst, inst->op == OP_EQ || inst->op == OP_LE);
    }
}

static bool adds_constant_to(Value sum, Value x)
{
    return sum->op == OP_ADD && sum->in[0] == x && value_as_splat(sum->in[1]) &&
           type_is(x->type, CLASS_FLOAT);
}

static Value simplify_select(Builder *b, Value condition, Value then, Value otherwise)
{
    if (then == otherwise || is_splat_of(condition, 1))
        return then;
    if (is_splat_of(condition, 0))
        return otherwise;
    /* An additive mask, in which x has one use. Adding -0 changes no float. */
    if (adds_constant_to(then, otherwise))
        return ir_add(b, otherwise, ir_select(b, condition, then->in[1], ir_like(b, then, -0.0)));
    if (adds_constant_to(otherwise, then))
        return ir_add(b, then, ir_select(b, condition, ir_like(b, then, -0.0), otherwise->in[1]));
    return condition->op == OP_NOT ? ir_select(b, condition->in[0], otherwise, then) : NULL;
}

/* The running sum of an integer that is the same everywhere is a multiple of the position. */
static Value simplify_scan(Builder *b, const Inst *scan)
{
    Value x = scan->in[0];
    if (scan->combine != OP_ADD || !value_as_splat(x) ||
        (x->type != TYPE_I32 && x->type != TYPE_I64))
        return NULL;
    Value position = ir_iota(b, x->type, x->shape, scan->axis);
    return ir_mul(b, ir_add(b, position, ir_like(b, x, 1)), x);
}

static bool holds_every_value(Type wide, Type narrow)
{
    if (narrow == TYPE_BOOL)
        return true;
    if (type_bytes(wide) <= type_bytes(narrow))
        return false;
    if (type_is(narrow, CLASS_FLOAT))
        return type_is(wide, CLASS_FLOAT);
    if (type_is(wide, CLASS_FLOAT)) /* larger integers would not wrap alike on their way back */
        return type_bytes(narrow) <= 2;
    return type_is(wide, CLASS_SIGNED) || type_is(narrow, CLASS_UNSIGNED);
}

static Value simplify_convert(Builder *b, Value x, Type type)
{
    if (x->op != OP_CONVERT || !holds_every_value(x->type, x->in[0]->type))
        return NULL;
    Value source = x->in[0];
    bool needs_float = type_is_narrow_float(source->type) || type_is_narrow_float(type);
    return needs_float && source->type != type ? NULL : ir_convert(b, source, type);
}

Value simplify_arithmetic(Rewriter *r, Builder *b, Inst *inst)
{
    (void)r;
    if (inst->op == OP_SCAN)
        return simplify_scan(b, inst);
    if (!opcode_is_elementwise(inst->op))
        return NULL;
    Value x = inst->in[0];
    switch (inst->op) {
    case OP_NEG:
    case OP_NOT:
        return x->op == inst->op ? x->in[0] : NULL;
    case OP_ABS:
        if (type_is(x->type, CLASS_UNSIGNED))
            return x;
        return x->op == OP_NEG || x->op == OP_ABS ? ir_abs(b, x->in[0]) : NULL;
    case OP_FLOOR:
    case OP_CEIL:
    case OP_ROUND:
        return opcode_has(x->op, TRAIT_ROUNDS) ? x : NULL;
    case OP_SELECT:
        return simplify_select(b, x, inst->in[1], inst->in[2]);
    case OP_CONVERT:
        return simplify_convert(b, x, inst->type);
    case OP_BITCAST:
        return x->op == OP_BITCAST ? ir_bitcast(b, x->in[0], inst->type) : NULL;
    default:
        return inst->in_count == 2 ? simplify_binary(b, inst) : NULL;
    }
}
