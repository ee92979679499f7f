"""Puts a draft into its test file and runs it, to see whether it is a witness."""

from collections.abc import Sequence

from ...core.errors import ToolError
from ...core.settings import Settings
from ...core.tokens import listed
from ...project.checks import run_check
from ...project.workspace import edits
from ...schemas.checks import CheckResult
from .reasons import read_failure, why_not
from .record import Witness
from .scaffold import Scaffold


def try_body(
    scaffold: Scaffold, body: Sequence[str], task: str, before: CheckResult, settings: Settings
) -> Witness:
    """Leaves the witness on disk. Raises ToolError, with the reason, if the draft is none.

    It ends at its first failure. Its earlier assertions go, since they often state the fault as right.
    """
    witness, index = _run(scaffold, body, task, before, settings)
    setup = [each for each in body[:index] if not each.startswith(("assert", "expect("))]
    for shorter in ([*setup, body[index]], list(body[: index + 1])):
        if shorter == list(body):
            break
        try:
            return _run(scaffold, shorter, task, before, settings)[0]
        except ToolError:  # An assertion may have had an effect that the last one needs.
            continue
    return _run(scaffold, body, task, before, settings)[0] if len(setup) < index else witness


def _run(
    scaffold: Scaffold, body: Sequence[str], task: str, before: CheckResult, settings: Settings
) -> tuple[Witness, int]:
    """With the index of the statement that failed."""
    imports = scaffold.imports(body, task)
    if not body or imports is None:
        raise ToolError("it uses a name that the project does not have" if body else "it is empty")
    text = scaffold.file_with([*imports, *body])
    result = _result(scaffold, text, settings, before)
    test = next(
        (each for each in result.tests if each not in before.tests and each.endswith(scaffold.name)), ""
    )
    if result.timed_out:
        raise ToolError("it does not end")
    if result.tests.get(test) == "passed":
        raise ToolError("it passes on the code as it is")
    if result.tests.get(test) != "failed":
        raise ToolError("it could not be run")
    if result.blocked:
        raise ToolError("it needs the network or a service")
    failure = read_failure(result.failures[test], scaffold.path, scaffold.workspace.root)
    index = _statement_at(text, scaffold.name, body, failure.line)
    if reason := why_not(failure, body[index], task):
        raise ToolError(reason)
    witness = Witness(
        test=test,
        check=before.check,
        code="\n".join(body),
        failure=result.failures[test],
        seconds=result.seconds,
    )
    return witness, index


def _result(scaffold: Scaffold, text: str, settings: Settings, before: CheckResult) -> CheckResult:
    workspace = scaffold.workspace
    if workspace.exists(scaffold.path):
        workspace.mark_seen(scaffold.path, whole=True)
    workspace.apply(edits.write(workspace, scaffold.path, text))
    with workspace.command_step(about=text.removeprefix(scaffold.text.rstrip())) as step:
        only = [f"{scaffold.path}::{scaffold.name}"]
        result = run_check(before.check, workspace.root, settings, only=only, baseline=before)
        step.finished("")
    if written := [move.path for move in step.entry.transitions]:
        # What the draft does not name may be a save of the user's, and stays.
        workspace.disown(workspace.unexplained())
        raise ToolError(f"{listed(written)} changed while it ran")
    return result


def _statement_at(text: str, name: str, body: Sequence[str], line: int) -> int:
    """The statement that holds a line of the file. For a line above them all, such as an import, the last."""
    lines = [each.strip() for each in text.split("\n")]
    row = max(index for index, each in enumerate(lines) if name in each)
    found = len(body) - 1
    for index, statement in enumerate(body):
        row = lines.index(statement.split("\n")[0].strip(), row + 1)
        if row < line:
            found = index
    return found
