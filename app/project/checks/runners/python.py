"""pytest, unittest and Django, through the reporters in `probes`."""

import json
import os
import re
import shutil
from functools import cache
from pathlib import Path
from typing import Any

from ....core.storage import read_records
from ...shell import CommandResult, system
from ..projects import read_text
from ..traces import Frame
from .interpreters import choose_python
from .job import Job, Report, Runner, ending

LITTER = (".pytest_cache", ".coverage", ".hypothesis", ".benchmarks", "htmlcov", "coverage.xml")
_PLUGIN = "mini_cursor_pytest"
_STACK_LINE = re.compile(r'File "(.+)", line (\d+) in (\S+)')


def install_probe(job: Job, *more_paths: Path) -> None:
    """The plugin is an entry point, so pytest still starts if a script resets PYTHONPATH."""
    probes = job.scratch / "probes"
    metadata = probes / f"{_PLUGIN}-1.dist-info"
    metadata.mkdir(parents=True)
    (metadata / "METADATA").write_text(f"Metadata-Version: 2.1\nName: {_PLUGIN}\nVersion: 1\n")
    (metadata / "entry_points.txt").write_text(f"[pytest11]\n{_PLUGIN} = {_PLUGIN}\n")
    for source in (Path(__file__).parents[1] / "probes").glob("mini_cursor_*.py"):
        shutil.copy(source, probes)
    given = os.environ | job.variables
    paths = [given.get("PYTHONPATH", ""), *map(str, more_paths), str(probes)]
    job.variables |= {
        "PYTHONPATH": os.pathsep.join(filter(None, paths)),
        "IN_MINI_CURSOR_REPORT": json.dumps([str(job.scratch), job.limits.test_seconds]),
    }


def _set_up_python(job: Job, module: str) -> None:
    """Chooses the interpreter, and installs the probe."""
    more_paths = []
    if job.words[0] in ("python", "python3", "pytest", "py.test"):
        python, is_projects = choose_python(job, module)
        if job.words[0].startswith("python"):
            job.words[0] = python
        else:
            job.words[:1] = [python, "-m", "pytest"]
        source = job.folder / "src"
        # Otherwise the package is missing, or a copy installed elsewhere is tested in its place.
        if not is_projects and source.is_dir() and not (source / "__init__.py").exists():
            more_paths.append(source)
    install_probe(job, *more_paths)


def _prepare(job: Job, module: str) -> int:
    """Returns where the runner's own arguments start."""
    _set_up_python(job, module)
    names = [system.program_name(word).replace("py.test", "pytest") for word in job.words]
    return names.index(module) + 1


def _prepare_pytest(job: Job) -> str:
    start = _prepare(job, "pytest")
    chosen = [] if job.names_paths(start) else job.select(with_names=True)
    job.words[start:start] = ["-p", _PLUGIN, "--tb=line"]
    return job.command(*chosen)


def _prepare_unittest(job: Job) -> str:
    start = _prepare(job, "unittest")
    # The runner's dots tell a slow suite from one that hangs.
    own = [word for word in job.words[start:] if word not in ("-q", "--quiet")]
    job.words[start - 1 :] = ["mini_cursor_unittest", *own]
    files = [] if own else [path[2:] for path in job.select()]
    names = [test.rpartition("::")[2] for test in job.only]
    is_by_name = files and all(name.startswith("test") and name.isidentifier() for name in names)
    return job.command(*(f"-k*.{name}" for name in names if is_by_name), *files)


def prepare_django(job: Job) -> str:
    _set_up_python(job, "django")
    script = next(index for index, word in enumerate(job.words) if word.endswith("manage.py"))
    has_labels = any(not word.startswith("-") for word in job.words[script + 2 :])
    files = [] if has_labels else job.select()
    job.words[script:script] = ["-m", "mini_cursor_django"]
    return job.command("--noinput", *(file[2:].removesuffix(".py").replace("/", ".") for file in files))


def has_events(job: Job) -> bool:
    return (job.scratch / "events.jsonl").exists()


def read_events(job: Job, result: CommandResult) -> Report:
    report, running, open_runs, expected = Report(), "", 0, 0
    for event in read_records(job.scratch / "events.jsonl"):
        kind = event.get("event")
        open_runs += {"open": 1, "close": -1}.get(str(kind), 0)
        if kind == "start":
            running = _id(job, event["id"])
        elif kind == "collected":
            running, expected = "", expected + event["count"]
        elif kind == "close":
            report.copies |= {
                job.locator.relative(file): copy for file, copy in event.get("copies", {}).items()
            }
        elif kind == "hung":
            report.timed_out, report.hung_seconds = True, report.hung_seconds + event["seconds"]
        elif kind == "abort":
            report.add(running or job.check.command, "error", _message(job, event))
        elif kind == "result":
            report.add(_id(job, event["id"]), event["outcome"], _message(job, event))
    report.finished = has_events(job) and not open_runs and len(report.tests) >= expected
    if not report.finished and running and running not in report.tests:
        report.add(running, "failed", job.locator.explain(ending(result), _last_stack(job)))
    return report


def read_lines_run(job: Job) -> dict[str, set[tuple[str, int]]]:
    """After a traced run: for each test, the workspace's lines that it ran."""
    find = cache(job.locator.find)
    return {
        _id(job, event["id"]): {
            (path, line) for file, lines in event["lines"].items() if (path := find(file)) for line in lines
        }
        for event in read_records(job.scratch / "events.jsonl")
        if event.get("event") == "ran"
    }


def _id(job: Job, test: str) -> str:
    path, separator, name = test.partition("::")
    return job.locator.relative(path) + separator + name if Path(path).is_absolute() else test


def _message(job: Job, event: dict[str, Any]) -> str:
    if "output" in event:
        return job.locator.explain_output(event["output"])
    if "message" not in event:
        return ""
    return job.locator.explain(event["message"], _frames(job, event.get("frames", [])))


def _frames(job: Job, stack: list[Any]) -> list[Frame]:
    found = ((job.locator.find(file), line, function) for file, line, function in stack)
    return [Frame(path, int(line or 0), function) for path, line, function in found if path]


def _last_stack(job: Job) -> list[Frame]:
    return _frames(job, _STACK_LINE.findall(read_text(job.scratch / "stack.txt"))[::-1])


PYTEST = Runner(_prepare_pytest, read_events, litter=LITTER)
UNITTEST = Runner(_prepare_unittest, read_events, litter=LITTER)
