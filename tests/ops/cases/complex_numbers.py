"""Complex arithmetic."""

import numpy as np
import tensorflow as tf
from oracle import Cases, R

UNARY = """Acos Acosh Asin Asinh Atan Atanh Cos Cosh Exp Expm1 Inv Log Log1p Reciprocal Rsqrt
    Sigmoid Sign Sin Sinh Sqrt Square Tan Tanh""".split()
BINARY = "Div DivNoNan Mul MulNoNan Pow RealDiv SquaredDifference Xdivy Xlog1py Xlogy".split()
GRADIENTS = "InvGrad ReciprocalGrad RsqrtGrad SigmoidGrad SqrtGrad TanhGrad".split()


def add_cases(c: Cases) -> None:
    for dtype in (np.complex64, np.complex128):
        kind = dtype.__name__
        z = np.append(c.complexes(8, dtype=dtype), np.array([-3, 2.5, 0.5j, 0.01 - 0.02j], dtype))
        w = c.complexes(12, dtype=dtype)
        c.add(f"unary-{kind}", lambda x: [getattr(R, name)(x=x) for name in UNARY], z)
        c.add(f"binary-{kind}", lambda x, y: [getattr(R, name)(x=x, y=y) for name in BINARY], z, w)
        c.add(
            f"gradients-{kind}",
            lambda y, dy: [getattr(R, name)(y=y, dy=dy) for name in GRADIENTS],
            z,
            w,
        )
        c.add(
            f"parts-{kind}",
            lambda x: [tf.math.real(x), tf.math.imag(x), tf.math.angle(x), abs(x), tf.math.conj(x)],
            z,
        )
    zeros, ones = np.zeros(2, np.complex64), np.array([1 + 1j, 2], np.complex64)
    c.add(
        "zeros",
        lambda zero, x: [
            R.DivNoNan(x=x, y=zero),
            R.Xdivy(x=zero, y=zero),
            R.Xlogy(x=zero, y=zero),
            R.Sign(x=zero),
            R.Sqrt(x=zero),
            R.Pow(x=zero, y=x),
        ],
        zeros,
        ones,
    )
    c.add(
        "extreme-lengths",
        abs,
        np.array([3e30 + 4e30j, 3e-30 - 4e-30j], np.complex64),
        relative=True,
    )
    c.add(
        "broadcast-parts", lambda re, im: R.Complex(real=re, imag=im), c.floats(2, 1), c.floats(3)
    )
    c.add(
        "comparisons",
        lambda x, y: [
            R.Equal(x=x, y=y),
            R.NotEqual(x=x, y=y),
            R.ApproximateEqual(x=x, y=y, tolerance=0.1),
        ],
        np.array([1 + 2j, 1 + 2j, 1 + 2j, 3j], np.complex64),
        np.array([1 + 2j, 1 + 2.05j, 2 + 2j, 3], np.complex64),
        reference=lambda x, y: [R.Equal(x=x, y=y), R.NotEqual(x=x, y=y), abs(x - y) < 0.1],
    )
    c.add(
        "products",
        lambda x: [
            R.Prod(input=x, axis=[0, -1], keep_dims=True),
            R.Prod(input=x, axis=1),
            R.Prod(input=x[:0], axis=0),
        ],
        c.complexes(2, 3, 2),
    )
    c.add(
        "running-products",
        lambda x: [R.Cumprod(x=x, axis=1), R.Cumprod(x=x, axis=-2, exclusive=True, reverse=True)],
        c.complexes(3, 4),
    )
