"""Constants, and the ops that pass values on or watch them."""

from typing import Any

import numpy as np
import tensorflow as tf
from oracle import Build, Cases, R, allow_retired_ops, f32, i32


def passed_on(x: tf.Tensor) -> list[Any]:
    plain = "Identity StopGradient PreventGradient Snapshot GuaranteeConst"
    debug = [R.DebugGradientIdentity(input=x), R.DebugIdentity(input=x, tensor_name="x:0")]
    debug.append(R.DebugIdentityV2(input=x, tensor_debug_mode=8))
    return [getattr(R, op)(input=x) for op in plain.split()] + debug + [R.DeepCopy(x=x)]


def after(effect: Any, x: tf.Tensor) -> tf.Tensor:
    with tf.control_dependencies([effect]):
        return tf.identity(x)


def printed(x: tf.Tensor) -> list[Any]:
    message = R.StringFormat(inputs=[x], template="%s")
    old = R.Print(input=x, data=[tf.strings.as_string(x)], first_n=0)
    return [after(R.PrintV2(input=message, output_stream="log(info)"), x), old]


def positive(x: tf.Tensor) -> tf.Tensor:
    message = tf.strings.join(["x is ", tf.strings.as_string(x[0])])
    return after(R.Assert(condition=tf.reduce_all(x > 0), data=[message, x]), x)


def unneeded_placeholder(x: tf.Tensor) -> tf.Tensor:
    allow_retired_ops()
    unfed = [R.Placeholder(dtype=tf.float32), R.PlaceholderV2(dtype=tf.float32, shape=[])]
    return after(R.ControlTrigger(), R.IdentityN(input=[x, x])[1]) if unfed else x


def add_cases(c: Cases) -> None:
    x = c.floats(2, 3)
    c.add("splats", lambda: [tf.constant(1.5, shape=[2, 3]), tf.constant(1 - 2j, shape=[3])])
    c.add("abridged", lambda: R.Cumsum(x=tf.constant([1, 2, 3, 3, 3]), axis=0))
    c.respell("int_val:[1,2,3,3,3]", "int_val:[1,2,3]")
    c.add("host_constant", lambda: tf.constant([4, 5]))
    c.respell('op:"Const"', 'op:"HostConst"')
    c.add("passed_on", passed_on, x)
    c.add("passed_on_complex", lambda z: R.IdentityN(input=[z, tf.abs(z)]), c.complexes(2))
    c.add("default", lambda x: x + R.PlaceholderWithDefault(input=f32(1, 2, 3), shape=[3]), x)
    c.add("unneeded_placeholder", unneeded_placeholder, x)
    c.add("no_op", lambda x: after(tf.no_op(), x), x)
    c.add("printed", printed, f32(1))
    c.add("assert", positive, f32(1, 2))
    c.fails("assert_fails", "node 'Assert' (Assert): the assertion failed", positive, f32(1, -2))
    for op in ("CheckNumerics", "CheckNumericsV2"):
        checked: Build = lambda x, op=op: getattr(R, op)(tensor=x, message="m")  # noqa: E731
        c.add(op, checked, f32(1, 3e38, -0.0))
        c.fails(f"{op}_nan", "a NaN or an infinity", checked, f32(1, np.nan))
        c.fails(f"{op}_infinity", "a NaN or an infinity", checked, f32(-np.inf, 1))
    c.add("ensure_shape", lambda x: R.EnsureShape(input=x, shape=[None, 3]), x)
    c.fails("ensure_other_shape", "EnsureShape", lambda x: R.EnsureShape(input=x, shape=[2, 4]), x)
    c.add("device_index", lambda: [R.DeviceIndex(device_names=n) for n in (["GPU", "CPU"], ["A"])])
    c.add("fake_param", lambda: tf.shape(R.FakeParam(dtype=tf.int32, shape=[2]) * 0) + i32(1))
    truths: Build = lambda *a: [R.ToBool(input=x) for x in a]  # noqa: E731
    c.add("to_bool", truths, f32(0), f32(), np.float32(0), np.int32(-3), np.bool_(False))
