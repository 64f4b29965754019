"""ONNX's convolutions, patches and blocks."""

from typing import Any

import numpy as np
from onnx_oracle import Cases, N
from recorder import i64


def add_convolutions(c: Cases) -> None:
    def conv(name: str, x: tuple[int, ...], w: tuple[int, ...], **attrs: Any) -> None:
        weights, bias = c.floats(*w), c.floats(w[0])
        c.add(name, lambda x: N.Conv(x, weights, bias, **attrs), c.floats(*x))

    conv("line", (2, 2, 7), (3, 2, 2), dilations=[2], strides=[2], pads=[3, 0])
    conv("groups", (1, 4, 4, 3), (6, 2, 2, 2), group=2, pads=[1, 0, 0, 1], kernel_shape=[2, 2])
    conv("depthwise", (1, 2, 4, 5), (4, 1, 3, 2), group=2, auto_pad="SAME_UPPER", strides=[2, 2])
    conv("same_lower", (1, 1, 4, 5), (2, 1, 3, 2), auto_pad="SAME_LOWER", strides=[2, 1])
    conv("solid", (1, 2, 3, 2, 3), (2, 2, 2, 1, 2), auto_pad="VALID")
    c.add("fed_weights", N.Conv, c.floats(1, 2, 3, 3), c.floats(2, 2, 2, 2), symbolic=False)
    half = c.floats(2, 2, 2, dtype=np.float16)
    c.add("half", lambda x: N.Conv(x, half), c.floats(1, 2, 4, dtype=np.float16))
    c.fails("channels", "depth", N.Conv, c.floats(1, 3, 4), c.floats(2, 2, 2))


def add_transposed(c: Cases) -> None:
    def back(name: str, x: tuple[int, ...], w: tuple[int, ...], **attrs: Any) -> None:
        weights, bias = c.floats(*w), c.floats(w[1] * attrs.get("group", 1))
        c.add(f"back_{name}", lambda x: N.ConvTranspose(x, weights, bias, **attrs), c.floats(*x))

    back("line", (2, 2, 3), (2, 1, 4), strides=[3], pads=[2, 1], output_padding=[2])
    back("groups", (1, 4, 2, 2), (4, 3, 2, 2), group=2, strides=[2, 1], dilations=[1, 2])
    back("same_upper", (1, 1, 2, 3), (1, 2, 3, 2), strides=[2, 1], auto_pad="SAME_UPPER")
    back("same_lower", (1, 1, 2, 3), (1, 2, 3, 2), strides=[2, 1], auto_pad="SAME_LOWER")
    back("shaped", (1, 1, 3, 2), (1, 1, 3, 3), strides=[2, 2], output_shape=[6, 6])
    back("grown", (1, 2, 2, 3), (2, 2, 3, 2), strides=[3, 3], pads=[-2, 0, 1, -1])
    back("solid", (1, 2, 2, 1, 2), (2, 1, 2, 2, 1), strides=[1, 2, 2])


def add_deformed(c: Cases) -> None:
    w, bias = c.floats(4, 2, 2, 2), c.floats(4)
    how = {"group": 2, "offset_group": 2, "pads": [1, 0, 0, 0], "strides": [2, 1]}
    c.add(
        "deformed",
        lambda x, moves, mask: N.DeformConv(x, w, moves, bias, mask, **how),
        c.floats(1, 4, 3, 3),
        c.floats(1, 16, 2, 2),
        c.floats(1, 8, 2, 2),
        specification=True,
    )
    # Half a step along the last axis averages two neighbouring results.
    for spatial in (1, 3):
        moves = np.zeros((1, spatial) + (2,) * spatial, np.float32)
        moves[:, -1] = 0.5
        one = np.ones((1,) * (spatial + 2), np.float32)
        c.add(
            f"deformed_in_{spatial}",
            lambda x, moves, one=one: N.DeformConv(x, one, moves),
            c.floats(1, 1, *(2,) * spatial),
            moves,
            reference=lambda x, _: (x + np.stack([x[..., 1], 0 * x[..., 1]], -1)) / 2,
        )


def add_cases(c: Cases) -> None:
    add_convolutions(c)
    add_transposed(c)
    add_deformed(c)
    how = {"pads": [1, 0, 0, 1], "strides": [2, 1], "dilations": [1, 2]}
    c.add("col2im", lambda x: N.Col2Im(x, i64(3, 3), i64(2, 2), **how), c.floats(2, 8, 4))
    c.add("col2im_line", lambda x: N.Col2Im(x, i64(4), i64(2)), c.floats(1, 4, 3))
    c.add(
        "depth_to_space",
        lambda x: [N.DepthToSpace(x, blocksize=2, mode=mode) for mode in ("DCR", "CRD")],
        c.floats(1, 8, 1, 2),
    )
    c.add("space_to_depth", lambda x: N.SpaceToDepth(x, blocksize=2), c.floats(1, 2, 2, 4))
