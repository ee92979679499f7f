"""Maven and Gradle, through the JUnit XML files that they write."""

import os
import re
from collections.abc import Iterator
from pathlib import Path, PurePosixPath
from xml.etree import ElementTree

from ...shell import CommandResult
from .job import Job, Report, Runner, ending

_REPORT_FOLDERS = ("surefire-reports", "failsafe-reports", "test-results")
_NO_REPORTS = ("src", "node_modules", "classes", "test-classes")
_COMPILER_ERROR = re.compile(r"(?m)^(?:\[ERROR\] |e: )?(\S.*\.(?:java|kt):\[?\d+.*(?:\n +\S.*)*)")


def _prepare_maven(job: Job) -> str:
    (job.scratch / "began").touch()
    picks_tests = any(word.startswith("-Dtest=") for word in job.words)
    classes = [] if picks_tests else [PurePosixPath(file).stem for file in job.select()]
    chosen = [f"-Dtest={','.join(classes)}", "-Dsurefire.failIfNoSpecifiedTests=false"] if classes else []
    return job.command("-B", "-Dmaven.test.failure.ignore=true", "-DtrimStackTrace=false", *chosen)


def _prepare_gradle(job: Job) -> str:
    (job.scratch / "began").touch()
    script = job.scratch / "again.gradle"
    # Gradle skips tests whose inputs have not changed, and then writes no report.
    script.write_text(
        "allprojects { tasks.withType(Test).configureEach { "
        "outputs.upToDateWhen { false }; outputs.cacheIf { false } } }"
    )
    return job.command("--no-daemon", "--console=plain", "--continue", "--init-script", str(script))


def _fresh_reports(job: Job) -> Iterator[Path]:
    began = (job.scratch / "began").stat().st_mtime
    for place, folders, names in os.walk(job.folder):
        folders[:] = sorted(name for name in folders if name not in _NO_REPORTS and not name.startswith("."))
        if not set(Path(place).parts[-2:]).isdisjoint(_REPORT_FOLDERS):
            files = (Path(place, name) for name in sorted(names) if re.fullmatch(r"TEST-.*\.xml", name))
            yield from (file for file in files if file.stat().st_mtime >= began)


def _read(job: Job, result: CommandResult) -> Report:
    report = Report()
    for file in _fresh_reports(job):
        try:
            cases = list(ElementTree.parse(file).iter("testcase"))
        except ElementTree.ParseError:
            report.finished = False
            continue
        for case in cases:
            _add_case(job, report, case)
    if result.exit_code and (errors := dict.fromkeys(_COMPILER_ERROR.findall(result.output))):
        report.add(job.check.command, "error", job.locator.explain("\n".join(errors), []))
    elif result.stopped and (started := re.findall(r"Running ([\w.$]+)\s*$", result.output)):
        report.add(started[-1], "failed", ending(result))
    elif not report.tests and (
        causes := re.findall(r"(?m)(?:^\[ERROR\] |went wrong:\n)(.+(?:\n *>.*)*)", result.output)
    ):
        report.add(job.check.command, "error", job.locator.explain("\n".join(causes[:3]), []))
    return report


def _id(job: Job, owner: str, name: str) -> str:
    """The test's file where it can be found, or else its class. A nested class goes before the name."""
    outer, *nested = owner.split("$")
    files = (job.locator.find(outer.replace(".", "/") + suffix) for suffix in (".java", ".kt"))
    file = next(filter(None, files), None)
    return f"{file}::{'.'.join([*nested, name])}" if file else f"{owner}::{name}"


def _add_case(job: Job, report: Report, case: ElementTree.Element) -> None:
    test = report.unique(_id(job, case.get("classname", ""), case.get("name", "")))
    failure = next((child for child in case if child.tag in ("failure", "error")), None)
    if failure is None:
        report.add(test, "passed" if case.find("skipped") is None else "skipped")
    else:
        text = failure.text or failure.get("message", "")
        report.add(test, "failed", job.locator.explain(text, job.locator.frames(text)))


MAVEN = Runner(_prepare_maven, _read, build_seconds=30, litter=("target", "*/target"))
GRADLE = Runner(_prepare_gradle, _read, build_seconds=30, talks=False, litter=("build", "*/build", ".gradle"))
