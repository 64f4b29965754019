"""Convolutions and their gradients."""

from typing import Any

import numpy as np
import tensorflow as tf
from oracle import Build, Cases, R, allow_retired_ops, channels_first

EXPLICIT = [[0, 0], [2, 0], [1, 3], [0, 0]]


def with_gradients(forward: Build) -> Build:
    """The result, and the gradient of its squares by each input."""

    def build(*inputs: Any) -> Any:
        y = forward(*inputs)
        return [y, tf.gradients(y, inputs, y)]

    return build


def by_groups(forward: Build, groups: int) -> Build:
    return lambda x, w: tf.concat(
        list(map(forward, tf.split(x, groups, -1), tf.split(w, groups, -1))), -1
    )


def with_holes(w: Any, rate: int) -> Any:
    """The filter with zeros between its taps: TensorFlow's CPU gradients refuse dilations."""
    spread = np.eye((w.shape[0] - 1) * rate + 1, dtype=np.float32)[:, ::rate]
    return tf.einsum("ah,bw,hw...->ab...", spread, spread, w)


def add_planar(c: Cases) -> None:
    def conv(strides: Any, padding: Any, **rest: Any) -> Build:
        return lambda x, w: tf.nn.conv2d(x, w, strides, padding, **rest)

    settings = {"valid": conv(1, "VALID"), "same": conv([2, 3], "SAME")}
    settings |= {"explicit": conv(2, EXPLICIT), "sparse": conv([4, 3], "VALID")}
    for name, forward in settings.items():
        c.add(name, with_gradients(forward), c.floats(2, 4, 4, 1), c.floats(3, 2, 1, 2))
    c.add("half", conv(1, "SAME"), *c.floats(2, 1, 2, 2, 2, dtype=np.float16))
    c.add("double", conv(1, "SAME"), *c.floats(2, 1, 2, 2, 2, dtype=np.float64))
    c.add("integers", conv(1, "SAME"), *c.ints(2, 1, 2, 2, 2))
    c.add("no_images", with_gradients(conv(1, "SAME")), c.floats(0, 2, 2, 1), c.floats(2, 2, 1, 1))
    c.fails("too_small", "larger", conv(1, "VALID"), c.floats(1, 1, 3, 1), c.floats(3, 1, 1, 1))
    c.fails("wrong_depth", "depth", conv(1, "SAME"), c.floats(1, 1, 1, 3), c.floats(1, 1, 2, 1))
    c.add(
        "dilated",
        with_gradients(conv([1, 2], "SAME", dilations=2)),
        c.floats(1, 4, 5, 2),
        c.floats(2, 2, 2, 1),
        reference=with_gradients(lambda x, w: conv([1, 2], "SAME")(x, with_holes(w, 2))),
        known_shapes=True,
    )
    c.add(
        "grouped",
        with_gradients(conv([1, 2], "SAME")),
        c.floats(2, 2, 3, 4),
        c.floats(1, 2, 2, 6),
        reference=with_gradients(by_groups(conv([1, 2], "SAME"), 2)),
        symbolic=False,
    )
    c.add(
        "nchw",
        with_gradients(channels_first(conv([2, 1], [[0, 0], *EXPLICIT[:3]], data_format="NCHW"))),
        c.floats(1, 3, 2, 2),
        c.floats(2, 3, 2, 3),
        reference=with_gradients(conv([2, 1], EXPLICIT)),
    )
    how: dict[str, Any] = {"strides": [1, 2, 1, 1], "padding": "SAME"}
    c.add(
        "gradients_by_tensor",
        lambda x, w: [
            op(input=x, filter=w, out_backprop=R.Conv2D(input=x, filter=w, **how), **how)
            for op in (R.Conv2DBackpropInputV2, R.Conv2DBackpropFilterV2)
        ],
        c.floats(1, 3, 2, 2),
        c.floats(2, 2, 2, 1),
        reference=lambda x, w: with_gradients(conv([2, 1], "SAME"))(x, w)[1],
    )
    c.add(
        "transposed_to_plane",
        lambda y, w: R.Conv2DBackpropInput(
            input_sizes=[4, 3], filter=w, out_backprop=y, strides=[1, 2, 2, 1], padding="SAME"
        ),
        c.floats(1, 2, 2, 2),
        c.floats(3, 3, 1, 2),
    )


def add_depthwise(c: Cases) -> None:
    def conv(stride: int, padding: Any, **rest: Any) -> Build:
        strides = [1, 1, stride, stride] if "data_format" in rest else [1, stride, stride, 1]
        return lambda x, w: tf.compat.v1.nn.depthwise_conv2d_native(x, w, strides, padding, **rest)

    x, w = c.floats(2, 3, 4, 2), c.floats(2, 2, 2, 2)
    c.add("depthwise", with_gradients(conv(2, "SAME")), x, w)
    c.add("depthwise_explicit", with_gradients(conv(3, EXPLICIT)), x, w[..., :1])
    c.add(
        "depthwise_nchw_dilated",
        channels_first(conv(1, "VALID", data_format="NCHW", dilations=[1, 1, 2, 2])),
        x,
        w,
        reference=lambda x, w: conv(1, "VALID")(x, with_holes(w, 2)),
        known_shapes=True,
    )


def add_others(c: Cases) -> None:
    x, w = c.floats(1, 3, 2, 4, 2), c.floats(2, 1, 3, 2, 2)
    strides = [1, 2, 1, 2, 1]
    solid = with_gradients(lambda x, w: tf.nn.conv3d(x, w, strides, "SAME"))
    c.add("solid", solid, x, w)
    c.add(
        "solid_ncdhw",
        channels_first(lambda x, w: tf.nn.conv3d(x, w, [1, 1, 2, 1, 2], "VALID", "NCDHW")),
        x,
        w,
        reference=lambda x, w: tf.nn.conv3d(x, w, strides, "VALID"),
    )

    def old_gradients(x: Any, w: Any) -> Any:
        allow_retired_ops()
        how = {"input": x, "filter": w, "strides": strides, "padding": "SAME"}
        y = R.Conv3D(**how)
        return [op(out_backprop=y, **how) for op in (R.Conv3DBackpropInput, R.Conv3DBackpropFilter)]

    c.add("solid_old_gradients", old_gradients, x, w)
    c.add(
        "any_batch",
        lambda x, w: R.Conv(input=x, filter=w, strides=[1, 1, 2, 1], padding="SAME", batch_dims=2),
        x,
        w[0],
    )


def add_cases(c: Cases) -> None:
    add_planar(c)
    add_depthwise(c)
    add_others(c)
