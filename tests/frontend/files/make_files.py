"""Writes the files in this folder, as TensorFlow 2.19, Keras 3 and NumPy really save them.

The tests only read the results, so they need none of the three.
"""

import shutil
from pathlib import Path
from typing import Any

import keras
import numpy as np
import tensorflow as tf
from tensorflow.core.protobuf import saved_model_pb2

HERE = Path(__file__).parent
v1 = tf.compat.v1


def counting(*shape: int, dtype: str = "float32") -> Any:
    """0, 1, 2... in row-major order, which a test can check without a table."""
    return np.arange(np.prod(shape, dtype=int)).reshape(shape).astype(dtype)


def fresh(name: str) -> str:
    shutil.rmtree(HERE / name, ignore_errors=True)
    return str(HERE / name)


def keras_export() -> None:
    keras.utils.set_random_seed(1)
    random = np.random.default_rng(1)
    image = keras.Input((6, 6, 2), name="image")
    x = keras.layers.Conv2D(3, 3, activation="relu")(image)
    x = keras.layers.BatchNormalization()(x)
    x = keras.layers.Dropout(0.5)(keras.layers.Flatten()(x))
    model = keras.Model(image, keras.layers.Dense(4, activation="softmax")(x))
    model.set_weights([w + random.uniform(0, 0.2, w.shape) for w in model.get_weights()])
    model.export(fresh("keras"), verbose=False)
    images = random.normal(size=(3, 6, 6, 2)).astype("float32")
    serve = tf.saved_model.load(str(HERE / "keras")).signatures["serving_default"]
    scores = serve(image=tf.constant(images))["output_0"].numpy()
    np.save(HERE / "keras_images.npy", images)
    np.save(HERE / "keras_scores.npy", scores)


def tf1_models() -> None:
    """y = x @ w + b + c, with w partitioned and b on a second device, hence in a second shard."""
    config = v1.ConfigProto(device_count={"CPU": 2})
    with v1.Graph().as_default(), v1.Session(config=config) as session:
        x = v1.placeholder(tf.float32, [None, 4], name="x")
        with tf.device("/cpu:0"):
            halves = v1.fixed_size_partitioner(2, axis=1)
            w = v1.get_variable("w", [4, 4], partitioner=halves, use_resource=False)
            c = v1.get_variable("c", initializer=counting(4) * 100, use_resource=True)
        with tf.device("/cpu:1"):
            b = v1.get_variable("b", initializer=counting(4), use_resource=False)
        y = tf.add(tf.matmul(x, w) + b, c, name="y")
        session.run(v1.global_variables_initializer())
        for part, value in zip(w, np.split(counting(4, 4), 2, axis=1), strict=True):
            part.load(value, session)

        folder = Path(fresh("tf1_checkpoint"))
        bare = v1.graph_util.extract_sub_graph(session.graph_def, ["y"])
        tf.io.write_graph(bare, str(folder), "graph.pb", as_text=False)
        saver = v1.train.Saver({"w": w, "b": b, "c": c, "unused": tf.Variable(0.0)}, sharded=True)
        session.run(v1.variables_initializer(v1.global_variables()[-1:]))
        saver.save(session, str(folder / "model.ckpt"), write_state=False)

        signature = v1.saved_model.predict_signature_def({"features": x}, {"b": y, "a": x})
        builder = v1.saved_model.Builder(fresh("tf1"))
        builder.add_meta_graph_and_variables(session, ["train", "gpu"], saver=saver)
        builder.add_meta_graph(["serve"], {"serving_default": signature}, saver=saver)
        builder.save()


def tf2_models() -> None:
    """Two variables with one name, and one cut into slices whose starts take 1 to 3 key bytes."""
    module = tf.Module()
    module.long = tf.Variable(counting(9000, dtype="uint8"), name="long")
    module.second = tf.Variable(2.0, name="v")
    module.first = tf.Variable(10.0, name="v")

    def serve(at: Any) -> Any:
        return tf.cast(tf.gather(module.long, at), tf.float32) * module.first + module.second

    module.serve = tf.function(serve, input_signature=[tf.TensorSpec([None], tf.int32)])
    policy = tf.train.experimental.MaxShardSizePolicy(max_shard_size=4200)
    options = tf.saved_model.SaveOptions(experimental_sharding_callback=policy)
    tf.saved_model.save(module, fresh("sliced"), module.serve, options)

    module = tf.Module()
    module.w = tf.Variable(counting(3), name="w")
    module.serve = tf.function(lambda x: x * module.w, [tf.TensorSpec([3], name="x")])
    tf.saved_model.save(module, fresh("text"), module.serve)
    binary = HERE / "text/saved_model.pb"
    saved = saved_model_pb2.SavedModel.FromString(binary.read_bytes())
    binary.with_suffix(".pbtxt").write_text(str(saved))
    binary.unlink()


def constants() -> None:
    """For each type, 0 to 5 (as tensor_content, mostly) and a splat of 1 (in the typed field)."""
    types = "float32 float64 float16 bfloat16 int8 int16 int32 int64 uint8 uint16 uint32 uint64"
    with v1.Graph().as_default() as graph:
        for name in [*types.split(), "bool", "complex64", "complex128"]:
            dtype = tf.as_dtype(name)
            tf.constant(counting(2, 3).astype(dtype.as_numpy_dtype), name=name)
            tf.constant(dtype.as_numpy_dtype(1), shape=[2, 3], name=f"{name}/splat")
    (HERE / "constants.pb").write_bytes(graph.as_graph_def().SerializeToString())


def arrays() -> None:
    plain = counting(2, 3, 4)
    kinds = {
        "plain": plain,
        "fortran": np.asfortranarray(plain),
        "big": plain.astype(">f8"),
        "big_fortran_complex": np.asfortranarray(plain * (1 - 1j)).astype(">c8"),
        "half": plain.astype("float16"),
        "bytes": plain.astype("uint8"),
    }
    np.savez(HERE / "stored.npz", **kinds)
    np.savez_compressed(HERE / "deflated.npz", **kinds)
    write_array: Any = np.lib.format.write_array
    for major in 1, 2, 3:
        with (HERE / f"version{major}.npy").open("wb") as file:
            write_array(file, plain, version=(major, 0))


if __name__ == "__main__":
    for make in keras_export, tf1_models, tf2_models, constants, arrays:
        make()
    for unread in list(HERE.glob("*/fingerprint.pb")):
        unread.unlink()
