"""Puts a draft into its test file and runs it, to see whether it is a witness."""

from collections.abc import Sequence

from ...core.errors import ToolError
from ...core.settings import Settings
from ...core.tokens import listed
from ...project.checks import run_check
from ...project.workspace import edits
from ...schemas.checks import CheckResult
from .drafting import Draft
from .reasons import read_failure, why_not
from .record import Witness
from .scaffold import Scaffold


class FilesChanged(ToolError):
    """By the draft, or by the user. Nothing more is written until they have been read again."""


class Passes(ToolError):
    """The draft is true of the code as it is."""


def try_draft(scaffold: Scaffold, draft: Draft, before: CheckResult, settings: Settings) -> Witness:
    """Leaves the witness on disk. Raises ToolError, with the reason, if the draft is none."""
    try:
        witness = _shortest(scaffold, draft["body"], before, settings)
    except Passes:
        if not draft["open_ended"]:
            raise
        return _run(scaffold, draft["open_ended"], before, settings)[0]
    return witness.model_copy(update={"is_stated": draft["is_stated"]})


def _shortest(scaffold: Scaffold, body: Sequence[str], before: CheckResult, settings: Settings) -> Witness:
    """It ends at its first failure. Its earlier assertions go, since they often state the fault as right."""
    witness, index = _run(scaffold, body, before, settings)
    if read_failure(witness.failure, scaffold.path, scaffold.workspace.root).missing:
        return witness  # What does not exist has no fault to state, and one case would prove little of it.
    setup = [each for each in body[:index] if not each.startswith(("assert", "expect("))]
    if [*setup, body[index]] == list(body):
        return witness
    try:
        return _run(scaffold, [*setup, body[index]], before, settings)[0]
    except FilesChanged:
        raise
    except ToolError:  # An assertion may have had an effect that the last one needs.
        return _run(scaffold, body[: index + 1], before, settings)[0]


def try_again(scaffold: Scaffold, draft: Draft, before: CheckResult, settings: Settings) -> Witness:
    """After a change. Leaves the test on disk. Its `failure` is empty if it passes now."""
    witness, _ = _outcome(scaffold, draft["body"], before, settings)
    return witness.model_copy(update={"is_stated": draft["is_stated"]})


def _run(
    scaffold: Scaffold, body: Sequence[str], before: CheckResult, settings: Settings
) -> tuple[Witness, int]:
    """With the index of the statement that failed."""
    witness, text = _outcome(scaffold, body, before, settings)
    if not witness.failure:
        raise Passes("it passes on the code as it is")
    failure = read_failure(witness.failure, scaffold.path, scaffold.workspace.root)
    index = _statement_at(text, body, failure.line)
    if reason := why_not(failure, body[index], scaffold.task):
        raise ToolError(reason)
    return witness, index


def _outcome(
    scaffold: Scaffold, body: Sequence[str], before: CheckResult, settings: Settings
) -> tuple[Witness, str]:
    """With the text of its file. Raises ToolError if the test neither passes nor fails."""
    imports = scaffold.imports(body)
    if not body or imports is None:
        raise ToolError("it uses a name that the project does not have" if body else "it is empty")
    text = scaffold.file_with([*imports, *body])
    result = _result(scaffold, text, body, before, settings)
    test = next(
        (each for each in result.tests if each not in before.tests and each.endswith(scaffold.name)), ""
    )
    if result.timed_out:
        raise ToolError("it does not end")
    if result.tests.get(test) not in ("passed", "failed"):
        raise ToolError("it could not be run")
    has_failed = result.tests[test] == "failed"
    if has_failed and result.blocked:
        raise ToolError("it needs the network or a service")
    failure = (result.failures[test] or "failed") if has_failed else ""
    code = "\n".join(body)
    return Witness(test=test, check=before.check, code=code, failure=failure, seconds=result.seconds), text


def _result(
    scaffold: Scaffold, text: str, body: Sequence[str], before: CheckResult, settings: Settings
) -> CheckResult:
    workspace = scaffold.workspace
    workspace.apply(edits.write(workspace, scaffold.path, text))
    with workspace.command_step(about="\n".join(body)) as step:
        only = [f"{scaffold.path}::{scaffold.name}"]
        result = run_check(before.check, workspace.root, settings, only=only, baseline=before)
        step.finished("")
    if written := [move.path for move in step.entry.transitions]:
        raise FilesChanged(f"{listed(written)} changed while it ran")
    return result


def _statement_at(text: str, body: Sequence[str], line: int) -> int:
    """The statement that holds a line of the file. For a line above them all, such as an import, the last."""
    lines, own = ([each.strip() for each in code.split("\n")] for code in (text, "\n".join(body)))
    start = max(row for row in range(len(lines)) if lines[row : row + len(own)] == own)
    rows = [index for index, statement in enumerate(body) for _ in statement.split("\n")]
    return rows[line - 1 - start] if 0 <= line - 1 - start < len(rows) else len(body) - 1
