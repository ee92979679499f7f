"""Which Python runs a project's tests."""

import os
import shutil
import sys
from collections.abc import Iterator
from importlib.util import find_spec
from pathlib import Path

from ....core.scope import notify
from ...shell import system
from ...shell.environment import command_environment, places_around, project_environment
from .job import CannotRun, Job
from .uv import locked_environment

# The current folder leaves the path first, so that none of the project's code is run.
_QUESTION = (
    "import sys; sys.path[:] = filter(None, sys.path); import importlib.util as u; "
    "sys.version_info >= (3, 8) and u.find_spec(sys.argv[1]) and print('found=' + sys.executable)"
)
_found: dict[tuple[str, Path, str], str] = {}


def choose_python(job: Job, module: str) -> tuple[str, bool]:
    """An interpreter that has `module`, and whether it is that of the project's own environment."""
    root, folder = job.root, job.folder
    if environment := project_environment(root, folder, job.check.environment) or _from_lock(job):
        python = str(system.interpreter(environment))
        if _ask(python, job, module) is None:
            place = Path(os.path.relpath(environment, root)).as_posix()
            raise CannotRun(f"{module} is not installed in the project's environment, {place}")
        return python, True
    for candidate in _on_path(job):
        if found := _ask(candidate, job, module):
            return found, False
    if find_spec(module) is None:
        raise CannotRun(f"no Python on PATH has {module}; install it, or give the project an environment")
    notify(f"No Python on PATH has {module}, so the tests run with Mini Cursor's own.", once=True)
    return sys.executable, False


def _from_lock(job: Job) -> Path | None:
    """A uv project's tests never run in the system's Python. An activated environment will do."""
    top = next((each for each in places_around(job.root, job.folder) if (each / "uv.lock").is_file()), None)
    variables = command_environment(job.root, job.folder, job.check.environment)
    if top is None or "VIRTUAL_ENV" in variables:
        return None
    return locked_environment(job, top)


def _on_path(job: Job) -> Iterator[str]:
    seen = set()
    for entry in command_environment(job.root, job.folder, job.check.environment)["PATH"].split(os.pathsep):
        python = shutil.which("python", path=entry) or shutil.which("python3", path=entry)
        if python and (place := Path(entry).resolve()) not in seen:
            seen.add(place)
            yield python


def _ask(python: str, job: Job, module: str) -> str | None:
    """The real program, since a version manager's launcher is slow to start."""
    key = (python, job.folder, module)
    if key not in _found or not Path(_found[key]).exists():
        command = system.join([python, "-c", _QUESTION, module])
        answer = job.run(command, timeout=60)
        if "found=" not in answer.output:
            return None
        _found[key] = answer.output.rpartition("found=")[2].strip()
    return _found[key]
