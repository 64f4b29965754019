"""Quantising, by ranges and by scales and zero points."""

from typing import Any

import numpy as np
import tensorflow as tf
from oracle import Cases, R, f32, i32
from tensorflow.core.util.quantization import uniform_quant_ops_attr_pb2

STORAGE = {
    tf.qint8: tf.int8,
    tf.quint8: tf.uint8,
    tf.qint16: tf.int16,
    tf.quint16: tf.uint16,
    tf.qint32: tf.int32,
}
LOWS, HIGHS = f32(-1.5, 0.2, -3), f32(1, 1.7, -0.5)


def plain(x: tf.Tensor) -> tf.Tensor:
    return tf.bitcast(x, STORAGE[x.dtype])


def there_and_back(x: tf.Tensor, low: Any, high: Any, dtype: tf.DType, **attrs: Any) -> list[Any]:
    stored, low, high = R.QuantizeV2(input=x, min_range=low, max_range=high, T=dtype, **attrs)
    attrs.pop("round_mode", None)
    return [
        plain(stored),
        low,
        high,
        R.Dequantize(input=stored, min_range=low, max_range=high, **attrs),
    ]


def add_ranges(c: Cases) -> None:
    for mode in ("MIN_COMBINED", "MIN_FIRST", "SCALED"):
        c.add(
            f"quantize-{mode}",
            lambda x, low, high: [
                there_and_back(x, low, high, t, mode=mode) for t in list(STORAGE)[:4]
            ],
            c.floats(20),
            np.float32(-1.3),
            np.float32(1.7),
        )
    for mode in ("MIN_COMBINED", "SCALED"):
        c.add(
            f"quantize-by-axis-{mode}",
            lambda x, low, high: there_and_back(
                x, low, high, tf.qint8, mode=mode, axis=1, narrow_range=True
            ),
            c.floats(2, 3, 4),
            LOWS,
            HIGHS,
        )
    ties = f32(-2.5, -1.5, -0.5, 0.5, 1.5, 2.5)
    c.add(
        "ties",
        lambda x: [
            [
                there_and_back(x, -128.0, 127.0, tf.qint8, mode="SCALED", round_mode=r)
                for r in ("HALF_AWAY_FROM_ZERO", "HALF_TO_EVEN")
            ],
            [
                R.QuantizeAndDequantizeV2(
                    input=x, input_min=-128, input_max=127, range_given=True, round_mode=r
                )
                for r in ("HALF_UP", "HALF_TO_EVEN")
            ],
            R.FakeQuantWithMinMaxArgs(inputs=x, min=-128, max=127),
        ],
        ties,
    )
    c.add(
        "one-rounding-from-a-tie",
        lambda x: [
            R.FakeQuantWithMinMaxArgs(inputs=x, min=-1.5, max=1.05),
            R.FakeQuantWithMinMaxVars(inputs=x, min=-1.5, max=1.05),
            plain(R.UniformQuantize(input=x, Tout=tf.qint8, **described("", 0.03, 3))),
        ],
        f32(-1.205, -1.195, -0.015),
    )
    c.add(
        "retired-round-trip",
        lambda x: R.FakeQuantWithMinMaxArgs(inputs=x, min=-1, max=1.5, num_bits=5),
        c.floats(8),
        reference=lambda x: R.QuantizeAndDequantizeV2(
            input=x, input_min=-1, input_max=1.5, num_bits=5, range_given=True
        ),
    )
    c.respell(
        'op:"FakeQuantWithMinMaxArgs"',
        'op:"QuantizeAndDequantize" attr{key:"range_given" value{b:true}}',
    )
    c.respell('key:"m', 'key:"input_m')
    c.add("no-range", lambda x: there_and_back(x, 0.0, 0.0, tf.quint8), f32(0, 0.004))
    c.add(
        "round-trips",
        lambda x, low, high, bits: [
            R.QuantizeAndDequantizeV2(input=x, input_min=0, input_max=0, num_bits=4),
            R.QuantizeAndDequantizeV3(
                input=x, input_min=0, input_max=1.5, num_bits=bits, signed_input=False
            ),
            R.QuantizeAndDequantizeV4(
                input=x, input_min=low[0], input_max=high[0], range_given=True, narrow_range=True
            ),
            R.QuantizeAndDequantizeV3(
                input=x, input_min=low, input_max=high, axis=1, num_bits=3, range_given=False
            ),
            R.QuantizeAndDequantizeV4Grad(
                gradients=x + 1, input=x, input_min=low[0], input_max=high[0]
            ),
        ],
        c.floats(2, 3, 4),
        LOWS,
        HIGHS,
        np.int32(3),
    )
    c.add(
        "fake",
        lambda x, g, low, high: [
            R.FakeQuantWithMinMaxArgs(inputs=x, min=-1.1, max=0.9, num_bits=3),
            R.FakeQuantWithMinMaxArgsGradient(gradients=g, inputs=x, min=-1.1, max=0.9),
            R.FakeQuantWithMinMaxVars(inputs=x, min=low[0], max=high[0], narrow_range=True),
            R.FakeQuantWithMinMaxVars(inputs=x, min=0, max=0),
            R.FakeQuantWithMinMaxVarsGradient(gradients=g, inputs=x, min=low[0], max=high[0]),
            R.FakeQuantWithMinMaxVarsPerChannel(inputs=x, min=low, max=high, num_bits=4),
            R.FakeQuantWithMinMaxVarsPerChannelGradient(gradients=g, inputs=x, min=low, max=high),
        ],
        c.floats(2, 4, 3),
        c.floats(2, 4, 3),
        LOWS,
        HIGHS,
    )


def described(
    prefix: str, scales: Any, zeros: Any, axis: int = -1, bits: int = 8
) -> dict[str, Any]:
    return {
        f"{prefix}scales": scales,
        f"{prefix}zero_points": zeros,
        f"{prefix}quantization_axis": axis,
        f"{prefix}quantization_min_val": -(2 ** (bits - 1)),
        f"{prefix}quantization_max_val": 2 ** (bits - 1) - 1,
    }


def add_affine(c: Cases) -> None:
    scales, zeros = f32(0.02, 0.011, 0.3), i32(3, -7, 0)
    kinds: dict[str, Any] = {"whole": (0.013, 5), "by-axis": (scales, zeros, 1)}
    for name, own in kinds.items():
        c.add(
            f"affine-{name}",
            lambda x: [
                plain(stored := R.UniformQuantize(input=x, Tout=tf.qint8, **described("", *own))),
                R.UniformDequantize(input=stored, Tout=tf.float32, **described("", *own)),
                plain(
                    R.UniformRequantize(
                        input=stored,
                        Tout=tf.qint8,
                        **described("input_", *own),
                        **described("output_", 0.027, -2, bits=7),
                    )
                ),
            ],
            c.floats(2, 3, 2),
        )
    c.add(
        "add-and-clip",
        lambda x, y: [
            plain(
                R.UniformQuantizedAdd(
                    lhs=(q := tf.bitcast(x, tf.qint32)),
                    rhs=(r := tf.bitcast(y, tf.qint32)),
                    **described("lhs_", scales, zeros, 1, 32),
                    **described("rhs_", scales[::-1], zeros + 1, 0, 32),
                    **described("output_", scales * 0.7, -zeros, 1, 32),
                )
            ),
            plain(
                R.UniformQuantizedClipByValue(
                    operand=q,
                    min=tf.bitcast(y - 40, tf.qint32),
                    max=r,
                    **described("", scales, zeros, 1, 32),
                )
            ),
        ],
        c.ints(4, 3, low=-99, high=99),
        c.ints(3),
    )

    def product(op: Any, x: tf.Tensor, y: tf.Tensor, right: Any = (0.3, 2), **attrs: Any) -> Any:
        operands = {"lhs": tf.bitcast(x, tf.qint8), "rhs": tf.bitcast(y, tf.qint8)}
        return plain(
            op(
                **operands,
                Tout=tf.qint32,
                **described("lhs_", 0.5, 1),
                **described("rhs_", *right),
                **described("output_", 0.07, 4, bits=32),
                **attrs,
            )
        )

    c.add(
        "dot",
        lambda x, y: [
            product(R.UniformQuantizedDot, x, y),
            product(R.UniformQuantizedDot, x, y, (scales, zeros, 1)),
        ],
        c.ints(2, 4, dtype=np.int8),
        c.ints(4, 3, dtype=np.int8),
    )
    convolve = R.UniformQuantizedConvolution
    c.add(
        "convolution",
        lambda x, y: [
            product(convolve, x, y, padding="VALID", feature_group_count=2),
            product(
                convolve,
                x[:, :1],
                y,
                padding="SAME",
                batch_group_count=2,
                window_strides=[2, 3],
                lhs_dilation=[1, 2],
            ),
            product(
                convolve,
                x[:, :1],
                y,
                padding="EXPLICIT",
                explicit_padding=[1, 0, 2, 1],
                rhs_dilation=[2, 1],
            ),
        ],
        c.ints(2, 2, 4, 5, dtype=np.int8),
        c.ints(2, 1, 2, 3, dtype=np.int8),
    )
    channels_last = uniform_quant_ops_attr_pb2.UniformQuantizedConvolutionDimensionNumbersAttr(
        input_feature_dimension=2,
        input_spatial_dimensions=[1],
        kernel_input_feature_dimension=1,
        kernel_output_feature_dimension=2,
        kernel_spatial_dimensions=[0],
        output_batch_dimension=1,
        output_feature_dimension=2,
        output_spatial_dimensions=[0],
    )
    c.add(
        "convolution-layout",
        lambda x, y: product(
            convolve,
            x,
            y,
            (scales, zeros, 2),
            padding="SAME",
            dimension_numbers=channels_last.SerializeToString(),
        ),
        c.ints(2, 5, 2, dtype=np.int8),
        c.ints(2, 2, 3, dtype=np.int8),
    )


def add_cases(c: Cases) -> None:
    add_ranges(c)
    add_affine(c)
