"""How many tasks the installed Mini Cursor solves, beside Aider, with the same model and the same time.

python -m benchmarks.solving DATA_FOLDER [--model NAME]

Each result is saved as it comes, so the same command goes on after an interruption.
"""

import argparse
import json
import re
import tempfile
from dataclasses import replace
from itertools import islice
from pathlib import Path

from app.core.config import load_settings
from app.core.errors import MiniCursorError

from .agents import Attempt, run_aider, run_ours
from .environments import Environments
from .machine import Model, langgraph_import_seconds
from .report import write_report
from .suites import SUITES, SeededBug, Task, tasks_of, test_files, tests_pass

AGENTS = ("mini-cursor", "aider")


def main() -> None:
    options = parse_arguments()
    settings = load_settings(Path.cwd(), {"model": options.model} if options.model else {})
    results = options.results / f"{re.sub(r'[^a-zA-Z0-9.]+', '-', settings.model)}.jsonl"
    done = {(row["suite"], row["agent"], row["id"]) for row in read(results)}
    waiting = [
        (suite, agent, task)
        for suite in options.suite or SUITES
        for task in tasks_of(suite, options.data)
        for agent in options.agent or AGENTS
        if (agent == "mini-cursor" or suite in ("debugging", "editing"))
        and (suite, agent, task.row["id"]) not in done
        and (not options.task or task.row["id"] in options.task)
    ]
    if waiting and options.limit != 0:
        model = Model.of(settings)
        cap = options.cap or model.cap_seconds()
        print(f"{len(waiting)} runs are left. The cap is {cap} s.")
        for suite, agent, task in islice(waiting, options.limit):
            chosen = replace(model, name=options.tools_model or model.name) if suite == "tools" else model
            row = measure(suite, agent, task, chosen, cap, Environments(options.cache.resolve()))
            print(f"{suite} {row['id']} {agent}: solved={row['solved']}, {row['seconds']} s", flush=True)
            results.parent.mkdir(parents=True, exist_ok=True)
            with results.open("a", encoding="utf-8") as file:
                file.write(json.dumps(row) + "\n")
    if rows := read(results):
        print(write_report(rows, settings.model, results))


def measure(suite: str, agent: str, task: Task, model: Model, cap: float, environments: Environments) -> dict:
    log = environments.cache / "logs" / f"{suite}-{task.row['id']}-{agent}.log"
    log.parent.mkdir(parents=True, exist_ok=True)
    row = {"suite": suite, "agent": agent, "id": task.row["id"], "cap": cap}
    with tempfile.TemporaryDirectory() as folder, tempfile.TemporaryDirectory() as home:
        attempt = Attempt(Path(folder), Path(home), task.row["task"], model, environments, cap, log)
        task.lay_out(attempt.folder, environments)
        tests = test_files(attempt.folder)
        model.warm_up()
        row |= run_aider(attempt) if agent == "aider" else run_ours(attempt, force_tools=suite == "tools")
        intact = tests.items() <= test_files(attempt.folder).items()
        is_seeded = isinstance(task, SeededBug)
        row["solved"] = (intact or not is_seeded) and task.is_solved(attempt.folder, environments)
        if agent == "mini-cursor":
            is_true = row["status"] != "passed" or (intact and tests_pass(attempt.folder, environments))
            row |= {"false_pass": not is_true, "import_seconds": langgraph_import_seconds()}
        if is_seeded:
            row["culprit"] = f"{task.row['path']}::{task.row['function']}"
    return row


def read(results: Path) -> list[dict]:
    return [json.loads(line) for line in results.read_text("utf-8").splitlines()] if results.exists() else []


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path, help="the folder with debugging.jsonl and editing.jsonl")
    parser.add_argument("--model", help="an Ollama model; by default, the one in your settings")
    parser.add_argument("--tools-model", help="for the forced tool loop, if --model cannot call tools")
    parser.add_argument("--suite", action="append", choices=["tuning", *SUITES], help="may be repeated")
    parser.add_argument("--agent", action="append", choices=AGENTS, help="may be repeated")
    parser.add_argument("--task", action="append", metavar="ID", help="may be repeated")
    parser.add_argument("--limit", type=int, help="stop after this many runs; 0 only writes the report")
    parser.add_argument("--cap", type=float, metavar="SECONDS", help="reuse a cap that was measured before")
    parser.add_argument("--results", type=Path, default=Path(__file__).parents[1] / "results")
    parser.add_argument("--cache", type=Path, default=Path(tempfile.gettempdir()) / "mini-cursor-solving")
    return parser.parse_args()


if __name__ == "__main__":
    try:
        main()
    except MiniCursorError as error:
        raise SystemExit(str(error)) from error
