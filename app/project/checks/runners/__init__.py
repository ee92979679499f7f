"""One adapter for each test runner whose results we can read test by test."""

import re

from ...shell import system
from . import go, java, node, python, rust
from .job import Job, Runner
from .scripts import package_script
from .unknown import DJANGO, UNKNOWN

_RUNNERS = (
    (r"((uv|poetry|pipenv|pdm) run )?((python[\d.]*|py)( -[BuE])* -m )?py\.?test", python.PYTEST),
    (r"((uv|poetry|pipenv|pdm) run )?(python[\d.]*|py)( -[Bu])* -m unittest", python.UNITTEST),
    (r"((uv|poetry|pipenv|pdm) run )?(python[\d.]*|py)( -[Bu])* \S*manage\.py test", DJANGO),
    (r"(node|tsx)( \S+)* --test", node.NODE_TEST),
    (r"(npx |(pnpm|yarn)( exec)? |node (--\S+ )*\S*)?jest(\.js)?", node.JEST),
    (r"(npx |(pnpm|yarn)( exec)? )?vitest", node.VITEST),
    (r"go test", go.GO),
    (r"cargo( \+\S+)? test", rust.CARGO),
    (r"mvnw?", java.MAVEN),
    (r"gradlew?", java.GRADLE),
)


def runner_for(job: Job) -> Runner:
    """A package script that only calls a known runner is replaced, in `job`, by that call."""
    script = package_script(job)
    for words in (job.words, script):
        line = " ".join([system.program_name(words[0]), *words[1:]]) if words else ""
        for pattern, runner in _RUNNERS:
            if re.match(f"({pattern})( |$)", line):
                job.words = words
                return runner
    return UNKNOWN
