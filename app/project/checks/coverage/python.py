"""coverage.py, started inside each of the run's Python processes by the probe `mini_cursor_coverage`."""

import json
import os
import shutil
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from importlib.util import find_spec
from pathlib import Path

from ....core.storage import read_records
from ...shell.environment import private_cache
from ..runners.job import Job, Report
from ..runners.python import has_events
from .answers import Answer, Changed, Reader
from .spots import Spot


@dataclass
class _Lines:
    """The lines of one file that ran. Line 0 stands for loading or reading it."""

    passing: set[int] = field(default_factory=set)
    failing: set[int] = field(default_factory=set)
    outside_tests: set[int] = field(default_factory=set)
    doubtful: set[int] = field(default_factory=set)
    """First run by a failing test, under a tool that reports no line twice."""
    is_complete: bool = True

    def answer(self, spot: Spot) -> bool | None:
        own = set(range(spot.line, spot.last_line + 1))
        if own & self.passing or (spot.line == 0 and self.passing):
            return True
        # What runs as a file loads serves every test, unless the file's only users are tests that fail.
        if own & self.outside_tests and not spot.shares_line and (self.passing or not self.failing):
            return True
        return False if self.is_complete and not own & self.doubtful else None


def measure(job: Job, changed: Changed) -> Reader:
    folder, probes = job.scratch / "python-coverage", job.scratch / "probes"
    folder.mkdir()
    probes.mkdir(exist_ok=True)
    shutil.copy(Path(__file__).parents[1] / "probes" / "sitecustomize.py", probes)
    paths = {os.path.realpath(job.root / path): path for path in changed}
    files = {file: [spot.line for spot in changed[path]] for file, path in paths.items()}
    library = _library(job) if any(path.endswith(".py") for path in changed) else ""
    (folder / "settings.json").write_text(json.dumps({"library": library, "files": files}))
    job.variables["IN_MINI_CURSOR_COVERAGE"] = str(folder / "settings.json")
    return partial(_read, job, folder, paths)


def _library(job: Job) -> str:
    """A folder with our coverage.py and no other package, where the sandbox can read it."""
    spec = find_spec("coverage")
    if not spec or not spec.origin:
        return ""
    package = Path(spec.origin)
    library = private_cache(job.root) / f"coverage-{package.stat().st_mtime_ns}"
    if not library.exists():
        draft = job.scratch / "library"
        shutil.copytree(package.parent, draft / "coverage", ignore=shutil.ignore_patterns("__pycache__"))
        with suppress(OSError):  # Another run was quicker.
            draft.rename(library)
    return str(library)


def _read(job: Job, folder: Path, paths: dict[str, str], report: Report) -> dict[str, Answer]:
    records = [record for file in folder.glob("*.jsonl") for record in read_records(file)]
    failed = {record["failed"] for record in records if "failed" in record}
    killed = {record.get("began") for record in records} - {record.get("ended") for record in records}
    gaps = {record.get("file") for record in records if "incomplete" in record}
    found: dict[str, _Lines] = defaultdict(_Lines)
    for record in records:
        for file, numbers in record.get("lines", {}).items():
            lines = found[file]
            if record["test"] in failed:
                lines.failing.update(numbers)
                lines.doubtful.update(numbers if record.get("first_only") else ())
            elif record["test"]:
                lines.passing.update(numbers)
            elif report.failures and any(word.startswith("--parallel") for word in job.words):
                lines.doubtful.update(numbers)  # Django's workers do not say which test they run.
            else:
                lines.outside_tests.update(numbers)
    # Unless a runner of ours reported, a file may have run in a process that we never saw.
    has_reported = has_events(job) and "IN_MINI_CURSOR_REPORT" in job.variables
    seen = [file for file in paths if has_reported or file in found]
    for file in seen:
        found[file].is_complete = not (killed - {None} or gaps & {None, file})
    return {paths[file]: found[file].answer for file in seen}
