"""One adapter for each test runner whose results we can read test by test."""

from . import bun, go, java, mocha, node, python, rust
from .job import Job, Runner
from .scripts import enter_runner, stage_of
from .unknown import DJANGO, UNKNOWN, UNKNOWN_STEP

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
    stage = stage_of(job)
    if stage is None:
        return UNKNOWN
    name = enter_runner(job, stage)
    return _RUNNERS[name] if name else UNKNOWN_STEP
