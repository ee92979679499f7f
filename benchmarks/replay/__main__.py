"""Replays a project's own commits through our agent and pi, with a scripted model that makes no mistake.

python -m benchmarks.replay CLONE [CLONE ...]

The task is the commit's message, and the user approves everything. So a commit that does not land is the
agent's fault, and so is each extra model call. The figures say nothing of what a real model solves.
"""

import argparse
import json
import shutil
import signal
import tempfile
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path

from .agents import Agent, Ours, Pi
from .clone import Clone, UnusableClone
from .commits import choose_commits
from .measuring import replay
from .report import Row, heading, row_line, summary

THIS_CHECKOUT = Path(__file__).resolve().parents[2]


def main() -> None:
    options = parse_arguments()
    agents = _agents(options)
    try:
        clones = [Clone.open(folder) for folder in options.clones]
    except UnusableClone as error:
        raise SystemExit(str(error)) from error
    _prepare_outputs(options)
    # Treated as Ctrl-C, a kill still puts the clone back.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    print(heading([agent.name for agent in agents]), flush=True)
    rows = []
    for clone in clones:
        with clone.restored_afterwards():
            for row in _replay_clone(clone, agents, options):
                rows.append(row)
                print(row_line(row), flush=True)
                if options.out:
                    _append(options.out, row)
    if not rows:
        raise SystemExit("No commit can be replayed. Give a clone with more history.")
    print(f"\n{summary(rows)}")


def _replay_clone(clone: Clone, agents: list[Agent], options: argparse.Namespace) -> Iterator[Row]:
    commits = choose_commits(clone.folder, options.count)
    if len(commits) < options.count:
        print(f"{clone.folder.name} has {len(commits)} commits that can be replayed.")
    with tempfile.TemporaryDirectory() as home:
        for commit in commits:
            yield {agent.name: replay(clone, commit, agent, Path(home), options.log) for agent in agents}


def _agents(options: argparse.Namespace) -> list[Agent]:
    if not (options.checkout / "app" / "graph" / "agent.py").is_file():
        raise SystemExit(f"{options.checkout} has no app/graph/agent.py. Give a checkout of Mini Cursor.")
    ours = Ours(options.checkout.resolve())
    if pi := shutil.which(options.pi or "pi"):
        return [ours, Pi(Path(pi).absolute())]
    if options.pi:
        raise SystemExit(f"{options.pi} is not a program. Give the path of the `pi` command.")
    print("pi is not on PATH, so our agent runs alone. Give --pi to compare.")
    return [ours]


def _prepare_outputs(options: argparse.Namespace) -> None:
    if options.log:
        options.log.mkdir(parents=True, exist_ok=True)
    if options.out:
        options.out.parent.mkdir(parents=True, exist_ok=True)
        options.out.write_text("")


def _append(file: Path, row: Row) -> None:
    with file.open("a", encoding="utf-8") as lines:
        for result in row.values():
            print(json.dumps(asdict(result)), file=lines)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        "python -m benchmarks.replay", description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    add = parser.add_argument
    add("clones", nargs="+", type=Path, metavar="CLONE", help="a scratch clone whose tests run; it is reset")
    add("--count", type=int, default=8, help="commits from each clone (default: 8)")
    add("--pi", metavar="PATH", help="the command of pi 0.73.1 (default: pi on PATH, else ours runs alone)")
    add("--checkout", type=Path, default=THIS_CHECKOUT, metavar="DIR", help="another checkout of ours to run")
    add("--log", type=Path, metavar="FOLDER", help="save what the model read and wrote in each run")
    add("--out", type=Path, metavar="FILE", help="write the results as JSON lines, replacing the file")
    options = parser.parse_args()
    if options.count < 1:
        parser.error("--count must be 1 or more")
    return options


if __name__ == "__main__":
    try:
        main()
    except KeyboardInterrupt:
        raise SystemExit("Interrupted.") from None
