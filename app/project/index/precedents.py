"""Which files the project's history changed for tasks like this one."""

import math
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from ...core.errors import SetupError
from ..git_layout import nearest_repository
from ..git_process import git_output
from .words import query_terms, stem_of, title_of

_COMMITS = 300
_RECENT_COMMITS = 50
_MOST_FILES = 20
"""A commit that changes more says nothing about any of them."""
_ANY_TASK = 0.1
"""The weight of the recent commits together, whatever they were for. One with the task's words has 1."""


def chances_of_change(root: Path, task: str) -> dict[str, float]:
    """For each path, the share of the commits that changed it, weighted by how like the task they are."""
    wanted, total = _stems(title_of(task)), _ANY_TASK
    weights: dict[str, float] = defaultdict(float)
    for age, (subject, paths) in enumerate(_commits(root)):
        stems = _stems(subject)
        likeness = (len(wanted & stems) / math.sqrt(len(wanted) * len(stems) or 1)) ** 3
        total += likeness
        for path in paths:
            weights[path] += likeness + (_ANY_TASK / _RECENT_COMMITS if age < _RECENT_COMMITS else 0)
    return {path: weight / total for path, weight in weights.items()}


def _stems(title: str) -> set[str]:
    """The stems of a title's words, without the numbers of issues and versions."""
    return {stem_of(word) for word in query_terms(title) if word.isalpha()}


def _commits(root: Path) -> Iterator[tuple[str, list[str]]]:
    if not nearest_repository(root):
        return
    options = ("--no-merges", "--no-renames", "--no-show-signature", "--relative", "--name-only", "-z")
    with suppress(SetupError):
        log = git_output(root, "log", f"-{_COMMITS}", *options, "--format=%x01%s")
        for commit in log.split("\x01")[1:]:
            subject, _, listed = commit.partition("\0")
            paths = listed.removeprefix("\n").split("\0")[:-1]
            if 0 < len(paths) <= _MOST_FILES:
                yield subject.encode(errors="replace").decode(), paths
