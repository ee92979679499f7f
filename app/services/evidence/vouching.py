"""Whether passing tests vouch for each changed source file."""

import re
from collections.abc import Sequence
from itertools import groupby
from pathlib import PurePosixPath

from ...core.secrets import is_source
from ...core.tokens import listed
from ...project.checks import changed_spots
from ...project.checks.related import module_name, subject_of
from ...project.ignore import is_test_path
from ...project.syntax import definitions, language_of
from ...project.workspace import FileChange
from ...schemas.checks import FileCoverage
from .facts import Facts

_DOCS_OR_CONFIG = re.compile(
    r"^docs?/|(^|/)(docs?/conf\.py|setup\.py|noxfile\.py|[^/]+\.conf(ig)?\.[cm]?[jt]s|\.\w+rc\.[cm]?js)$"
)


def unvouched(facts: Facts, proved_by: Sequence[str]) -> str:
    """Empty if `passed` may stand. Otherwise a clause for "Changed, but ..." that names the files."""
    changes = [change for change in facts.changes if not is_test_path(change.path)]
    coverage = _coverage(facts)
    code = [change for change in changes if _has_changed_code(change)]
    if not code:
        is_tried = proved_by or any(each.ran for each in coverage.values())
        paths = [change.path for change in changes]
        return "" if is_tried or not paths else f"no test vouches for the change to {listed(paths)}"
    missed = [change.path for change in code if change.path in coverage and not coverage[change.path].ran]
    unseen = [change for change in code if change.path not in coverage]
    unproved = [change.path for change in _unproved(facts, code, unseen, proved_by)]
    clauses = [f"no passing test ran the changed code of {listed(missed, 10)}"] if missed else []
    clauses += [f"no test is known to run the changed code of {listed(unproved, 10)}"] if unproved else []
    return ", and ".join(clauses)


def missed_lines(facts: Facts) -> list[str]:
    """For "Not checked": the changed lines that no passing test ran."""
    return [
        f"{path}:{_as_ranges(each.missed)}, which no passing test ran"
        for path, each in _coverage(facts).items()
        if each.missed and not _DOCS_OR_CONFIG.search(path)
    ]


def _coverage(facts: Facts) -> dict[str, FileCoverage]:
    """What any check's tests ran has run."""
    merged: dict[str, FileCoverage] = {}
    for checked in (each for each in facts.checked if each.comparison.passing):
        for path, new in checked.result.coverage.items():
            old = merged.get(path, new)
            missed = [line for line in old.missed if line in new.missed]
            merged[path] = FileCoverage(ran=old.ran or new.ran, missed=missed)
    return merged


def _has_changed_code(change: FileChange) -> bool:
    if change.after is None or _DOCS_OR_CONFIG.search(change.path):
        return False
    return bool(changed_spots(change)) if language_of(change.path) else is_source(change.path)


def _unproved(
    facts: Facts, code: list[FileChange], unseen: list[FileChange], proved_by: Sequence[str]
) -> list[FileChange]:
    """The files of unknown coverage that no proving test leads to.

    A test leads to the file that it is named after, and to changed definitions that it names.
    Their code leads on to other changed definitions in the same way.
    """
    if not proved_by or not unseen:
        return unseen
    if len(code) == 1:  # Without this file's change, the test fails.
        return []
    ids = " ".join(proved_by)
    subjects = _words(ids) | {subject_of(test.partition("::")[0]) for test in proved_by}
    subjects |= {subject_of(word) for word in subjects}
    named = _words(ids).union(*(_new_words(each) for each in facts.changes if is_test_path(each.path)))
    left = {change.path: (change, _changed_definitions(change)) for change in code}
    while reached := [
        path for path, (_, changed) in left.items() if _is_named(path, subjects) or changed.keys() & named
    ]:
        for path in reached:
            change, changed = left.pop(path)
            named |= _new_words(change).union(*map(_words, changed.values()))
    return [change for change in unseen if change.path in left]


def _is_named(path: str, subjects: set[str]) -> bool:
    return module_name(path) in subjects or PurePosixPath(path).stem in subjects - {"lib", "index", "mod"}


def _changed_definitions(change: FileChange) -> dict[str, str]:
    """The code of each changed function and type by its name, and the names of changed constants."""
    text, spots = change.parts[1], changed_spots(change)
    found = {
        each.short_name: each.code_in(text)
        for each in definitions(change.path, text)
        if any(each.start_line <= spot.line <= each.end_line for spot in spots)
    }
    lines = text.split("\n")
    outer = (lines[spot.line - 1] for spot in spots if spot.line and not spot.needs_call)
    constants = (re.search(r"(\w+)\s*(:[^=]*)?=", line) for line in outer)
    return {match[1]: "" for match in constants if match} | found


def _new_words(change: FileChange) -> set[str]:
    before, after = change.parts
    added = set(after.splitlines()) - set(before.splitlines())
    return _words("\n".join(added))


def _words(text: str) -> set[str]:
    return set(re.findall(r"\w+", text))


def _as_ranges(lines: Sequence[int]) -> str:
    runs = ([line for _, line in run] for _, run in groupby(enumerate(lines), lambda each: each[1] - each[0]))
    return listed([f"{run[0]}-{run[-1]}" if run[1:] else str(run[0]) for run in runs], 8)
