"""How a run's result stands now, after undos, later tasks and the user's own edits."""

from typing import Literal

from pydantic import BaseModel

FileState = Literal["undone", "restored", "kept", "changed", "reverted", "forgotten"]


class FileDiff(BaseModel, use_attribute_docstrings=True):
    path: str
    diff: str
    is_new: bool
    is_deleted: bool
    moved_from: str | None
    """The deleted file that this new one was. Undoing either takes back both."""


class AbsentFile(BaseModel, use_attribute_docstrings=True):
    path: str
    state: FileState
    """`undone` by the user, or `restored` because the run failed. `kept`: undo or redo left the user's
    version. `changed`: a later edit touches the run's lines. `reverted` outside Mini Cursor, as by git.
    `forgotten`: the run is no longer in the undo journal."""


class Changes(BaseModel, use_attribute_docstrings=True):
    summary: str
    """The run's summary, brought up to date."""
    files: list[FileDiff]
    """The run's changes that are on disk now, without anyone else's edits."""
    absent: list[AbsentFile]
    """The other files that it changed."""
    can_undo: bool
    can_undo_file: bool
    can_redo: bool
