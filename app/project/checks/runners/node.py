"""node:test, Jest and Vitest."""

import re
from typing import Any

from ....core.storage import read_records
from ....schemas.checks import Outcome
from ...shell import CommandResult
from ...shell.capture import without_escapes
from ...shell.environment import outer_top, private_cache
from ..projects import read_json
from .job import Job, Report, Runner, ending

_REPORTER = """\
import { appendFileSync } from "node:fs";
export default async function* (events) {
  const file = new URL("events.jsonl", import.meta.url);
  const note = (record) => appendFileSync(file, JSON.stringify(record) + "\\n");
  for await (const { type, data } of events) {
    const error = data.details?.error;
    const cause = error?.cause ?? error;
    note({
      type, name: data.name, file: data.file, nesting: data.nesting, text: data.message,
      skipped: Boolean(data.skip || data.todo), suite: data.details?.type === "suite",
      kind: error?.failureType, message: String(cause?.message ?? cause), stack: cause?.stack,
      label: cause?.name,
    });
    if (type === "test:pass" || type === "test:fail") yield `${type.slice(5)} ${data.name}\\n`;
  }
  note({ type: "close" });
}
"""
_OUTCOMES: dict[str, Outcome] = {"passed": "passed", "failed": "failed"}
_LITTER = ("coverage", "node_modules/.vite-temp")


def _prepare_node(job: Job) -> str:
    reporter = job.scratch / "reporter.mjs"
    reporter.write_text(_REPORTER)
    job.drop_options("--test-reporter(-destination)?")
    start = job.words.index("--test") + 1
    chosen = [] if job.names_paths(start) else job.select()
    job.words.insert(start, f"--test-reporter={reporter.as_uri()}")
    return job.command(*chosen)


def _read_node(job: Job, result: CommandResult) -> Report:
    report = Report(finished=False)
    names: list[str] = []
    printed: dict[str, str] = {}
    running: dict[str, None] = {}
    for event in read_records(job.scratch / "events.jsonl"):
        kind, name = event["type"], event.get("name", "")
        file = job.locator.find(event.get("file") or name) or ""
        is_file = bool(file) and job.locator.relative(name) == file
        if kind == "close":
            report.finished = not result.stopped
        elif kind == "test:stderr":
            printed[file] = (printed.get(file, "") + event["text"])[-8000:]
        elif kind == "test:dequeue" and is_file:
            running[file] = None
        elif kind == "test:complete" and is_file:
            running.pop(file, None)
        elif kind == "test:start":
            names[event["nesting"] :] = [name]
        elif kind == "test:fail" and is_file:
            report.add(file, "error", job.locator.explain_output(printed.get(file) or event["message"]))
        # A file that exits before its first test is reported as one test that passed.
        elif kind in ("test:pass", "test:fail") and not is_file:
            _add_node_test(job, report, f"{file}::{' > '.join([*names[: event['nesting']], name])}", event)
    for file in running if result.stopped else ():
        report.add(file, "failed", ending(result))
    return report


def _add_node_test(job: Job, report: Report, test: str, event: dict[str, Any]) -> None:
    failed = event["type"] == "test:fail" and not event["skipped"]
    if event.get("kind") == "subtestsFailed" or (event["suite"] and not failed):
        return
    if failed:
        message = f"{event.get('label', 'Error')}: {event['message']}"
        stack = job.locator.frames(event.get("stack") or "")
        report.add(report.unique(test), "failed", job.locator.explain(message, stack))
    else:
        report.add(report.unique(test), "skipped" if event["skipped"] else "passed")


def _prepare_jest(job: Job) -> str:
    chosen = [] if job.names_paths(2) else job.select()
    report = ["--json", f"--outputFile={job.scratch / 'report.json'}"]
    once = ["--ci", "--watchAll=false", "--no-watchman", "--watch=false", "--forceExit"]
    cache = f"--cacheDirectory={private_cache(job.root) / 'jest'}"
    return job.command(*report, *once, cache, *(["--runTestsByPath", *chosen] if chosen else []))


def _prepare_vitest(job: Job) -> str:
    chosen = [] if job.names_paths(2) else job.select()
    # Under CI, Vitest neither watches nor writes new snapshots.
    job.variables["CI"] = "true"
    # Vite writes to the nearest such folder, and one above the workspace is read-only.
    (job.folder / "node_modules").mkdir(exist_ok=True)
    if outer_top(job.root) != job.root:
        # Vitest must store a token, there or at the top of the package workspace.
        job.variables["XDG_DATA_HOME"] = str(job.scratch)
    report = f"--outputFile.json={job.scratch / 'report.json'}"
    return job.command(*chosen, "--run", "--no-cache", "--reporter=default", "--reporter=json", report)


def _read_jest(job: Job, result: CommandResult) -> Report:
    """Vitest writes the same format."""
    document = read_json(job.scratch / "report.json")
    report = Report(finished=bool(document))
    for suite in document.get("testResults", []):
        file = job.locator.relative(suite["name"])
        for test in suite["assertionResults"]:
            name = " > ".join(filter(None, [*test["ancestorTitles"], test["title"]]))
            message = _jest_message(job, "\n".join(test.get("failureMessages") or []))
            report.add(report.unique(f"{file}::{name}"), _OUTCOMES.get(test["status"], "skipped"), message)
        has_failure = any(test["status"] == "failed" for test in suite["assertionResults"])
        if suite["status"] == "failed" and not has_failure:
            report.add(file, "error", _jest_message(job, suite.get("message", "")))
    return report


def _jest_message(job: Job, text: str) -> str:
    text = re.sub(r"(?s)Jest encountered an unexpected token.*Details:", "", without_escapes(text))
    message = re.sub(r"(?m)^\s*(>? *\d* \|.*|\u25cf Test suite failed to run)$", "", text)
    return job.locator.explain(message, job.locator.frames(text)) if text else ""


NODE_TEST = Runner(_prepare_node, _read_node)
JEST = Runner(_prepare_jest, _read_jest, litter=_LITTER, coverage="jest")
VITEST = Runner(_prepare_vitest, _read_jest, litter=(*_LITTER, "node_modules"), coverage="vitest")
