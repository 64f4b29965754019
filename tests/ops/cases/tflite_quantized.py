"""TFLite's quantised ops, each alone: within a step of its reference kernel, and mostly equal to it
in fixed point."""

from typing import Any

import numpy as np
from tflite_oracle import Cases, N, Q, State

STRIDES = {"strideW": 2, "strideH": 1}
RELU6 = {"fusedActivationFunction": 3}


def add_products(c: Cases, name: str, dtype: Any, zero: int) -> None:
    unit = 0.02 / (256 if dtype == np.int16 else 1)
    image = c.quantized(1, 4, 5, 3, scale=unit, zero=zero, dtype=dtype)
    out = Q(dtype, 4 * unit, zero // 2)

    def weights(*shape: int, axis: int = 0) -> list[Q]:
        count = shape[axis]
        scales = 0.01 if dtype == np.uint8 else np.linspace(0.005, 0.02, count)
        w = c.quantized(*shape, scale=0, dtype=np.uint8 if dtype == np.uint8 else np.int8)
        bias = c.ints(count, low=-999, high=999, dtype=np.int64 if dtype == np.int16 else np.int32)
        return [Q(w.values, scales, 120 * (dtype == np.uint8), axis), Q(bias, scales * unit)]

    def add(kind: str, build: Any, steps: str = "exact", **options: Any) -> None:
        c.add(f"{kind}_{name}", build, image, steps=steps, **options)

    add("conv", lambda x: N.CONV_2D(x, *weights(5, 3, 3, 3), out=out, Conv2D=STRIDES | RELU6))
    # LiteRT rescales this one in floating point, and TFLite Micro does not.
    add(
        "dense", lambda x: N.FULLY_CONNECTED(x, *weights(4, 15), out=out, FullyConnected={}), "near"
    )
    add(
        "depthwise",
        lambda x: N.DEPTHWISE_CONV_2D(
            x, *weights(1, 3, 2, 6, axis=3), out=out, DepthwiseConv2D=STRIDES
        ),
        symbolic=False,
    )
    w, bias = weights(2, 2, 3, 3)
    add(
        "transposed",
        lambda x: N.TRANSPOSE_CONV([1, 4, 10, 2], w, x, bias, out=out, TransposeConv=STRIDES),
    )


def reals(c: Cases, *shape: int) -> Any:
    return c.random.uniform(-1, 3, shape).astype(np.float32)


def add_dynamic_convolutions(c: Cases) -> None:
    def weights(*shape: int, axis: int = 0) -> Q:
        return Q(
            c.quantized(*shape, scale=0).values, np.linspace(0.005, 0.02, shape[axis]), 0, axis
        )

    images, bias = reals(c, 2, 4, 5, 3), c.floats(3)
    w, whole, each = (
        weights(3, 3, 3, 3),
        c.quantized(3, 2, 2, 3, scale=0.01),
        weights(1, 3, 2, 3, axis=3),
    )
    c.add("conv_dynamic", lambda x: N.CONV_2D(x, w, bias, Conv2D=STRIDES), images)
    c.add("conv_centred", lambda x: N.CONV_2D(x, whole, bias, Conv2D=STRIDES), images)
    c.add(
        "depthwise_dynamic",
        lambda x: N.DEPTHWISE_CONV_2D(x, each, bias, DepthwiseConv2D=STRIDES),
        images,
        symbolic=False,
    )
    c.add(
        "transposed_dynamic",
        lambda x: N.TRANSPOSE_CONV(
            [2, 4, 10, 3], w, x, bias, out=np.float32, TransposeConv=STRIDES
        ),
        images,
    )


def add_elementwise(c: Cases, name: str, dtype: Any, zero: int) -> None:
    shrink = 256 if dtype == np.int16 else 1
    x = c.quantized(1, 3, 4, 2, scale=0.03 / shrink, zero=zero, dtype=dtype)
    y = c.quantized(2, scale=0.02 / shrink, zero=zero // 2, dtype=dtype)
    out = Q(dtype, 0.05 / shrink, zero // 3)
    window = STRIDES | {"filterWidth": 3, "filterHeight": 2}
    c.add(
        f"arithmetic_{name}",
        lambda x, y: [
            N.ADD(x, y, out=out, Add=RELU6),
            N.SUB(x, y, out=out, Sub={}),
            N.MUL(x, y, out=out, Mul={}),
            N.RELU(x, out=out),
            N.QUANTIZE(x, out=out),
            N.MAX_POOL_2D(x, Pool2D=window),
            N.AVERAGE_POOL_2D(x, Pool2D=window),
            N.PAD(x, [[0, 0], [1, 0], [0, 1], [0, 0]]),
            N.LESS(x, x, out=np.bool_) if shrink == 1 else [],
        ],
        *(x, y),
        steps="exact",
    )
    least = np.iinfo(dtype).min if shrink == 1 else 0
    probability = Q(dtype, 1 / (256 if shrink == 1 else 32768), least)
    c.add(
        f"near_{name}",
        lambda x: [
            N.MEAN(x, [1, 2], out=out, Reducer={}),
            N.LEAKY_RELU(x, out=out, LeakyRelu={"alpha": 0.2}),
            N.DEQUANTIZE(x, out=np.float32),
        ],
        x,
        steps="near",
    )
    if shrink > 1:
        return
    c.add(
        f"softmax_{name}",
        lambda x: N.SOFTMAX(x, out=probability, Softmax={"beta": 1.0}),
        c.quantized(3, 6, scale=0.03, zero=zero, dtype=dtype),
        steps="near",
    )
    c.add(
        f"curves_{name}",
        lambda x, y: [
            N.LOGISTIC(x, out=probability),
            N.TANH(x, out=Q(dtype, 1 / 128, least + 128)),
            N.HARD_SWISH(x, out=out),
            N.PRELU(x, y, out=out),
            N.RESIZE_BILINEAR(x, [5, 3], ResizeBilinear={}),
        ],
        *(x, y),
        steps="near",
    )


def add_cases(c: Cases) -> None:
    for name, dtype, zero in (
        ("int8", np.int8, -21),
        ("uint8", np.uint8, 100),
        ("16x8", np.int16, 0),
    ):
        add_products(c, name, dtype, zero)
        add_elementwise(c, name, dtype, zero)
    c.add(
        "ties",
        lambda x: N.QUANTIZE(x, out=Q(np.int8, 0.5, 3)),
        np.arange(-9, 9, dtype=np.float32) / 4,
    )
    x = c.quantized(2, 8, scale=0.02, zero=5)
    out = Q(np.int8, 0.1, -3)
    nibbles = Q(c.ints(4, 8, low=-7, high=7, dtype=np.int8), 0.2, is_int4=True)
    c.add(
        "int4",
        lambda x: N.FULLY_CONNECTED(x, nibbles, None, out=out, FullyConnected={}),
        x,
        steps="near",
    )
    right = c.quantized(8, 3, scale=0.01, zero=-7)
    c.add("batch", lambda *x: N.BATCH_MATMUL(*x, out=out, BatchMatMul={}), x, right, steps="exact")
    c.add(
        "batch_plain",
        lambda *x: N.BATCH_MATMUL(*x, out=np.int32, BatchMatMul={}),
        x.values,
        right.values,
    )
    weights = c.quantized(4, 8, scale=0.01)
    for name, options in (("dynamic", {}), ("asymmetric", {"asymmetricQuantizeInputs": True})):
        c.add(
            name,
            lambda x, options=options: N.FULLY_CONNECTED(
                x, weights, c.floats(4), FullyConnected=options
            ),
            reals(c, 2, 8),
        )
    c.add(
        "batch_dynamic",
        lambda x: N.BATCH_MATMUL(x, Q(right.values, 0.01), BatchMatMul={}),
        reals(c, 2, 8),
    )
    c.add("table", lambda i: N.EMBEDDING_LOOKUP(i, weights, out=np.float32), np.int32([3, 0]))

    def svdf(x: Any) -> Any:
        of_time = c.quantized(4, 3, scale=1e-4, dtype=np.int16)
        state, bias = State(Q(np.zeros((2, 12), np.int16), 2e-3)), Q(c.ints(2), 2e-7)
        options = {"rank": 2, "fusedActivationFunction": 1}
        return N.SVDF(x, weights, of_time, bias, state, out=Q(np.int8, 0.3), SVDF=options)

    c.add("svdf", svdf, x, steps="near")
    add_dynamic_convolutions(c)
