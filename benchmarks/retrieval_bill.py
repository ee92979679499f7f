"""What the code that is shown with a task costs or saves, in seconds of model time. No agent runs.

    python -m benchmarks.retrieval_bill REPOSITORY... [--commits 40] [--index words|none|vectors]

A commit's message is the task, and its parent is the project. The bill is the replay's: what is shown is
read, and a hunk that was not shown costs a grep and a read. `vectors` needs the embedding model.
"""

import argparse
import json
import os
import re
import tempfile
from collections.abc import Iterator
from pathlib import Path
from statistics import mean, stdev

from app.core.scope import Scope, entered
from app.project.index.refresh import refresh
from app.project.index.store import open_store
from app.services.codebase_indexer import index_codebase
from app.services.retrieval import gather
from benchmarks.replay.billing import READ_SPEED, WRITE_SPEED
from benchmarks.replay.clone import git
from benchmarks.replay.commits import Commit, choose_commits
from benchmarks.replay.hunks import Hunk, hunks_between, ranges_to_read

TOKENS = 3000
Edits = dict[str, tuple[list[str], list[Hunk]]]
"""The old lines and the hunks of each file that a commit edits."""


def edits_of(commit: Commit) -> Edits:
    return {
        path: (old.splitlines(), hunks_between(old, new))
        for path, old in commit.old_files.items()
        if old and (new := commit.files[path])
    }


def bill(edits: Edits, shown: str) -> float:
    seconds = len(shown) / READ_SPEED
    for path, (lines, hunks) in edits.items():
        unseen = [hunk for hunk in hunks if any(line.strip() not in shown for line in hunk.old.splitlines())]
        for call, result in look_ups(path, lines, unseen):
            seconds += len(f"\n{call}") / WRITE_SPEED + len(f"\n<tool>{result}") / READ_SPEED
    return seconds


def look_ups(path: str, lines: list[str], unseen: list[Hunk]) -> Iterator[tuple[str, str]]:
    """Each call that the model writes to see these hunks, and its result."""
    if not unseen:
        return
    sought = max(unseen[-1].old.splitlines(), key=len).strip()[:40]
    matches = [f"{path}:{number}:{line}" for number, line in enumerate(lines, 1) if sought in line]
    yield "grep " + json.dumps({"path": path, "pattern": re.escape(sought)}), "\n".join(matches[:50])
    for start, end in ranges_to_read(unseen):
        page = [f"{number}| {line}" for number, line in enumerate(lines[start - 1 : end], start)]
        yield "read_file " + json.dumps({"path": path, "start_line": start, "end_line": end}), "\n".join(page)


def shown_for(task: str, root: Path, index: str) -> str:
    with entered(Scope(root)):
        if index == "none":  # A task finds the index busy, and searches as if there were none.
            with open_store(root):
                return gather(task, root, tokens=TOKENS, only_sure=True).text
        if index == "words":
            with open_store(root) as store:
                refresh(store)
        elif problem := index_codebase(root).embedding_problem:
            raise SystemExit(problem)
        return gather(task, root, tokens=TOKENS, only_sure=True, by_meaning=index == "vectors").text


def measure(root: Path, count: int, index: str) -> Iterator[tuple[float, float, int]]:
    """For each commit: the bill with nothing shown, the bill with our code, and that code's characters."""
    for commit in choose_commits(root, count):
        git(root, "checkout", "-qf", commit.parent)
        edits, shown = edits_of(commit), shown_for(commit.task, root, index)
        yield bill(edits, ""), bill(edits, shown), len(shown)


def print_row(name: str, rows: list[tuple[float, float, int]]) -> None:
    nothing, ours, characters = map(mean, zip(*rows, strict=True))
    error = stdev(row[0] - row[1] for row in rows) / len(rows) ** 0.5
    saved = f"{nothing - ours:.2f} ± {error:.2f}"
    print(f"| {name} | {len(rows)} | {nothing:.1f} | {ours:.1f} | {saved} | {characters:.0f} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("repositories", type=Path, nargs="+", help="each is cloned, and left as it is")
    parser.add_argument("--commits", type=int, default=40)
    parser.add_argument("--index", choices=("words", "none", "vectors"), default="words")
    options = parser.parse_args()
    print("| Project | Commits | Nothing shown | Ours | Saved, ± standard error | Characters shown |")
    print("|---|---|---|---|---|---|")
    every = []
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["MINI_CURSOR_HOME"] = f"{scratch}/home"
        for repository in (each.resolve() for each in options.repositories):
            root = Path(scratch).resolve() / repository.name
            git(root.parent, "clone", "-q", str(repository), str(root))
            rows = list(measure(root, options.commits, options.index))
            print_row(repository.name, rows)
            every += rows
    print_row("All", every)


if __name__ == "__main__":
    main()
