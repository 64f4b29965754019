/* Fourier transforms, their windows, and mel filters. A signal's last axis holds one part
 * or two. */
#include "compose/fourier.h"
#include "compose/indexing.h"
#include "registry/common.h"
#include "registry/onnx/common.h"

static Complex signal_of(Builder *b, Value x)
{
    Dim parts = dim_of(x, -1);
    require_min_rank(b, x, 2, "a signal");
    ir_require(b, dim_min(dim_if_at_most(DIM(1), parts), dim_if_at_most(parts, DIM(2))),
               "a signal's last axis must have size 1 or 2");
    Value re = component(b, x, 0);
    if (dim_is(parts, 1) || ir_failed(b))
        return (Complex){re};
    x = ir_pad_axis(b, x, rank_of(x) - 1, DIM(0), DIM(!dim_is(parts, 2)), ir_like(b, x, 0));
    return (Complex){re, component(b, x, 1)};
}

static void set_signal_output(Builder *b, Op *op, Complex x)
{
    set_narrowed_output(b, op, 0,
                        ir_stack(b, (const Value[]){x.re, x.im}, x.im ? 2 : 1, rank_of(x.re)));
}

/* Cut short, or filled up with zeros. */
static Complex with_length(Builder *b, Complex x, int axis, Dim length)
{
    Dim missing = dim_max(dim_sub(length, dim_of(x.re, axis)), DIM(0));
    EACH_PART (part, x) {
        *part = ir_pad_axis(b, *part, axis, DIM(0), missing, ir_like(b, *part, 0));
        *part = ir_slice_axis(b, *part, axis, DIM(0), length);
    }
    return x;
}

static Complex spectrum_of(Builder *b, Complex x, int axis, bool is_one_sided)
{
    if (is_one_sided && !x.im)
        return real_fourier_transform(b, x.re, axis);
    Dim length = dim_of(x.re, axis);
    x = fourier_transform(b, x, axis, FORWARD);
    return is_one_sided ? with_length(b, x, axis, real_frequency_count(length)) : x;
}

/* The row's tag is the default axis, which counts the parts' axis too. */
static int transformed_axis(Builder *b, Op *op, int rank)
{
    int axis =
        has_input(op, 2) ? const_axis(op, 2, rank) : attr_axis(op, "axis", op->def->tag, rank);
    if (axis == rank - 1)
        ir_fail(b, "the axis must not be the last, which holds the parts");
    return ir_failed(b) ? 0 : axis;
}

static void lower_dft(Builder *b, Op *op)
{
    Complex x = signal_of(b, wide_input(b, op, 0));
    int axis = transformed_axis(b, op, rank_of(x.re) + 1);
    bool is_inverse = attr_flag(op, "inverse", false),
         is_one_sided = attr_flag(op, "onesided", false);
    Dim length = dim_of(x.re, axis);
    if (has_input(op, 1))
        length = scalar_size_input(op, 1);
    else if (is_inverse && is_one_sided)
        length = dim_mul(dim_sub(length, DIM(1)), DIM(2));
    ir_require_at_most(b, DIM(1), length, "the length must be positive");
    x = with_length(b, x, axis, is_inverse && is_one_sided ? real_frequency_count(length) : length);
    if (!is_inverse)
        x = spectrum_of(b, x, axis, is_one_sided);
    else if (is_one_sided)
        x = (Complex){real_inverse_transform(b, x, axis, length)};
    else
        x = fourier_transform(b, x, axis, BACKWARD);
    EACH_PART (part, x)
        *part = is_inverse ? ir_div(b, *part, size_like(b, *part, length)) : *part;
    set_signal_output(b, op, x);
}

/* PyTorch exports real signals without the axis of parts. */
static void lower_stft(Builder *b, Op *op)
{
    Value signal = wide_input(b, op, 0);
    Complex x = rank_of(signal) == 2 ? (Complex){signal}
                                     : signal_of(b, ir_widen(b, input_of_rank(op, 0, 3)));
    Value window = has_input(op, 2) ? ir_widen(b, input_of_rank(op, 2, 1)) : NULL;
    Dim step = scalar_size_input(op, 1), length = dim_of(window ? window : x.re, -1);
    if (has_input(op, 3))
        length = scalar_size_input(op, 3);
    ir_require_at_most(b, DIM(1), dim_min(step, length),
                       "a frame's step and length must be positive");
    ir_require_at_most(b, length, dim_of(x.re, 1), "the signal is shorter than a frame");
    EACH_PART (part, x) {
        *part = framed(b, *part, length, step);
        if (window)
            *part = ir_mul(b, *part, ir_ensure_shape(b, window, SHAPE(length)));
    }
    set_signal_output(b, op, spectrum_of(b, x, 2, attr_flag(op, "onesided", true)));
}

static void set_table_output(Builder *b, Op *op, Value table)
{
    set_output(op, 0, ir_convert(b, table, attr_element_type(op, "output_datatype", TYPE_F32)));
}

/* The row's formula is in the angle x. */
static void lower_window(Builder *b, Op *op)
{
    Dim size = scalar_size_input(op, 0);
    Value i = ir_iota(b, TYPE_F64, SHAPE(size), 0);
    Value period = size_like(b, i, dim_sub(size, DIM(!attr_flag(op, "periodic", true))));
    Value x = FORMULA(b, "i * (2 * pi / period)", i, period);
    set_table_output(b, op, FORMULA(b, op->def->formula, x));
}

/* [frequencies, bands]: triangles whose corners are evenly spaced in mels, and then rounded down to
 * a frequency. As in ONNX's reference, the last corner falls one step short of the upper edge. */
static void lower_mel_weights(Builder *b, Op *op)
{
    Dim band_count = scalar_size_input(op, 0), dft_length = scalar_size_input(op, 1);
    Value given[5];
    for (int i = 0; i < COUNT_OF(given); i++)
        given[i] = ir_convert(b, scalar_input(b, op, i), TYPE_F64);
    Formulas f = formulas_create(b, "bands length rate lower upper", given);
    ir_check(b,
             compute(&f, "bins = (length + 1) / rate; min(lower, upper) >= 0 &&"
                         "floor(max(lower, upper) * bins) <= length / 2"),
             "the edges must lie between 0 and half the sample rate");
    define(&f, "corner", ir_iota(b, TYPE_F64, SHAPE(dim_add(band_count, DIM(2))), 0));
    Value corners =
        compute(&f, "low = log1p(lower / 700); step = (log1p(upper / 700) - low) / (bands + 2);"
                    "floor((length + 1) * 700 * expm1(low + corner * step) / rate)");
    static const char *const names[] = {"left", "peak", "right"};
    for (int i = 0; i < COUNT_OF(names); i++)
        define(&f, names[i], ir_slice_axis(b, corners, 0, DIM(i), band_count));
    define(&f, "i",
           positions_along(b, TYPE_F64, dim_add(dim_div(dft_length, DIM(2)), DIM(1)), 0, 2));
    set_table_output(b, op,
                     compute(&f, "i == peak ? 1 : i > left && i < peak ? (i - left) / (peak - left)"
                                 ": i > peak && i < right ? (right - i) / (right - peak) : 0"));
}

const OpDef onnx_signal_ops[] = {
    {"BlackmanWindow", lower_window, .size_inputs = IN(0),
     .formula = "0.42 - 0.5 * cos(x) + 0.08 * cos(2 * x)"},
    {"DFT", lower_dft, 1, .inputs = 2, .optional_inputs = IN(1), .size_inputs = IN(1)},
    {"DFT", lower_dft, -2, .since = 20, .inputs = 3, .optional_inputs = IN_FROM(1),
     .const_inputs = IN(2), .size_inputs = IN(1)},
    {"HammingWindow", lower_window, .size_inputs = IN(0), .formula = "25 / 46 - 21 / 46 * cos(x)"},
    {"HannWindow", lower_window, .size_inputs = IN(0), .formula = "0.5 - 0.5 * cos(x)"},
    {"MelWeightMatrix", lower_mel_weights, .inputs = 5, .size_inputs = IN(0) | IN(1)},
    {"STFT", lower_stft, .inputs = 4, .optional_inputs = IN_FROM(2), .size_inputs = IN(1) | IN(3)},
    {0},
};
