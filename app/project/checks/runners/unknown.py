"""Any other command. Unless pytest runs somewhere inside it, only its exit code and output are known."""

import re

from ...shell import CommandResult
from . import python
from .job import Job, Report, Runner

# The closing lines by which common runners say that at least one test ran.
_TESTS_RAN = re.compile(
    r"\b[1-9]\d* (tests? )?(passed|passing)\b|^Ran [1-9]\d* tests?\b|^(#|\u2139) pass [1-9]|^ok [1-9]\d*\b"
    r"|\b[1-9]\d* (examples?|tests?|runs?|specs?), (\d+ assertions?, )?0 failures|^OK \([1-9]\d* tests?"
    r"|\bPassed: +[1-9]|Tests run: [1-9]|0 tests failed out of [1-9]"
    r"|^ok\s+\S+\s+([\d.]+s|\(cached\))$|^--- PASS",
    re.MULTILINE,
)


def _prepare(job: Job) -> str:
    python.install_probe(job)
    # Otherwise Create React App and its like watch for changes, and never end.
    if re.search(r"\b(npm|pnpm|yarn|bun|npx|react-scripts)\b", job.check.command):
        job.variables.setdefault("CI", "true")
    if job.stage:  # The command's linters have been taken out.
        return job.command() or job.stage.tests.source
    return job.check.command


def _read(job: Job, result: CommandResult) -> Report:
    if python.has_events(job):
        return python.read_events(job, result)
    report = Report(itemised=False)
    if result.exit_code == 0 and _TESTS_RAN.search(result.output):
        report.add(job.check.command, "passed")
    return report


DJANGO = Runner(python.prepare_django, _read, talks=False, litter=python.LITTER)
"""A project's own runner may not be built on unittest, and then only the exit code is known."""
UNKNOWN = Runner(_prepare, _read, talks=False, litter=python.LITTER)
