"""Matrix products and Einsum."""

from itertools import product
from typing import Any

import numpy as np
import tensorflow as tf
from oracle import BFLOAT16, Cases, R

FLAGS = list(product((False, True), repeat=2))
EQUATIONS: dict[str, list[tuple[int, ...]]] = {
    "ij,jk->ik": [(2, 3), (3, 4)],
    "bij,kj->kbi": [(2, 2, 3), (4, 3)],
    "aecd,abcd->acbe": [(2, 3, 2, 2), (2, 2, 2, 2)],
    "abc,cde->abde": [(2, 1, 3), (3, 2, 2)],
    "ijk,kj->": [(2, 2, 3), (3, 2)],
    "i,j->ji": [(2,), (3,)],
    "ij,ij->ij": [(2, 3), (2, 3)],
    "...ij,...jk->...ik": [(2, 1, 2, 2), (3, 2, 1)],
    "i...,i->...": [(2, 3, 2), (2,)],
    "iij,jk->ik": [(2, 2, 3), (3, 2)],
    "ij,jk->ki": [(2, 0), (0, 2)],
    "ijk->ki": [(2, 3, 2)],
    "ii->": [(3, 3)],
    "ij->iji": [(2, 3)],
}


def add_cases(c: Cases) -> None:
    def plain(x: Any, y: Any) -> Any:
        return [R.MatMul(a=x, b=y, transpose_a=p, transpose_b=q) for p, q in FLAGS]

    def batched(x: Any, y: Any) -> Any:
        return [R.BatchMatMulV2(x=x, y=y, adj_x=p, adj_y=q) for p, q in FLAGS]

    for dtype in (np.float32, np.float64, np.float16):
        c.add(f"matmul_{dtype.__name__}", plain, *c.floats(2, 3, 3, dtype=dtype))
    c.add("matmul_integers", tf.matmul, c.ints(2, 3), c.ints(3, 4))
    c.add("matmul_complex", plain, *c.complexes(2, 2, 2))
    c.add("matmul_empty", tf.matmul, c.floats(2, 0), c.floats(0, 3))
    c.fails("matmul_mismatch", "3 and 2", lambda x: R.MatMul(a=x, b=x), c.floats(2, 3))
    c.add("batched", lambda x, y: R.BatchMatMul(x=x, y=y), c.floats(2, 1, 3), c.floats(2, 3, 2))
    c.add("batched_broadcast", batched, c.floats(2, 1, 2, 2), c.floats(3, 2, 2))
    c.add("batched_left", batched, c.floats(3, 2, 2), c.floats(1, 1, 2, 2))
    c.add("batched_complex", batched, c.complexes(2, 2), c.complexes(2, 2, 2))
    c.add(
        "batched_widening",
        lambda x, y: R.BatchMatMulV3(x=x, y=y, Tout=tf.int32),
        *c.ints(2, 1, 3, 3, low=-128, high=127, dtype=np.int8),
    )
    c.add(
        "sparse_hint",
        lambda x, y: R.SparseMatMul(a=x, b=y, transpose_b=True, a_is_sparse=True),
        c.ints(2, 3, dtype=np.float32),
        c.ints(2, 3, dtype=BFLOAT16),
    )

    def einsum(equation: str) -> Any:
        return lambda *x: R.Einsum(inputs=x, equation=equation)

    for equation, shapes in EQUATIONS.items():
        c.add(f"einsum_{equation}", einsum(equation), *(c.floats(*shape) for shape in shapes))
    c.add("einsum_complex", einsum("ij,kj->ki"), c.complexes(2, 3), c.complexes(2, 3))
    weights = c.floats(3, 2)
    c.add("einsum_weights", lambda x: einsum("kj,ij->ki")(weights, x), c.floats(4, 2))
    c.fails("einsum_mismatch", "different sizes", einsum("i,i->"), c.floats(2), c.floats(1))
