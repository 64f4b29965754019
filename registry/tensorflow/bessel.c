/* Bessel functions of orders 0 and 1, in float64: power series for small arguments, and Hankel's
 * expansion for large ones. The coefficients follow from their recurrences, so there are
 * no tables. */
#include "registry/common.h"

#include <math.h>

enum { SERIES_TERMS = 36, HANKEL_TERMS = 26 };

/* A row's tag is its order and these. SCALED removes the exponential growth or decay. */
enum { ORDER = 1, MODIFIED = 2, SECOND_KIND = 4, SCALED = 8 };

/* I or J, and `partner`: the series that K and Y add to their logarithm. */
static void define_series(Formulas *f, int order, bool is_modified)
{
    const double euler_gamma = 0.57721566490153286061;
    double plain[SERIES_TERMS], weighted[SERIES_TERMS];
    double term = 1, digammas = order - 2 * euler_gamma;
    for (int k = 0; k < SERIES_TERMS; k++) {
        plain[k] = term;
        weighted[k] = term * digammas / 2;
        term /= (is_modified ? 1.0 : -1.0) * (k + 1) * (k + 1 + order);
        digammas += 1.0 / (k + 1) + 1.0 / (k + 1 + order);
    }
    Value z = compute(f, "0.25 * a * a");
    define(f, "series", polynomial(f->b, z, plain, SERIES_TERMS));
    define(f, "partner", polynomial(f->b, z, weighted, SERIES_TERMS));
    if (order)
        compute(f, "series *= 0.5 * a; partner *= 0.5 * a");
}

/* The expansion's `even` and `odd` terms, each alternating for J and Y. */
static void define_expansion(Formulas *f, int order, bool is_modified)
{
    double terms[2][HANKEL_TERMS / 2], term = 1;
    for (int k = 0; k < HANKEL_TERMS; k++) {
        terms[k % 2][k / 2] = term;
        term *= (4.0 * order - (2 * k + 1) * (2 * k + 1)) / (8 * (k + 1));
    }
    Value w = compute(f, is_modified ? "1 / (a * a)" : "-1 / (a * a)");
    define(f, "even", polynomial(f->b, w, terms[0], HANKEL_TERMS / 2));
    define(f, "odd", polynomial(f->b, w, terms[1], HANKEL_TERMS / 2));
    compute(f, "odd = odd / a");
}

/* Between the reach of K's series and that of its expansion, K e^x is the integral of
 * exp(x - x cosh t) cosh(order t), on which the trapezoid rule converges geometrically. */
static void define_integral(Formulas *f, int order)
{
    enum { NODES = 25 };
    const double step = 0.15;
    compute(f, "integral = 0");
    for (int node = 0; node < NODES; node++) {
        Value a = compute(f, "a");
        define(f, "decay", ir_like(f->b, a, 1 - cosh(node * step)));
        define(f, "weight", ir_like(f->b, a, node ? step * cosh(order * node * step) : step / 2));
        compute(f, "integral += weight * exp(decay * a)");
    }
}

static Value modified_first_kind(Formulas *f, bool is_scaled)
{
    compute(f, "large = (even - odd) * rsqrt(2 * pi * a)");
    return compute(f, is_scaled ? "a < 18 ? series * exp(-a) : large"
                                : "a < 18 ? series : large * exp(a)");
}

static Value modified_second_kind(Formulas *f, int order, bool is_scaled)
{
    define_integral(f, order);
    compute(f, order ? "small = 1 / a + log(0.5 * a) * series - partner"
                     : "small = partner - log(0.5 * a) * series");
    compute(f, "large = a < 18 ? integral : (even + odd) * sqrt(0.5 * pi / a)");
    compute(f, is_scaled ? "y = a < 2 ? small * exp(a) : large"
                         : "y = a < 2 ? small : large * exp(-a)");
    return compute(f, "x <= 0 ? inf : y");
}

/* c and s are sqrt(2) times the cosine and sine of a - (order / 2 + 1 / 4) pi. */
static Value oscillating(Formulas *f, int order, bool is_second_kind)
{
    compute(f, "c = cos(a) + sin(a); s = sin(a) - cos(a)");
    if (order)
        compute(f, "turned = -c; c = s; s = turned");
    if (!is_second_kind)
        return compute(f, "a < 13 ? series : (even * c - odd * s) * rsqrt(pi * a)");
    compute(f, order ? "small = log(0.5 * a) * series - partner - 1 / a"
                     : "small = log(0.5 * a) * series - partner");
    return compute(f, "y = a < 13 ? 2 / pi * small : (even * s + odd * c) * rsqrt(pi * a);"
                      "x <= 0 ? -inf : y");
}

static void lower_bessel(Builder *b, Op *op)
{
    int kind = op->def->tag, order = kind & ORDER;
    Value x = ir_convert(b, input(op, 0), TYPE_F64), a = ir_abs(b, x);
    Formulas f = FORMULAS(b, x, a);
    define_series(&f, order, kind & MODIFIED);
    define_expansion(&f, order, kind & MODIFIED);
    Value y = !(kind & MODIFIED)   ? oscillating(&f, order, kind & SECOND_KIND)
              : kind & SECOND_KIND ? modified_second_kind(&f, order, kind & SCALED)
                                   : modified_first_kind(&f, kind & SCALED);
    set_narrowed_output(b, op, 0,
                        order && !(kind & SECOND_KIND) ? FORMULA(b, "x < 0 ? -y : y", x, y) : y);
}

const OpDef bessel_ops[] = {
    {"BesselI0", lower_bessel, MODIFIED},
    {"BesselI0e", lower_bessel, MODIFIED | SCALED},
    {"BesselI1", lower_bessel, MODIFIED | 1},
    {"BesselI1e", lower_bessel, MODIFIED | SCALED | 1},
    {"BesselJ0", lower_bessel, 0},
    {"BesselJ1", lower_bessel, 1},
    {"BesselK0", lower_bessel, MODIFIED | SECOND_KIND},
    {"BesselK0e", lower_bessel, MODIFIED | SECOND_KIND | SCALED},
    {"BesselK1", lower_bessel, MODIFIED | SECOND_KIND | 1},
    {"BesselK1e", lower_bessel, MODIFIED | SECOND_KIND | SCALED | 1},
    {"BesselY0", lower_bessel, SECOND_KIND},
    {"BesselY1", lower_bessel, SECOND_KIND | 1},
    {0},
};
