"""Joining, splitting, padding and reordering, of tensors and of blocks."""

from typing import Any

import numpy as np
import tensorflow as tf
from oracle import Cases, R, channels_first, i32


def add_joins(c: Cases) -> None:
    parts = c.ints(2, 1), c.ints(2, 0), c.ints(2, 3)
    c.add("concat", lambda *x: [R.Concat(concat_dim=1, values=x), tf.concat(x, -1)], *parts)
    c.add("concat_complex", lambda *x: tf.concat(x, 0), c.complexes(2), c.complexes(1))
    c.fails("concat_mismatch", "differ", lambda *x: tf.concat(x, 0), *parts)
    c.add("pack", lambda *x: [tf.stack(x, a) for a in (0, 1, -1)], c.ints(2, 2), c.ints(2, 2))
    c.add(
        "parallel_concat",
        lambda *x: R.ParallelConcat(values=x, shape=[2, 3]),
        *c.ints(2, 1, 3),
        known_shapes=True,
    )
    c.add("unpack", lambda x: [tf.unstack(x, 2), tf.unstack(x, 3, -1)], c.bools(2, 3))
    c.add("split", lambda x: [tf.split(x, 2), tf.split(x, 3, -1)], c.ints(4, 3))
    c.fails("split_uneven", "evenly", lambda x: tf.split(x, 2), c.ints(3))
    c.add("split_v", lambda x: [tf.split(x, [1, -1, 0]), tf.split(x, [2, 1], 1)], c.ints(4, 3))
    c.add("split_v_fed", lambda x, n: tf.split(x, n, num=2), c.ints(5), i32(2, 3))
    c.add("split_v_fed_open", lambda x, n: tf.split(x, n, num=2), c.ints(5), i32(-1, 3))
    c.fails("split_v_short", "add up", lambda x: tf.split(x, [1, 1]), c.ints(3))


def add_pads(c: Cases) -> None:
    widths = [[1, 0], [2, 1]]
    c.add("pad", lambda x: [tf.pad(x, widths), tf.pad(x, widths, constant_values=7)], c.ints(2, 2))
    c.add("pad_complex", lambda x: tf.pad(x, [[1, 1]], constant_values=1 + 2j), c.complexes(2))
    c.add("pad_empty", lambda x: tf.pad(x, widths), c.floats(0, 1))
    c.add("pad_fed", tf.pad, c.ints(2, 1), i32(*widths), symbolic=False)
    c.fails("pad_negative", "negative", tf.pad, c.ints(2), i32([-1, 0]))
    modes = ("REFLECT", "SYMMETRIC")
    c.add("mirror", lambda x: [tf.pad(x, widths, mode) for mode in modes], c.ints(2, 3))
    c.add(
        "mirror_grad",
        lambda x: [R.MirrorPadGrad(input=x, paddings=widths, mode=mode) for mode in modes],
        c.floats(3, 6),
    )
    c.fails("mirror_wide", "wider", lambda x: tf.pad(x, widths, "REFLECT"), c.ints(2, 2))


def add_reorderings(c: Cases) -> None:
    c.add("tile", lambda x: [tf.tile(x, n) for n in ([2, 3], [1, 0], tf.shape(x))], c.ints(2, 2))
    c.add(
        "reverse",
        lambda x: [R.Reverse(tensor=x, dims=[True, False]), tf.reverse(x, [-1, 0])],
        c.ints(2, 3),
    )

    def sequences(x: Any, lengths: Any) -> Any:
        return tf.reverse_sequence(x, lengths, seq_axis=0, batch_axis=1)

    c.add("reverse_sequence", sequences, c.ints(4, 3, 2), np.array([0, 4, 3], np.int64))
    c.fails("sequence_too_long", "length", sequences, c.ints(2, 1), i32(3))
    c.add("roll", lambda x: [tf.roll(x, 1, 0), tf.roll(x, [-5, 1, 7], [1, 0, -1])], c.ints(3, 4))
    c.add("roll_fed", lambda x, n: tf.roll(x, n, 0), c.ints(5), np.int32(-7))
    c.add("roll_empty", lambda x: tf.roll(x, 2, 0), c.ints(0))
    orders = ([2, 0, 1], [0, 2, 1], [2, 1, 0])
    c.add("transpose", lambda x: [tf.transpose(x, order) for order in orders], c.ints(2, 3, 2))
    c.add("adjoint", lambda x: R.ConjugateTranspose(x=x, perm=[1, 0]), c.complexes(2, 3))


def add_blocks(c: Cases) -> None:
    for op, x in ((R.SpaceToDepth, c.ints(1, 2, 4, 2)), (R.DepthToSpace, c.ints(2, 1, 2, 8))):
        c.add(op.__name__, lambda x, op=op: op(input=x, block_size=2), x)
        c.add(
            f"{op.__name__}_nchw",
            channels_first(lambda x, op=op: op(input=x, block_size=2, data_format="NCHW")),
            x,
            reference=lambda x, op=op: op(input=x, block_size=2),
        )
    c.fails("odd_space", "multiple", lambda x: tf.nn.space_to_depth(x, 2), c.ints(1, 3, 2, 1))
    margins = [[1, 0], [1, 2]]
    c.add(
        "space_to_batch",
        lambda x: [
            R.SpaceToBatch(input=x, paddings=margins, block_size=2),
            tf.space_to_batch(x, [1, 3], margins),
            tf.space_to_batch(x, [2], margins[:1]),
        ],
        c.ints(2, 3, 3, 1),
    )
    c.add(
        "batch_to_space",
        lambda x: [
            R.BatchToSpace(input=x, crops=margins, block_size=2),
            tf.batch_to_space(x, [1, 4], margins),
            tf.batch_to_space(x, [2], margins[:1]),
        ],
        c.ints(8, 2, 2, 1),
    )


def add_cases(c: Cases) -> None:
    add_joins(c)
    add_pads(c)
    add_reorderings(c)
    add_blocks(c)
