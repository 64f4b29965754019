"""ONNX's subgraphs, functions, sequences and optionals."""

from typing import Any

import numpy as np
from onnx import AttributeProto, helper
from onnx_oracle import Cases, N, Reference, element_type
from recorder import f32, i64

TRIP, FLAG = np.int64(0), np.True_  # the types of a loop body's first two inputs


def choose(condition: str, then: Any, otherwise: Any) -> str:
    return N.If(condition, then_branch=N.graph(then), else_branch=N.graph(otherwise))


def add_branches(c: Cases) -> None:
    def nested(p: str, x: str) -> str:
        return choose(
            p, lambda: choose(N.Not(p), lambda: N.Neg(x), lambda: N.Abs(x)), lambda: N.Exp(x)
        )

    def sizes(p: str, x: str) -> str:
        return choose(p, lambda: N.Concat(x, x, axis=0), lambda: N.Identity(x))

    def on_shape(x: str) -> str:
        """As PyTorch exports `squeeze`: the branches differ in rank."""
        y = N.ReduceSum(x, i64(1))
        is_one = N.Equal(N.Gather(N.Shape(y), i64(1)), i64(1))
        return choose(is_one, lambda: N.Squeeze(y, i64(1)), lambda: N.Identity(y))

    def calls(x: str) -> list[str]:
        slope = Reference("slope", AttributeProto.FLOAT)
        N.function(
            "Leak", lambda y, top: N.Clip(N.LeakyRelu(y, alpha=slope), None, top), 2, slope=0.5
        )
        return [N.Leak(x, 1.0, slope=0.25, domain="local"), N.Leak(x, domain="local")]

    x = c.floats(2, 3)
    c.add("nested", nested, np.True_, x)
    c.add("sizes", sizes, np.bool_([True]), x, symbolic=False)
    c.add("on_shape", on_shape, x)
    c.add("function", calls, x)


def add_loops(c: Cases) -> None:
    x = c.floats(3, 2)

    def counted(x: str) -> list[str]:
        def body(i: str, go: str, total: str) -> list[str]:
            total = N.Add(total, N.Gather(x, i))
            return [N.Identity(go), total, N.Neg(total)]

        rows, zeros = N.Gather(N.Shape(x), 0), N.ReduceSum(x, i64(0), keepdims=0)
        return N.Loop(rows, None, zeros, body=N.graph(body, TRIP, FLAG, f32(0)), outputs=2)

    def until(go: str, start: str) -> list[str]:
        def body(i: str, _: str, y: str) -> list[str]:
            doubled = N.Mul(y, 2.0)
            return [N.Less(doubled, 20.0), doubled, N.Identity(i)]

        return N.Loop(
            2**63 - 1, go, start, body=N.graph(body, TRIP, FLAG, np.float32(0)), outputs=2
        )

    def counted_in_floats(start: str) -> list[str]:
        """As tf2onnx writes it, and for more trips than the tests' --max-dim."""

        def body(_: str, __: str, i: str, y: str) -> list[str]:
            after = N.Add(i, 1)
            return [
                N.Less(N.Cast(after, to=element_type(np.float32)), 33.0),
                after,
                N.Neg(y),
                N.Identity(y),
            ]

        graph = N.graph(body, TRIP, FLAG, np.int64(0), np.float32(0))
        return N.Loop(None, FLAG, np.int64(0), start, body=graph, outputs=3)

    def scan(**attrs: Any) -> Any:
        def body(total: str, row: str) -> list[str]:
            return [N.Add(total, row), N.Mul(total, row)]

        return lambda *inputs: N.Scan(
            *inputs, body=N.graph(body, f32(0), f32(0)), num_scan_inputs=1, outputs=2, **attrs
        )

    turned = {"scan_input_axes": [1], "scan_input_directions": [1], "scan_output_axes": [-1]}
    c.add("counted", counted, x)
    c.add("until", until, np.True_, np.float32(1.5))
    c.add("counted_in_floats", counted_in_floats, np.float32(1.5))
    c.add("never", until, np.False_, np.float32(1.5))
    c.add("scan", scan(), c.floats(2), x, symbolic=False)
    c.add("scan_turned", scan(scan_output_directions=[1], **turned), c.floats(3), x)
    c.add("scan_batch", scan(directions=[1]), i64(3, 2), c.floats(2, 2), c.floats(2, 3, 2), opset=8)


def add_sequences(c: Cases) -> None:
    x, y = c.floats(2, 3), c.floats(1, 3)

    def edited(x: str, y: str, at: Any) -> list[str]:
        sequence = N.SequenceInsert(N.SequenceConstruct(x, N.Neg(x)), y, at)
        shorter = N.SequenceErase(N.SequenceInsert(sequence, N.Abs(y)), at)
        joined = [N.ConcatFromSequence(s, axis=0) for s in (sequence, N.SequenceErase(shorter))]
        return [*joined, N.SequenceAt(sequence, at), N.SequenceLength(shorter)]

    def gathered(x: str) -> str:
        def body(i: str, go: str, sequence: str) -> list[str]:
            return [
                N.Identity(go),
                N.SequenceInsert(sequence, N.Slice(x, i64(0), N.Add(i, i64(1)), i64(1))),
            ]

        loop = N.Loop(3, FLAG, N.SequenceEmpty(), body=N.graph(body, TRIP, FLAG, None))
        return N.ConcatFromSequence(loop, axis=1)

    def pieces(x: str) -> list[str]:
        rows, pairs = N.SplitToSequence(x, keepdims=0), N.SplitToSequence(x, 2, axis=1)
        listed = N.SplitToSequence(x, i64(1, 2), axis=-1)
        return [
            N.ConcatFromSequence(rows, axis=1, new_axis=1),
            N.SequenceAt(pairs, -1),
            N.SequenceAt(listed, 1),
        ]

    def mapped(x: str, y: str) -> str:
        body = N.graph(N.Add, f32([0]), f32([0]))
        return N.ConcatFromSequence(N.SequenceMap(N.SplitToSequence(x), y, body=body), axis=0)

    def optional(p: str, x: str) -> list[str]:
        kind = helper.make_tensor_type_proto(element_type(np.float32), None)
        maybe = choose(p, lambda: N.Optional(x), lambda: N.Optional(type=kind))
        return [N.OptionalHasElement(maybe), N.OptionalHasElement(), N.OptionalGetElement(maybe)]

    c.add("tuple", lambda x, y: edited(x, y, 1), x, y, symbolic=False)
    c.add("list", edited, x, y, np.int64(1), symbolic=False)
    c.fails("outside", "out of range", edited, x, y, np.int64(5))
    c.add("gathered", gathered, x)
    c.add("pieces", pieces, x)
    c.add("mapped", mapped, x, y, symbolic=False, specification=True)
    c.add("optional", optional, np.True_, x)
    c.fails("no_value", "has no value", optional, np.False_, x)


def add_cases(c: Cases) -> None:
    add_branches(c)
    add_loops(c)
    add_sequences(c)
