"""Reductions and running reductions."""

from itertools import product
from typing import Any

import numpy as np
import tensorflow as tf
from oracle import Build, Cases, R, f32

NUMERIC = [R.Sum, R.Prod, R.Mean, R.Max, R.Min, R.EuclideanNorm]


def over(axis: Any, ops: list[Any] = NUMERIC, keep: bool = False) -> Build:
    return lambda x: [op(input=x, axis=np.int32(axis), keep_dims=keep) for op in ops]


def extremes(axis: int) -> Build:
    return lambda x: [tf.argmax(x, axis), tf.argmin(x, axis, tf.int32)]


def running(*ops: Any) -> Build:
    flags = list(product((False, True), repeat=2))
    return lambda x: [op(x=x, axis=-2, exclusive=e, reverse=r) for op in ops for e, r in flags]


def add_cases(c: Cases) -> None:
    x = c.floats(2, 3, 2)
    c.add("middle", over(1), x)
    c.add("outer_kept", over([-1, 0], keep=True), x)
    c.add("no_axes", over([], NUMERIC[:5]), c.floats(3))
    c.add("empty", over(0), c.floats(0, 2))
    c.add("special", over(1), f32([1, np.nan], [np.inf, 2], [-np.inf, np.inf]))
    c.add("half", over(0), c.floats(4, 2, dtype=np.float16))
    c.add("integers", over(1), c.ints(3, 4))
    c.add("bytes", over(1, NUMERIC[:5]), c.ints(2, 4, low=-128, high=127, dtype=np.int8))
    c.add("empty_integers", over(0, NUMERIC[:5]), c.ints(0, 2))
    c.add("complex", over(0, [R.Sum, R.Mean, R.EuclideanNorm]), c.complexes(3, 2))
    c.add("logic", over(1, [R.All, R.Any]), [[True, True], [False, True], [False, False]])
    c.add("empty_logic", over(0, [R.All, R.Any]), c.bools(0))
    c.fails("bad_axis", "out of range", over(2), c.floats(2, 2))
    c.add("l2_loss", tf.nn.l2_loss, x)

    c.add("arg", extremes(1), x)
    c.add("arg_ties", extremes(-1), c.ints(3, 6, low=0, high=1))
    c.add("arg_bools", extremes(0), c.bools(4, 3))
    c.add("arg_nan", extremes(1), f32([1, np.nan, 3, 0], [np.nan, 2, 1, 5], [np.nan] * 4))
    c.fails("arg_empty", "empty", extremes(0), c.floats(0))

    c.add("running", running(R.Cumsum, R.Cumprod, R.CumulativeLogsumexp), c.floats(4, 2))
    c.add("running_integers", running(R.Cumsum, R.Cumprod), c.ints(3, 1))
    c.add("running_complex", running(R.Cumsum), c.complexes(2, 1))
    c.add("running_empty", running(R.Cumsum), c.floats(0, 1))
    wide = f32([-np.inf], [-np.inf], [-500], [500], [499])
    c.add("running_logarithms", running(R.CumulativeLogsumexp), wide, relative=True)
