"""What the secrets filter costs on real projects: the lines that it changes, and its speed.

python -m benchmarks.secrets_filter [--show] FOLDER...
"""

import argparse
import os
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from app.core.decoding import decode_bytes
from app.core.secrets import hide
from app.project.ignore import walk

MOST_BYTES = 1_000_000


def texts(root: Path) -> Iterator[tuple[str, str]]:
    """Each text file that the tools show: code, tests, settings, documents and translations."""
    for path in walk(root):
        file = root / path
        if file.stat().st_size <= MOST_BYTES and (decoded := decode_bytes(file.read_bytes())):
            yield path, decoded.text


def measure(root: Path, show: bool) -> Counter[str]:
    """Each file is filtered twice: with its name, and without, as a command's output is."""
    counts: Counter[str] = Counter()
    for path, text in texts(root):
        counts.update(lines=text.count("\n"), bytes=len(text.encode(errors="replace")))
        for kind, name in (("named", path), ("unnamed", "")):
            started = time.process_time_ns()
            hidden = hide(text, name)
            counts[f"{kind} ns"] += time.process_time_ns() - started
            pairs = zip(text.split("\n"), hidden.split("\n"), strict=True)
            changed = [old for old, new in pairs if old != new]
            counts[kind] += len(changed)
            for line in changed if show else ():
                print(f"{kind} {root.name}/{path}: {line.strip()[:120]}")
    return counts


def report(name: str, counts: Counter[str]) -> None:
    cells = []
    for kind in ("named", "unnamed"):
        speed = 1000 * counts["bytes"] / counts[f"{kind} ns"]
        cells += [f"{counts[kind]} ({counts[kind] / counts['lines']:.3%})", f"{speed:.0f}"]
    print(f"| {name} | {counts['lines']:,} | {' | '.join(cells)} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="+", type=Path, help="checkouts of projects")
    parser.add_argument("--show", action="store_true", help="print each changed line")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as home:
        os.environ["MINI_CURSOR_HOME"] = home
        results = [(folder.name, measure(folder.resolve(), options.show)) for folder in options.folders]
    print("| Project | Lines | Changed, with names | MB/s | Changed, without | MB/s |")
    print("|---|---|---|---|---|---|")
    for name, counts in results:
        report(name, counts)
    report("All", sum((counts for _, counts in results), Counter()))


if __name__ == "__main__":
    main()
