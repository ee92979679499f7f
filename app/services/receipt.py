"""How a run ends: a failed one's files are restored, and what stands changed is read from the journal."""

from ..core.errors import StorageError
from ..core.tokens import shorten
from ..project.workspace import Workspace, diff_for_model
from ..project.workspace.kept_steps import kept_steps
from ..schemas.events import Done, Usage
from ..schemas.task import Status

_DIFF_TOKENS = 400


def receipt(workspace: Workspace, usage: Usage, status: Status, summary: str, *, restore: bool) -> Done:
    parts = [summary, *(_restore(workspace) if restore else ())]
    try:
        changes = workspace.changes()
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


def _restore(workspace: Workspace) -> list[str]:
    try:
        reverted = workspace.restore()
    except StorageError as error:
        return [f"The files could not be restored; try `mini-cursor undo`. {error}"]
    said = ["The files were restored; `mini-cursor redo` applies the best attempt."] if reverted.files else []
    if reverted.conflicts:
        said.append(f"Left as they are, since you edited them too: {', '.join(reverted.conflicts)}.")
    return said
