"""Calls a compiled model from Python. `Model` suits any model whose dtypes NumPy has.

ingot compile ../digits/digits.pb -o digits.so --metadata digits.json
python3 read_digits.py
"""

import ctypes
import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

MAX_RANK = 16


class Args(ctypes.Structure):
    """PREFIX_args, from the generated header."""

    _fields_ = (
        ("dims", ctypes.c_void_p),
        ("inputs", ctypes.c_void_p),
        ("outputs", ctypes.c_void_p),
        ("output_shapes", ctypes.c_void_p),
        ("variables", ctypes.c_void_p),
        ("workspace", ctypes.c_void_p),
        ("threads", ctypes.c_int),
        ("parallel_for", ctypes.c_void_p),
        ("pool", ctypes.c_void_p),
    )


def pointers_to(arrays: Sequence[NDArray[Any]]) -> "ctypes.Array[ctypes.c_void_p]":
    return (ctypes.c_void_p * len(arrays))(*(array.ctypes.data for array in arrays))


class Model:
    def __init__(self, library: Path, metadata: Path):
        self.facts = json.loads(metadata.read_text())
        self.library = ctypes.CDLL(str(library.resolve()))
        self.function("workspace_size").restype = ctypes.c_size_t
        self.function("strerror").restype = ctypes.c_char_p
        if not self.function("cpu_supported")():
            raise RuntimeError(f"this CPU cannot run code for {self.facts['cpus']}")
        self.variables = [np.empty(v["shape"], v["dtype"]) for v in self.facts["variables"]]
        self.function("reset")(pointers_to(self.variables))

    def function(self, name: str) -> Any:
        return getattr(self.library, f"{self.facts['prefix']}_{name}")

    def checked(self, status: int) -> int:
        if status < 0:
            raise ValueError(self.function("strerror")(status).decode())
        return status

    def dims_of(self, inputs: list[NDArray[Any]]) -> "ctypes.Array[ctypes.c_int64]":
        """Each size of an input is a number or a symbol, which takes the size that it meets."""
        values: dict[str, int] = {}
        for port, x in zip(self.facts["inputs"], inputs, strict=True):
            expected = [
                size if isinstance(size, int) else values.setdefault(size, actual)
                for size, actual in zip(port["shape"], x.shape, strict=False)
            ]
            if x.ndim != len(port["shape"]) or list(x.shape) != expected:
                raise ValueError(f"{port['name']} has shape {x.shape}, not {port['shape']}")
        return (ctypes.c_int64 * len(values))(*(values[name] for name in self.facts["symbols"]))

    def __call__(self, *arguments: ArrayLike) -> list[NDArray[Any]]:
        ports = zip(arguments, self.facts["inputs"], strict=True)
        inputs = [np.require(x, port["dtype"], ["C", "A"]) for x, port in ports]
        dims = self.dims_of(inputs)
        outputs, shapes = [], []
        for index, port in enumerate(self.facts["outputs"]):
            shape = (ctypes.c_int64 * MAX_RANK)()
            rank = self.checked(self.function("output_shape")(dims, index, shape))
            shapes.append(np.array(shape[:rank], np.int64))
            outputs.append(np.empty(shapes[-1].prod(), port["dtype"]))

        workspace = np.empty(self.function("workspace_size")(dims, 1) + 64, np.uint8)
        tables = [pointers_to(arrays) for arrays in (inputs, outputs, shapes, self.variables)]
        aligned = (workspace.ctypes.data + 63) // 64 * 64
        args = Args(ctypes.addressof(dims), *map(ctypes.addressof, tables), aligned)
        self.checked(self.function("run")(ctypes.byref(args)))
        return [y[: shape.prod()].reshape(shape) for y, shape in zip(outputs, shapes, strict=True)]


if __name__ == "__main__":
    model = Model(Path("digits.so"), Path("digits.json"))
    (probabilities,) = model(np.load("../digits/images.npy"))
    print("digits:", *probabilities.argmax(axis=1))
