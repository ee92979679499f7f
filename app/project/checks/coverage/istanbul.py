"""The coverage of Jest and Vitest, which both put into their report in Istanbul's format."""

import re
from functools import partial
from pathlib import Path
from typing import Any

from ..projects import read_json, read_text
from ..runners.job import Job, Report
from .answers import Answer, Changed, Reader, nothing, unless_tests_failed
from .spots import Spot

_JEST_MEASURES = re.compile(r"""\bcollectCoverage["']?\s*:(?!\s*false)""")
_VITEST_MEASURES = re.compile(r"(?s)\bcoverage\s*:.*\benabled\s*:(?!\s*false)")
_FLOOR_FOR_SOME_FILES = re.compile(r"""(?s)\bthresholds\s*:.*["'][^"'\n]*[*/][^"'\n]*["']\s*:\s*\{""")
_FLOORS = ("lines", "functions", "branches", "statements")


def measure_jest(job: Job, changed: Changed) -> Reader:
    if not _is_asked_for(job) and not _JEST_MEASURES.search(_settings(job, "package.json", "jest.config.*")):
        # V8 counts without rewriting the code, which a test could notice.
        job.words += [f"--collectCoverageFrom=**/{_glob(path)}" for path in changed]
        job.words += ["--coverageReporters=none", f"--coverageDirectory={job.scratch / 'coverage'}"]
        job.words += ["--coverageThreshold={}", "--coverageProvider=v8", "--coverage=true"]
    return partial(_read, job, changed)


def measure_vitest(job: Job, changed: Changed) -> Reader:
    settings = _settings(job, "vite.config.*", "vitest.config.*")
    if _is_asked_for(job) or _VITEST_MEASURES.search(settings):
        return partial(_read, job, changed)
    provider = _vitest_provider(job)
    if not provider or _FLOOR_FOR_SOME_FILES.search(settings):  # No option lifts such a floor.
        return nothing
    options = [
        *("enabled=true", f"provider={provider}", "reportOnFailure=true", "reporter=json"),
        f"reportsDirectory={job.scratch / 'coverage'}",
        *(f"include=**/{_glob(path)}" for path in changed),
    ]
    if "thresholds" in settings:
        options += [f"thresholds.{floor}=0" for floor in _FLOORS]
        options += ["thresholds.autoUpdate=false", "thresholds.100=false"]
    job.words += [f"--coverage.{option}" for option in options]
    return partial(_read, job, changed)


def _is_asked_for(job: Job) -> bool:
    """Whether the project's own command says something about coverage."""
    return any(re.match(r"--(no-)?(coverage|collect-?[cC]overage)", word) for word in job.words)


def _settings(job: Job, *patterns: str) -> str:
    named = [word.rpartition("=")[2] for word in job.words if re.search(r"\.([cm]?[jt]s|json)$", word)]
    files = [file for pattern in patterns for file in job.folder.glob(pattern)]
    return "\n".join(map(read_text, [*files, *(job.folder / name for name in named)]))


def _vitest_provider(job: Job) -> str | None:
    for provider in ("v8", "istanbul"):
        package = Path("node_modules", "@vitest", f"coverage-{provider}")
        if any((folder / package).is_dir() for folder in (job.folder, *job.folder.parents)):
            return provider
    return None


def _glob(path: str) -> str:
    """Only the file's name, since the runner's root may be any folder."""
    return re.sub(r"[^\w.-]", "?", Path(path).name)


def _read(job: Job, changed: Changed, report: Report) -> dict[str, Answer]:
    files = read_json(job.scratch / "report.json").get("coverageMap") or {}
    files = files or read_json(job.scratch / "coverage" / "coverage-final.json")
    by_path = {job.locator.relative(name): file.get("data", file) for name, file in files.items()}
    return {
        path: unless_tests_failed(partial(_answer, by_path[path]), report)
        for path in changed
        if path in by_path
    }


def _answer(file: dict[str, Any], spot: Spot) -> bool | None:
    counted = [(span, file["s"][key]) for key, span in file["statementMap"].items()]
    counted += [
        (function["loc"], file["f"][key]) for key, function in file["fnMap"].items() if spot.needs_call
    ]
    # Only V8's branches are ranges that ran or did not. Istanbul's for an `if` holds the condition too.
    blocks = ((key, branch) for key, branch in file["branchMap"].items() if branch["type"] == "branch")
    counted += [(branch["loc"], file["b"][key][0]) for key, branch in blocks]
    around = [count for span, count in counted if _holds(span, spot)]
    if around:
        return all(around) if spot.needs_call else any(around)
    # An import or a declaration has no count of its own. Any other count shows that the file loaded.
    return True if not spot.needs_call and any(count for _, count in counted) else None


def _holds(span: dict[str, Any], spot: Spot) -> bool:
    start, end = span["start"], span["end"]
    end_column = float("inf") if end["column"] is None else end["column"]
    # At the top level the line decides, since a declaration is counted from its value on.
    start_column = (start["column"] or 0) if spot.needs_call else 0
    return bool((start["line"], start_column) <= (spot.line, spot.column) < (end["line"], end_column))
