"""`go test -json`."""

import re
from collections import defaultdict
from pathlib import PurePosixPath

from ....schemas.checks import Outcome
from ...shell import CommandResult
from ..projects import json_object
from .job import Job, Report, Runner, ending

_OUTCOMES: dict[str, Outcome] = {"pass": "passed", "fail": "failed", "skip": "skipped"}
_CHATTER = re.compile(r"(?m)^\s*(=== [A-Z]+|--- [A-Z]+:|FAIL\b|ok  \t|exit status|# ).*\n")


def _prepare(job: Job) -> str:
    if "./..." in job.words and (files := job.select()):
        job.words.remove("./...")
        job.words += sorted({f"./{PurePosixPath(file).parent}" for file in files})
    # Go's limit covers a whole package, and only its own limit prints where each test stood.

    job.words[2:2] = ["-json", "-count=1", f"-timeout={job.limits.package_seconds:.0f}s"]
    return job.command()


def _read(job: Job, result: CommandResult) -> Report:
    report = Report()
    printed: dict[str, list[str]] = defaultdict(list)
    outcomes: dict[str, Outcome | None] = {}
    for line in result.output.splitlines():
        event = json_object(line) or {"Action": "build-output", "Output": f"{line}\n"}
        action = event.get("Action", "")
        test = "::".join(filter(None, [event.get("Package"), event.get("Test")]))
        if action in ("output", "build-output"):
            printed[test].append(event["Output"])
        elif action == "run" or action in _OUTCOMES:
            # When a test exits the process with code 0, Go credits it with the package's "ok".
            exited = action == "pass" and "::" in test and "--- PASS" not in "".join(printed[test])
            outcomes[test] = None if exited else _OUTCOMES.get(action)
    failing = [test for test, outcome in outcomes.items() if outcome in ("failed", None)]
    for test, outcome in outcomes.items():
        package = test.partition("::")[0]
        if test not in failing:
            if test != package and outcome:
                report.add(test, outcome)
        elif not any(other.startswith(f"{test}/" if "::" in test else f"{test}::") for other in failing):
            text = "".join(printed[test] + (printed[""] if test == package else []))
            # A panic is printed under the outermost test, or under the package.
            for owner in {package, f"{package}::{test.partition('::')[2].partition('/')[0]}"} - {test}:
                text += "".join("".join(printed[owner]).partition("panic: ")[1:])
            report.timed_out |= "panic: test timed out" in text
            report.add(test, "error" if test == package else "failed", _message(job, text) or ending(result))
    report.hung_seconds = job.limits.package_seconds if report.timed_out else 0
    return report


def _message(job: Job, text: str) -> str:
    message, _, stacks = _CHATTER.sub("", text).partition("\ngoroutine ")
    return job.locator.explain(re.sub(r"(?m)^ +", "", message), job.locator.frames(stacks))


GO = Runner(_prepare, _read, build_seconds=120, coverage="go")
