"""Elementwise arithmetic, logic and bits."""

from typing import Any

import numpy as np
from oracle import BFLOAT16, Build, Cases, R, f32, i32

SPECIAL = f32(0, -0.0, 0.5, -0.5, 1.5, 2.5, -2.5, 3, -7.25, np.inf, -np.inf, np.nan)
INTEGERS = [np.int8, np.int16, np.int32, np.int64, np.uint8, np.uint16, np.uint32, np.uint64]


def each(names: str) -> Build:
    """Applies every op to the same x, or x and y."""
    return lambda *a: [getattr(R, op)(**dict(zip("xy", a, strict=False))) for op in names.split()]


def extremes(dtype: Any) -> Any:
    info = np.iinfo(dtype)
    return np.array([info.min + 1, info.max, 0, 1, 7, 100, info.max // 3], dtype)


def add_cases(c: Cases) -> None:
    unary = "Abs Neg Ceil Floor Round Rint Sign Square Reciprocal Inv"
    binary = "Add AddV2 Sub Mul Div RealDiv Maximum Minimum SquaredDifference FloorDiv FloorMod"
    guarded = "DivNoNan MulNoNan Xdivy"
    c.add("unary", each(unary), SPECIAL, relative=True)
    c.add("unary_integers", each("Abs Neg Sign Square Invert PopulationCount"), c.ints(2, 5))
    few = f32(0, 1.5, -4, np.inf, np.nan)
    c.add("binary_special", each(f"{binary} {guarded}"), few[:, None], few, relative=True)
    c.add("truncating", each("Mod TruncateMod TruncateDiv"), c.floats(3, 1) * 5, c.floats(4))
    for dtype in (np.float16, BFLOAT16, np.float64):
        x, y = c.floats(2, 3, dtype=dtype), c.floats(3, low=0.5, dtype=dtype)
        c.add(f"binary_{np.dtype(dtype).name}", each(f"{binary} {guarded} Pow"), abs(x), y)
    c.add("broadcast", each("AddV2 Sub"), c.floats(2, 1, 3), c.floats(4, 1))
    c.add("empty", each("AddV2 FloorDiv"), c.ints(0, 3), i32(0, 1, 2))
    c.add("complex_sums", each("Add AddV2 Sub"), c.complexes(2, 2), c.complexes(2))
    c.add("complex_negation", each("Neg"), c.complexes(3))
    c.fails("mismatch", "broadcast", each("AddV2"), c.floats(2, 3), c.floats(2))

    whole = "AddV2 Mul Div TruncateDiv FloorDiv FloorMod Maximum Minimum"
    bits = "BitwiseAnd BitwiseOr BitwiseXor LeftShift RightShift"
    for dtype in INTEGERS:
        y = i32(3, -2, 5, 70, -1, 7, 2).astype(dtype)
        c.add(f"integers_{dtype.__name__}", each(f"{whole} {bits}"), extremes(dtype), y)
    c.add("signs", each("Div FloorDiv Mod TruncateMod FloorMod"), i32([7], [-7], [6]), i32(3, -3))
    for op in ("Div", "FloorDiv", "Mod", "FloorMod", "TruncateDiv"):
        c.fails(f"{op}_by_zero", "division by zero", each(op), i32(1, 2), i32(1, 0))
    c.add("logic", each("LogicalAnd LogicalOr"), [[False], [True]], [False, True])
    c.add("not", each("LogicalNot"), [False, True])

    exponents = (0, 1, 2, 3, 4, -1, -2, 0.5, -0.5, 1.5, 7)
    c.add(
        "pow_constant", lambda x: [R.Pow(x=x, y=f32(y)) for y in exponents], SPECIAL, relative=True
    )
    c.add("pow", each("Pow"), f32([0], [-2], [1], [1.7]), f32(0, 3, -2, 0.3, np.inf), relative=True)
    c.add("pow_integers", lambda x, y: [x**y, x**5, x**0], i32([0], [-3], [2]), i32(0, 1, 5, 31))
    c.fails("pow_negative", "negative power", each("Pow"), i32(2), i32(-1))

    c.add("add_n", lambda *x: R.AddN(inputs=x), c.floats(2, 3), c.floats(2, 3), c.floats(2, 3))
    c.add("add_n_complex", lambda x: [R.AddN(inputs=[x]), R.AddN(inputs=[x, x])], c.complexes(3))
    c.add("accumulate", lambda *x: R.AccumulateNV2(inputs=x, shape=[2]), c.ints(2), c.ints(2))
    c.fails("add_n_mismatch", "shape", lambda *x: R.AddN(inputs=x), c.floats(3), c.floats(1))

    def clip(x: Any, low: Any, high: Any) -> Any:
        return R.ClipByValue(t=x, clip_value_min=low, clip_value_max=high)

    c.add("clip", clip, SPECIAL[:-1], np.float32(-1), np.float32(2))
    c.add("clip_each", clip, c.ints(6), c.ints(6, high=0), c.ints(6, low=0))
    c.add("cross", lambda a, b: R.Cross(a=a, b=b), c.floats(2, 2, 3), c.floats(2, 2, 3))
    for dtype in (np.float32, np.float64):
        x = f32([1], [-1], [np.inf], [np.nan], [3e38]).astype(dtype)
        y = f32(1, -np.inf, np.inf, np.nan).astype(dtype)
        c.add(f"next_{dtype.__name__}", lambda x, y: R.NextAfter(x1=x, x2=y), x, y, tolerance=0)
    c.add(
        "next_from_zero",
        lambda y: R.Bitcast(input=R.NextAfter(x1=0.0, x2=y), type=np.int32),
        f32(1, -1),
    )
