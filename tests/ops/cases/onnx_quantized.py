"""ONNX's quantised ops, each alone, and within one step of ONNX Runtime."""

from typing import Any

import ml_dtypes
import numpy as np
from onnx_oracle import MICROSOFT, Cases, N
from recorder import f32, i64


def microsoft(op: str, *inputs: Any, **attrs: Any) -> Any:
    return getattr(N, op)(*inputs, domain=MICROSOFT, **attrs)


def unsigned(c: Cases, *shape: int) -> Any:
    return c.ints(*shape, low=0, high=255, dtype=np.uint8)


def signed(c: Cases, *shape: int) -> Any:
    """Small enough that ONNX Runtime's sums of pairs cannot saturate."""
    return c.ints(*shape, low=-64, high=63, dtype=np.int8)


IN, OUT = (0.02, np.uint8(100)), (0.05, np.uint8(90))


def add_linear(c: Cases) -> None:
    x, scales, zeros = c.floats(2, 5), f32(0.01, 0.03), np.int8([3, -9])
    ties = f32(-0.75, -0.25, 0.25, 0.75, 900, -900)
    c.add("ties", lambda x: [N.QuantizeLinear(x, 0.5, np.int8(1)), N.QuantizeLinear(x, 0.5)], ties)

    def there_and_back(*parameters: Any, **attrs: Any) -> Any:
        return lambda x: N.DequantizeLinear(
            N.QuantizeLinear(x, *parameters, **attrs), *parameters, **attrs
        )

    c.add("axis", there_and_back(scales, zeros, axis=0), x)
    c.add("short", there_and_back(1e-4, np.int16(5), domain=MICROSOFT), x)
    blocks = c.floats(2, 3, low=0.1, high=0.4), c.ints(2, 3, low=-3, high=3, dtype=ml_dtypes.int4)
    c.add("blocks_of_int4", there_and_back(*blocks, block_size=2), x)
    c.add("dynamic", lambda x: N.DynamicQuantizeLinear(x, outputs=3), x)
    c.add("dynamic_zeros", lambda x: N.DynamicQuantizeLinear(x, outputs=3), f32(0, 0))


def add_layers(c: Cases) -> None:
    x, y = unsigned(c, 1, 2, 3, 4), unsigned(c, 4)
    c.add(
        "elementwise",
        lambda x, y: [
            microsoft("QLinearAdd", x, *IN, y, *OUT, *OUT),
            microsoft("QLinearMul", x, *IN, y, *OUT, *OUT),
            microsoft("QLinearLeakyRelu", x, *IN, *OUT, alpha=0.2),
            microsoft("QLinearSigmoid", x, *IN, 1 / 256, np.uint8(0)),
            microsoft("QLinearSoftmax", x, *IN, 1 / 256, np.uint8(0), axis=1, opset=13),
            microsoft("QLinearWhere", c.bools(3, 1), x, *IN, y, *OUT, *OUT),
            microsoft("QLinearConcat", *OUT, x, *IN, x, *OUT, axis=1),
        ],
        *(x, y),
        near=True,
    )
    c.add(
        "pools",
        lambda x: [
            microsoft("QLinearAveragePool", x, *IN, *IN, kernel_shape=[2, 2], pads=[1, 0, 0, 1]),
            microsoft("QLinearGlobalAveragePool", x, *IN, *IN),
            microsoft("QLinearGlobalAveragePool", x, *IN, *IN, channels_last=1),
        ],
        x,
        near=True,
    )


def add_products(c: Cases) -> None:
    x, w, image, filters = (
        unsigned(c, 3, 5),
        signed(c, 5, 4),
        unsigned(c, 1, 3, 4, 4),
        signed(c, 4, 3, 2, 2),
    )
    columns, bias = (
        (c.floats(4, low=1, high=3) / 100, np.zeros(4, np.int8)),
        c.ints(4, low=-999, high=999),
    )
    padded = {"pads": [1, 0, 1, 1], "strides": [2, 1]}
    c.add("integers", lambda x, z: N.MatMulInteger(x, w, z, np.int8([1, 0, -5, 2])), x, np.uint8(7))
    c.add(
        "integer_conv",
        lambda x, z: N.ConvInteger(x, unsigned(c, 2, 3, 2, 2), z, np.uint8(9), **padded),
        image,
        np.uint8(7),
    )
    c.add("matmul", lambda x: N.QLinearMatMul(x, *IN, w, *columns, *OUT), x, near=True)
    c.add(
        "conv",
        lambda x: N.QLinearConv(x, *IN, filters, *columns, *OUT, bias, **padded),
        image,
        near=True,
    )
    c.add(
        "channels_last",
        lambda x: microsoft("QLinearConv", x, *IN, filters, *columns, *OUT, channels_last=1),
        unsigned(c, 1, 3, 4, 3),
        near=True,
    )
    c.add(
        "gemm",
        lambda x: [
            microsoft("QGemm", x, *IN, w.T.copy(), *columns, bias, *OUT, transB=1, alpha=0.5),
            microsoft("QGemm", x, *IN, w, *columns),
            microsoft("MatMulIntegerToFloat", x, w, IN[0], columns[0], IN[1], None, c.floats(4)),
        ],
        x,
        near=True,
    )
    c.add(
        "dynamic_matmul",
        lambda x: microsoft("DynamicQuantizeMatMul", x, w, columns[0]),
        c.floats(3, 5),
    )
    c.add(
        "attention",
        lambda x: microsoft(
            "QAttention",
            x,
            signed(c, 4, 12),
            c.floats(12),
            0.02,
            0.01,
            None,
            IN[1],
            np.int8(0),
            num_heads=2,
        ),
        unsigned(c, 1, 3, 4),
    )
    cell = signed(c, 1, 2, 12), signed(c, 1, 3, 12), *[None] * 5, *[f32(0.01), np.int8([0])] * 2
    c.add(
        "lstm",
        lambda x: microsoft("DynamicQuantizeLSTM", x, *cell, hidden_size=3),
        c.floats(3, 1, 2),
    )


def add_blocks(c: Cases) -> None:
    def product(k: int, bits: int = 4, zeros: Any = None, **attrs: Any) -> Any:
        blocks = -(-k // 16)
        weights, scales = unsigned(c, 3, blocks, 2 * bits), c.floats(3 * blocks, low=0.1)
        return lambda x: microsoft(
            "MatMulNBits",
            x,
            weights,
            scales,
            zeros,
            None,
            f32(1, 2, 3),
            K=k,
            N=3,
            bits=bits,
            block_size=16,
            **attrs,
        )

    c.add("four_bits", product(32), c.floats(2, 32))
    c.add("short_block", product(40, zeros=unsigned(c, 6)), c.floats(1, 2, 40))
    c.add("real_zeros", product(32, zeros=c.floats(6, low=5, high=9)), c.floats(2, 32))
    c.add("eight_bits", product(32, bits=8), c.floats(2, 32))
    x = c.random.uniform(-2, 2, (2, 32)).astype(np.float32)
    c.add("bytes", product(32, accuracy_level=4), x)
    scales, nibbles = c.floats(3, 2, low=0.1), c.ints(3, 32, low=-8, high=7, dtype=ml_dtypes.int4)
    c.add(
        "gather",
        lambda i: [
            microsoft("GatherBlockQuantized", nibbles, i, scales, block_size=16),
            microsoft("GatherBlockQuantized", unsigned(c, 3, 16), i, scales, block_size=16),
            microsoft(
                "GatherBlockQuantized",
                unsigned(c, 3, 16),
                i,
                scales,
                unsigned(c, 3, 1),
                block_size=16,
            ),
        ],
        i64(2, -3),
    )


def add_cases(c: Cases) -> None:
    add_linear(c)
    add_layers(c)
    add_products(c)
    add_blocks(c)
