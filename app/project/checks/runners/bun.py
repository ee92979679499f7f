"""`bun test`. Its JUnit report lacks the files that do not load, so its line for each test is read."""

import re

from ....schemas.checks import Outcome
from ...shell import CommandResult
from .job import Job, Report, Runner

_OUTCOMES: dict[str, Outcome] = {"pass": "passed", "fail": "failed", "skip": "skipped", "todo": "skipped"}
_FILE = re.compile(r"(?m)^(?:::group::)?(\S.*\.[cm]?[jt]sx?):$")
_RESULT = re.compile(r"(?m)^\((pass|fail|skip|todo)\) (.*?)(?: \[[\d.]+m?s\])?$")
_SUMMARY = re.compile(r"(?m)^(\d+ tests? (failed|skipped|todo):| *\d+ pass)$")
_UNHANDLED = re.compile(r"(?s)# Unhandled error between tests\n-+\n(.*?)\n-{10,}")


def _prepare(job: Job) -> str:
    # Under CI, Bun writes no new snapshots. With any of the others set, it leaves passing tests out.
    job.variables |= {"CI": "true", "AGENT": "0", "CLAUDECODE": "0", "REPL_ID": "0"}
    return job.command(*([] if job.names_paths(2) else job.select()))


def _read(job: Job, result: CommandResult) -> Report:
    report = Report(finished=bool(re.search(r"(?m)^Ran \d+ tests? across", result.output)))
    _, *parts = _FILE.split(_SUMMARY.split(result.output)[0])
    for name, text in zip(parts[::2], parts[1::2], strict=True):
        file, start = job.locator.relative(name), 0
        for match in _RESULT.finditer(text):
            printed, start = text[start : match.start()], match.end()
            message = _message(job, printed) if match[1] == "fail" else ""
            report.add(report.unique(f"{file}::{match[2]}"), _OUTCOMES[match[1]], message)
        if error := _UNHANDLED.search(text):
            report.add(file, "error", _message(job, error[1]))
    return report


def _message(job: Job, printed: str) -> str:
    without_source = re.sub(r"(?m)^ *\d+ \|.*$", "", printed)
    return job.locator.explain(without_source, job.locator.frames(without_source)) or "The test failed."


BUN = Runner(_prepare, _read, litter=("coverage",))
