"""Plans a commit of what Mini Cursor changed, and of nothing else."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from pydantic import BaseModel

from ..core.chat import Request, parsed
from ..core.errors import ToolError
from ..core.models.profile import ModelProfile
from ..core.secret_rules import is_random
from ..core.secrets import memory, secrets_in
from ..core.settings import Settings
from ..core.tokens import shorten
from ..project.ignore import is_secret
from ..project.shell import CommandResult, run_command, system
from ..project.workspace import FileChange, Workspace, diff_for_model
from ..project.workspace.disk import MAX_FILE_BYTES
from ..prompts import planner as prompts
from ..prompts.fork import Fork
from ..prompts.transcript import sections
from ..schemas.plan import ExecutionPlan


class _Reply(BaseModel):
    message: str


def plan_commit(
    root: Path, settings: Settings, model: ModelProfile, runs: Sequence[str], note: str
) -> ExecutionPlan | None:
    """`runs` are oldest first. None if nothing of theirs is left to commit."""
    git = partial(_git, root, settings)
    if git("rev-parse --git-dir").exit_code != 0:
        raise ToolError("This folder is not in a git repository.")
    history: dict[str, list[FileChange]] = {}
    for run in runs:
        for change in Workspace(root, run).changes():
            history.setdefault(change.path, []).append(change)
    pending = {path: _uncommitted(Workspace(root), git, path, changes) for path, changes in history.items()}
    if mixed := [path for path, changes in pending.items() if changes is None]:
        raise ToolError(
            f"You have uncommitted edits of your own in {', '.join(mixed)}, beside Mini Cursor's. "
            "Nothing was committed; `git add -p` can tell them apart."
        )
    ours = {path: changes for path, changes in pending.items() if changes}
    if not ours:
        return None
    if leaking := [path for path, changes in ours.items() if _adds_secret(path, changes)]:
        raise ToolError(
            f"That would put a secret in git's history: {', '.join(leaking)}. Nothing was committed. "
            "Keep secrets in a file that .gitignore names, or commit by hand."
        )
    diff = diff_for_model(change for changes in ours.values() for change in changes)
    material = sections(("Diff", shorten(diff, model.window // 4)), ("The user adds", note))
    request = Request(100, schema=prompts.COMMIT_SCHEMA)
    reply = parsed(Fork(model, [], note, is_narrow=True).ask(request, prompts.COMMIT_RULES, material), _Reply)
    message = _whole_words(reply.message if reply else "") or f"Update {next(iter(ours))}"
    # Named paths keep out whatever the user has staged. Brackets in a name would be read as a pattern.
    paths = system.join([f":(literal){path}" if set(path) & set("*?[:") else path for path in ours])
    command = f"git add -- {paths} && git commit -m {system.join([message])} -- {paths}"
    return ExecutionPlan(objective=f"Commit: {message}", commands=[command])


def _adds_secret(path: str, changes: list[FileChange]) -> bool:
    before, after = changes[0].before, changes[-1].after
    if is_secret(path) and before is None:
        return after is not None
    added = [secret for secret in secrets_in(after or "", path) if secret not in (before or "")]
    return any(is_secret(path) or _looks_real(secret) for secret in added)


def _looks_real(secret: str) -> bool:
    """A short password in code is most likely a test's."""
    return secret in memory().known.holders or len(secret) >= (12 if is_random(secret) else 20)


def _whole_words(message: str) -> str:
    """The server cuts a reply at the schema's length, even inside a word."""
    words = message.split()
    return " ".join(words[:-1] if len(message) == prompts.COMMIT_LENGTH else words)


def _uncommitted(
    workspace: Workspace, git: Callable[[str], CommandResult], path: str, changes: list[FileChange]
) -> list[FileChange] | None:
    """Our changes that lead from the last commit to the file as it is. None if they do not explain it."""
    if not git(f"--literal-pathspecs status --porcelain -- {system.join([path])}").output.strip():
        return []
    shown = git(f"cat-file blob {system.join([f'HEAD:./{path}'])}")
    committed = shown.output.removeprefix("\ufeff").replace("\r\n", "\n") if shown.exit_code == 0 else None
    text = workspace.read_text(path) if workspace.exists(path) else None
    if changes[-1].after == committed:
        return []
    for index in reversed(range(len(changes))):
        if changes[index].after != text:
            return None
        if (text := changes[index].before) == committed:
            return changes[index:]
    return None


def _git(root: Path, settings: Settings, arguments: str) -> CommandResult:
    return run_command(f"git {arguments}", root, settings, timeout=60, max_output=MAX_FILE_BYTES)
