"""TFLite's layers with float weights, and its control flow and variables."""

from typing import Any

import numpy as np
from recorder import f32
from tflite_oracle import RESOURCE, Cases, N, State, table

TANH, RELU = {"fusedActivationFunction": 4}, {"fusedActivationFunction": 1}
STRIDES = {"strideW": 2, "strideH": 1}


def add_products(c: Cases) -> None:
    image, bias = c.floats(1, 4, 5, 2), c.floats(4)
    dilated = STRIDES | {"dilationHFactor": 2}
    c.add(
        "dense", lambda x: N.FULLY_CONNECTED(x, c.floats(4, 10), bias, FullyConnected=RELU), image
    )
    kept = {"keepNumDims": True}
    c.add("kept", lambda x: N.FULLY_CONNECTED(x, c.floats(3, 2), None, FullyConnected=kept), image)
    turned = {"adjX": True, "adjY": True}
    c.add(
        "batch",
        lambda *x: N.BATCH_MATMUL(*x, BatchMatMul=turned),
        c.floats(2, 3, 2),
        c.floats(4, 3),
    )
    c.add("conv", lambda x: N.CONV_2D(x, c.floats(4, 2, 3, 2), bias, Conv2D=dilated | RELU), image)
    c.add(
        "groups",
        lambda x: N.CONV_2D(x, c.floats(4, 2, 2, 1), bias, Conv2D=STRIDES),
        image,
        symbolic=False,
    )
    c.add(
        "depthwise",
        lambda x: N.DEPTHWISE_CONV_2D(x, c.floats(1, 2, 3, 4), bias, DepthwiseConv2D=dilated),
        image,
        symbolic=False,
    )
    c.add(
        "transposed",
        lambda x: N.TRANSPOSE_CONV(
            [1, 4, 10, 4], c.floats(4, 2, 3, 2), x, bias, out=np.float32, TransposeConv=STRIDES
        ),
        image,
    )
    volume, deep = c.floats(1, 3, 2, 3, 2), STRIDES | {"strideD": 1}
    c.add("volume", lambda x: N.CONV_3D(x, c.floats(2, 2, 2, 2, 4), bias, Conv3D=deep), volume)
    c.add(
        "volume_transposed",
        lambda x: N.CONV_3D_TRANSPOSE(
            [1, 3, 2, 6, 1], c.floats(2, 1, 2, 1, 2), x, out=np.float32, Conv3D=deep
        ),
        volume,
    )
    half = c.floats(4, 10, dtype=np.float16)
    c.add(
        "half",
        lambda x: N.FULLY_CONNECTED(x, N.DEQUANTIZE(half, out=np.float32), bias, FullyConnected={}),
        image,
    )

    def sparse(x: Any) -> Any:
        rows, columns = (table("Int32Vector", values=v) for v in ([0, 2, 3], [0, 2, 1]))
        compressed = table("DimensionMetadata", format=1, arraySegments=rows, arrayIndices=columns)
        compressed.arraySegmentsType = compressed.arrayIndicesType = 1
        weights = N.operand(f32(1, 2, 3))
        stored = N.open_graphs[-1].tensors[weights.index]
        stored.shape = [2, 3]
        stored.sparsity = table("SparsityParameters", traversalOrder=[0, 1])
        stored.sparsity.dimMetadata = [table("DimensionMetadata", denseSize=2), compressed]
        return N.ADD(x, N.DENSIFY(weights))

    c.add("sparse", sparse, c.floats(2, 3))


def lstm_weights(c: Cases, coupled: bool = False, projected: bool = False) -> list[Any]:
    """For 2 inputs and 3 units, in TFLite's order."""
    width = 2 if projected else 3
    groups = [[c.floats(3, 2) for _ in range(4)], [c.floats(3, width) for _ in range(4)]]
    groups += [[c.floats(3) if projected else None for _ in range(3)], list(c.floats(4, 3))]
    weights = [None if coupled and i == 0 else w for group in groups for i, w in enumerate(group)]
    return weights + ([c.floats(2, 3), c.floats(2)] if projected else [None, None])


def add_recurrent(c: Cases) -> None:
    x = c.floats(2, 3, 2)

    def states(*widths: int) -> list[State]:
        return [State(np.zeros((2, width), np.float32)) for width in widths]

    def sequence(*inputs: Any, **options: Any) -> Any:
        return lambda x: N.UNIDIRECTIONAL_SEQUENCE_LSTM(
            x, *inputs, UnidirectionalSequenceLSTM=TANH | options
        )

    c.add("lstm", sequence(*lstm_weights(c), *states(3, 3)), x)
    narrow = [c.quantized(3, width, scale=0.01) for width in [2] * 4 + [3] * 4]
    narrow += lstm_weights(c)[8:]
    for name, is_asymmetric in ("lstm_dynamic", False), ("lstm_asymmetric", True):
        hybrid = sequence(*narrow, *states(3, 3), asymmetricQuantizeInputs=is_asymmetric)
        c.add(name, hybrid, c.random.uniform(-2, 2, x.shape).astype(np.float32))
    clipped = sequence(*lstm_weights(c, True, True), *states(2, 3), cellClip=0.5, projClip=0.9)
    c.add("lstm_projected", clipped, x)
    c.add(
        "lstm_normalized",
        sequence(*lstm_weights(c), *states(3, 3), *c.floats(4, 3)),
        x,
        tolerance=1e-4,
    )

    def two_steps(layer: Any, *widths: int) -> Any:
        def build(x: Any) -> list[Any]:
            shared = [N.operand(state) for state in states(*widths)]
            return [layer(x, *shared) for _ in range(2)]

        return build

    cell, rnn = lstm_weights(c), [c.floats(3, 2), c.floats(3, 3), c.floats(3)]
    c.add("lstm_steps", two_steps(lambda x, *s: N.LSTM(x, *cell, *s, LSTM=TANH), 3, 3), x[:, 0])
    c.add("rnn_steps", two_steps(lambda x, s: N.RNN(x, *rnn, s, RNN=TANH), 3), x[:, 0])
    filters = c.floats(4, 2), c.floats(4, 3), c.floats(2)
    c.add("svdf", two_steps(lambda x, s: N.SVDF(x, *filters, s, SVDF={"rank": 2}), 12), x[:, 0])
    c.add("rnn", lambda x: N.UNIDIRECTIONAL_SEQUENCE_RNN(x, *rnn, *states(3), SequenceRNN=RELU), x)
    both = [*rnn, *states(3), *rnn, *states(3), None, None, None]
    c.add(
        "rnn_both_ways",
        lambda x: N.BIDIRECTIONAL_SEQUENCE_RNN(
            x, *both, out=[np.float32] * 2, BidirectionalSequenceRNN=TANH
        ),
        x,
    )
    # With the batch first and merged outputs, LiteRT's results differ from run to run.
    pair = [*lstm_weights(c), *lstm_weights(c, True), *states(3, 3, 3, 3), *[None] * 9]
    merged = TANH | {"mergeOutputs": True, "timeMajor": True}
    c.add(
        "lstm_both_ways",
        lambda x: N.BIDIRECTIONAL_SEQUENCE_LSTM(x, *pair, BidirectionalSequenceLSTM=merged),
        x.swapaxes(0, 1).copy(),
    )


def add_control(c: Cases) -> None:
    x, count = c.floats(3), np.int32(0)

    def branches(p: Any, x: Any) -> Any:
        then, otherwise = N.subgraph(N.ABS, f32(0, 0, 0)), N.subgraph(N.EXP, f32(0, 0, 0))
        return N.IF(
            p, x, out=np.float32, If={"thenSubgraphIndex": then, "elseSubgraphIndex": otherwise}
        )

    c.add("if", branches, np.bool_(False), x)

    def case(k: Any, x: Any) -> Any:
        graphs = [N.subgraph(op, f32(0, 0, 0)) for op in (N.ABS, N.NEG, N.EXP)]
        return N.STABLEHLO_CASE(
            k, x, out=np.float32, StablehloCase={"branchSubgraphIndices": graphs}
        )

    c.add("case", case, np.int32(1), x, reference=lambda k, x: [-x])

    def composite(x: Any) -> Any:
        options = {"name": "mine", "decompositionSubgraphIndex": N.subgraph(N.SIN, f32(0, 0, 0))}
        return N.STABLEHLO_COMPOSITE(x, StableHLOComposite=options)

    c.add("composite", composite, x, reference=lambda x: [np.sin(x)])

    def loop(i: Any, x: Any) -> Any:
        go_on = N.subgraph(lambda i, x: N.LESS(i, 3, out=np.bool_), count, f32(0, 0, 0))
        step = N.subgraph(lambda i, x: [N.ADD(i, 1), N.MUL(x, 1.5)], count, f32(0, 0, 0))
        return N.WHILE(
            i,
            x,
            out=[np.int32, np.float32],
            While={"condSubgraphIndex": go_on, "bodySubgraphIndex": step},
        )

    c.add("while", loop, count, x)

    def set_row(i: Any, rows: Any, x: Any) -> list[Any]:
        def joined(*parts: Any) -> Any:
            return N.CONCATENATION(*parts, Concatenation={"axis": 0})

        after = N.ADD(i, 1)
        head = N.SLICE(rows, [0, 0], joined(N.RESHAPE(i, [1]), [-1]))
        tail = N.SLICE(rows, joined(N.RESHAPE(after, [1]), [0]), [-1, -1])
        return [after, joined(head, N.RESHAPE(x, [1, 3]), tail), N.MUL(x, 1.5)]

    def fill_list(x: Any) -> Any:
        """The list is longer than the tests' --max-dim."""
        state = np.int32(0), np.zeros((33, 3), np.float32), f32(0, 0, 0)
        go_on = N.subgraph(lambda i, *_: N.LESS(i, 4, out=np.bool_), *state)
        options = {"condSubgraphIndex": go_on, "bodySubgraphIndex": N.subgraph(set_row, *state)}
        return N.WHILE(*state[:2], x, out=[np.int32, np.float32, np.float32], While=options)

    c.add("list", fill_list, x, symbolic=False)

    def handle() -> Any:
        return N.VAR_HANDLE(out=RESOURCE, VarHandle={"container": "", "sharedName": "total"})

    def variables(x: Any) -> list[Any]:
        start = N.subgraph(lambda: N.ASSIGN_VARIABLE(handle(), f32(1, 2, 3), out=[]))
        N.CALL_ONCE(out=[], CallOnce={"initSubgraphIndex": start})
        before = N.READ_VARIABLE(handle(), out=np.float32)
        N.ASSIGN_VARIABLE(handle(), N.ADD(before, x), out=[])
        return [before, N.READ_VARIABLE(handle(), out=np.float32)]

    c.add("variables", variables, x)


def add_cases(c: Cases) -> None:
    add_products(c)
    add_recurrent(c)
    add_control(c)
