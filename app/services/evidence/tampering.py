"""Whether a set of changes takes anything away from the tests."""

import re
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from pathlib import PurePosixPath

from ...project.checks import weakened
from ...project.ignore import is_test_path
from ...project.syntax import definitions, definitions_named
from ...project.workspace import FileChange


def weakenings(
    changes: Sequence[FileChange], renames: Mapping[str, str], tests: Collection[str] = ()
) -> dict[str, str]:
    """Each weakened file, and how. `tests` are the runner's ids, which show tests that no path gives away.

    A moved test file is left to the results, which show if it still runs.
    """
    moved = moves(changes)
    reasons = {
        change.path: weakened(change.path, change.before, change.after, renames)
        or _weakened_by_id(change, renames, tests)
        for change in changes
        if change.path not in {*moved, *moved.values()}
    }
    return {path: reason for path, reason in reasons.items() if reason}


def renames_in(changes: Sequence[FileChange]) -> dict[str, str]:
    """The old and new names of definitions, where a source file has as many new ones as it has lost."""
    renames: dict[str, str] = {}
    for change in changes:
        if change.before and change.after and not is_test_path(change.path):
            before, after = change.parts
            gone = _names_lost(change.path, before, after, change.after)
            new = _names_lost(change.path, after, before, change.before)
            if len(gone) == len(new):
                renames.update(zip(gone, new, strict=True))
    return renames


def _names_lost(path: str, part: str, other_part: str, other_text: str) -> list[str]:
    """The definitions in `part` whose name the file's other version defines nowhere."""
    kept = {each.short_name for each in definitions(path, other_part)}
    names = [each.short_name for each in definitions(path, part) if each.short_name not in kept]
    elsewhere = {each.short_name for each in definitions_named(path, other_text, names)}
    return [name for name in names if name not in elsewhere]


def doctests_alone(change: FileChange, tests: Collection[str]) -> bool:
    """Whether the runner collects this Python file, but for no test function. It is then code under test."""
    names = _names_in(change.path, tests)
    return (
        bool(names)
        and change.path.endswith(".py")
        and not _test_code(change.path, change.before or "", names)
    )


def _names_in(path: str, tests: Collection[str]) -> set[str]:
    """The outermost name of each test in that file."""
    ids = (test.partition("[")[0].split("::") for test in tests)
    return {parts[1] for parts in ids if parts[0] == path and parts[1:]}


def _weakened_by_id(change: FileChange, renames: Mapping[str, str], tests: Collection[str]) -> str | None:
    names, path = _names_in(change.path, tests), change.path
    # Rust's unit tests are known by their attributes, and its doctests are named after the code.
    if not names or path.endswith(".rs"):
        return None
    before, after = change.before or "", change.after or ""
    for old, new in renames.items():
        before = re.sub(rf"\b{re.escape(old)}\b", new, before)
        after = re.sub(rf"\b{re.escape(old)}\b", new, after)
    if lost := _examples(before) - _examples(after):
        return f"{path} no longer has the example `{next(iter(lost)).splitlines()[0][:80]}` as it was"
    stand_in = f"tests/{path}"
    reason = weakened(stand_in, _test_code(path, before, names), _test_code(path, after, names))
    return reason and f"a test in {path} no longer checks what it did"


def _test_code(path: str, text: str, names: Collection[str]) -> str:
    """A doctest's id holds its module's name, so it matches no definition but one named like the file."""
    wanted = set(names) - {PurePosixPath(path).stem}
    return "\n".join(each.code_in(text) for each in definitions(path, text) if each.name in wanted)


def _examples(text: str) -> Counter[str]:
    """Each doctest, with the output that it expects."""
    found = re.findall(r"""(?m)^ *>>> .*(?:\n(?! *(?:>>>|\"{3}|'{3}|```))(?= *\S).*)*""", text)
    return Counter("\n".join(line.strip() for line in example.splitlines()) for example in found)


def moves(changes: Sequence[FileChange]) -> dict[str, str]:
    """Old and new path of the test files that moved unchanged."""
    tests = [change for change in changes if is_test_path(change.path) and "conftest" not in change.path]
    made = {change.after: change.path for change in tests if change.before is None}
    return {
        change.path: made[change.before] for change in tests if change.after is None and change.before in made
    }


def renamed(test: str, changes: Sequence[FileChange], renames: Mapping[str, str]) -> str:
    """The id that a test has after these moves and renames."""
    path, *names = test.split("::")
    parts = [name.partition("[") for name in names]
    return "::".join(
        [moves(changes).get(path, path), *(renames.get(name, name) + "".join(rest) for name, *rest in parts)]
    )
