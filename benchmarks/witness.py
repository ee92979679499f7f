"""The first parts of a real task, each with its own figure: the route, the witness and the place.

python -m benchmarks.witness DATA_FOLDER [--task ID] [--results FILE]

It uses the model in your settings. Each run is stopped once its witness has been traced.
"""

import argparse
import os
import shutil
import subprocess
import tempfile
import time
from pathlib import Path
from unittest.mock import patch

from app.graph.agent import graph

from .solving.environments import Environments
from .solving.real import RealTask
from .solving.rows import add_row, read_rows
from .solving.suites import tasks_of


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path, help="the folder with real.jsonl")
    parser.add_argument("--task", action="append", metavar="ID", help="may be repeated")
    parser.add_argument("--results", type=Path, default=Path(__file__).parent / "results" / "witness.jsonl")
    options = parser.parse_args()
    done = {row["id"] for row in read_rows(options.results)}
    for task in tasks_of("real", options.data):
        name = task.row["id"]
        if isinstance(task, RealTask) and name not in done and name in (options.task or [name]):
            row = measure(task)
            print(row, flush=True)
            add_row(options.results, row)
    rows = read_rows(options.results)
    counts = {
        "routed to a change": sum(row["route"] != "analysis" for row in rows),
        "with a witness": sum(bool(row["witness"]) for row in rows),
        "whose witness passes on the real new release": sum(row["is_valid"] for row in rows),
        "with a changed definition among the first four places": sum(row["is_placed"] for row in rows),
    }
    for meaning, count in counts.items():
        print(f"{count} of {len(rows)} {meaning}")


def measure(task: RealTask) -> dict:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch, "project").resolve()
        folder.mkdir()
        with task.laid_out(folder, Environments(Path(scratch))) as python:
            variables = {
                "MINI_CURSOR_HOME": f"{scratch}/home",
                "PATH": f"{python.parent}{os.pathsep}{os.environ['PATH']}",
            }
            started = time.monotonic()
            with patch.dict(os.environ, variables):
                state = _until_traced(task.row["task"], folder)
            seconds = round(time.monotonic() - started, 1)
        witness, places = state["found"]["witness"], _places(state)
        return {
            "id": task.row["id"],
            "route": state["task_type"],
            "seconds": seconds,
            "drafts": state.get("drafts", 0),
            "witness": witness and witness["code"],
            "is_valid": bool(witness) and _passes_on_new(task, python, folder, witness["test"]),
            "places": places,
            "is_placed": bool(set(places) & set(task.row["places"])),
        }


def _until_traced(request: str, folder: Path) -> dict:
    state: dict = {}
    context = {"workspace": folder, "approve": True}
    for _, state in graph.stream(
        {"messages": request}, context=context, stream_mode="values", subgraphs=True
    ):
        if "suspects" in state or state.get("has_no_draft") or state.get("work", {}).get("files"):
            break
        if state.get("status") or (
            state.get("task", {}).get("text") and state["loop"]["purpose"] == "answer"
        ):
            break
    return state


def _places(state: dict) -> list[str]:
    """With no witness, those that search gave."""
    if "suspects" in state:
        return [f"{each['path']}::{each['name']}" for each in state["suspects"]]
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
