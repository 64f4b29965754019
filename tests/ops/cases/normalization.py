"""Biases and normalisations."""

from typing import Any

import numpy as np
import tensorflow as tf
from oracle import Build, Cases, R, allow_retired_ops, channels_first

from cases.convolution import with_gradients


def batch_norm(version: str, is_training: bool, **attrs: Any) -> Build:
    """The forward op's statistics and the backward op's gradients."""

    def build(x: Any, scale: Any, offset: Any, mean: Any, variance: Any) -> Any:
        common = {"x": x, "scale": scale, "is_training": is_training}
        forward = getattr(R, "FusedBatchNorm" + version)
        y = forward(offset=offset, mean=mean, variance=variance, **common, **attrs)
        saved = y[3:5] if is_training else (mean, variance)
        common |= {"y_backprop": x * x, "reserve_space_1": saved[0], "reserve_space_2": saved[1]}
        if version == "V3":
            common["reserve_space_3"] = y[5]
        return [
            y[: 5 if is_training else 3],
            getattr(R, "FusedBatchNormGrad" + version)(**common)[:3],
        ]

    return build


def add_cases(c: Cases) -> None:
    def biases(x: Any, bias: Any) -> Any:
        return [R.BiasAddV1(value=x, bias=bias), with_gradients(tf.nn.bias_add)(x, bias)]

    c.add("bias", biases, c.floats(2, 2, 3), c.floats(3))
    c.add("bias_complex", biases, c.complexes(1, 2), c.complexes(2))
    nchw = with_gradients(lambda x, bias: R.BiasAdd(value=x, bias=bias, data_format="NCHW"))
    c.add("bias_nchw", nchw, c.floats(1, 3, 2, 2), c.floats(3))
    c.fails("bias_mismatch", "shape", tf.nn.bias_add, c.floats(2, 3), c.floats(1))

    x, terms = c.floats(2, 1, 3, 2), c.floats(4, 2, low=0.1)
    for version in ("", "V2", "V3"):
        c.add(f"inference{version}", batch_norm(version, False), x, *terms)
        c.add(f"training{version}", batch_norm(version, True), x, *terms, tolerance=5e-5)
    c.add("running", batch_norm("V3", True, exponential_avg_factor=0.25), x, *terms, tolerance=5e-5)
    c.add("half", batch_norm("V3", False), x.astype(np.float16), *terms)

    def normalize(x: Any, *terms: Any, data_format: str = "NHWC") -> Any:
        return tf.compat.v1.nn.fused_batch_norm(x, *terms, 0.01, data_format, False)[0]

    c.add(
        "ncdhw",
        channels_first(lambda *inputs: normalize(*inputs, data_format="NCDHW")),
        x[None],
        *terms,
        reference=lambda *inputs: normalize(*inputs, data_format="NDHWC"),
    )

    def oldest(x: Any, scale: Any, offset: Any, mean: Any, variance: Any) -> Any:
        allow_retired_ops()
        return R.BatchNormWithGlobalNormalization(
            t=x, m=mean, v=variance, beta=offset, gamma=scale, **old_attrs
        )

    old_attrs = {"variance_epsilon": 0.01, "scale_after_normalization": True}
    c.add("global", oldest, x, *terms)

    c.add("lrn_defaults", lambda x: R.LRN(input=x), c.floats(1, 1, 2, 8))
    for beta in (0.75, 1):
        lrn = with_gradients(lambda x, b=beta: tf.nn.lrn(x, 1, 2, 0.3, b))
        c.add(f"lrn_{beta}", lrn, c.floats(2, 1, 1, 5))
