"""How many tasks the installed Mini Cursor solves, beside its peers, with the same model and the same time.

python -m benchmarks.solving DATA_FOLDER [--model NAME] [--url ADDRESS]

Keep the machine idle. pi runs the model's commands without a sandbox, so use a machine that you can spare.
The peers are installed into --cache, whose logs/ also holds every call to the model.

Each result is added to MODEL.jsonl in --results, so the same command goes on after an interruption.
Delete a line to run it again. The agents take turns on one server. To compare the times of two set-ups,
restart the server between runs (--limit 1), or the second gains from the first one's prompt cache.

A task is stopped at its cap, and judged as it then stands. The cap is the time that this machine takes to
write 4,000 tokens for a real task, and 2,000 for the others.

Suite      Tasks                                               Solved when
real       fixes and features of real releases, told in words  the next release's tests for it pass,
                                                               and no old test breaks
debugging  20 of debugging.jsonl                               its `judge` tests pass
tools      10 of those, with the tool loop forced              the same
editing    12 of editing.jsonl                                 the same
seeded     10 model-written bugs, in benchmarks/seeded.jsonl   the project's own tests pass
tuning     other tasks of those kinds; tune on these alone

DATA_FOLDER holds JSON Lines files. Each task has `id` and `task`.
- debugging.jsonl is HumanEvalFix (Muennighoff et al.), and editing.jsonl is CanItEdit (Cassano et al.).
  A task also has `files`, with the code in solution.py, and `judge`, its test files.
- real.jsonl also has `source`, the folder to import from, and `places`, written `path::Class.method`.
  Its changes and tests are their projects' authors' work. Its texts are model-written, and `places` is
  model-labelled. real_tasks.py, beside it or in ../tools, has `lay_out(row, folder)`, `python_for(row)`,
  `is_solved(row, folder)` and `source_package(package, version)`.
"""

import argparse
import tempfile
from itertools import islice
from pathlib import Path

from app.core.config import load_settings
from app.core.errors import MiniCursorError
from app.core.settings import Settings

from .environments import Environments
from .machine import Model, file_name_of
from .measuring import measure
from .report import AGENTS, write_report
from .rows import add_row, read_rows
from .suites import SUITES, Task, tasks_of


def main() -> None:
    options = parse_arguments()
    settings = _settings(options, options.model)
    results = options.results / f"{file_name_of(settings.chat_model)}.jsonl"
    waiting = _waiting(options, read_rows(results)) if options.limit != 0 else []
    if waiting:
        model = Model.of(settings)
        for_tools = Model.of(_settings(options, options.tools_model)) if options.tools_model else model
        if model.is_ollama and any(agent == "pi" for _, agent, _ in waiting):
            model.require_window_by_default()
        pace = 0 if options.cap else model.seconds_per_token()
        environments = Environments(options.cache.resolve())
        print(f"{len(waiting)} runs are left.")
        for suite, agent, task in islice(waiting, options.limit):
            cap = options.cap or round(pace * SUITES[suite].cap_tokens, 1)
            row = measure(suite, agent, task, for_tools if suite == "tools" else model, cap, environments)
            print(
                f"{suite} {row['id']} {agent}: solved={row['solved']}, {row['seconds']} of {cap} s",
                flush=True,
            )
            add_row(results, row)
    if rows := read_rows(results):
        print(write_report(rows, settings.chat_model, results))


def _settings(options: argparse.Namespace, model: str | None) -> Settings:
    if not options.url:
        return load_settings(Path.cwd(), {"model": model})
    settings = load_settings(Path.cwd(), {"openai_base_url": options.url, "openai_model": model})
    if settings.openai_base_url == load_settings(Path.cwd()).openai_base_url:
        return settings
    # The key in the settings belongs to the server in the settings.
    return settings.model_copy(update={"openai_api_key": None})


def _waiting(options: argparse.Namespace, rows: list[dict]) -> list[tuple[str, str, Task]]:
    """Task by task, so that the agents take turns and share any change in the machine's speed."""
    done = {(row["suite"], row["agent"], row["id"]) for row in rows}
    suites = options.suite or [
        suite
        for suite in SUITES
        if suite != "tuning" and (suite != "real" or (options.data / "real.jsonl").exists())
    ]
    tasks = [(suite, task) for suite in suites for task in tasks_of(suite, options.data)[:: options.every]]
    if unknown := set(options.task or ()) - {task.row["id"] for _, task in tasks}:
        raise SystemExit(f"The chosen suites have no task {', '.join(sorted(unknown))}.")
    return [
        (suite, agent, task)
        for suite, task in tasks
        for agent in SUITES[suite].agents
        if agent in (options.agent or AGENTS)
        and (suite, agent, task.row["id"]) not in done
        and (not options.task or task.row["id"] in options.task)
    ]


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument(
        "data", type=Path, help="the folder with real.jsonl, debugging.jsonl and editing.jsonl"
    )
    parser.add_argument("--model", help="by default, the one in your settings")
    parser.add_argument(
        "--url", help="an OpenAI-compatible server that has --model; by default, your settings'"
    )
    parser.add_argument("--tools-model", help="for the forced tool loop, if --model cannot call tools")
    parser.add_argument("--suite", action="append", choices=SUITES, help="may be repeated")
    parser.add_argument("--agent", action="append", choices=AGENTS, help="may be repeated")
    parser.add_argument("--task", action="append", metavar="ID", help="may be repeated")
    parser.add_argument("--every", type=int, default=1, metavar="N", help="every Nth task, from the first")
    parser.add_argument("--limit", type=int, help="stop after this many runs; 0 only writes the report")
    parser.add_argument("--cap", type=float, metavar="SECONDS", help="reuse a cap that was measured before")
    parser.add_argument("--results", type=Path, default=Path(__file__).parents[1] / "results")
    parser.add_argument("--cache", type=Path, default=Path(tempfile.gettempdir()) / "mini-cursor-solving")
    options = parser.parse_args()
    if options.url and not options.model:
        parser.error("--url needs --model")
    if options.every < 1:
        parser.error("--every should be 1 or more")
    return options


if __name__ == "__main__":
    try:
        main()
    except MiniCursorError as error:
        raise SystemExit(str(error)) from error
