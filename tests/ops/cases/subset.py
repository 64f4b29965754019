"""Ops whose results' sizes depend on the data."""

import numpy as np
import tensorflow as tf
from oracle import Array, Cases, R, f32, i32


def random_boxes(c: Cases, *shape: int) -> Array:
    """They overlap often, and some have their corners swapped."""
    corners = c.floats(*shape, 2, low=0, high=0.5)
    return np.concatenate([corners, corners + c.floats(*shape, 2, low=-0.2, high=0.9)], -1)


def add_subsets(c: Cases) -> None:
    for name, x in [
        ("bools", c.bools(2, 3, 4)),
        ("reals", f32(0, np.nan, -0.0, 2)),
        ("none", np.zeros((2, 0), bool)),
        ("complex", np.array([0, 1j, 1], np.complex64)),
    ]:
        c.add(f"where-{name}", lambda x: R.Where(condition=x), x)
    for name, x in [
        ("integers", c.ints(12, low=0, high=5)),
        ("reals", f32(1, np.nan, 0, 1, np.nan, -0.0)),
        ("bools", c.bools(5)),
        ("none", i32()),
    ]:
        c.add(
            f"unique-{name}",
            lambda x: [R.Unique(x=x), R.UniqueWithCounts(x=x, out_idx=tf.int64)],
            x,
        )
    c.add(
        "unique-slices",
        lambda x: [
            R.UniqueV2(x=x, axis=[0]),
            R.UniqueWithCountsV2(x=tf.transpose(x), axis=[-1]),
            R.UniqueV2(x=x[:, 0], axis=i32()),
        ],
        c.ints(9, 2, low=0, high=1),
    )
    c.add(
        "difference",
        lambda x, y: [R.ListDiff(x=x, y=y), R.ListDiff(x=x, y=y[:0])],
        i32(5, 1, 9, 1, 3, 0),
        i32(3, 7, 5, 3),
    )
    ids = i32([2, 0, 2], [0, 0, 3])
    for kind, data in [("real", c.floats(2, 3, 2)), ("complex", c.complexes(2, 3))]:
        c.add(
            f"partition-{kind}",
            lambda x, p: R.DynamicPartition(data=x, partitions=p, num_partitions=4),
            data,
            ids,
        )
    c.fails(
        "no-such-partition",
        "out of range",
        lambda x, p: R.DynamicPartition(data=x, partitions=p, num_partitions=3),
        c.floats(2, 3),
        ids,
    )
    c.add(
        "stitch",
        lambda x, y, at: R.DynamicStitch(indices=[[[0, 3], [1, 2]], at], data=[x, y]),
        c.floats(2, 2, 3),
        c.floats(2, 3),
        i32(4, 1),
    )
    c.add(
        "partition-then-stitch",
        lambda x, p: R.ParallelDynamicStitch(
            indices=tf.dynamic_partition(tf.range(tf.size(p)), p, 2),
            data=[part * (i + 1) for i, part in enumerate(tf.dynamic_partition(x, p, 2))],
        ),
        c.floats(5, 2),
        i32(1, 0, 0, 1, 1),
    )


def add_suppression(c: Cases) -> None:
    for count in (0, 14):
        c.add(
            f"suppress-{count}",
            lambda b, s, limit: [
                R.NonMaxSuppression(boxes=b, scores=s, max_output_size=limit, iou_threshold=0.2),
                R.NonMaxSuppressionV2(boxes=b, scores=s, max_output_size=3, iou_threshold=0.3),
                R.NonMaxSuppressionV3(
                    boxes=b, scores=s, max_output_size=99, iou_threshold=0.1, score_threshold=0.3
                ),
                R.NonMaxSuppressionV4(
                    boxes=b,
                    scores=s,
                    max_output_size=16,
                    iou_threshold=0.2,
                    score_threshold=0.0,
                    pad_to_max_output_size=True,
                ),
                [
                    R.NonMaxSuppressionV5(
                        boxes=b,
                        scores=s,
                        max_output_size=12,
                        iou_threshold=0.2,
                        score_threshold=0.2,
                        soft_nms_sigma=sigma,
                        pad_to_max_output_size=pads,
                    )
                    for sigma, pads in [(0.0, True), (0.1, False)]
                ],
            ],
            random_boxes(c, count),
            c.floats(count, low=0, high=1).round(1),
            np.int32(9),
        )
    c.add(
        "suppress-by-overlaps",
        lambda o, s: R.NonMaxSuppressionWithOverlaps(
            overlaps=o, scores=s, max_output_size=5, overlap_threshold=0.7, score_threshold=0.1
        ),
        c.floats(7, 7, low=0, high=1),
        c.floats(7, low=0, high=1),
    )
    c.fails(
        "threshold-above-one",
        "iou_threshold",
        lambda b, s, t: R.NonMaxSuppressionV2(
            boxes=b, scores=s, max_output_size=1, iou_threshold=t
        ),
        random_boxes(c, 2),
        c.floats(2),
        np.float32(1.5),
    )
    for sets in (1, 3):
        c.add(
            f"combined-{sets}",
            lambda b, s: [
                R.CombinedNonMaxSuppression(
                    boxes=b,
                    scores=s,
                    max_output_size_per_class=3,
                    max_total_size=total,
                    iou_threshold=0.2,
                    score_threshold=0.5,
                    pad_per_class=pads,
                    clip_boxes=not pads,
                )
                for total, pads in [(4, False), (11, False), (11, True)]
            ],
            random_boxes(c, 2, 6, sets),
            (c.random.permutation(36).reshape(2, 6, 3) / 32).astype(np.float32),
        )


def add_cases(c: Cases) -> None:
    add_subsets(c)
    add_suppression(c)
