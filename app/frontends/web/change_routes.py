"""What a run changed, and taking it back."""

import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

from fastapi import APIRouter, HTTPException, Query

from ...services import workspace
from ...services.conversation import Conversation
from ...session import Session
from .access import TOKEN
from .bodies import Changes, FileDiff, Restored
from .hub import Hub, Root, TheChannel, TheHub
from .standing import changed_files

router = APIRouter()
RunId = Annotated[str | None, Query(description="Refuse unless this is the run that would be affected.")]


@router.get("/conversations/{conversation_id}/runs/{run_id}/changes")
def read_changes(channel: TheChannel, run_id: str) -> Changes:
    """A run's diff, file by file."""
    conversation = channel.conversation
    if run_id not in conversation.run_ids():
        raise HTTPException(404, "That conversation has no such run.")
    return Changes(
        files=[FileDiff(path=each.path, diff=each.diff) for each in changed_files(conversation, run_id)],
        can_undo=workspace.last_run(conversation.root) == run_id,
        can_redo=workspace.last_undone(conversation.root) == run_id,
    )


@router.post("/undo", dependencies=TOKEN)
def undo(hub: TheHub, root: Root, run_id: RunId = None) -> Restored:
    """Take back the workspace's last run that changed files."""
    with _alone(hub, root) as session:
        if run_id and workspace.last_run(root) != run_id:
            raise HTTPException(
                409, "Only the last run that changed files can be undone, and that is not it."
            )
        return _restored(session.undo(), "undo")


@router.post("/redo", dependencies=TOKEN)
def redo(hub: TheHub, root: Root, run_id: RunId = None) -> Restored:
    """Apply what was last undone, or a failed run's best attempt."""
    with _alone(hub, root) as session:
        if run_id and workspace.last_undone(root) != run_id:
            raise HTTPException(409, "Only the run that was undone last can be redone, and that is not it.")
        return _restored(session.redo(), "redo")


@contextmanager
def _alone(hub: Hub, root: Path) -> Iterator[Session]:
    name = uuid.uuid4().hex
    if not hub.turns[root].try_to_take(name):
        raise HTTPException(409, "A task is changing this folder. Wait for it to end, or stop it.")
    try:
        yield Session(Conversation.new(root), lambda event: None, flags=hub.flags)
    finally:
        hub.turns[root].leave(name)


def _restored(reverted: workspace.Reverted | None, verb: str) -> Restored:
    if reverted is None:
        raise HTTPException(409, f"There is nothing to {verb}.")
    return Restored(run_id=reverted.run_id, files=reverted.files, conflicts=reverted.conflicts)
