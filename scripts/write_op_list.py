#!/usr/bin/env python3
"""Rewrite the end of docs/ops.md from the registry, or with --check see that it is current."""

import argparse
import itertools
import json
import subprocess
import sys
import textwrap
from pathlib import Path
from typing import Any

PAGE = Path(__file__).resolve().parent.parent / "docs" / "ops.md"
MARK = "<!-- scripts/write_op_list.py writes the rest of this page. -->\n"


def demands(op: dict[str, Any]) -> tuple[str, str]:
    return op["const_inputs"] or "", op["size_inputs"] or ""


def op_list(ops: dict[str, dict[str, Any]]) -> str:
    lines = ["", "## Every op", "", f"There are {len(ops)}. Those in **bold** take complex inputs."]
    for _, group in itertools.groupby(sorted(ops), key=lambda name: name[0]):
        names = [f"**{name}**" if ops[name]["accepts_complex"] else name for name in group]
        lines += ["", *textwrap.wrap(", ".join(names), 100)]
    lines += ["", "## Constant and size inputs", "", "| Constant | Size | Ops |", "|---|---|---|"]
    for wanted in sorted({demands(op) for op in ops.values()} - {("", "")}):
        names = [name for name in sorted(ops) if demands(ops[name]) == wanted]
        lines.append(f"| {wanted[0]} | {wanted[1]} | {', '.join(names)} |")
    return "\n".join(lines) + "\n"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("ingot", nargs="?", default="build/ingot")
    parser.add_argument("--check", action="store_true")
    arguments = parser.parse_args()
    listing = subprocess.run([arguments.ingot, "ops", "--json"], capture_output=True, check=True)
    old = PAGE.read_text()
    new = old[: old.index(MARK)] + MARK + op_list(json.loads(listing.stdout)["ops"])
    if not arguments.check:
        PAGE.write_text(new)
    elif new != old:
        sys.exit("docs/ops.md is out of date: run scripts/write_op_list.py")


if __name__ == "__main__":
    main()
