"""Print a Markdown table of estimated against measured time, for each model under a folder.

A model is a folder with graph.pb, config.pbtxt and case.npz, whose arrays in0, in1... are inputs.
Exits 1 where fewer than --at-least estimates are within a factor of 2.
"""

import argparse
import json
import subprocess
import sys
from pathlib import Path
from typing import Any


def ask(args: argparse.Namespace, command: str, model: Path, *flags: str | Path) -> Any:
    what = [model / "graph.pb", "--config", model / "config.pbtxt", *args.flags.split()]
    return json.loads(subprocess.check_output([args.ingot, command, *what, *flags, "--json"]))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("root", type=Path)
    parser.add_argument("--ingot", default="build/ingot")
    parser.add_argument("--flags", default="", help="more flags for ingot, such as '--cpu native'")
    parser.add_argument("--seconds", default="1", help="how long to time each model")
    parser.add_argument("--at-least", type=int, default=0, metavar="N")
    args = parser.parse_args()

    models = sorted(path.parent for path in args.root.glob("*/graph.pb"))
    near = 0
    print("| model | node by node, ms | as planned, ms | measured, ms | planned / measured |")
    print("|---|--:|--:|--:|--:|")
    for model in models:
        total = ask(args, "inspect", model, "--cost")["total"]
        timing = ask(args, "bench", model, "--input", model / "case.npz", "--seconds", args.seconds)
        times = total["execution_ns"], total["planned_ns"], timing["median_ns"]
        ratio = total["planned_ns"] / timing["median_ns"]
        near += 0.5 <= ratio <= 2
        cells = [model.name, *(f"{time / 1e6:.3g}" for time in times), f"{ratio:.2f}"]
        print("|", " | ".join(cells), "|", flush=True)
    print(f"\n{near} of {len(models)} estimates are within a factor of 2.")
    return int(near < args.at_least)


if __name__ == "__main__":
    sys.exit(main())
