"""Random ops: TensorFlow's own numbers, and the distribution where those are not promised."""

from typing import Any

import numpy as np
import tensorflow as tf
from oracle import Cases, R, after_update, f32, i32, i64

REALS = [tf.float32, tf.float64, tf.float16, tf.bfloat16]
BITS = [tf.int32, tf.int64, tf.uint32, tf.uint64]
SEEDS = i32(7, -3)
STATE = i64(-300, 5, 99)  # the counter's low half is about to carry


def moments(x: tf.Tensor) -> list[Any]:
    return [tf.reduce_mean(x, -1), tf.math.reduce_std(x, -1)]


def add_stateless(c: Cases) -> None:
    for name in ("RandomUniform", "RandomNormal", "TruncatedNormal"):
        c.add(
            name,
            lambda s: [
                getattr(R, f"Stateless{name}")(shape=[3, 7], seed=s, dtype=t) for t in REALS
            ],
            SEEDS,
        )
    c.add(
        "integers",
        lambda s: [
            [
                R.StatelessRandomUniformInt(shape=[5], seed=s, minval=t(-4), maxval=t(2**31 - 1))
                for t in (np.int32, np.int64)
            ],
            [R.StatelessRandomUniformFullInt(shape=[5], seed=s, dtype=t) for t in BITS],
        ],
        i64(2**40 + 1, 3),
    )

    def keyed(seeds: tf.Tensor) -> list[Any]:
        key, counter = R.StatelessRandomGetKeyCounter(seed=seeds)
        source = {"shape": [6], "key": key, "counter": counter, "alg": R.StatelessRandomGetAlg()}
        return [
            R.StatelessRandomGetKeyCounterAlg(seed=seeds),
            R.StatelessRandomUniformV2(**source),
            R.StatelessRandomNormalV2(**source),
            R.StatelessTruncatedNormalV2(**source),
            R.StatelessRandomUniformIntV2(**source, minval=1, maxval=7),
            R.StatelessRandomUniformFullIntV2(**source),
        ]

    c.add("keyed", keyed, SEEDS)
    c.add(
        "open-shape", lambda x, s: tf.random.stateless_normal(tf.shape(x), s), c.floats(3, 3), SEEDS
    )
    c.add(
        "multinomial",
        lambda x, s: R.StatelessMultinomial(logits=x, num_samples=9, seed=s),
        f32([0, 1, -np.inf, 0.5], [100, 101, 99, np.nan]),
        SEEDS,
    )
    c.fails(
        "empty-range",
        "minval",
        lambda s: R.StatelessRandomUniformInt(shape=[1], seed=s, minval=2, maxval=2),
        SEEDS,
    )


def add_stateful(c: Cases) -> None:
    seeded = {"seed": 5, "seed2": 11}
    for name in ("RandomUniform", "RandomStandardNormal", "TruncatedNormal"):
        c.add(
            f"seeded-{name}",
            lambda x: getattr(R, name)(shape=tf.shape(x), dtype=tf.float32, **seeded),
            c.floats(5),
        )
    c.add(
        "seeded-integers",
        lambda high: R.RandomUniformInt(shape=[5], minval=0, maxval=high, **seeded),
        np.int32(50),
    )
    c.add(
        "seeded-multinomial",
        lambda x: R.Multinomial(logits=x, num_samples=6, **seeded),
        c.floats(1, 4),
    )

    def draw_twice(state: tf.Tensor, op: Any, **attrs: Any) -> tf.Tensor:
        def draw(handle: tf.Tensor) -> tf.Tensor:
            first = op(resource=handle, algorithm=1, shape=[5], **attrs)
            with tf.control_dependencies([first]):
                return tf.stack([first, op(resource=handle, algorithm=1, shape=[5], **attrs)])

        return after_update(tf.reshape(state, [3]), draw)

    for name in ("Uniform", "StandardNormalV2", "TruncatedNormal", "UniformFullInt"):
        c.add(f"variable-{name}", lambda s: draw_twice(s, getattr(R, f"Stateful{name}")), STATE)
    c.add(
        "variable-integers",
        lambda s: draw_twice(s, R.StatefulUniformInt, minval=3, maxval=30),
        STATE,
    )
    c.add(
        "skip",
        lambda s: [
            after_update(
                state := tf.reshape(s, [3]), lambda h: R.RngSkip(resource=h, algorithm=1, delta=2)
            ),
            after_update(state, lambda h: R.RngReadAndSkip(resource=h, alg=1, delta=3)),
            after_update(state, lambda h: R.RngReadAndSkip(resource=h, alg=1, delta=3).op),
        ],
        STATE,
    )


def add_distributions(c: Cases) -> None:
    def shuffled(x: tf.Tensor) -> list[Any]:
        y = R.RandomShuffle(value=x, seed=1)
        return [R.TopKV2(input=y, k=12)[0], tf.reduce_any(tf.not_equal(x, y))]

    c.add("shuffle", shuffled, np.arange(12, dtype=np.int32))
    bounds = {"minvals": f32(-1, 9, -np.inf), "maxvals": f32(4, np.inf, -2)}
    c.add(
        "bounded-normal",
        lambda mean, s: [
            moments(
                R.ParameterizedTruncatedNormal(
                    shape=[3, 3000], means=mean, stdevs=1.5, seed=1, **bounds
                )
            ),
            moments(
                tf.transpose(
                    R.StatelessParameterizedTruncatedNormal(
                        shape=[3000, 3], seed=s, means=mean, stddevs=1.5, **bounds
                    )
                )
            ),
        ],
        f32(0, 1, 2),
        SEEDS,
        tolerance=0.05,
    )

    def rounded(x: tf.Tensor) -> tf.Tensor:
        key, counter = R.StatelessRandomGetKeyCounter(seed=SEEDS)
        inputs = [tf.tile(x, [1, 3000]), key, counter, tf.constant(1)]
        types = {"T": tf.float32, "Tout": tf.int8}
        attrs = {k: tf.compat.v1.AttrValue(type=t.as_datatype_enum) for k, t in types.items()}
        y = x.graph.create_op("StochasticCastToInt", inputs, [tf.int8], attrs=attrs).outputs[0]
        return tf.reduce_mean(tf.cast(y, tf.float32), 1)

    c.add(
        "stochastic-cast",
        rounded,
        f32([1.25], [-2.75], [3], [500], [-500], [np.nan]),
        tolerance=0.03,
        relative=True,
    )


def add_cases(c: Cases) -> None:
    add_stateless(c)
    add_stateful(c)
    add_distributions(c)
