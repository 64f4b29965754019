"""Ranking, searching and counting."""

import numpy as np
import tensorflow as tf
from oracle import Cases, R, f32, i32, i64


def add_ranking(c: Cases) -> None:
    for dtype in (np.float32, np.float16, np.int32, np.uint8):
        c.add(
            f"top-k-{dtype.__name__}",
            lambda x: [R.TopKV2(input=x, k=k) for k in (0, 1, 3)],
            c.ints(2, 2, 7, low=0, high=5, dtype=dtype),
        )
    c.add(
        "top-k-fed",
        lambda x, k: R.TopKV2(input=x, k=k, index_type=tf.int64),
        c.floats(6),
        np.int32(4),
    )
    c.add("top-k-old", lambda x: R.TopKV2(input=x, k=2), c.floats(2, 5))
    c.respell(
        'op:"TopKV2" input:"in0" input:"TopKV2/k"', 'op:"TopK" input:"in0" attr{key:"k" value{i:2}}'
    )
    c.fails("top-too-many", "", lambda x, k: R.TopKV2(input=x, k=k), c.floats(3), np.int32(4))
    c.add(
        "approximate-top-k",
        lambda x: [
            R.ApproxTopK(input=x, k=2),
            R.ApproxTopK(input=x, k=3, reduction_dimension=0, is_max_k=False),
        ],
        c.floats(4, 6),
        reference=lambda x: [
            R.TopKV2(input=x, k=2),
            -tf.transpose((low := R.TopKV2(input=-tf.transpose(x), k=3))[0]),
            tf.transpose(low[1]),
        ],
        known_shapes=True,
    )
    c.add(
        "in-top-k",
        lambda x, t: [
            R.InTopK(predictions=x, targets=t, k=2),
            R.InTopKV2(predictions=x, targets=t, k=1),
        ],
        f32([1, 2, 3], [1, 2, 3], [2, 2, 2], [1, np.nan, 3], [1, 2, np.inf], [1, 2, 3], [1, 2, 3]),
        i32(0, 1, 2, 2, 2, 3, -1),
    )
    c.add(
        "nth-element",
        lambda x, n: [R.NthElement(input=x, n=n, reverse=r) for r in (False, True)],
        c.floats(2, 3, 6),
        np.int32(2),
    )
    c.fails(
        "nth-too-far",
        "out of range",
        lambda x, n: R.NthElement(input=x, n=n),
        c.floats(3),
        np.int32(3),
    )
    for length in (0, 1, 6):
        c.add(
            f"bounds-in-{length}",
            lambda s, v: [
                R.LowerBound(sorted_inputs=s, values=v),
                R.UpperBound(sorted_inputs=s, values=v, out_type=tf.int64),
            ],
            np.sort(c.ints(2, length, low=0, high=4, dtype=np.float32)),
            c.ints(2, 8, low=-1, high=5, dtype=np.float32),
        )
    c.add(
        "bucketize",
        lambda x, n: [R.Bucketize(input=v, boundaries=[-1, 0.5, 0.5, 2]) for v in (x, n)],
        f32([-2, -1, 0.5], [1, 2, np.nan]),
        i64(-1, 0, 1, 5),
    )


def add_counting(c: Cases) -> None:
    values = c.ints(2, 6, low=0, high=5)
    c.add(
        "bincount",
        lambda x, w: [
            R.Bincount(arr=x, size=4, weights=w),
            R.Bincount(arr=x, size=7, weights=i32()),
            R.DenseBincount(input=x, size=5, weights=w),
            R.DenseBincount(input=x[0], size=5, weights=f32(), binary_output=True),
        ],
        values,
        c.floats(2, 6),
    )
    c.add("bincount-to-largest", tf.math.bincount, values[0])
    c.fails(
        "bincount-negative",
        "negative",
        lambda x: R.Bincount(arr=x, size=3, weights=i32()),
        i32(1, -1),
    )
    c.add(
        "sparse-and-ragged-bincount",
        lambda x, w: [
            R.SparseBincount(
                indices=i64([0, 0], [0, 2], [2, 1], [2, 2]),
                values=x,
                dense_shape=i64(3, 3),
                size=4,
                weights=w,
            ),
            R.RaggedBincount(splits=i64(0, 1, 1, 4), values=x, size=4, weights=w),
        ],
        i32(3, 1, 1, 1),
        c.floats(4),
    )
    c.add(
        "histogram",
        lambda x, r: R.HistogramFixedWidth(values=x, value_range=r, nbins=5),
        f32([-7, 0, 1, 1.5], [2, 4.99, 5, np.inf]),
        f32(0, 5),
    )


def add_cases(c: Cases) -> None:
    add_ranking(c)
    add_counting(c)
