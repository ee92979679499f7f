"""Running the steps of a test command ourselves, so that its runner can be asked for a report."""

import re
from collections.abc import Callable
from dataclasses import replace

from ...shell import CommandResult
from ...shell.environment import yarn_launcher
from ...shell.parsing import simple_words
from ..projects import read_json
from ..recipes.chains import Stage
from ..recipes.steps import Step
from ..recipes.tools import runner_name
from .job import Job

_WATCHES = r"--watch(All)?(=true)?"
_REWRITES_OR_WATCHES = {
    "jest": rf"{_WATCHES}|-u|--update-?[sS]napshot",
    "vitest": rf"{_WATCHES}|-w|watch|dev|--ui|-u|--update",
    "mocha": rf"{_WATCHES}|-w",
    "bun": rf"{_WATCHES}|-u|--update-snapshots",
    "node": rf"{_WATCHES}|--test-update-snapshots",
    "pytest": "--snapshot-update",
}
_NODE_RUNNERS = ("jest", "vitest", "mocha", "node")

Execute = Callable[[str], CommandResult]


def enter_runner(job: Job, stage: Stage) -> str | None:
    """Gives `job` the words and variables of the stage's runner, and returns the runner's name."""
    name = runner_name(stage.tests)
    step = stage.tests.without(_REWRITES_OR_WATCHES.get(name or "", _WATCHES))
    if name == "pytest":
        step = _without_folders_around(job, step)
    job.words = simple_words(_launched(job, step).command(), job.folder) or []
    job.variables |= _script_variables(step) | step.variables
    return name


def _without_folders_around(job: Job, step: Step) -> Step:
    """`pytest tests` is narrowed to some files in `tests` as `pytest` alone would be."""
    *words, last = step.words
    folder = job.folder / last
    is_path = len(words) > 0 and (not words[-1].startswith("-") or re.fullmatch(r"-[vqxs]+|.*=.*", words[-1]))
    files = [job.root / test.partition("::")[0] for test in job.only]
    is_around = files and all(file.is_file() and file.parent.is_relative_to(folder) for file in files)
    return replace(step, words=tuple(words)) if is_path and is_around and last != "pytest" else step


def _launched(job: Job, step: Step) -> Step:
    is_for_node = step.words and runner_name(step) in (*_NODE_RUNNERS, None)
    return (
        replace(step, launcher=yarn_launcher(job.root, step.folder) + step.launcher) if is_for_node else step
    )


def _script_variables(step: Step) -> dict[str, str]:
    """What a package manager tells its scripts."""
    package = read_json(step.folder / "package.json") if step.tasks else {}
    if not package:
        return {}
    variables = {f"npm_package_{key}": str(package[key]) for key in ("name", "version") if key in package}
    return variables | {"npm_lifecycle_event": step.tasks[-1], "INIT_CWD": str(step.folder)}


def run_steps(job: Job, steps: list[Step], execute: Execute) -> CommandResult | None:
    """Returns the result of the first step that fails."""
    runners_own = job.variables
    try:
        for step in steps:
            job.variables = _script_variables(step) | step.variables
            ran = execute(_launched(job, step).command())
            if ran.exit_code != 0 and not step.may_fail:
                return ran
    finally:
        job.variables = runners_own
    return None
