"""What every coverage tool's report is turned into."""

from collections.abc import Callable, Mapping, Sequence

from ..runners.job import Report
from .spots import Spot

Changed = Mapping[str, Sequence[Spot]]
"""The changed files, each with its spots. A file that is not code has the one spot `LOADING`."""
Answer = Callable[[Spot], bool | None]
"""Whether passing tests ran a spot of one file; None if the tool cannot tell."""
Reader = Callable[[Report], dict[str, Answer]]
"""Called after the run. Leaves out the files of which the tool knows nothing."""


def nothing(report: Report) -> dict[str, Answer]:
    return {}


def unless_tests_failed(answer: Answer, report: Report) -> Answer:
    """Turns "it ran" into "unknown" if a test failed. The tool does not say which test ran a line."""
    if not report.failures:
        return answer
    return lambda spot: False if answer(spot) is False else None
