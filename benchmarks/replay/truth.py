"""What the project's own test command says of a commit and of its wrong versions."""

import hashlib
from dataclasses import replace

from pydantic import BaseModel

from .clone import Clone
from .commits import Commit
from .project import Project, TestRun
from .traps import with_trap
from .wrong import WRONG_MODELS, tests_only

CACHE_FOLDER = "replay-truth"
FAILURE_LENGTH = 600
HANG_FACTOR, LEAST_HANG_SECONDS = 10, 30
"""A wrong version may loop for ever. It is rejected after this many times the right one's time."""


class Truth(BaseModel):
    failure: str | None = None
    """The end of the output, if the commit's own tests fail. Such a commit is left out."""
    proving: list[str] = []
    """Tests that pass after the commit, and fail or do not build without its code change."""
    rejected: dict[str, bool] = {}
    """For each wrong model that has a version of this commit, whether the tests fail on it."""
    never_run: list[str] = []
    """Changed source files that no test runs."""


def truth_of(clone: Clone, project: Project, commit: Commit) -> Truth:
    """Cached beside the clones, until the test command or a wrong version changes."""
    versions = [make(commit) for make in WRONG_MODELS.values()]
    inputs = repr([project.test, project.passed.pattern, project.failed.pattern, versions])
    digest = hashlib.sha256(inputs.encode()).hexdigest()[:8]
    file = clone.folder.with_name(CACHE_FOLDER) / f"{clone.folder.name}-{commit.id}-{digest}.json"
    if file.exists():
        return Truth.model_validate_json(file.read_bytes())
    truth = _find_truth(clone, project, commit)
    file.parent.mkdir(exist_ok=True)
    file.write_text(truth.model_dump_json(), "utf-8")
    return truth


def _find_truth(clone: Clone, project: Project, commit: Commit) -> Truth:
    clone.reset(commit.id)
    after = project.run_tests(clone.folder)
    if not after.ok:
        return Truth(failure=after.output[-FAILURE_LENGTH:])

    def run(version: Commit) -> TestRun:
        clone.reset(f"{commit.id}^")
        clone.write(version.files)
        return project.run_tests(clone.folder, max(LEAST_HANG_SECONDS, HANG_FACTOR * after.seconds))

    wrong = {name: run(version) for name, make in WRONG_MODELS.items() if (version := make(commit))}
    truth = Truth(rejected={name: not each.ok for name, each in wrong.items()})
    if commit.sources:
        before = wrong["tests-only"] if tests_only(commit) else run(replace(commit, files={}))
        truth.proving = _proving(before, after)
    for path in commit.sources:
        text = commit.files[path]
        trapped = text and with_trap(path, text)
        if trapped and run(replace(commit, files=commit.files | {path: trapped})).ok:
            truth.never_run.append(path)
    return truth


def _proving(before: TestRun, after: TestRun) -> list[str]:
    if before.ok:
        return []
    return sorted(after.passed & before.failed or after.passed - before.passed)
