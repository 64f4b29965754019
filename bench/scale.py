#!/usr/bin/env python3
"""Show that compile time and memory grow linearly, in nodes, in open sizes and in weights.

Exits 0 where ten times the input costs at most 13 times as much, and the peak memory for a model
of weights stays within 4 times those plus 200 MB. The graphs are written without TensorFlow.
"""

import argparse
import os
import re
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np

FLOAT, INT32, BOOL, ONNX_INT64 = 1, 3, 10, 7
WIDTH = 1024
RUNS = 3


def varint(number: int) -> bytes:
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + varint(number >> 7)


def field(number: int, value: int | str | bytes) -> bytes:
    if isinstance(value, int):
        return varint(number << 3) + varint(value % 2**64)
    data = value.encode() if isinstance(value, str) else value
    return varint(number << 3 | 2) + varint(len(data)) + data


def shape_proto(shape: tuple[int, ...]) -> bytes:
    return b"".join(field(2, field(1, size)) for size in shape)


def node(name: str, op: str, *inputs: str, **attrs: bytes) -> bytes:
    """One NodeDef, as a field of a GraphDef."""
    attrs.setdefault("T" if inputs else "dtype", field(6, FLOAT))
    fields = [field(1, name), field(2, op), *(field(3, source) for source in inputs)]
    fields += [field(5, field(1, key) + field(2, value)) for key, value in attrs.items()]
    return field(1, b"".join(fields))


def placeholder(width: int) -> bytes:
    return node("x0", "Placeholder", shape=field(7, shape_proto((1, width))))


def constant(name: str, value: np.ndarray | float, dtype: int = FLOAT) -> bytes:
    array = np.asarray(value, np.float32 if dtype == FLOAT else np.int32)
    tensor = field(1, dtype) + field(2, shape_proto(array.shape)) + field(4, array.tobytes())
    return node(name, "Const", value=field(8, tensor), dtype=field(6, dtype))


def chain(nodes: int) -> Iterator[bytes]:
    yield placeholder(64)
    for i in range(nodes // 3):
        yield constant(f"c{i}", 1 / (i + 2))
        yield node(f"d{i}", "Sub", f"c{i}", f"x{i}")
        yield node(f"x{i + 1}", "Abs", f"d{i}")


def branches(nodes: int, limit: Callable[[int], float]) -> Iterator[bytes]:
    yield placeholder(64)
    for i in range(nodes // 2):
        yield constant(f"c{i}", limit(i))
        yield node(f"b{i}", "Maximum", "x0", f"c{i}")
    yield node("sum", "AddN", *(f"b{i}" for i in range(nodes // 2)), N=field(3, nodes // 2))


def layers(megabytes: int) -> Iterator[bytes]:
    """Dense layers with a scale to fold, so each weight is read, rewritten and packed."""
    rng = np.random.default_rng(0)
    yield placeholder(WIDTH)
    for i in range(megabytes // 5):
        shape = (WIDTH, 1221) if i % 2 == 0 else (1221, WIDTH)  # 5 MB
        yield constant(f"w{i}", rng.random(shape, np.float32))
        yield constant(f"s{i}", rng.random(shape[1], np.float32))
        yield node(f"p{i}", "MatMul", f"x{i}", f"w{i}")
        yield node(f"q{i}", "Mul", f"p{i}", f"s{i}")
        yield node(f"x{i + 1}", "Relu", f"q{i}")


def open_sum(inputs: int) -> Iterator[bytes]:
    """Each input has a symbol of its own, and any of them may be 1."""
    for i in range(inputs):
        yield node(f"x{i}", "Placeholder", shape=field(7, shape_proto((-1, 1))))
        yield node(f"s{i}", "AddV2", f"s{i - 1}" if i else "x0", f"x{i}")


def conds(count: int) -> Iterator[bytes]:
    """Each either appends a second input to a vector, or keeps every other element."""
    yield field(4, field(1, 1000))  # in older versions, an empty shape means an unknown one
    yield node("x0", "Placeholder", shape=field(7, shape_proto((-1,))))
    yield node("more", "Placeholder", shape=field(7, shape_proto((-1,))))
    yield constant("axis", 0, INT32)
    yield constant("zero", np.array([0]), INT32)
    yield constant("two", np.array([2]), INT32)
    for i in range(count):
        yield node(f"p{i}", "Placeholder", shape=field(7, b""), dtype=field(6, BOOL))
        yield node(f"s{i}", "Switch", f"x{i}", f"p{i}")
        yield node(f"t{i}", "ConcatV2", f"s{i}:1", "more", "axis", N=field(3, 2))
        yield node(f"f{i}", "StridedSlice", f"s{i}", "zero", "zero", "two", end_mask=field(3, 1))
        yield node(f"x{i + 1}", "Merge", f"f{i}", f"t{i}", N=field(3, 2))


def onnx_node(op: str, output: str, *inputs: str, **attrs: int) -> bytes:
    """As a field of a GraphProto, like the two below."""
    fields = [*(field(1, source) for source in inputs), field(2, output), field(4, op)]
    fields += [field(5, field(1, k) + field(3, v) + field(20, 2)) for k, v in attrs.items()]
    return field(1, b"".join(fields))


def onnx_constant(name: str, value: np.ndarray) -> bytes:
    sizes = b"".join(field(1, size) for size in value.shape)
    dtype = field(2, FLOAT if value.dtype == np.float32 else ONNX_INT64)
    return field(5, sizes + dtype + field(8, name) + field(9, value.tobytes()))


def onnx_model(fields: Iterator[bytes], width: int, output: str) -> Iterator[bytes]:
    shape = field(1, field(2, "batch")) + field(1, field(1, width))
    x = field(1, "x0") + field(2, field(1, field(1, FLOAT) + field(2, shape)))
    yield field(1, 8) + field(8, field(2, 17))
    yield field(7, b"".join([field(11, x), field(12, field(1, output)), *fields]))


def onnx_shapes(nodes: int) -> Iterator[bytes]:
    """A chain in which each link asks for its shape, as PyTorch's exports do."""

    def links() -> Iterator[bytes]:
        yield onnx_constant("first", np.array([0]))
        yield onnx_constant("width", np.array([64]))
        for i in range(nodes // 6):
            yield onnx_constant(f"c{i}", np.array(1 / (i + 2), np.float32))
            yield onnx_node("Sub", f"d{i}", f"c{i}", f"x{i}")
            yield onnx_node("Shape", f"s{i}", f"d{i}")
            yield onnx_node("Gather", f"b{i}", f"s{i}", "first")
            yield onnx_node("Concat", f"t{i}", f"b{i}", "width", axis=0)
            yield onnx_node("Reshape", f"r{i}", f"d{i}", f"t{i}")
            yield onnx_node("Abs", f"x{i + 1}", f"r{i}")

    return onnx_model(links(), 64, f"x{nodes // 6}")


def onnx_layers(megabytes: int) -> Iterator[bytes]:
    def links() -> Iterator[bytes]:
        rng = np.random.default_rng(0)
        for i in range(megabytes // 5):
            shape = (1221, WIDTH) if i % 2 == 0 else (WIDTH, 1221)
            yield onnx_constant(f"w{i}", rng.random(shape, np.float32))
            yield onnx_node("Gemm", f"p{i}", f"x{i}", f"w{i}", transB=1)
            yield onnx_node("Relu", f"x{i + 1}", f"p{i}")

    return onnx_model(links(), WIDTH, f"x{megabytes // 5}")


GRAPHS: dict[str, tuple[Callable[[int], Iterator[bytes]], int, str]] = {
    "chain": (chain, 10_000, "nodes"),
    "wide": (lambda nodes: branches(nodes, lambda i: 1 / (i + 2)), 10_000, "nodes"),
    "duplicates": (lambda nodes: branches(nodes, lambda i: 0.5), 10_000, "nodes"),
    "symbols": (open_sum, 50, "inputs"),
    "conds": (conds, 30, "conds"),
    "weights": (layers, 50, "MB"),
    "onnx_shapes": (onnx_shapes, 10_000, "nodes"),
    "onnx_weights": (onnx_layers, 50, "MB"),
}


def compile_once(ingot: str, folder: Path) -> tuple[float, float]:
    """Returns the processor's seconds, and the peak megabytes."""
    (folder / "model.o").unlink(missing_ok=True)  # freeing an old one takes time too
    command = [ingot, "compile", str(folder / "graph.pb"), "-o", str(folder / "model.o")]
    with open(folder / "log", "w") as log:
        process = subprocess.Popen(command, stdout=log, stderr=log)
    _, process.returncode, usage = os.wait4(process.pid, 0)
    if process.returncode:
        sys.exit(f"ingot failed: {(folder / 'log').read_text()}")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024 / 1e6


def measure(ingot: str, graph: Iterator[bytes], folder: Path) -> tuple[float, float]:
    """The fastest run: a virtual machine's first touch of a page can cost more than all the rest."""
    with open(folder / "graph.pb", "wb") as file:
        file.writelines(graph)
    return min(compile_once(ingot, folder) for _ in range(RUNS))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--ingot", default="build/ingot")
    parser.add_argument("--only", default="", help="a regular expression on the graphs' names")
    args = parser.parse_args()
    print("| graph | size | seconds | ratio | peak MB | ratio |\n" + "|---" * 6 + "|")
    holds = True
    for name, (write, size, unit) in GRAPHS.items():
        if not re.search(args.only, name):
            continue
        with tempfile.TemporaryDirectory() as folder:
            short, small = measure(args.ingot, write(size), Path(folder))
            long, large = measure(args.ingot, write(10 * size), Path(folder))
        print(
            f"| {name} | {size:,} to {10 * size:,} {unit} | {short:.2f} to {long:.2f} "
            f"| {long / short:.1f} | {small:.0f} to {large:.0f} | {large / small:.1f} |",
            flush=True,
        )
        holds &= max(long / short, large / small) <= 13
        holds &= unit != "MB" or (small <= 4 * size + 200 and large <= 40 * size + 200)
    print("time and memory grow linearly" if holds else "a limit is exceeded")
    return int(not holds)


if __name__ == "__main__":
    sys.exit(main())
