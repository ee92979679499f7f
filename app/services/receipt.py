"""How a run ends: a failed one's files are restored, and what stands changed is read from the journal."""

from ..core.errors import StorageError, ToolError
from ..core.tokens import listed, shorten
from ..project.workspace import Workspace, diff_for_model, is_applied
from ..project.workspace.kept_steps import kept_steps
from ..project.workspace.packages import install_advice
from ..schemas.events import Done, Usage
from ..schemas.task import Status

RESTORED = "The files were restored; `mini-cursor redo` applies the best attempt."
_DIFF_TOKENS = 400
_NAMED_FILES = 10


def receipt(workspace: Workspace, usage: Usage, status: Status, summary: str, *, restore: bool) -> Done:
    parts = [summary, *(_restore(workspace) if restore else ())]
    try:
        parts += workspace.git_work()
        workspace.take_back_checks()
        gone = workspace.taken_back()
        changes = [change for change in workspace.changes() if change.path not in gone]
        kept = kept_steps(workspace.root, workspace.run_id)
        if not restore and (ignored := workspace.ignored_changes()):
            parts.append(
                f"Commands also changed {listed(ignored)}, which undo covers and the diff leaves out."
            )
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


def summary_once_applied(summary: str) -> str:
    """After a redo, what a failed run's summary says of the restore no longer holds."""
    reason, restored, _ = summary.partition(RESTORED)
    return f"{reason}The best attempt is applied all the same." if restored else summary


def _restore(workspace: Workspace) -> list[str]:
    try:
        is_in_git, theirs = workspace.leave_to_git(), workspace.unexplained()
        # A stash that is popped later must find the run still on record.
        reverted = workspace.restore(partial=not workspace.taken_back())
    except StorageError as error:
        return _restore_unrecorded(workspace, error)
    is_restored = reverted.files and is_applied(workspace.root, reverted.run_id) is False
    said = [RESTORED] if is_restored else []
    if is_in_git:
        said.append("What a commit, merge or checkout has brought stays.")
    facts = (
        ("Removed", reverted.removed),
        (
            "Left as they are, since you edited them too",
            [each for each in reverted.conflicts if each not in theirs],
        ),
        ("Left as they are, since you may have saved them while a command ran", theirs),
    )
    said += [f"{title}: {listed(paths, _NAMED_FILES)}." for title, paths in facts if paths]
    if reverted.is_held and workspace.taken_back():
        said.append("Nothing was restored; `mini-cursor undo` does that.")
    if reverted.copies:
        said.append(f"Earlier versions that were not put back are in {reverted.copies}.")
    return [*said, install_advice(reverted.files, reverted.removed)]


def _restore_unrecorded(workspace: Workspace, cause: StorageError) -> list[str]:
    try:
        reverted = workspace.restore_unrecorded()
    except (StorageError, ToolError):
        return [f"The files could not be restored; try `mini-cursor undo`. {cause}"]
    left = f", but for {listed(reverted.conflicts, _NAMED_FILES)}" if reverted.conflicts else ""
    return [f"The files were restored{left}. The undo journal could not record that."]
