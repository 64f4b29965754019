"""Train a small convolutional network on 8x8 handwritten digits, and freeze it as digits.pb.

The data is "Optical Recognition of Handwritten Digits" by E. Alpaydin and C. Kaynak (UCI Machine
Learning Repository), in the copy that scikit-learn ships. Needs TensorFlow and scikit-learn.
"""

from pathlib import Path

import numpy as np
import tensorflow as tf
from sklearn.datasets import load_digits

HERE = Path(__file__).parent
TRAINING_IMAGES = 1400
WEIGHT_SHAPES = {
    "conv1/kernel": (3, 3, 1, 16),
    "conv1/bias": (16,),
    "conv2/kernel": (3, 3, 16, 32),
    "conv2/bias": (32,),
    "dense/kernel": (4 * 4 * 32, 10),
    "dense/bias": (10,),
}


def logits(image: tf.Tensor, weights: dict[str, tf.Tensor]) -> tf.Tensor:
    x = tf.multiply(image, 1 / 16, name="scale")
    for layer in ("conv1", "conv2"):
        x = tf.nn.conv2d(x, weights[f"{layer}/kernel"], 1, "SAME", name=f"{layer}/Conv2D")
        x = tf.nn.bias_add(x, weights[f"{layer}/bias"], name=f"{layer}/BiasAdd")
        x = tf.nn.relu(x, name=f"{layer}/Relu")
    x = tf.nn.max_pool2d(x, 2, 2, "VALID", name="pool")
    with tf.name_scope("flatten"):
        x = tf.reshape(x, [tf.shape(x)[0], -1])
    x = tf.matmul(x, weights["dense/kernel"], name="dense/MatMul")
    return tf.nn.bias_add(x, weights["dense/bias"], name="dense/BiasAdd")


def train(images: tf.Tensor, labels: tf.Tensor) -> dict[str, tf.Variable]:
    weights = {
        name: tf.Variable(tf.random.normal(shape, stddev=0.1))
        for name, shape in WEIGHT_SHAPES.items()
    }
    optimizer = tf.keras.optimizers.Adam(3e-3)

    def step(batch: tf.Tensor, truth: tf.Tensor) -> None:
        with tf.GradientTape() as tape:
            noisy = batch + tf.random.normal(tf.shape(batch), stddev=3)
            losses = tf.nn.sparse_softmax_cross_entropy_with_logits(truth, logits(noisy, weights))
        variables = list(weights.values())
        optimizer.apply(tape.gradient(losses, variables), variables)

    fast_step = tf.function(step)
    examples = tf.data.Dataset.from_tensor_slices((images, labels))
    for batch, truth in examples.shuffle(len(images)).repeat(30).batch(50):
        fast_step(batch, truth)
    return weights


def freeze(weights: dict[str, tf.Variable]) -> bytes:
    values = {name: variable.numpy() for name, variable in weights.items()}
    with tf.Graph().as_default() as graph:
        image = tf.compat.v1.placeholder(tf.float32, [None, 8, 8, 1], name="image")
        constants = {name: tf.constant(value, name=name) for name, value in values.items()}
        tf.nn.softmax(logits(image, constants), name="probabilities")
    return bytes(graph.as_graph_def().SerializeToString(deterministic=True))


def main() -> None:
    tf.keras.utils.set_random_seed(1)
    digits = load_digits()
    images = digits.images[..., np.newaxis].astype(np.float32)
    weights = train(images[:TRAINING_IMAGES], digits.target[:TRAINING_IMAGES])
    (HERE / "digits.pb").write_bytes(freeze(weights))

    unseen, truth = images[TRAINING_IMAGES:], digits.target[TRAINING_IMAGES:]
    correct = np.argmax(logits(unseen, weights), axis=1) == truth
    print(f"{correct.sum()} of {len(truth)} unseen images are right")
    np.save(HERE / "images.npy", unseen[:4])
    print(f"images.npy holds the first four: {truth[:4]}")


if __name__ == "__main__":
    main()
