"""A run's result as it stands now, from its receipt, the journal and the disk."""

from ..project.workspace import FileChange
from ..project.workspace.standing import standing
from ..schemas.results import AbsentFile, Changes, FileDiff, FileState
from ..services.receipt import RESTORED, summary_once_applied
from .conversation import Conversation
from .runs import Run


def result_of(conversation: Conversation, run_id: str) -> Changes | None:
    """None if the conversation has no such run."""
    if (records := conversation.runs("done").get(run_id)) is None:
        return None
    summary, listed = records[-1].get("summary", ""), records[-1].get("changed_files", [])
    now = standing(conversation.root, run_id)
    files = [_file_diff(change, now.moved) for change in now.changes]
    absent: dict[str, FileState] = dict(now.absent)
    if not (files or absent):
        absent = dict.fromkeys(listed, "forgotten")
    elif not now.is_undone:
        summary = summary_once_applied(summary)
    elif RESTORED in summary:
        absent |= {path: "restored" for path, state in absent.items() if state == "undone"}
    has_several = len(files) + len(absent) - len(now.moved) > 1
    return Changes(
        summary=summary,
        files=files,
        absent=[AbsentFile(path=path, state=state) for path, state in absent.items()],
        can_undo=now.can_undo,
        can_undo_file=now.can_undo and has_several and not Run(conversation.root, run_id).has_checkpoints(),
        can_redo=now.can_redo,
    )


def _file_diff(change: FileChange, moved: dict[str, str]) -> FileDiff:
    return FileDiff(
        path=change.path,
        diff=change.diff,
        is_new=change.before is None,
        is_deleted=change.after is None,
        moved_from=moved.get(change.path),
    )
