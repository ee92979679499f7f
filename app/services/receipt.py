"""How a run ends: a failed one's files are restored, and what stands changed is read from the journal."""

from ..core.errors import StorageError
from ..core.tokens import listed, shorten
from ..project.workspace import Workspace, diff_for_model, protected
from ..project.workspace.kept_steps import kept_steps
from ..schemas.events import Done, Usage
from ..schemas.task import Status
from .evidence import weakenings

_DIFF_TOKENS = 400
_NAMED_FILES = 10


def receipt(workspace: Workspace, usage: Usage, status: Status, summary: str, *, restore: bool) -> Done:
    parts = [summary, *(_restore(workspace) if restore else ())]
    try:
        gone = workspace.taken_back()
        changes = [change for change in workspace.changes() if change.path not in gone]
        kept = kept_steps(workspace.root, workspace.run_id)
    except StorageError as error:
        changes, kept = [], []
        parts.append(f"The changed files cannot be listed. {error}")
    return Done(
        status=status,
        changed_files=[change.path for change in changes],
        usage=usage,
        summary=" ".join(filter(None, parts)),
        kept_calls=kept,
        diff=shorten(diff_for_model(changes), _DIFF_TOKENS),
    )


def maybe_the_users(workspace: Workspace) -> list[str]:
    """Files to leave when the run's work is taken back unasked. A weakened test or a new hook must go."""
    paths = workspace.unexplained()
    changes = [change for change in workspace.changes() if change.path in paths]
    harmful = {*weakenings(changes, {}), *protected(workspace.root, paths)} if paths else set()
    return [path for path in paths if path not in harmful]


def _restore(workspace: Workspace) -> list[str]:
    try:
        is_in_git = workspace.leave_to_git()
        if theirs := maybe_the_users(workspace):
            workspace.disown(theirs)
        # A stash that is popped later must find the run still on record.
        reverted = workspace.restore(partial=not workspace.taken_back())
    except StorageError as error:
        return [f"The files could not be restored; try `mini-cursor undo`. {error}"]
    said = ["The files were restored; `mini-cursor redo` applies the best attempt."] if reverted.files else []
    if is_in_git:
        said.append("What a commit, merge or checkout has brought stays.")
    facts = (
        ("Removed", reverted.removed),
        ("Left as they are, since you edited them too", reverted.conflicts),
        ("Left as they are, since you may have saved them while a command ran", theirs),
    )
    said += [f"{title}: {listed(paths, _NAMED_FILES)}." for title, paths in facts if paths]
    if reverted.is_held and workspace.taken_back():
        said.append("Nothing was restored; `mini-cursor undo` does that.")
    if reverted.copies:
        said.append(f"Copies of the files that changed while commands ran are in {reverted.copies}.")
    return said
