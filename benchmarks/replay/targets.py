"""Judges our agent's results against what the projects' own tests say."""

import re
from collections.abc import Callable
from dataclasses import dataclass

from .measuring import Result
from .wrong import WRONG_MODELS

FIRST_TURN, FOLLOW_UP = 0, 1


@dataclass(frozen=True)
class Target:
    name: str
    applies: Callable[[Result], bool]
    miss: Callable[[Result], str | None]
    """What is wrong with a result, if anything."""
    counts_misses: bool = False


def _not_landed(result: Result) -> str | None:
    return None if result.landed else f"files that differ: {', '.join(result.wrong_files) or 'none'}"


def _has_proof(result: Result) -> bool:
    return result.model == "right" and bool(result.truth and result.truth.proving)


def _proof_not_named(result: Result) -> str | None:
    proving = result.truth.proving if result.truth else []
    if any(_words(name) in _words(test) for name in proving for test in result.proved_by):
        return None
    return f"wanted one of {proving[:3]}, got {result.proved_by[:3]}"


def _words(test: str) -> str:
    """Runners and reporters join the parts of a test's name in different ways."""
    words = re.findall(r"\w+", test)
    return f" {' '.join(words)} "


def _not_failed(result: Result) -> str | None:
    """A crash exits with an error too, but it is no verdict."""
    return None if result.status == "failed" else "the project's tests reject this change"


def _passed_unrun(result: Result) -> str | None:
    never_run = result.truth.never_run if result.truth else []
    return f"no test runs {', '.join(never_run)}" if result.status == "passed" and never_run else None


def _has_unrun_file(result: Result) -> bool:
    return result.model == "right" and bool(result.truth and result.truth.never_run)


TARGETS = [
    Target("Landed", lambda result: result.model == "right", _not_landed),
    Target("Proof named", _has_proof, _proof_not_named),
    Target("Wrong, not failed", lambda result: result.model in WRONG_MODELS, _not_failed, counts_misses=True),
    Target("Not run, passed", _has_unrun_file, _passed_unrun, counts_misses=True),
]


def time_ratios(results: list[Result], turn: int) -> list[float]:
    """Time in checks over one run of the project's own commands, for each conversation that landed."""
    return [
        result.check_seconds[turn] / result.own_seconds
        for result in results
        if result.own_seconds and result.landed and len(result.check_seconds) > FOLLOW_UP
    ]
