"""Measures the edit engine. Run it from the repository's root: `python -m benchmarks.edits --help`."""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import psutil

from app.project.workspace import Workspace, edits
from tests.workspace.oracle import CASES_A_HISTORY, History

UNIT = {
    "txt": "entry {n}: the quick brown fox jumps over the lazy dog\r\n",
    "py": "def f{n}(a, b):\n    total = a * {n} + b\n    return total\n\n\n",
    "js": "function f{n}(a, b) {{\n  const total = a * {n} + b;\n  return total;\n}}\n\n",
}
EDITS = {
    "txt:exact": lambda ws, path, n: edits.replace_texts(ws, path, [(f"entry {n}:", "changed:")]),
    "txt:loose": lambda ws, path, n: edits.replace_texts(
        ws, path, [("  " + UNIT["txt"].format(n=n), "changed")]
    ),
    "py:exact": lambda ws, path, n: edits.replace_texts(ws, path, [(f"a * {n} + b", "a - b")]),
    "js:symbol": lambda ws, path, n: edits.replace_symbol(ws, path, f"f{n}", f"function f{n}() {{}}"),
}


def check_property(cases: int, first_seed: int) -> None:
    """The oracle raises at the first wrong byte, and names the seed."""
    seeds = range(first_seed, first_seed + cases // CASES_A_HISTORY)
    states = 0
    for seed in seeds:
        with tempfile.TemporaryDirectory() as home, tempfile.TemporaryDirectory() as root:
            os.environ["MINI_CURSOR_HOME"] = home
            states += History(seed, Path(root).resolve()).play()
    print(f"{len(seeds) * CASES_A_HISTORY} cases, {states} states compared, no byte wrong")


def measure(kind: str, size: int) -> None:
    """One edit in the middle of a file, in this process. Prints its CPU seconds and its peak memory."""
    import resource

    suffix = kind.partition(":")[0]
    with tempfile.TemporaryDirectory() as home, tempfile.TemporaryDirectory() as root:
        os.environ["MINI_CURSOR_HOME"] = home
        workspace = Workspace(Path(root).resolve(), "run")
        # The small file loads the libraries and the grammar, which would flatter the ratio.
        for path, target in ((f"small.{suffix}", 1_000), (f"large.{suffix}", size)):
            units = _fill(workspace.root / path, UNIT[suffix], target)
            memory, started = psutil.Process().memory_info().rss, time.process_time()
            workspace.apply(EDITS[kind](workspace, path, units // 2))
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
        print(time.process_time() - started, peak - memory)


def _fill(file: Path, unit: str, size: int) -> int:
    units = 0
    with file.open("wb") as stream:
        while stream.tell() < size:
            stream.write(unit.format(n=units).encode())
            units += 1
    return units


def compare_sizes(repeats: int) -> None:
    print("| Edit | 1 MB | 10 MB | Time | Memory |\n|---|---|---|---|---|")
    for kind in EDITS:
        runs = [(*_in_fresh_process(kind, 10**6), *_in_fresh_process(kind, 10**7)) for _ in range(repeats)]
        seconds, memory, more_seconds, more_memory = map(statistics.median, zip(*runs, strict=True))
        print(
            f"| {kind} | {seconds:.3f} s, {memory / 1e6:.0f} MB "
            f"| {more_seconds:.2f} s, {more_memory / 1e6:.0f} MB "
            f"| {more_seconds / seconds:.1f}x | {more_memory / memory:.1f}x |",
            flush=True,
        )


def _in_fresh_process(kind: str, size: int) -> list[float]:
    command = [sys.executable, "-m", "benchmarks.edits", "one", kind, str(size)]
    return [float(number) for number in subprocess.check_output(command).split()]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    commands = parser.add_subparsers(required=True)
    command = commands.add_parser("property", help="random edits, undos and redos against an oracle")
    command.add_argument("--cases", type=int, default=50_000)
    command.add_argument("--first-seed", type=int, default=0)
    command.set_defaults(run=check_property)
    command = commands.add_parser("size", help="an edit in a 10 MB file against one in a 1 MB file")
    command.add_argument("--repeats", type=int, default=3)
    command.set_defaults(run=compare_sizes)
    command = commands.add_parser("one", help="a single edit, as `size` runs it")
    command.add_argument("kind", choices=EDITS)
    command.add_argument("size", type=int)
    command.set_defaults(run=measure)
    arguments = vars(parser.parse_args())
    arguments.pop("run")(**arguments)


if __name__ == "__main__":
    main()
