/* Each function reduces its argument to a short range, and evaluates a polynomial or a ratio of two
 * there. Infinities and NaN mostly fall out of the arithmetic, so they cost no tests. A lane's
 * result never depends on its neighbours. docs/numerics.md gives the errors. */
#include "codegen/llvm/math.h"

#include "codegen/llvm/arithmetic.h"
#include "codegen/llvm/math_coefficients.h"
#include "codegen/llvm/vectors.h"

#include <math.h>

typedef struct Series {
    const double *coefficients;
    int count;
} Series;

#define SERIES(coefficients) ((Series){coefficients, COUNT_OF(coefficients)})

typedef struct Format {
    Type type, bits;
    int fraction_bits, bias;
    double ln2_head; /* short, so that its product with any exponent is exact */
    double ln2_tail;
    double least_exponent, most_exponent; /* of e: below is 0, and above is infinite */
    Series exp, expm1;
} Format;

static const Format float32 = {
    TYPE_F32,
    TYPE_I32,
    23,
    127,
    0x1.62e4p-1,
    0x1.7f7d1cf79abcap-20,
    -87.5,
    88.8,
    {exp_f32, COUNT_OF(exp_f32)},
    {expm1_f32, COUNT_OF(expm1_f32)},
};

static const Format float64 = {
    TYPE_F64,
    TYPE_I64,
    52,
    1023,
    0x1.62e42feep-1,
    0x1.a39ef35793c76p-33,
    -708.5,
    709.9,
    {exp_f64, COUNT_OF(exp_f64)},
    {expm1_f64, COUNT_OF(expm1_f64)},
};

typedef struct Math {
    Emitter *e;
    const Format *format;
    int lanes;
} Math;

static Reg number(Math m, double value)
{
    return splat(m.e, LLVMConstReal(register_type(m.e, m.format->type), value), m.lanes);
}

static Reg apply(Math m, Opcode op, Reg x, Reg y)
{
    return emit_binary(m.e, op, m.format->type, x, y);
}

static Reg apply_number(Math m, Opcode op, Reg x, double y)
{
    return apply(m, op, x, number(m, y));
}

static Reg multiply_add(Math m, Reg x, Reg y, Reg z)
{
    if (m.e->target->has_fma)
        return same_type_intrinsic(m.e, "llvm.fma", (Reg[]){x, y, z}, 3);
    return apply(m, OP_ADD, apply(m, OP_MUL, x, y), z);
}

static Reg clamped(Math m, Reg x, double low, double high)
{
    return apply_number(m, OP_MIN, apply_number(m, OP_MAX, x, low), high);
}

static Reg magnitude(Math m, Reg x)
{
    return emit_unary(m.e, OP_ABS, m.format->type, x);
}

static Reg bits_of(Math m, Reg x)
{
    return emit_bitcast(m.e, x, m.format->bits);
}

static Reg from_bits(Math m, Reg bits)
{
    return emit_bitcast(m.e, bits, m.format->type);
}

static Reg on_bits(Math m, Opcode op, Reg bits, int64_t constant)
{
    return emit_binary(m.e, op, m.format->bits, bits, int_like(m.e, bits, constant));
}

/* By Horner's rule, from coefficient `first` on, with coefficient k times scale * step^k. */
static Reg scaled_polynomial(Math m, Reg x, Series series, int first, double scale, double step)
{
    Reg sum = NULL;
    for (int k = series.count - 1; k >= first; k--) {
        Reg coefficient = number(m, series.coefficients[k] * scale * pow(step, k));
        sum = sum ? multiply_add(m, sum, x, coefficient) : coefficient;
    }
    return sum;
}

static Reg polynomial(Math m, Reg x, Series series, int first)
{
    return scaled_polynomial(m, x, series, first, 1, 1);
}

/* x times a series that starts with 1. The largest term is added last, which hides the rounding of
 * the others. */
static Reg x_times_series(Math m, Reg x, Reg variable, Series series)
{
    Reg rest = polynomial(m, variable, series, 1);
    return multiply_add(m, apply(m, OP_MUL, x, variable), rest, x);
}

/* A sum with this is rounded to a whole number, which then stands in its lowest bits. */
static double rounder(Math m)
{
    return ldexp(1.5, m.format->fraction_bits);
}

/* exp(sign * x) = 2 * half_power * exp(sign * rest). Halving lets the power reach one further, to
 * where the largest results lie. At the bottom it becomes 0. */
typedef struct Reduced {
    Reg half_power, rest;
} Reduced;

static Reduced split_exponent(Math m, Reg x, int sign)
{
    const Format *f = m.format;
    Reg offset = number(m, rounder(m) + f->bias - 1);
    Reg biased = multiply_add(m, x, number(m, sign * M_LOG2E), offset);
    Reg half_power = from_bits(m, on_bits(m, OP_SHIFT_LEFT, bits_of(m, biased), f->fraction_bits));
    Reg n = apply(m, OP_SUB, biased, offset);
    Reg rest = multiply_add(m, n, number(m, -sign * f->ln2_head), x);
    return (Reduced){half_power, multiply_add(m, n, number(m, -sign * f->ln2_tail), rest)};
}

static Reduced reduce_exponent(Math m, Reg x, int sign)
{
    double least = m.format->least_exponent, most = m.format->most_exponent;
    return split_exponent(m, sign > 0 ? clamped(m, x, least, most) : clamped(m, x, -most, -least),
                          sign);
}

static Reg twice_exp(Math m, Reg rest, int sign)
{
    return scaled_polynomial(m, rest, m.format->exp, 0, 2, sign);
}

static Reg exponential(Math m, Reg x)
{
    Reduced reduced = reduce_exponent(m, x, 1);
    return apply(m, OP_MUL, reduced.half_power, twice_exp(m, reduced.rest, 1));
}

static Reg sigmoid(Math m, Reg x)
{
    Reduced reduced = reduce_exponent(m, x, -1);
    Reg one = number(m, 1);
    return apply(m, OP_DIV, one,
                 multiply_add(m, reduced.half_power, twice_exp(m, reduced.rest, -1), one));
}

static Reg exponential_less_one(Math m, Reg x)
{
    Reduced reduced = reduce_exponent(m, x, 1);
    Reg small = x_times_series(m, reduced.rest, reduced.rest, m.format->expm1);
    Reg half = multiply_add(m, reduced.half_power, small,
                            apply_number(m, OP_SUB, reduced.half_power, 0.5));
    return apply(m, OP_ADD, half, half);
}

/* Of a float from sqrt(1/2) to sqrt(2), less one. */
static Reg log_near_one(Math m, Reg f)
{
    if (m.format == &float32)
        return x_times_series(m, f, f, SERIES(log1p_f32));
    /* 2 * atanh(s), with 2 * s written as f - s * f so that the division's error counts less. */
    Reg s = apply(m, OP_DIV, f, apply_number(m, OP_ADD, f, 2));
    Reg square = apply(m, OP_MUL, s, s);
    Reg rest = scaled_polynomial(m, square, SERIES(atanh_f64), 1, 2, 1);
    return multiply_add(m, s, multiply_add(m, square, rest, emit_unary(m.e, OP_NEG, TYPE_F64, f)),
                        f);
}

/* log(x) + correction, which may be NULL. A subnormal counts as 0. */
static Reg corrected_log(Math m, Reg x, Reg correction)
{
    const Format *f = m.format;
    Reg lowest = bits_of(m, number(m, M_SQRT1_2));
    Reg above = emit_binary(m.e, OP_SUB, f->bits, bits_of(m, x), lowest);
    Reg whole =
        emit_convert(m.e, on_bits(m, OP_SHIFT_RIGHT, above, f->fraction_bits), f->bits, TYPE_I32);
    Reg exponent = emit_convert(m.e, whole, TYPE_I32, f->type);
    Reg fraction = on_bits(m, OP_AND, above, (INT64_C(1) << f->fraction_bits) - 1);
    Reg near_one = from_bits(m, emit_binary(m.e, OP_ADD, f->bits, fraction, lowest));
    Reg result = log_near_one(m, apply_number(m, OP_SUB, near_one, 1));
    if (correction)
        result = apply(m, OP_ADD, result, correction);
    result = multiply_add(m, exponent, number(m, M_LN2), result);

    /* All ones is a NaN, and needs no blend. */
    Reg nan = from_bits(m, int_like(m.e, above, -1));
    result = choose(m.e, apply_number(m, OP_EQ, x, INFINITY), x, result);
    result =
        choose(m.e, apply_number(m, OP_LT, x, ldexp(1, 1 - f->bias)), number(m, -INFINITY), result);
    return choose(m.e, apply(m, OP_LE, number(m, 0), x), result, nan);
}

static Reg logarithm(Math m, Reg x)
{
    return corrected_log(m, x, NULL);
}

static Reg logarithm_of_one_plus(Math m, Reg x)
{
    Reg sum = apply_number(m, OP_ADD, x, 1);
    Reg lost = apply(m, OP_SUB, x, apply_number(m, OP_SUB, sum, 1));
    return corrected_log(m, sum, apply(m, OP_DIV, lost, sum));
}

/* An odd function that reaches 1 at `end`. From there on, the ratio stays as it is and x grows, so
 * one clamp makes the result exact and keeps rounding from overshooting. */
static Reg saturating_ratio(Math m, Reg x, double end, Series top, Series bottom)
{
    Reg square = apply_number(m, OP_MIN, apply(m, OP_MUL, x, x), end * end);
    Reg dividend = apply(m, OP_MUL, x, polynomial(m, square, top, 0));
    return clamped(m, apply(m, OP_DIV, dividend, polynomial(m, square, bottom, 0)), -1, 1);
}

static Reg hyperbolic_tangent(Math m, Reg x)
{
    if (m.format == &float32)
        return saturating_ratio(m, x, 9, SERIES(tanh_f32), SERIES(tanh_f32_divisor));
    Reg size = apply_number(m, OP_MIN, magnitude(m, x), 20);
    Reg grown = exponential_less_one(m, apply(m, OP_ADD, size, size));
    Reg ratio = apply(m, OP_DIV, grown, apply_number(m, OP_ADD, grown, 2));
    return same_type_intrinsic(m.e, "llvm.copysign", (Reg[]){ratio, x}, 2);
}

static Reg error_function(Math m, Reg x)
{
    return saturating_ratio(m, x, 3.92, SERIES(erf_f32), SERIES(erf_f32_divisor));
}

/* x * x - square, where that is x * x rounded. */
static Reg lost_from_square(Math m, Reg x, Reg square)
{
    Reg minus_square = emit_unary(m.e, OP_NEG, m.format->type, square);
    if (m.e->target->has_fma)
        return multiply_add(m, x, x, minus_square);
    Reg head = from_bits(m, on_bits(m, OP_AND, bits_of(m, x), -(1 << 12)));
    Reg tail = apply(m, OP_SUB, x, head), sum = apply(m, OP_ADD, x, head);
    return multiply_add(m, tail, sum, multiply_add(m, head, head, minus_square));
}

/* exp(-x^2) times a ratio. The exponential would magnify the rounding of x^2, so that is kept. */
static Reg complementary_error_function(Math m, Reg x)
{
    Reg size = apply_number(m, OP_MIN, magnitude(m, x), 9.35);
    Reg square = apply(m, OP_MUL, size, size);
    Reduced reduced = split_exponent(m, square, -1);
    Reg rest = apply(m, OP_ADD, reduced.rest, lost_from_square(m, size, square));
    Reg decay = apply(m, OP_MUL, reduced.half_power, twice_exp(m, rest, -1));
    Reg dividend = apply(m, OP_MUL, decay, polynomial(m, size, SERIES(erfc_f32), 0));
    Reg tail = apply(m, OP_DIV, dividend, polynomial(m, size, SERIES(erfc_f32_divisor), 0));
    Reg is_negative = apply_number(m, OP_LT, x, 0);
    return choose(m.e, is_negative, apply(m, OP_SUB, number(m, 2), tail), tail);
}

static Reg call_libm(Emitter *e, Opcode op, Type type, Reg *operands)
{
    int count = opcode_is_unary(op) ? 1 : 2, lanes = lanes_of(operands[0]);
    const char *name = arena_printf(e->arena, "%s%s", op == OP_REM ? "fmod" : opcode_name(op),
                                    type == TYPE_F32 ? "f" : "");
    LLVMTypeRef real = register_type(e, type), parameters[] = {real, real};
    Reg function = LLVMGetNamedFunction(e->module, name);
    if (!function)
        function = LLVMAddFunction(e->module, name,
                                   LLVMFunctionType(real, parameters, (unsigned)count, false));
    if (lanes == 1)
        return call(e, function, operands, count);
    Reg result = LLVMGetPoison(LLVMTypeOf(operands[0]));
    for (int lane = 0; lane < lanes; lane++) {
        Reg arguments[2] = {0};
        for (int i = 0; i < count; i++)
            arguments[i] = lane_range(e, operands[i], lane, 1);
        result = LLVMBuildInsertElement(e->builder, result, call(e, function, arguments, count),
                                        LLVMConstInt(e->i32, (uint64_t)lane, false), "");
    }
    return result;
}

/* For the rare lanes that inline code cannot serve. Those that are not in use may hold poison, on
 * which nothing may branch. */
static Reg libm_where(Math m, Reg is_hard, Reg inlined, Opcode op, Reg *operands)
{
    is_hard = LLVMBuildFreeze(m.e->builder, is_hard, "");
    Reg result = variable(m.e, inlined), hint[] = {any_lane(m.e, is_hard), truth(m.e, false)};
    IF (m.e, same_type_intrinsic(m.e, "llvm.expect", hint, 2))
        set(m.e, result, choose(m.e, is_hard, call_libm(m.e, op, TYPE_F32, operands), inlined));
    return get(m.e, result);
}

/* x - turns * pi. Nearly all of x may cancel, so this needs FMA or else double precision. */
static Reg less_half_turns(Math m, Reg x, Reg turns)
{
    if (m.e->target->has_fma) {
        x = multiply_add(m, turns, number(m, -0x1.921fb6p1), x);
        x = multiply_add(m, turns, number(m, 0x1.777a5cp-24), x);
        return multiply_add(m, turns, number(m, 0x1.ee59dap-49), x);
    }
    Math wide = {m.e, &float64, m.lanes};
    x = emit_convert(m.e, x, TYPE_F32, TYPE_F64);
    turns = emit_convert(m.e, turns, TYPE_F32, TYPE_F64);
    x = multiply_add(wide, turns, number(wide, -0x1.921fb544p1), x);
    x = multiply_add(wide, turns, number(wide, -0x1.0b4611a626331p-33), x);
    return emit_convert(m.e, x, TYPE_F64, TYPE_F32);
}

/* The cosine is the sine of a quarter turn later. Each half turn flips the sign. */
static Reg sine_or_cosine(Math m, Reg x, Opcode op)
{
    Reg per_turn = number(m, M_1_PI), offset = number(m, rounder(m));
    Reg biased = op == OP_SIN
                     ? multiply_add(m, x, per_turn, offset)
                     : apply(m, OP_ADD, multiply_add(m, x, per_turn, number(m, 0.5)), offset);
    Reg turns = apply(m, OP_SUB, biased, offset);
    Reg rest = less_half_turns(m, x, op == OP_SIN ? turns : apply_number(m, OP_SUB, turns, 0.5));
    Reg wave =
        clamped(m, x_times_series(m, rest, apply(m, OP_MUL, rest, rest), SERIES(sin_f32)), -1, 1);
    Reg sign = on_bits(m, OP_SHIFT_LEFT, bits_of(m, biased), 31);
    Reg inlined = from_bits(m, emit_binary(m.e, OP_XOR, TYPE_I32, bits_of(m, wave), sign));

    return libm_where(m, apply(m, OP_LT, number(m, 0x1p16), magnitude(m, x)), inlined, op, &x);
}

/* While the quotient is short, double precision finds its whole part, and holds the
 * rest exactly. */
static Reg remainder_of(Math m, Reg *operands)
{
    Emitter *e = m.e;
    Math wide = {e, &float64, m.lanes};
    Reg x = emit_convert(e, magnitude(m, operands[0]), TYPE_F32, TYPE_F64);
    Reg y = emit_convert(e, magnitude(m, operands[1]), TYPE_F32, TYPE_F64);
    Reg quotient = emit_unary(e, OP_FLOOR, TYPE_F64, apply(wide, OP_DIV, x, y));
    Reg rest = apply(wide, OP_SUB, x, apply(wide, OP_MUL, quotient, y));
    Reg is_exact =
        both(e, apply_number(wide, OP_LT, quotient, 0x1p27), apply(wide, OP_LT, rest, y));
    Reg parts[] = {emit_convert(e, rest, TYPE_F64, TYPE_F32), operands[0]};
    Reg inlined = same_type_intrinsic(e, "llvm.copysign", parts, 2);
    return libm_where(m, negated(e, is_exact), inlined, OP_REM, operands);
}

/* The angle within the first octant, mirrored into the right one. Equal sizes are on the diagonal
 * even if infinite, but two zeros are on the axis. */
static Reg angle_of(Math m, Reg y, Reg x)
{
    Emitter *e = m.e;
    Reg rise = magnitude(m, y), run = magnitude(m, x), is_steep = apply(m, OP_LT, run, rise);
    Reg slope = apply(m, OP_DIV, choose(e, is_steep, run, rise), choose(e, is_steep, rise, run));
    Reg level = choose(e, apply_number(m, OP_EQ, rise, 0), rise, number(m, 1));
    slope = choose(e, apply(m, OP_EQ, rise, run), level, slope);
    Reg angle = x_times_series(m, slope, apply(m, OP_MUL, slope, slope), SERIES(atan_f32));
    angle = choose(e, is_steep, apply(m, OP_SUB, number(m, M_PI_2), angle), angle);
    Reg is_leftwards = on_bits(m, OP_LT, bits_of(m, x), 0);
    angle = choose(e, is_leftwards, apply(m, OP_SUB, number(m, M_PI), angle), angle);
    return same_type_intrinsic(e, "llvm.copysign", (Reg[]){angle, y}, 2);
}

static Reg tangent(Math m, Reg x)
{
    Reg sine = sine_or_cosine(m, x, OP_SIN);
    return apply(m, OP_DIV, sine, sine_or_cosine(m, x, OP_COS));
}

/* Floats too large for this rounding are whole already. */
static Reg is_whole(Math m, Reg size)
{
    double limit = ldexp(1, m.format->fraction_bits);
    size = apply_number(m, OP_MIN, size, limit);
    return apply(m, OP_EQ, apply_number(m, OP_SUB, apply_number(m, OP_ADD, size, limit), limit),
                 size);
}

/* exp(y * log|x|) in double precision, with C's rules for signs, zeros and ones. */
static Reg power(Math m, Reg x, Reg y)
{
    Emitter *e = m.e;
    Math wide = {e, &float64, m.lanes};
    Reg size = magnitude(m, x), one = number(m, 1);
    Reg log_size = logarithm(wide, emit_convert(e, size, TYPE_F32, TYPE_F64));
    Reg exponent = apply(wide, OP_MUL, log_size, emit_convert(e, y, TYPE_F32, TYPE_F64));
    Reg result = emit_convert(e, exponential(wide, exponent), TYPE_F64, TYPE_F32);
    result = choose(e, apply(m, OP_EQ, size, one), one, result);
    result = choose(e, apply_number(m, OP_EQ, y, 0), one, result);

    Reg steps = magnitude(m, y), has_whole_steps = is_whole(m, steps);
    Reg is_odd =
        both(e, has_whole_steps, negated(e, is_whole(m, apply_number(m, OP_MUL, steps, 0.5))));
    result =
        choose(e, is_odd, same_type_intrinsic(e, "llvm.copysign", (Reg[]){result, x}, 2), result);
    Reg is_negative = apply_number(m, OP_LT, x, 0);
    is_negative = both(e, is_negative, apply_number(m, OP_LT, size, INFINITY));
    return choose(e, both(e, is_negative, negated(e, has_whole_steps)), number(m, NAN), result);
}

Reg emit_math(Emitter *e, Opcode op, Type type, Reg *operands)
{
    static Reg (*const for_both_types[OPCODE_COUNT])(Math, Reg) = {
        [OP_EXP] = exponential,         [OP_EXPM1] = exponential_less_one,
        [OP_LOG] = logarithm,           [OP_LOG1P] = logarithm_of_one_plus,
        [OP_TANH] = hyperbolic_tangent, [OP_SIGMOID] = sigmoid,
    };
    Reg x = operands[0];
    Math m = {e, type == TYPE_F32 ? &float32 : &float64, lanes_of(x)};
    if (for_both_types[op])
        return for_both_types[op](m, x);
    if (type != TYPE_F32)
        return call_libm(e, op, type, operands);
    switch (op) {
    case OP_ERF:
        return error_function(m, x);
    case OP_ERFC:
        return complementary_error_function(m, x);
    case OP_SIN:
    case OP_COS:
        return sine_or_cosine(m, x, op);
    case OP_POW:
        return power(m, x, operands[1]);
    case OP_REM:
        return e->target->vector_bytes ? remainder_of(m, operands)
                                       : call_libm(e, op, type, operands);
    case OP_TAN:
        return tangent(m, x);
    case OP_ATAN2:
        return angle_of(m, x, operands[1]);
    default:
        return call_libm(e, op, type, operands);
    }
}
