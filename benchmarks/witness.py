"""The parts of a real task, each with its own figure: the route, the witness, the place and the candidates.

python -m benchmarks.witness DATA_FOLDER [--every N] [--task ID] [--results FILE]

It uses the model in your settings. Each run is stopped when the search for a candidate has ended.
"""

import argparse
import os
import shutil
import subprocess
import tempfile
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from importlib import import_module
from pathlib import Path
from threading import Event
from typing import Any
from unittest.mock import patch

from app.core.errors import Cancelled
from app.graph.agent import graph
from app.project.syntax import same_code
from app.services.rewrite.continuations import continuations

from .solving.environments import Environments
from .solving.real import RealTask
from .solving.rows import add_row, read_rows
from .solving.suites import tasks_of

rounds = import_module("app.services.witness.rounds")
"""The package has a function of the same name."""


@dataclass
class Watch:
    """What is seen of one run."""

    state: dict = field(default_factory=dict)
    places: list[str] = field(default_factory=list)
    witness: dict = field(default_factory=dict)
    replies: int = 0
    useful_replies: int = 0
    """Those that gave valid code which is neither the original nor an earlier candidate."""
    versions: set[str] = field(default_factory=set)

    def counting(self, fork: Any, function: Any, *rest: Any, **named: Any) -> list[str]:
        found = continuations(fork, function, *rest, **named)
        new = {code for code in found if not same_code(function.path, function.code, code)} - self.versions
        self.replies, self.useful_replies = self.replies + 1, self.useful_replies + bool(new)
        self.versions |= new
        return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path, help="the folder with real.jsonl")
    parser.add_argument("--every", type=int, default=1, metavar="N", help="every Nth task, from the first")
    parser.add_argument("--task", action="append", metavar="ID", help="may be repeated")
    parser.add_argument("--results", type=Path, default=Path(__file__).parent / "results" / "witness.jsonl")
    options = parser.parse_args()
    done = {row["id"] for row in read_rows(options.results)}
    for task in tasks_of("real", options.data)[:: options.every]:
        name = task.row["id"]
        if isinstance(task, RealTask) and name not in done and name in (options.task or [name]):
            row = measure(task)
            print(row, flush=True)
            add_row(options.results, row)
    rows = read_rows(options.results)
    counts = {
        "routed to a change": sum(row["route"] != "analysis" for row in rows),
        "with a witness": sum(row["has_witness"] for row in rows),
        "whose witness passes on the real new release": sum(row["is_valid"] for row in rows),
        "with a changed definition among the first four places": sum(row["is_placed"] for row in rows),
    }
    for meaning, count in counts.items():
        print(f"{count} of {len(rows)} {meaning}")
    useful, replies = (sum(row[key] for row in rows) for key in ("useful_replies", "replies"))
    print(f"{useful} of {replies} continuations gave a new candidate")


def measure(task: RealTask) -> dict:
    watch, verdicts = Watch(), []
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch, "project").resolve()
        folder.mkdir()
        with task.laid_out(folder, Environments(Path(scratch))) as python:
            variables = {
                "MINI_CURSOR_HOME": f"{scratch}/home",
                "PATH": f"{python.parent}{os.pathsep}{os.environ['PATH']}",
            }

            def judge(test: str) -> None:
                verdicts.append(_passes_on_new(task, python, folder, test))

            with patch.dict(os.environ, variables), patch.object(rounds, "continuations", watch.counting):
                _follow(task.row["task"], folder, watch, judge)
    places = watch.places or _by_search(watch.state)
    return {
        "id": task.row["id"],
        "route": watch.state["task_type"],
        "has_witness": bool(watch.witness),
        "is_valid": any(verdicts),
        "places": places,
        "is_placed": bool(set(places) & set(task.row["places"])),
        "replies": watch.replies,
        "useful_replies": watch.useful_replies,
    }


def _follow(request: str, folder: Path, watch: Watch, judge: Callable[[str], None]) -> None:
    # Leaving the loop would not do: a subgraph goes on in its own thread.
    stop = Event()
    context = {"workspace": folder, "approve": True, "cancel": stop}
    with suppress(Cancelled):
        for _, state in graph.stream(
            {"messages": request}, context=context, stream_mode="values", subgraphs=True
        ):
            if stop.is_set() or not state.get("task_type"):
                continue
            watch.state, found = state, state["found"]["witness"]
            if found and not watch.witness:
                watch.witness = found
                judge(found["test"])
            suspects = state.get("suspects") or state.get("by_words", [])
            watch.places = watch.places or [f"{each['path']}::{each['name']}" for each in suspects]
            is_over = state.get("has_no_draft") or (watch.witness and not (found and state["work"]["steps"]))
            if is_over or state["work"]["files"] or state["loop"]["purpose"] in ("answer", "edit"):
                stop.set()


def _by_search(state: dict) -> list[str]:
    leads = (f"{each['path']}::{each['symbol']}" for each in state["found"]["leads"] if each["symbol"])
    return list(dict.fromkeys(leads))[:4]


def _passes_on_new(task: RealTask, python: Path, folder: Path, test: str) -> bool:
    path = test.partition("::")[0]
    new = folder.with_name("new")
    shutil.copytree(task.judge["source_package"](task.row["package"], task.row["new"]), new)
    shutil.copy(folder / path, new / path)
    variables = os.environ | {"PYTHONPATH": str(new / task.row["source"])}
    variables["PATH"] = f"{python.parent}{os.pathsep}{os.defpath}"
    command = [str(python), "-m", "pytest", "-rp", "--timeout=60", test]
    ran = subprocess.run(command, cwd=new, env=variables, capture_output=True, text=True)
    return "PASSED" in ran.stdout


if __name__ == "__main__":
    main()
