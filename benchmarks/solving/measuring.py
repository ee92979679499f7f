"""One agent on one task: laid out, run under the cap, and judged."""

import json
import tempfile
from dataclasses import asdict
from pathlib import Path

from .agents import Attempt, events_in, run_aider, run_ours, run_pi
from .environments import Environments
from .failures import first_failure, places_in
from .machine import Model, langgraph_import_seconds
from .real import RealTask
from .recorder import recording
from .suites import Exercise, SeededBug, Task, test_files, tests_pass


def measure(suite: str, agent: str, task: Task, model: Model, cap: float, environments: Environments) -> dict:
    log = environments.cache / "logs" / model.file_name / f"{suite}-{task.row['id']}-{agent}.log"
    log.parent.mkdir(parents=True, exist_ok=True)
    row = {"suite": suite, "agent": agent, "id": task.row["id"], "cap": cap}
    # So that a call which the cap cuts short is counted too.
    counting = {"timings_per_token": True, "return_progress": True}
    added = counting if model.profile.backend == "llama.cpp" else {}
    with tempfile.TemporaryDirectory() as scratch:
        folder, home = Path(scratch, "project"), Path(scratch, "home")
        folder.mkdir()
        home.mkdir()
        model.warm_up()
        with (
            task.laid_out(folder, environments) as python,
            recording(model.settings.chat_url, added) as calls,
        ):
            tests, places = test_files(folder), places_in(folder, task.row.get("places", []))
            attempt = Attempt(
                folder, home, task.row["task"], model, calls.url, python, environments, cap, log
            )
            row |= _run(suite, agent, task, attempt)
        log.with_suffix(".calls.json").write_text(
            json.dumps([asdict(call) for call in calls.calls], indent=1)
        )
        model.warm_up()  # Raises if the server was lost, so that the run is not held against the agent.
        intact = tests.items() <= test_files(folder).items()
        row["tokens"] = calls.tokens()
        row["solved"] = (intact or not isinstance(task, SeededBug)) and task.is_solved(folder, environments)
        if agent == "mini-cursor" and not isinstance(task, RealTask):
            is_true = row["status"] != "passed" or (intact and tests_pass(folder, environments))
            row |= {"false_pass": not is_true, "import_seconds": langgraph_import_seconds()}
    if agent == "mini-cursor" and places and not row["solved"]:
        row["failure"] = first_failure(events_in(log), calls.sent(), places, capped=row["status"] == "capped")
    if isinstance(task, SeededBug):
        row["culprit"] = f"{task.row['path']}::{task.row['function']}"
    return row


def _run(suite: str, agent: str, task: Task, attempt: Attempt) -> dict:
    if agent == "aider":
        return run_aider(attempt, is_exercise=isinstance(task, Exercise))
    if agent == "pi":
        return run_pi(attempt)
    return run_ours(attempt, force_tools=suite == "tools")
