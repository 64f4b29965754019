"""Activations, softmax and its losses."""

from typing import Any

import numpy as np
from oracle import Cases, R, f32, i32

ACTIVATIONS = [R.Relu, R.Relu6, R.LeakyRelu, R.Elu, R.Selu, R.Softplus, R.Softsign]
BY_FEATURES = [R.ReluGrad, R.Relu6Grad, R.LeakyReluGrad, R.SoftplusGrad, R.SoftsignGrad]


def add_cases(c: Cases) -> None:
    x = f32(0, -0.5, 0.5, -3, 6, 7, -30, 100, np.inf, -np.inf, np.nan)
    c.add("forward", lambda x: [op(features=x) for op in ACTIVATIONS], x, relative=True)
    c.add("half", lambda x: [op(features=x) for op in ACTIVATIONS], c.floats(5, dtype=np.float16))
    c.add("integers", lambda x: [R.Relu(features=x), R.Relu6(features=x)], c.ints(8))
    c.add("steep_leak", lambda x: R.LeakyRelu(features=x, alpha=1.5), c.floats(6))
    c.add(
        "backward",
        lambda g, x: [op(gradients=g, features=x) for op in BY_FEATURES]
        + [op(gradients=g, outputs=x) for op in (R.EluGrad, R.SeluGrad)],
        c.floats(7),
        x[:7],
    )

    def softmaxes(x: Any) -> Any:
        return [R.Softmax(logits=x), R.LogSoftmax(logits=x)]

    c.add("softmax", softmaxes, c.floats(2, 2, 5))
    c.add("softmax_extremes", softmaxes, f32([1000, 999, -np.inf], [1, np.nan, 2], [-900] * 3))
    c.add("softmax_half", softmaxes, c.floats(9, dtype=np.float16))
    c.add("softmax_empty", softmaxes, c.floats(2, 0))

    def dense(x: Any, labels: Any) -> Any:
        return R.SoftmaxCrossEntropyWithLogits(features=x, labels=labels)

    def sparse(x: Any, labels: Any) -> Any:
        return R.SparseSoftmaxCrossEntropyWithLogits(features=x, labels=labels)

    c.add("cross_entropy", dense, c.floats(2, 4), c.floats(2, 4, low=0))
    c.add("cross_entropy_broadcast", dense, c.floats(1, 3), c.floats(2, 3, low=0))
    c.add("sparse_cross_entropy", sparse, c.floats(3, 4), np.array([3, 0, 1], np.int64))
    c.fails("bad_label", "label is out of range", sparse, c.floats(2, 4), i32(0, 4))
