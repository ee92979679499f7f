"""Reviews commits that put a bug into a real project, and commits that take one out.

python -m benchmarks.review [--tuning] [--results FILE]

It uses the model in your settings. The project's checks are not run, since its tests would show each bug.
"""

import argparse
import os
import subprocess
import tempfile
from pathlib import Path
from unittest.mock import patch

from app.project.workspace.diffs import opcodes
from app.session import Conversation, Session

from .solving.environments import Environments
from .solving.rows import add_row, read_rows
from .solving.suites import SeededBug

HERE = Path(__file__).parent
NEAR = 2
"""A finding counts for the bug if it is within this many lines of it."""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--tuning", action="store_true", help="use the bugs that are not reported on")
    parser.add_argument("--results", type=Path, default=HERE / "results" / "review.jsonl")
    options = parser.parse_args()
    bugs = read_rows(HERE / "seeded.jsonl")
    seeded, mended = (bugs[5:9], bugs[9:12]) if options.tuning else (bugs[-10:], bugs[:5])
    done = {row["id"] for row in read_rows(options.results)}
    for bug in (*seeded, *mended):
        if bug["id"] not in done:
            print(row := measure(bug, has_bug=bug in seeded), flush=True)
            add_row(options.results, row)
    rows = read_rows(options.results)
    bad, clean = ([row for row in rows if row["has_bug"] == wanted] for wanted in (True, False))
    print(f"{sum(row['is_at_the_change'] for row in bad)} of {len(bad)} bugs have a finding at their place")
    print(f"{sum(bool(row['findings']) for row in clean)} of {len(clean)} clean commits have a false alarm")


def measure(bug: dict, *, has_bug: bool) -> dict:
    environments = Environments(Path(tempfile.gettempdir()) / "mini-cursor-solving")
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch, "project").resolve()
        with SeededBug(bug).laid_out(folder, environments), patch.dict(os.environ, MINI_CURSOR_HOME=scratch):
            file = folder / bug["path"]
            wrong, right = file.read_bytes(), SeededBug(bug).original(environments)
            before, after = (right, wrong) if has_bug else (wrong, right)
            subprocess.run(["git", "init", "-q"], cwd=folder, check=True)
            for data in (before, after):
                file.write_bytes(data)
                _commit(folder)
            done = Session(Conversation.new(folder), lambda event: None, attended=False).send(
                "/review HEAD~1"
            )
    codes = [
        code
        for code in opcodes(before.decode().split("\n"), after.decode().split("\n"))
        if code[0] != "equal"
    ]
    place = range(codes[0][3] + 1 - NEAR, codes[-1][4] + 1 + NEAR)
    return {
        "id": bug["id"],
        "has_bug": has_bug,
        "status": done.status,
        "findings": [each.model_dump() for each in done.findings],
        "is_at_the_change": any(each.line in place for each in done.findings),
        "seconds": done.elapsed,
    }


def _commit(folder: Path) -> None:
    git = ["git", "-c", "user.name=benchmark", "-c", "user.email=benchmark@example.invalid"]
    for arguments in (["add", "-A"], ["commit", "-qm", "A change"]):
        subprocess.run([*git, *arguments], cwd=folder, check=True)


if __name__ == "__main__":
    main()
