"""How much time and memory a run of the tests gets."""

from dataclasses import dataclass

from ...core.models.window import system_memory
from ...core.settings import Settings
from ...schemas.checks import CheckResult

FACTOR = 3
MIN_SECONDS = 8.0
MIN_MEMORY = 2**30
TEST_SECONDS = 30.0
"""The timeout of one test, while nothing is known about the suite."""
SILENCE_SECONDS = 120.0


@dataclass(frozen=True)
class Limits:
    seconds: float
    test_seconds: float
    """How long one test may take, where the runner can enforce that."""
    silence: float | None
    memory: int

    @property
    def package_seconds(self) -> float:
        """How long the tests of one Go package may take together, without the time to compile them."""
        return self.silence or self.test_seconds


def first_run_limits(settings: Settings) -> Limits:
    """Setting `check_timeout` says that the suite is slow, and lifts the guesses at what a hang is."""
    seconds, memory = settings.check_timeout, system_memory() // 2
    if "check_timeout" in settings.model_fields_set:
        return Limits(seconds, seconds, None, memory)
    return Limits(seconds, TEST_SECONDS, SILENCE_SECONDS, memory)


def limits_after(baseline: CheckResult | None, only: list[str], settings: Settings) -> Limits:
    first = first_run_limits(settings)
    if baseline is None or not _is_yardstick(baseline, only):
        return first
    seconds = min(max(MIN_SECONDS, FACTOR * (baseline.seconds - baseline.hung_seconds)), first.seconds)
    memory = min(max(MIN_MEMORY, FACTOR * baseline.peak_memory), first.memory)
    # Tests that hung before may hang again, and the others must still get their turn.
    return Limits(seconds + baseline.hung_seconds, seconds, None, memory)


def _is_yardstick(baseline: CheckResult, only: list[str]) -> bool:
    """A baseline that skipped most of the work, as after a compile error, says nothing about its length."""
    covers = not baseline.partial or bool(only and set(only) <= {*baseline.only, *baseline.tests})
    loaded = all("::" in test or outcome != "error" for test, outcome in baseline.tests.items())
    ran = bool(baseline.tests) or not baseline.itemised
    return covers and loaded and ran and not baseline.could_not_run
