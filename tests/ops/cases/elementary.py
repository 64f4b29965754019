"""Elementary functions, comparisons and casts."""

from typing import Any

import numpy as np
import tensorflow as tf
from oracle import BFLOAT16, Cases, R, f32, i32

from cases.arithmetic import SPECIAL, each

FUNCTIONS = "Acos Acosh Asin Asinh Atan Atanh Cosh Sinh Exp Expm1 Log Log1p Sqrt Rsqrt Tanh Erf"
GRADIENTS = ["InvGrad", "ReciprocalGrad", "RsqrtGrad", "SigmoidGrad", "SqrtGrad", "TanhGrad"]


def add_cases(c: Cases) -> None:
    x = f32(
        0, 1e-6, -0.03, 0.5, -0.999, 1, 1.001, -3, 25, -89, 1e10, -1e30, np.inf, -np.inf, np.nan
    )
    for dtype in (np.float32, np.float64):
        name = dtype.__name__
        c.add(f"functions_{name}", each(FUNCTIONS), np.delete(x, 9).astype(dtype), relative=True)
        c.add(f"periodic_{name}", each("Sin Cos Tan"), x.astype(dtype), relative=True)
        c.add(f"tails_{name}", each("Sigmoid Erfc"), x.astype(dtype))
    c.add("before_overflow", each("Sinh Cosh"), f32(-89, 88, 90), relative=True)
    c.add("half", each("Exp Log Tanh Sigmoid Rsqrt Sin"), c.floats(5, low=0.1, dtype=np.float16))
    few = f32(0, -1.5, 2, np.inf)
    c.add("two_arguments", each("Atan2 Xlogy Xlog1py"), few[:, None], few, relative=True)
    c.add(
        "gradients",
        lambda y, dy: [getattr(R, op)(y=y, dy=dy) for op in GRADIENTS],
        c.floats(2, 3, low=0.1),
        c.floats(2, 3),
    )

    orders = "Less LessEqual Greater GreaterEqual Equal NotEqual"
    few = f32(-0.0, 0, 1, np.nan)
    c.add("compare", each(orders), few[:, None], few)
    c.add(
        "compare_unsigned",
        each(orders),
        np.array([[0], [200]], np.uint8),
        np.array([0, 100, 255], np.uint8),
    )
    c.add("compare_bools", each("Equal NotEqual"), c.bools(4), c.bools(4))
    c.add(
        "compare_mismatched",
        lambda x, y: [op(x=x, y=y, incompatible_shape_error=False) for op in (R.Equal, R.NotEqual)],
        c.ints(2),
        c.ints(3),
        symbolic=False,
    )
    c.add("classes", each("IsFinite IsInf IsNan"), SPECIAL)
    c.add(
        "approximate", lambda x: R.ApproximateEqual(x=x, y=x * x, tolerance=0.1), f32(0, 0.5, 1.05)
    )

    def select(condition: Any, x: Any, y: Any) -> Any:
        return R.Select(condition=condition, x=x, y=y)

    for name, shape in (("scalar", ()), ("rows", (3,)), ("each", (3, 3))):
        c.add(f"select_{name}", select, c.bools(*shape), c.ints(3, 3), c.ints(3, 3))
    c.add("select_broadcast", tf.where, c.bools(2, 1), c.floats(3), c.floats())
    c.add("select_complex", tf.where, c.bools(4), c.complexes(4), c.complexes(1))

    types = [tf.bool, tf.int8, tf.uint8, tf.int32, tf.uint32, tf.int64, tf.float16, tf.bfloat16]
    types += [tf.float32, tf.float64, tf.complex64]
    for x in (f32(0, 0.7, 1.5, 100.9), i32(0, -1, 300, 70000), np.array([True, False])):
        c.add(f"cast_{x.dtype}", lambda x: [R.Cast(x=x, DstT=t) for t in types], x, tolerance=0)
    c.add("cast_negative", lambda x: [R.Cast(x=x, DstT=t) for t in types[3:]], f32(-0.7, -200.5))
    c.add(
        "cast_complex",
        lambda x: [R.Cast(x=x, DstT=t) for t in (tf.complex128, tf.float32, tf.int32, tf.bool)],
        np.array([1.5 + 2j, 3j, 0], np.complex64),
    )
    for source in (np.float16, BFLOAT16, np.float64, np.uint64):
        x = c.floats(3, low=0, high=99, dtype=source)
        c.add(f"cast_{x.dtype}", lambda x: [R.Cast(x=x, DstT=t) for t in (tf.float32, tf.int16)], x)
    c.add(
        "cast_truncating",
        lambda x: [R.Cast(x=x, DstT=t, Truncate=True) for t in (tf.bfloat16, tf.float16)],
        f32(1.9999, -0.33333, np.nan, np.inf),
        tolerance=0,
    )

    def bitcasts(*types: tf.DType) -> Any:
        return lambda x: [R.Bitcast(input=x, type=t) for t in types]

    c.add("bitcast", bitcasts(tf.int32, tf.uint8, tf.int16, tf.int64, tf.complex64), c.floats(3, 2))
    c.add("bitcast_bytes", bitcasts(tf.uint8, tf.int32), c.ints(2, 4, dtype=np.int8))
    c.add("bitcast_complex", bitcasts(tf.int64, tf.float32, tf.complex128), c.complexes(1, 2))
    c.add("bitcast_half", bitcasts(tf.uint16, tf.int8), c.floats(3, dtype=np.float16))
    c.fails("bitcast_uneven", "ratio", bitcasts(tf.int64), c.floats(3))
