#!/usr/bin/env python3
"""Write whole models of other kinds than make_models.py has, to show that gains carry over.

usage: make_architectures.py OUT_DIR [NAME...]      (start it through `with_peers`)
"""

from collections.abc import Callable

import keras
import tensorflow as tf
from keras import layers
from make_models import Model, application, calibrated, main, normal


def normalized(x: tf.Tensor) -> tf.Tensor:
    return layers.ReLU()(layers.BatchNormalization()(x))


def wavenet() -> Model:
    audio = keras.Input((2048, 1))
    x, skips = layers.Conv1D(32, 2, padding="causal")(audio), []
    for level in range(10):
        value, gate = (
            layers.Conv1D(32, 2, padding="causal", dilation_rate=2**level, activation=kind)(x)
            for kind in ("tanh", "sigmoid")
        )
        skips.append(layers.Conv1D(64, 1)(value * gate))
        x = x + layers.Conv1D(32, 1)(value * gate)
    x = layers.Conv1D(64, 1, activation="relu")(layers.ReLU()(layers.Add()(skips)))
    return calibrated(keras.Model(audio, layers.Conv1D(30, 1)(x)), normal(1, 2048, 1))


def shufflenet() -> Model:
    def branch(x: tf.Tensor, width: int, stride: int) -> tf.Tensor:
        x = layers.DepthwiseConv2D(3, stride, "same")(normalized(layers.Conv2D(width, 1)(x)))
        return normalized(layers.Conv2D(width, 1)(layers.BatchNormalization()(x)))

    image = keras.Input((224, 224, 3))
    x = layers.MaxPooling2D(3, 2, "same")(normalized(layers.Conv2D(24, 3, 2, "same")(image)))
    for half, blocks in ((58, 4), (116, 8), (232, 4)):
        for block in range(blocks):
            if block:
                halves = [x[..., :half], branch(x[..., half:], half, 1)]
            else:
                halves = [branch(x, half, 2), branch(x, half, 2)]
            side = halves[0].shape[1]
            x = layers.Reshape((side, side, 2, half))(layers.Concatenate()(halves))
            x = layers.Reshape((side, side, 2 * half))(layers.Permute((1, 2, 4, 3))(x))
    x = layers.GlobalAveragePooling2D()(normalized(layers.Conv2D(1024, 1)(x)))
    return calibrated(keras.Model(image, layers.Dense(1000)(x)), normal(1, 224, 224, 3))


def vision_transformer() -> Model:
    image = keras.Input((224, 224, 3))
    x = layers.Reshape((196, 192))(layers.Conv2D(192, 16, 16)(image)) + normal(1, 196, 192)
    for _ in range(4):
        y = layers.LayerNormalization()(x)
        x = x + layers.MultiHeadAttention(6, 32)(y, y)
        x = x + layers.Dense(192)(layers.Dense(768, "gelu")(layers.LayerNormalization()(x)))
    x = layers.Dense(100)(layers.GlobalAveragePooling1D()(x))
    return calibrated(keras.Model(image, x), normal(1, 224, 224, 3))


def tagger() -> Model:
    stack = [layers.Bidirectional(layers.GRU(96, return_sequences=True)) for _ in range(2)]
    model = keras.Sequential([keras.Input((80, 50)), *stack, layers.Dense(17, "softmax")])
    return calibrated(model, normal(4, 80, 50))


def lenet() -> Model:
    stack = [keras.Input((28, 28, 1))]
    for width in (6, 16):
        stack += [layers.Conv2D(width, 5, activation="tanh"), layers.AveragePooling2D(2)]
    stack += [layers.Flatten(), layers.Dense(120, "tanh"), layers.Dense(84, "tanh")]
    return calibrated(keras.Sequential([*stack, layers.Dense(10, "softmax")]), normal(8, 28, 28, 1))


def point_network() -> Model:
    x = points = keras.Input((1024, 3))
    for width in (64, 128, 512):
        x = normalized(layers.Conv1D(width, 1)(x))
    x = layers.Dense(40)(layers.Dense(256, "relu")(layers.GlobalMaxPooling1D()(x)))
    return calibrated(keras.Model(points, x), normal(1, 1024, 3))


def molecules() -> Model:
    def energy(atoms: tf.Tensor) -> tf.Tensor:
        squares = tf.reduce_sum(tf.square(atoms[:, :, None] - atoms[:, None]), 3) + 0.5
        sixth = 1 / (squares * squares * squares)
        return tf.reduce_sum(sixth * sixth - sixth, 2)

    return energy, [normal(32, 100, 3)]


MODELS: dict[str, Callable[[], Model]] = {
    "densenet121": lambda: application(keras.applications.DenseNet121),
    "inception_v3": lambda: application(keras.applications.InceptionV3, 299),
    "mobilenet_v3": lambda: application(keras.applications.MobileNetV3Small),
    "shufflenet": shufflenet,
    "vision_transformer": vision_transformer,
    "wavenet": wavenet,
    "tagger": tagger,
    "lenet": lenet,
    "point_network": point_network,
    "molecules": molecules,
}

if __name__ == "__main__":
    main(MODELS)
