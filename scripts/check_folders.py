"""Check that each source folder includes only the folders above it, and only what it may know."""

import re
import sys
from pathlib import Path

ORDER = [
    "base",
    "target",
    "ir",
    "proto",
    "graph",
    "registry",
    "analysis",
    "frontend",
    "passes",
    "codegen",
    "driver",
]
KNOWS_TENSORFLOW = {"proto", "graph", "registry", "analysis", "frontend"}
MAX_LINES = 600


def may_include(folder: str, included: str) -> bool:
    if included == "llvm-c":
        return folder == "codegen"
    if included in KNOWS_TENSORFLOW and folder in ("passes", "codegen"):
        return False
    return included not in ORDER[ORDER.index(folder) + 1 :] + ["tests"]


def faults_in(path: Path) -> list[str]:
    lines = path.read_text().splitlines()
    faults = [f"{path}: has over {MAX_LINES} lines"] if len(lines) > MAX_LINES else []
    for number, line in enumerate(lines, 1):
        include = re.match(r'#include ["<]([^/">]+)/', line)
        if include and not may_include(path.parts[0], include[1]):
            faults.append(f"{path}:{number}: {path.parts[0]}/ may not include {include[1]}/")
    return faults


def main() -> int:
    paths = [path for folder in ORDER for path in sorted(Path(folder).rglob("*.[ch]"))]
    faults = [fault for path in paths for fault in faults_in(path)]
    print(*faults, f"{len(paths)} files, {len(faults)} faults", sep="\n")
    return int(bool(faults) or not paths)


if __name__ == "__main__":
    sys.exit(main())
