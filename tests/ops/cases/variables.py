"""Resource variables and references, within one call."""

from collections.abc import Callable
from typing import Any

import numpy as np
import tensorflow as tf
from oracle import Cases, R, after_update, reference_to


def fixed(x: tf.Tensor) -> tf.Tensor:
    return tf.ensure_shape(x, [2])


def in_order(*steps: Callable[[], Any]) -> list[Any]:
    """The tensors among what the steps give, each built to run after the one before."""
    results: list[Any] = []
    for step in steps:
        with tf.control_dependencies(results[-1:]):
            results.append(step())
    return [result for result in results if isinstance(result, tf.Tensor)]


def resource(x: tf.Tensor, y: tf.Tensor) -> list[Any]:
    v = R.VarHandleOp(dtype=x.dtype, shape=[2], shared_name="v")
    alias = R.VarHandleOp(dtype=x.dtype, shape=[2], shared_name="v")
    return in_order(
        lambda: R.AssignVariableOp(resource=v, value=x),
        lambda: R.DisableCopyOnRead(resource=v),
        lambda: R.ReadVariableOp(resource=v, dtype=x.dtype),
        lambda: R.AssignAddVariableOp(resource=alias, value=y),
        lambda: R.ReadVariableOp(resource=v, dtype=x.dtype),
        lambda: R.AssignSubVariableOp(resource=v, value=x * y),
        lambda: R.ReadVariableOp(resource=alias, dtype=x.dtype),
        lambda: R.VarIsInitializedOp(resource=v),
        lambda: R.VariableShape(input=v, out_type=tf.int64),
    )


def reference(x: tf.Tensor, y: tf.Tensor) -> list[Any]:
    v = R.RefIdentity(input=reference_to(fixed(x)))
    return in_order(
        lambda: v * 2,
        lambda: R.AssignAdd(ref=v, value=y) * 2,
        lambda: R.AssignSub(ref=v, value=x * y) * 2,
        lambda: R.IsVariableInitialized(ref=v),
    )


def temporary(x: tf.Tensor) -> tf.Tensor:
    v = R.Assign(ref=R.TemporaryVariable(shape=[2], dtype=x.dtype, var_name="t"), value=x)
    return R.DestroyTemporaryVariable(ref=R.AssignAdd(ref=v, value=x), var_name="t")


def count_resource(x: tf.Tensor) -> tf.Tensor:
    return after_update(x, lambda v: R.ResourceCountUpTo(resource=v, limit=3, T=x.dtype).op)


def count_reference(x: tf.Tensor) -> list[Any]:
    v = R.Assign(ref=R.Variable(shape=[], dtype=x.dtype), value=x)
    return in_order(lambda: R.CountUpTo(ref=v, limit=3), lambda: v + 0)


def in_control_flow(x: tf.Tensor, n: tf.Tensor) -> tf.Tensor:
    def update(v: tf.Tensor) -> Any:
        def body(i: tf.Tensor) -> list[Any]:
            def double() -> tf.Tensor:
                now = R.ReadVariableOp(resource=v, dtype=x.dtype)
                with tf.control_dependencies([R.AssignAddVariableOp(resource=v, value=now + 1)]):
                    return i + 1

            return [tf.cond(tf.equal(i % 2, 0), double, lambda: i + 1)]

        return tf.nest.flatten(tf.while_loop(lambda i: i < n, body, [0]))[0].op

    return after_update(fixed(x), update)


def add_cases(c: Cases) -> None:
    c.add("resource", resource, c.floats(2), c.floats(2))
    c.add("resource_complex", resource, c.complexes(2), c.complexes(2))
    c.add("reference", reference, c.ints(2), c.ints(2))
    c.add("temporary", temporary, c.floats(2))
    c.add("count_resource", count_resource, np.int32(2))
    c.add("count_reference", count_reference, np.int64(1))
    c.fails("count_too_far", "reached its limit", count_reference, np.int64(3))
    c.add("in_control_flow", in_control_flow, c.floats(2), np.int32(5))
