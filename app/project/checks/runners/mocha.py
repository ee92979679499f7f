"""Mocha, through a reporter of our own, since older releases cannot write a report to a file."""

from ....core.storage import read_records
from ...shell import CommandResult
from .job import Job, Report, Runner

_REPORTER = """\
const { appendFileSync } = require("fs");
const note = (record) => appendFileSync(__dirname + "/events.jsonl", JSON.stringify(record) + "\\n");
module.exports = function (runner) {
  const on = (event, outcome) => runner.on(event, (test, error) => {
    note({
      outcome, file: test.file || (test.parent && test.parent.file), titles: test.titlePath(),
      message: error && `${error.name}: ${error.message}`, stack: error && error.stack,
    });
    process.stdout.write(`${outcome} ${test.title}\\n`);
  });
  on("pass", "passed");
  on("fail", "failed");
  on("pending", "skipped");
  runner.on("end", () => note({ outcome: "end" }));
};
"""


def _prepare(job: Job) -> str:
    reporter = job.scratch / "reporter.cjs"
    reporter.write_text(_REPORTER)
    job.drop_options("-R|-O|--reporter(-options?)?", flags="-b|--bail(=.*?)?")
    # Files that are named add to those of Mocha's settings, so a run is never narrowed.
    return job.command("--reporter", str(reporter), "--exit")


def _read(job: Job, result: CommandResult) -> Report:
    report = Report(finished=False)
    for event in read_records(job.scratch / "events.jsonl"):
        if event["outcome"] == "end":
            report.finished = not result.stopped
            continue
        test = f"{job.locator.relative(event.get('file') or '.')}::{' > '.join(event['titles'])}"
        stack = job.locator.frames(event.get("stack") or "")
        report.add(
            report.unique(test), event["outcome"], job.locator.explain(event.get("message") or "", stack)
        )
    return report


MOCHA = Runner(_prepare, _read, litter=("coverage", ".nyc_output"))
