"""One adapter for each test runner whose results we can read test by test."""

from . import bun, go, java, mocha, node, python, rust
from .job import Job, Runner
from .scripts import enter_runner
from .unknown import DJANGO, UNKNOWN

_RUNNERS = {
    "pytest": python.PYTEST,
    "unittest": python.UNITTEST,
    "django": DJANGO,
    "node": node.NODE_TEST,
    "jest": node.JEST,
    "vitest": node.VITEST,
    "mocha": mocha.MOCHA,
    "bun": bun.BUN,
    "go": go.GO,
    "cargo": rust.CARGO,
    "maven": java.MAVEN,
    "gradle": java.GRADLE,
}


def runner_for(job: Job) -> Runner:
    """A script or chain around the runner is replaced, in `job`, by the runner's own call."""
    name = enter_runner(job, job.stage) if job.stage else None
    return _RUNNERS[name] if name else UNKNOWN
