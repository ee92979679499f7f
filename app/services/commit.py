"""Plans a commit of what Mini Cursor changed, and of nothing else."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from pydantic import BaseModel

from ..core.chat import Request, parsed
from ..core.decoding import decode_bytes
from ..core.errors import ToolError
from ..core.models.profile import ModelProfile
from ..core.secret_values import is_random
from ..core.secrets import memory, secrets_in
from ..core.settings import Settings
from ..core.tokens import shorten
from ..project.git import by_home, home_of, is_as_recorded
from ..project.git_process import run_git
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
    return ExecutionPlan(objective=f"Commit: {message}", commands=[_command(root, list(ours), message)])


def _command(root: Path, paths: list[str], message: str) -> str:
    """A submodule comes first. Its parent records the commit, unless that takes in one of the user's."""
    pending, steps = by_home(root, paths), []
    while pending:
        home = max(pending, key=lambda place: len(place.parts))
        # Named paths keep out whatever the user has staged. Brackets in a name would be read as a pattern.
        names = system.join(
            [f":(literal){name}" if set(name) & set("*?[:") else name for name in pending.pop(home)]
        )
        git = system.join(["git", *_option_for(root, home)])
        steps += [f"{git} add -- {names}", f"{git} commit -m {system.join([message])} -- {names}"]
        parent = home_of(root, home)
        if home != root and is_as_recorded(parent, home):
            pending.setdefault(parent, []).append(home.relative_to(parent).as_posix())
    return " && ".join(steps)


def _option_for(root: Path, home: Path) -> list[str]:
    return [] if home == root else ["-C", home.relative_to(root).as_posix()]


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
    home = home_of(workspace.root, workspace.root / path)
    name, there = (workspace.root / path).relative_to(home).as_posix(), _option_for(workspace.root, home)
    if not git(
        system.join([*there, "--literal-pathspecs", "status", "--porcelain", "--", name])
    ).output.strip():
        return []
    blob = run_git(home, "cat-file", "blob", f"HEAD:./{name}")
    decoded = None if blob is None else decode_bytes(blob)
    committed = decoded.text.replace("\r\n", "\n") if decoded else None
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
