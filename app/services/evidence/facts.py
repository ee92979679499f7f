"""All that a verdict depends on."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from ...project.checks import function_of
from ...project.ignore import is_test_path
from ...project.workspace import FileChange
from ...schemas.checks import Ran
from ...schemas.plan import ExecutionPlan
from .edited_tests import changed_file_of
from .runs import Checked
from .tampering import renamed, weakenings


@dataclass(frozen=True)
class Facts:
    changes: Sequence[FileChange]
    checked: Sequence[Checked] = ()
    targets: Sequence[str] = ()
    """Tests that failed before and must pass now."""
    is_bug: bool = False
    """A fault was reported, so only a test that failed before can show that it is gone."""
    ran: Sequence[Ran] = ()
    """The commands and added tools that ran after approval, in order."""
    plan: ExecutionPlan = field(default_factory=lambda: ExecutionPlan(objective=""))
    expects_changes: bool = True
    """False for work by commands alone, which is never `passed`."""
    is_users_command: bool = False
    """A person read the commands, so whatever those change is what the user asked for."""
    request: str = ""
    new_tests_may_fail: bool = True
    """False once it is known that the user did not ask for failing tests."""
    by_person: bool = False
    """A person approved the plan, and not `--yes`."""
    from_git: Sequence[str] | None = None
    """The files that the run's commits, merges and checkouts changed. None if it made none."""
    forbidden: Sequence[str] = ()
    """Protected files that were changed without leave."""
    taken_back: Sequence[str] = ()
    """Changed files that someone else has put back, as `git stash` does."""
    overwritten: Sequence[str] = ()
    """Changed files in which someone else has since changed the same lines."""
    untracked: Sequence[str] = ()
    """Files that changed during a command, in a way that the journal does not hold."""
    tests_to_update: Sequence[str] = ()
    """The test files whose expectations the user has allowed to change."""
    renames: Mapping[str, str] = field(default_factory=dict)

    @property
    def has_worked(self) -> bool:
        """Looking around is no work, and nor is trying code out for a plan that was to change files."""
        return bool(self.changes) or (not self.expects_changes and any(each["acts"] for each in self.ran))


def weakened_tests(facts: Facts) -> dict[str, str]:
    return weakenings(
        facts.changes, facts.renames, [test for each in facts.checked for test in each.result.tests]
    )


def wanted_failures(facts: Facts) -> list[str]:
    """New tests that fail, where only tests were planned and written. They may show a fault on purpose."""
    paths = [*facts.plan.files_to_change, *(change.path for change in facts.changes)]
    if not facts.new_tests_may_fail or not all(map(is_test_path, paths)):
        return []
    return [test for each in facts.checked for test in each.added if each.result.tests[test] == "failed"]


def failed_command(facts: Facts) -> Ran | None:
    """The last command that matters, if it failed. An earlier failure may have been mended since.

    Once all of the plan's commands have succeeded, the failure of another takes nothing away.
    """
    outcomes = {each["command"]: each["failure"] for each in facts.ran}
    if (
        facts.plan.commands
        and not commands_not_run(facts)
        and not any(map(outcomes.get, facts.plan.commands))
    ):
        return None
    deeds = [each for each in facts.ran if each["acts"] or each["command"] in facts.plan.commands]
    last = (deeds or list(facts.ran))[-1:]
    return next((each for each in last if each["failure"]), None)


def commands_not_run(facts: Facts) -> list[str]:
    ran = {each["command"] for each in facts.ran}
    return [command for command in facts.plan.commands if command not in ran]


def vanished_tests(facts: Facts) -> list[str]:
    """A case's id holds its values, which may vary. So a new case of a test stands for one that is gone."""
    vanished = []
    for each in facts.checked:
        new_cases = Counter(function_of(test) for test in each.added if each.result.tests[test] != "skipped")
        for test in each.comparison.vanished:
            now = renamed(test, facts.changes, facts.renames)
            if now not in each.result.tests and new_cases[function_of(now)]:
                new_cases[function_of(now)] -= 1
            elif each.result.tests.get(now, "skipped") == "skipped" or not each.result.itemised:
                vanished.append(test)
    return vanished


def may_vanish(facts: Facts, test: str) -> bool:
    home = changed_file_of(test, facts.changes)
    return home is not None and home.path in (*facts.tests_to_update, *(facts.from_git or ()))


def dropped_tests(facts: Facts) -> list[str]:
    """The vanished tests whose loss is surely the change's doing, and that nobody allowed.

    Fewer cases of a test, or fewer examples in a source file, may follow from a feature's removal.
    """
    outcomes = {test: outcome for each in facts.checked for test, outcome in each.result.tests.items()}
    places = {test.partition("::")[0] for test in outcomes}
    failed_before = {test for each in facts.checked for test in each.lost_failures}
    dropped = []
    for test in vanished_tests(facts):
        home = changed_file_of(test, facts.changes)
        is_example = test.endswith("(doctest)") or bool(home and not is_test_path(home.path))
        # The file is as it was and still runs, or the test in it still has other cases.
        is_case = test.partition("::")[0] in places if home is None else function_of(test) != test
        is_evaded = test in outcomes or test in failed_before
        if not may_vanish(facts, test) and (is_evaded or not (is_case or is_example)):
            dropped.append(test)
    return dropped


def bent_support(facts: Facts) -> list[str]:
    """The fixtures and helpers whose edit, and not a fix, makes a failing test pass."""
    bent = []
    for each in facts.checked:
        if set(each.fail_with_original_fixtures) & {*each.comparison.fixed, *facts.targets}:
            bent += each.support or []
    is_approved = facts.by_person and set(bent) <= set(facts.plan.files_to_change)
    return [] if is_approved else bent


def other_copy(facts: Facts) -> str:
    for each in facts.checked:
        for path, copy in each.result.copies.items():
            return f"the tests import {copy} in place of {path}; install the project as editable"
    return ""
