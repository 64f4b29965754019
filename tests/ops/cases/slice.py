"""Slices and diagonals."""

from typing import Any

import numpy as np
import tensorflow as tf
from oracle import Cases, R, after_update, i32, i64, reference_to

S = np.s_
ALIGNMENTS = ("LEFT_LEFT", "LEFT_RIGHT", "RIGHT_LEFT", "RIGHT_RIGHT")


def add_slices(c: Cases) -> None:
    x = np.arange(20, dtype=np.int32).reshape(4, 5)
    c.add("slice", lambda x: [tf.slice(x, [1, 2], [-1, 2]), tf.slice(x, [4, 0], [0, -1])], x)
    c.add("slice_fed_begin", lambda x, at: tf.slice(x, at, [2, -1]), x, i32(1, 3))
    c.add("slice_fed_size", lambda x, n: tf.slice(x, i64(1, 1), n), x, i64(-1, 2))
    c.fails("slice_past_end", "past its axis", lambda x, at: tf.slice(x, at, [2, 2]), x, i32(3, 0))

    forward = [S[1:], S[:-1, 1::2], S[-9:9:3], S[3:1], S[2], S[-1, -2], S[..., 1], S[None, :, None]]
    backward = [S[::-1], S[:, 9:-9:-2], S[-2:0:-1, ..., None], S[1:3:-1], S[-9::-1]]
    c.add("forward", lambda x: [x[part] for part in forward], x)
    c.add("backward", lambda x: [x[part] for part in backward], x)
    c.add("of_nothing", lambda x: [x[1:], x[::-2], x[:, 1]], c.ints(0, 2))
    c.add("by_sizes", lambda x: x[tf.shape(x)[0] // 2 :, : 3 - tf.shape(x)[0]], x)
    c.add("complex", lambda x: x[::-2], c.complexes(3))
    for i, j in ((1, 3), (-3, 9), (2, -9)):
        c.add(
            f"fed_{i}_{j}",
            lambda x, i, j: [x[i], x[1:3, i], x[i:j], x[j:i:-2], x[:, i : i + 2]],
            x,
            *i32(i, j),
        )
    c.fails("bad_index", "index is out of range", lambda x, i: x[i], x, np.int32(4))

    c.add("gradients", lambda x: [tf.gradients(x[p] * 2, x) for p in forward[1:6]], c.floats(4, 3))
    c.add(
        "gradients_back", lambda x: [tf.gradients(x[p] ** 2, x) for p in backward], c.floats(4, 3)
    )

    bounds = {"begin": [3, 1], "end": [0, 5], "strides": [-2, 2]}
    c.add(
        "update",
        lambda x, v: R.TensorStridedSliceUpdate(input=x, value=v, **bounds),
        x,
        c.ints(2, 2),
    )
    c.add(
        "update_all",
        lambda x, v: R.TensorStridedSliceUpdate(input=x, value=v, **bounds),
        x,
        c.ints(),
    )
    c.add(
        "assign",
        lambda x, v: after_update(
            x, lambda r: R.ResourceStridedSliceAssign(ref=r, value=v, **bounds)
        ),
        x,
        c.ints(2, 2),
        symbolic=False,
        known_shapes=True,
    )
    c.add(
        "assign_reference",
        lambda x, v: R.StridedSliceAssign(ref=reference_to(x), value=v, **bounds),
        x,
        c.ints(2, 2),
        symbolic=False,
        known_shapes=True,
    )


def add_diagonals(c: Cases) -> None:
    c.add("diag", lambda x: R.Diag(diagonal=x), c.ints(2, 2))
    c.add("diag_part", lambda x: R.DiagPart(input=x), c.ints(2, 3, 2, 3))

    def main_diagonal(x: Any) -> Any:
        diagonal = R.MatrixDiagPart(input=x)
        return [
            diagonal,
            R.MatrixDiag(diagonal=diagonal),
            R.MatrixSetDiag(input=x, diagonal=-diagonal),
            R.MatrixBandPart(input=x, num_lower=i64(0)[0], num_upper=i64(1)[0]),
        ]

    c.add("main_diagonal", main_diagonal, c.complexes(1, 2, 3))
    c.add("old_spellings", main_diagonal, c.ints(3, 2))
    c.respell('op:"Matrix', 'op:"BatchMatrix')

    def band(x: Any, k: Any, version: str, **align: str) -> Any:
        part = getattr(R, "MatrixDiagPart" + version)(input=x, k=k, padding_value=77, **align)
        spread = getattr(R, "MatrixDiag" + version)
        return [
            part,
            getattr(R, "MatrixSetDiag" + version)(input=x, diagonal=-part, k=k, **align),
            spread(diagonal=part, k=k, num_rows=-1, num_cols=-1, padding_value=55, **align),
            spread(diagonal=part, k=k, num_rows=3, num_cols=4, padding_value=0, **align),
        ]

    for align in ALIGNMENTS:
        x = c.ints(1, 3, 4)
        c.add(
            f"band_{align}",
            lambda x, a=align: band(x, [-2, 2], "V3", align=a),
            x,
            known_shapes=True,
        )
    for name, k in (("above", 2), ("below", [-2, -1]), ("across", [-1, 3])):
        c.add(f"band_{name}", lambda x, k=k: band(x, k, "V2"), c.ints(2, 3, 4), known_shapes=True)
    c.fails("band_outside", "k is above", lambda x: tf.linalg.diag_part(x, k=2), c.ints(2, 2))
    widths = ((0, -1), (-1, 0), (1, 2))
    c.add("band_part", lambda x: [tf.linalg.band_part(x, *w) for w in widths], c.ints(3, 4))
    c.add("band_part_fed", tf.linalg.band_part, c.floats(2, 2, 2), *i64(0, 1))


def add_cases(c: Cases) -> None:
    add_slices(c)
    add_diagonals(c)
