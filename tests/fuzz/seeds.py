"""Writes a small text graph for each fetch in tests/ops/expected. usage: seeds.py FOLDER"""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

EXPECTED = Path(__file__).parent.parent / "ops/expected"
TYPE_NAMES = {"float16": "half", "float32": "float", "float64": "double"}


def placeholder(name: str, dtype: str, shape: str, open_batch: bool) -> str:
    sizes = [] if shape == "scalar" else shape.split(",")
    if open_batch and sizes:
        sizes[0] = "-1"
    dims = "".join(f"dim{{size:{size}}}" for size in sizes)
    return (
        f'node{{name:"{name}" op:"Placeholder" attr{{key:"shape" value{{shape{{{dims}}}}}}} '
        f'attr{{key:"dtype" value{{type:DT_{TYPE_NAMES.get(dtype, dtype).upper()}}}}}}}'
    )


def needed(nodes: dict[str, str], fetch: str) -> list[str]:
    names = [fetch.split(":")[0]]
    for name in names:
        names += sorted(set(re.findall(r'input:"\^?([^":]*)', nodes.get(name, ""))) - set(names))
    return [nodes[name] for name in names if name in nodes]


def graphs(case: str, open_batch: bool) -> Iterator[str]:
    nodes = {
        name: placeholder(name, dtype, shape, open_batch)
        for name, dtype, shape in re.findall(r"^feed (\S+) (\S+) (\S+)", case, re.MULTILINE)
    }
    rest = ["versions{producer:2129}"]
    for line in re.findall(r"^graph (.*)", case, re.MULTILINE):
        if node := re.match(r'node\{name:"([^"]*)"', line):
            nodes[node[1]] = line
        elif not line.startswith("versions"):
            rest.append(line)
    for fetch in re.findall(r"^fetch (\S+)", case, re.MULTILINE):
        yield "\n".join(needed(nodes, fetch) + rest)


def main(folder: Path) -> None:
    for path in sorted(EXPECTED.glob("*.txt")):
        cases = path.read_text().split("\ncase ")
        seeds = {
            graph for case in cases for is_open in (False, True) for graph in graphs(case, is_open)
        }
        for number, graph in enumerate(sorted(seeds)):
            (folder / f"{path.stem}-{number}").write_text(graph)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
