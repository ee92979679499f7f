"""All that a verdict depends on."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from ...project.workspace import FileChange
from ...project.workspace.diffs import opcodes, split_lines
from ...schemas.checks import Problem
from .runs import Checked
from .tampering import renamed, weakenings


@dataclass(frozen=True)
class Facts:
    changes: Sequence[FileChange]
    checked: Sequence[Checked] = ()
    targets: Sequence[str] = ()
    """Tests that failed before and must pass now."""
    related: Sequence[str] = ()
    """Other old failures that may be about the task. While they stay, nothing vouches for it."""
    static_targets: Mapping[str, int] = field(default_factory=dict)
    """The linters and type checkers that the task is about, with how many problems each found before."""
    must_reproduce: bool = False
    """A fault was reported that no test showed."""
    has_dropped_witness: bool = False
    """A test of the task was seen to fail, and was taken out because nothing passed it."""
    expects_changes: bool = True
    """False for a plan of commands only, which is never `passed`."""
    is_users_command: bool = False
    """The user wrote or read the commands, so whatever those change is what they asked for."""
    wants_failing_test: bool = False
    commands: Mapping[str, str] = field(default_factory=dict)
    """Each of the plan's commands, with why it failed, or nothing."""
    replaced_commands: Mapping[str, str] = field(default_factory=dict)
    """The plan's commands that failed, each with the one that then succeeded in its place."""
    forbidden: Sequence[str] = ()
    """Protected files that were changed without leave."""
    taken_back: Sequence[str] = ()
    """Changed files that someone else has put back, as `git stash` does."""
    overwritten: Sequence[str] = ()
    """Those in which someone else has changed the same lines since."""
    untracked: Sequence[str] = ()
    """Files that changed during a command, in a way that the journal does not hold."""
    witness: str = ""
    """The id of the test that was written first, to steer by."""
    tests_in_plan: Sequence[str] = ()
    """The test files whose expectations the plan says must change."""
    tests_to_update: Sequence[str] = ()
    """Those in which the user allows that."""
    renames: Mapping[str, str] = field(default_factory=dict)


def weakened_tests(facts: Facts) -> dict[str, str]:
    return weakenings(
        facts.changes, facts.renames, [test for each in facts.checked for test in each.result.tests]
    )


def wanted_failures(facts: Facts) -> list[str]:
    """New tests that fail, where the task was to write one that does."""
    added = [(test, each.result.tests[test]) for each in facts.checked for test in each.added]
    return [test for test, outcome in added if facts.wants_failing_test and outcome == "failed"]


def vanished_tests(facts: Facts) -> list[str]:
    return [
        test
        for each in facts.checked
        for test in each.comparison.vanished
        if each.result.tests.get(renamed(test, facts.changes, facts.renames), "skipped") == "skipped"
    ]


def problems_in_witness(facts: Facts) -> list[Problem]:
    """What linters newly report in its own lines."""
    added = [
        (change.path, row + 1)
        for change in facts.changes
        if facts.witness.startswith(f"{change.path}::")
        for kind, _, _, first, end in opcodes(
            split_lines(change.before or ""), split_lines(change.after or "")
        )
        if kind != "equal"
        for row in range(first, end)
    ]
    problems = (problem for each in facts.checked for problem in each.comparison.new_problems)
    return [problem for problem in problems if (problem.path, problem.line) in added]


def other_copy(facts: Facts) -> str:
    for each in facts.checked:
        for path, copy in each.result.copies.items():
            return f"the tests import {copy} in place of {path}; install the project as editable"
    return ""
