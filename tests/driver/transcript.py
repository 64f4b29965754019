"""Run the commands in a Markdown file's `console` blocks, and compare what they print.

They run in a copy of the example that the file belongs to, or else of examples/digits, with ingot
on the PATH and $SOURCE at the project's root. "$ " starts a command and "> " continues it; "[1]"
after its output is its exit status.
A block right after `<!-- varies -->` shows timings or kernels, which depend on the machine, so only
each command's status and the words of its first line are compared.
"""

import argparse
import difflib
import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

SOURCE = Path(__file__).resolve().parents[2]
BLOCK = re.compile(r"(<!-- varies -->\n)?```console\n(.*?)^```$", re.DOTALL | re.MULTILINE)
STEP = re.compile(r"^(\$ .*\n(?:>(?: .*)?\n)*)((?:(?!\$ ).*\n)*)", re.MULTILINE)


def execute(written: str, folder: Path, ingot: Path) -> str:
    command = re.sub(r"^[$>] ?", "", written, flags=re.MULTILINE)
    path = os.pathsep.join(
        [str(ingot.parent), str(Path(sys.executable).parent), os.environ["PATH"]]
    )
    done = subprocess.run(
        ["bash", "-o", "pipefail", "-c", command],
        cwd=folder,
        env={**os.environ, "PATH": path, "SOURCE": str(SOURCE), "LC_ALL": "C.UTF-8"},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
        errors="backslashreplace",
    )
    return done.stdout + (f"[{done.returncode}]\n" if done.returncode else "")


def gist(output: str) -> list[str]:
    first_line = re.sub(r"[\d.]+ ?([num]?s|[kMG]?B)?\b", "", output.partition("\n")[0])
    return first_line.split() + re.findall(r"^\[-?\d+\]\n\Z", output, re.MULTILINE)


def replay(text: str, folder: Path, ingot: Path, update: bool) -> str:
    def replay_block(block: re.Match[str]) -> str:
        steps = ""
        for command, expected in STEP.findall(block[2]):
            output = execute(command, folder, ingot)
            only_varies = block[1] and not update and gist(output) == gist(expected)
            steps += command + (expected if only_varies else output)
        return f"{block[1] or ''}```console\n{steps}```"

    return BLOCK.sub(replay_block, text)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path)
    parser.add_argument("--ingot", type=Path, default=SOURCE / "build/ingot")
    parser.add_argument("--update", action="store_true", help="write the new output into the file")
    args = parser.parse_args()

    expected = args.file.read_text(encoding="utf-8")
    if not BLOCK.search(expected):
        sys.exit(f"{args.file} has no console block")
    with tempfile.TemporaryDirectory() as folder:
        home = args.file.resolve().parent
        example = home if home.parent.name == "examples" else SOURCE / "examples/digits"
        shutil.copytree(example, folder, dirs_exist_ok=True)
        actual = replay(expected, Path(folder), args.ingot.resolve(), args.update)
    if args.update:
        args.file.write_text(actual, encoding="utf-8")
    elif actual != expected:
        lines = expected.splitlines(keepends=True), actual.splitlines(keepends=True)
        sys.stdout.writelines(difflib.unified_diff(*lines, str(args.file), "what was printed"))
        print("If the new output is right, run this again with --update.")
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
