"""The CPU time of each thing that users call, in a small project and in a large one, with a scripted model.

python -m benchmarks.interfaces projects SMALL LARGE
python -m benchmarks.interfaces files

Child processes count. The project's tests do not: one test of ours stands in for them, and its time is
subtracted. The projects are copied first.
"""

import argparse
import statistics
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from .calling import commands, servers
from .calling.bench import Figure, bench_in

FILE_BYTES = {"small": 1_000, "0.9 MB": 900_000, "10 MB": 10_000_000}

Measure = Callable[[], Iterator[Figure]]


def everything(project: Path) -> Iterator[Figure]:
    with bench_in(project) as bench:
        for group in (commands.command_line, commands.graph, servers.http, servers.mcp, servers.acp):
            yield from group(bench)
        yield from servers.approval(bench)


def one_edit(suffix: str, size: int) -> Iterator[Figure]:
    with tempfile.TemporaryDirectory() as empty, bench_in(Path(empty)) as bench:
        yield from commands.edit_in_file(bench, suffix, size)


def print_table(columns: dict[str, Measure], repeats: int) -> None:
    """Medians. The columns take turns, so that a busy machine slows them alike."""
    figures: dict[str, dict[str, list[float]]] = {}
    for _ in range(repeats):
        for column, measure in columns.items():
            for row, value in measure():
                figures.setdefault(row, {}).setdefault(column, []).append(value)
    print("| |", " | ".join(columns), "|\n|---|" + "---|" * len(columns))
    for row, values in figures.items():
        first, *others = map(statistics.median, values.values())
        cells = [f"{each:.2f} ({each / max(first, 0.01):.1f}x)" for each in others]
        print(f"| {row} | {first:.2f} |", " | ".join(cells), "|", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--repeats", type=int, default=3)
    kinds = parser.add_subparsers(dest="kind", required=True)
    kinds.add_parser("projects").add_argument("projects", type=Path, nargs="+")
    kinds.add_parser("files").add_argument("--suffix", choices=commands.FUNCTIONS, default="py")
    options = parser.parse_args()
    if options.kind == "projects":
        columns = {project.name: partial(everything, project) for project in options.projects}
    else:
        columns = {name: partial(one_edit, options.suffix, size) for name, size in FILE_BYTES.items()}
    print_table(columns, options.repeats)


if __name__ == "__main__":
    main()
