"""Every optimiser's update, on resources and on references, dense and sparse."""

import inspect
import re
from typing import Any

import numpy as np
import tensorflow as tf
from oracle import Cases, R, i32, reference_to

SCALARS = {
    "alpha": 0.3,
    "beta": 0.8,
    "beta1": 0.9,
    "beta1_power": 0.5,
    "beta2": 0.95,
    "beta2_power": 0.7,
    "epsilon": 0.01,
    "l1": 0.6,
    "l2": 0.2,
    "l2_shrinkage": 0.15,
    "logbase": 0.7,
    "lr": 0.4,
    "lr_power": -0.4,
    "momentum": 0.6,
    "rho": 0.85,
    "sign_decay": 0.9,
    "global_step": 3,
}
SIGNED = ["var", "m", "mom", "linear", "gradient_accumulator"]  # the other slots hold squares
FLAGS = {"use_nesterov": True, "update_slots": False, "multiply_linear_by_lr": True}


def update(name: str, x: tf.Tensor, gradient: tf.Tensor, **attrs: Any) -> tf.Tensor:
    """All of the op's variables afterwards, stacked."""
    op, variables = getattr(R, name), []
    arguments: dict[str, Any] = {
        key: SCALARS.get(key)
        for key, p in inspect.signature(op).parameters.items()
        if p.default is p.empty
    }
    for key in [key for key in arguments if key not in SCALARS]:
        if key in ("grad", "delta"):
            arguments[key] = gradient
        elif key == "indices":
            arguments[key] = i32(2, 0, 2)
        else:
            initial = tf.ensure_shape(x if key in SIGNED else x * x + len(key) ** 2, [3, 2])
            if name.startswith("Resource"):
                handle = R.VarHandleOp(dtype=x.dtype, shape=[3, 2], shared_name=key)
                with tf.control_dependencies([R.AssignVariableOp(resource=handle, value=initial)]):
                    variables.append(tf.identity(handle))
            else:
                variables.append(reference_to(initial))
            arguments[key] = variables[-1]
    for key in [key for key in arguments if isinstance(SCALARS.get(key), float)]:
        arguments[key] = tf.constant(SCALARS[key], x.dtype)
    with tf.control_dependencies([op(**arguments, **attrs)]):
        if name.startswith("Resource"):
            return tf.stack([R.ReadVariableOp(resource=v, dtype=x.dtype) for v in variables])
        return tf.stack(variables)


def add_cases(c: Cases) -> None:
    for name in [name for name in dir(R) if re.match("(Resource)?(Sparse)?Apply", name)]:
        c.add(
            name,
            lambda x, g: update(name, x, g),
            c.floats(3, 2),
            c.floats(3, 2),
            relative=True,
            tolerance=1e-4,
        )
        flags = FLAGS.keys() & inspect.signature(getattr(R, name)).parameters
        for flag in flags if name.startswith("Resource") else []:
            c.add(
                f"{name}-{flag}",
                lambda x, g: update(name, x, g, **{flag: FLAGS[flag]}),
                c.floats(3, 2),
                c.floats(3, 2),
            )
    half = [c.floats(3, 2, dtype=np.float16) for _ in range(2)]
    c.add("half", lambda x, g: update("ResourceApplyAdam", x, g), *half)
