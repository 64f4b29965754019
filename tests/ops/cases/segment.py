"""Segment reductions, and sparse and ragged tensors."""

from collections.abc import Callable

import numpy as np
import tensorflow as tf
from oracle import Array, Cases, R, f32, i32, i64

SORTED = i32(0, 0, 2, 2, 2, 3)


def add_dense(c: Cases) -> None:
    for dtype in (np.float32, np.int32, np.float16):
        kind = dtype.__name__
        c.add(
            f"sorted-{kind}",
            lambda x, ids: [
                getattr(R, f"Segment{r}")(data=x, segment_ids=ids)
                for r in ("Sum", "Prod", "Min", "Max", "Mean")
            ],
            c.ints(6, 2, dtype=dtype),
            SORTED,
        )
        c.add(
            f"unsorted-{kind}",
            lambda x, ids: [
                getattr(R, f"UnsortedSegment{r}")(data=x, segment_ids=ids, num_segments=4)
                for r in ("Sum", "Prod", "Min", "Max")
            ],
            c.ints(2, 3, 2, dtype=dtype),
            i64([3, -1, 0], [0, 3, 1]),
            relative=True,
        )
    for r in ("Sum", "Prod", "Min", "Max"):
        c.add(
            f"counted-{r}",
            lambda x, ids: getattr(R, f"Segment{r}V2")(data=x, segment_ids=ids, num_segments=5),
            c.floats(6),
            SORTED,
            reference=lambda x, ids: getattr(R, f"UnsortedSegment{r}")(
                data=x, segment_ids=ids, num_segments=5
            ),
            relative=True,
        )
    c.add(
        "complex",
        lambda x, ids: [
            R.SegmentSum(data=x, segment_ids=ids),
            R.SegmentMean(data=x, segment_ids=ids),
            R.SegmentProd(data=x, segment_ids=ids),
            R.UnsortedSegmentProd(data=x, segment_ids=2 - ids, num_segments=3),
        ],
        c.complexes(6, 2),
        SORTED,
    )
    c.add(
        "infinite", lambda x, ids: R.SegmentMax(data=x, segment_ids=ids), f32(-np.inf, 1), i32(0, 1)
    )
    c.add("no-rows", lambda x, ids: R.SegmentSum(data=x, segment_ids=ids), c.floats(0, 2), i32())
    c.fails(
        "out-of-order",
        "must be sorted",
        lambda x, ids: R.SegmentSum(data=x, segment_ids=ids),
        c.floats(3),
        i32(1, 0, 1),
    )
    c.fails(
        "past-the-count",
        "out of range",
        lambda x, ids: R.UnsortedSegmentSum(data=x, segment_ids=ids, num_segments=2),
        c.floats(2),
        i32(0, 2),
    )
    for r in ("Sum", "Mean", "SqrtN"):
        c.add(
            f"picked-rows-{r}",
            lambda x, rows, ids: [
                getattr(R, f"SparseSegment{r}")(data=x, indices=rows, segment_ids=ids),
                getattr(R, f"SparseSegment{r}WithNumSegments")(
                    data=x, indices=rows, segment_ids=ids, num_segments=6
                ),
                getattr(R, f"SparseSegment{r}Grad")(
                    grad=x, indices=rows, segment_ids=ids, output_dim0=5
                ),
            ],
            c.floats(4, 2),
            i32(3, 1, 0, 0, 2, 1),
            SORTED,
        )


def add_sparse(c: Cases) -> None:
    indices = i64([0, 1], [1, 0], [1, 2])

    def to_dense(at: tf.Tensor, values: tf.Tensor) -> tf.Tensor:
        return R.SparseToDense(
            sparse_indices=at, output_shape=i64(2, 3), sparse_values=values, default_value=9.0
        )

    c.add("to-dense", lambda at, v: [to_dense(at, v), to_dense(at, v[0])], indices, c.floats(3))
    c.add(
        "to-dense-vector",
        lambda at: [
            R.SparseToDense(
                sparse_indices=i,
                output_shape=[4],
                sparse_values=1,
                default_value=0,
                validate_indices=False,
            )
            for i in (at, at[0])
        ],
        i32(3, 1),
    )
    c.fails("to-dense-unordered", "out of order", to_dense, indices[::-1], c.floats(3))
    c.fails("to-dense-outside", "out of range", to_dense, indices + 1, c.floats(3))
    kinds: dict[str, Callable[..., Array]] = {"real": c.floats, "complex": c.complexes}
    for kind, values in kinds.items():
        c.add(
            f"with-dense-{kind}",
            lambda at, v, x: [
                R.SparseTensorDenseAdd(a_indices=at, a_values=v, a_shape=i64(2, 3), b=x),
                R.SparseTensorDenseMatMul(
                    a_indices=at, a_values=v, a_shape=i64(2, 3), b=x, adjoint_a=True
                ),
                R.SparseTensorDenseMatMul(
                    a_indices=at, a_values=v, a_shape=i64(2, 3), b=x, adjoint_b=True
                ),
            ],
            indices,
            values(3),
            values(2, 3),
        )
    c.add(
        "ragged-integers",
        lambda s, e, d: R.RaggedRange(starts=s, limits=e, deltas=d),
        i32(0, 5, 9, 2),
        i32(5, 5, 2, 0),
        i32(2, 1, -3, 1),
    )
    c.add(
        "ragged-reals",
        lambda e: R.RaggedRange(starts=0.5, limits=e, deltas=0.75, Tsplits=tf.int32),
        f32(2, 0, 3),
    )


def add_cases(c: Cases) -> None:
    add_dense(c)
    add_sparse(c)
