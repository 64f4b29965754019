"""The fused LSTM and GRU cells, and their gradients."""

from typing import Any

import numpy as np
from oracle import Cases, R

LSTM_INPUTS = "x cs_prev h_prev w wci wcf wco b".split()
GRU_INPUTS = "x h_prev w_ru w_c b_ru b_c".split()


def lstm(op: Any, inputs: Any, **attrs: Any) -> Any:
    return op(**dict(zip(LSTM_INPUTS, inputs, strict=True)), **attrs)


def lstm_both_ways(op: Any, gradient: Any, inputs: Any, peepholes: bool, **attrs: Any) -> list[Any]:
    y = lstm(op, inputs, use_peephole=peepholes, **attrs)._asdict()
    known = {**y, "cs_grad": y["i"] - 0.4, "h_grad": y["f"] - 0.6, "use_peephole": peepholes}
    if "seq_len_max" in attrs:
        known["seq_len_max"] = attrs["seq_len_max"]
    else:
        del known["h"]
    return [y, lstm(gradient, inputs, **known)]


def gru_both_ways(*inputs: Any) -> list[Any]:
    named = dict(zip(GRU_INPUTS, inputs, strict=True))
    r, u, c, h = R.GRUBlockCell(**named)
    return [r, u, c, h, R.GRUBlockCellGrad(**named, r=r, u=u, c=c, d_h=h + 0.3)]


def add_cases(c: Cases) -> None:
    layer = [c.floats(*shape) for shape in [(2, 3), (2, 3), (7, 12), (3,), (3,), (3,), (12,)]]
    for name, peepholes, attrs in [("plain", False, {}), ("peepholes", True, {"cell_clip": 0.8})]:
        c.add(
            f"lstm-cell-{name}",
            lambda *x: lstm_both_ways(
                R.LSTMBlockCell, R.LSTMBlockCellGrad, x, peepholes, forget_bias=0.5, **attrs
            ),
            c.floats(2, 4),
            *layer,
        )
        for op, gradient in [(R.BlockLSTM, R.BlockLSTMGrad), (R.BlockLSTMV2, R.BlockLSTMGradV2)]:
            c.add(
                f"{op.__name__}-{name}",
                lambda *x: lstm_both_ways(op, gradient, x, peepholes, seq_len_max=3, **attrs),
                c.floats(3, 2, 4),
                *layer,
            )
    c.add(
        "lstm-stops-early",
        lambda *x: lstm(R.BlockLSTM, x[:-1], seq_len_max=x[-1])[1::5],
        c.floats(4, 2, 4),
        *layer,
        np.int64(2),
    )
    c.add(
        "gru-cell",
        gru_both_ways,
        *[c.floats(*shape) for shape in [(2, 4), (2, 3), (7, 6), (7, 3), (6,), (3,)]],
    )
