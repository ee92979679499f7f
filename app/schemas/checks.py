"""A project's checks and their results. They are kept as JSON in the graph's state."""

from collections import Counter
from typing import Literal

from pydantic import BaseModel

# Before Python 3.12, Pydantic makes a schema of no other TypedDict, and LangGraph's server needs one.
from typing_extensions import TypedDict

CheckKind = Literal["test", "lint", "type"]
Outcome = Literal["passed", "failed", "error", "skipped"]


class Ran(TypedDict):
    """One of the model's commands, or its call of an added tool."""

    command: str
    acts: bool
    """False if it only reads, or only runs the project's checks."""
    failure: str
    """The end of its output, if it failed."""


class Check(BaseModel, frozen=True):
    kind: CheckKind
    command: str
    """As shown to the user. When it runs, the runner is asked for a report, and lint steps are left out."""
    folder: str = "."
    trusted: bool = False
    """Given by the `test_command` setting, so nobody is asked about it."""
    sandbox: bool = True
    environment: str | None = None
    """The virtual environment that it keeps for a whole run; empty for none. With None it is looked up."""

    def label(self) -> str:
        return self.command if self.folder == "." else f"{self.command} (in {self.folder})"


class Problem(BaseModel, frozen=True):
    """One finding of a linter or type checker."""

    path: str
    line: int
    message: str

    def __str__(self) -> str:
        return f"{self.path}:{self.line}: {self.message}" if self.path else self.message


class FileCoverage(BaseModel):
    """What a test run did with the change to one file."""

    ran: bool
    """Whether passing tests ran the changed code, or read the file if it is not code."""
    missed: list[int] = []
    """The changed lines that no passing test ran."""


class CheckResult(BaseModel):
    check: Check
    ok: bool
    """The check ran to its end and nothing failed. Only `passed` says whether a test vouches for the code."""
    tests: dict[str, Outcome] = {}
    """By id. A file that does not load, or a command that fails as a whole, has an entry of its own."""
    failures: dict[str, str] = {}
    problems: list[Problem] = []
    output: str = ""
    exit_code: int | None = None
    seconds: float = 0
    hung_seconds: float = 0
    """The part of `seconds` that was spent in tests which had to be stopped."""
    peak_memory: int = 0
    timed_out: bool = False
    could_not_run: str = ""
    """The cause, when it lies outside the project's code. Such a result is no reason to edit."""
    blocked: bool = False
    """Every failure looks like the sandbox's doing: offer to run the check without it."""
    needs: list[str] = []
    """The hosts and local ports that the sandbox kept from a failed run, and that the user can allow."""
    blocked_note: str = ""
    """What the sandbox kept from a failed run, for the model."""
    servers: list[int] = []
    """The ports of the background servers that were up while the tests ran."""
    partial: bool = False
    """Only some of the tests ran: those that `only` names."""
    only: list[str] = []
    itemised: bool = True
    """False when the runner is unknown, so that there is no result for each test."""
    complaints: list[str] = []
    """What a failed run said of itself beside its tests, such as an unmet coverage floor."""
    old_complaint: str = ""
    """Why the run failed although every test passed, if nothing shows that the change is the cause."""
    coverage: dict[str, FileCoverage] = {}
    """For each changed file of which the run can tell."""
    copies: dict[str, str] = {}
    """Changed files that the tests did not load, each with the other copy that Python finds."""

    @property
    def passed(self) -> list[str]:
        return [test for test, outcome in self.tests.items() if outcome == "passed"]

    @property
    def failing(self) -> list[str]:
        return [test for test, outcome in self.tests.items() if outcome in ("failed", "error")]

    def summary(self) -> str:
        if self.could_not_run:
            return f"could not run: {self.could_not_run}"
        if self.check.kind != "test":
            return _count(len(self.problems), "problem") if self.problems else "no problems"
        if not self.itemised and not self.timed_out:
            return f"exit code {self.exit_code}; {self._exit_code_meaning()}"
        counts = Counter(self.tests.values())
        parts = [f"{counts[word]} {word}" for word in ("passed", "failed", "skipped") if counts[word]]
        parts += [_count(counts["error"], "error")] if counts["error"] else []
        parts += ["timed out"] if self.timed_out else []
        return ", ".join(parts) or "no tests ran, which proves nothing"

    def _exit_code_meaning(self) -> str:
        if self.ok and not self.passed:
            return "nothing shows that a test ran, so it proves nothing"
        return "single tests cannot be told apart"

    def failure_text(self, limit: int = 1200, only: list[str] | None = None) -> str:
        """What failed, for a model, in at most `limit` characters. `only` picks tests by id."""
        entries = [self.blocked_note] if self.blocked_note else []
        if self.could_not_run:
            return _fit([self.summary(), *entries], limit)
        entries += [str(problem) for problem in self.problems]
        seen: set[str] = set()
        for test, message in self.failures.items():
            if (only is None or test in only) and message not in seen:
                seen.add(message)
                entries.append(f"FAILED {test}\n{message}")
        return _fit(entries, limit)


class Comparison(BaseModel):
    """Test ids, by what a change did to them."""

    fixed: list[str] = []
    broken: list[str] = []
    """Failing now, and not before: new tests that fail are among them."""
    still_failing: list[str] = []
    passing: list[str] = []
    """Every test that passes now and is not flaky. Only these vouch for the change."""
    vanished: list[str] = []
    """Ran before; skipped or missing now."""
    flaky: list[str] = []
    new_problems: list[Problem] = []


def _count(number: int, noun: str) -> str:
    return f"{number} {noun}" + ("" if number == 1 else "s")


def _cut(text: str, limit: int) -> str:
    """The first line and the end: a failure names its test first and its cause last."""
    if len(text) <= limit:
        return text
    head = text.partition("\n")[0][: limit // 3] + "\n...\n"
    return (head + text[len(text) - max(limit - len(head), 0) :])[:limit]


def _fit(entries: list[str], limit: int) -> str:
    whole = "\n".join(entries)
    if len(whole) <= limit or len(entries) == 1:
        return _cut(whole, limit)
    room = max(limit - len(f"\n({len(entries)} more)"), 0)
    text, shown = _cut(entries[0], room), 1
    while len(text) + 1 + len(entries[shown]) <= room:
        text, shown = f"{text}\n{entries[shown]}", shown + 1
    return f"{text}\n({len(entries) - shown} more)"[:limit]
