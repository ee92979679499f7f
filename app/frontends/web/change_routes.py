"""What a run changed, and taking it back."""

import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from anyio import from_thread
from fastapi import APIRouter, HTTPException, Query

from ...schemas.results import Changes
from ...session import Conversation, Session
from .bodies import Restored
from .hub import Hub, Root, TheChannel, TheHub

if TYPE_CHECKING:
    from ...session import Reverted

router = APIRouter()
RunId = Annotated[str | None, Query(description="Refuse unless this is the run that would be affected.")]
Partial = Annotated[bool, Query(description="Go on even where someone's later edits are in the way.")]
OneFile = Annotated[str | None, Query(description="Take back only this file of the run, or its move.")]
_WITH_BUTTONS = {
    "Stopped. `--continue` resumes it.": "",
    "`--continue` resumes it.": "",
    "`--continue`": "Retry",
    "; `mini-cursor redo` applies the best attempt": "",
    "`mini-cursor undo`": "Undo",
}
"""A summary names the terminal's commands. A client has buttons for them."""


@router.get("/conversations/{conversation_id}/runs/{run_id}/changes")
def read_changes(channel: TheChannel, run_id: str) -> Changes:
    """How a run's result stands now: what is on disk, file by file, and what can be done."""
    changes = channel.session.result(run_id)
    if changes is None:
        raise HTTPException(404, "That conversation has no such run.")
    for command, button in _WITH_BUTTONS.items():
        changes.summary = changes.summary.replace(command, button).strip()
    return changes


@router.post("/undo")
def undo(
    hub: TheHub, root: Root, run_id: RunId = None, partial: Partial = False, path: OneFile = None
) -> Restored:
    """Take back the workspace's last run that changed files."""
    with _alone(hub, root) as session:
        if run_id and session.run_to_undo() != run_id:
            raise HTTPException(
                409, "Only the last run that changed files can be undone, and that is not it."
            )
        return _restored(session.undo_file(path) if path else session.undo(partial=partial), "undo")


@router.post("/conversations/{conversation_id}/runs/{run_id}/rewind")
def rewind(hub: TheHub, channel: TheChannel, run_id: str) -> Restored:
    """Go back to before that turn, files and conversation together. `forward` brings both back."""
    if run_id not in channel.conversation.turns():
        raise HTTPException(404, "That conversation has no such turn.")
    if channel.feed.live:
        raise HTTPException(409, "A task is running in this conversation. Wait for it, or stop it.")
    with _alone(hub, channel.conversation.root):
        return _restored(Session(channel.conversation, lambda event: None).rewind(run_id), "undo")


@router.post("/conversations/{conversation_id}/forward")
def forward(hub: TheHub, channel: TheChannel) -> Restored:
    """Take the last rewind back."""
    with _alone(hub, channel.conversation.root):
        return _restored(Session(channel.conversation, lambda event: None).forward(), "bring back")


@router.post("/redo")
def redo(hub: TheHub, root: Root, run_id: RunId = None, partial: Partial = False) -> Restored:
    """Apply what was last undone, or a failed run's best attempt."""
    with _alone(hub, root) as session:
        if run_id and session.run_to_redo() != run_id:
            raise HTTPException(409, "Only the run that was undone last can be redone, and that is not it.")
        return _restored(session.redo(partial=partial, run_id=run_id), "redo")


@contextmanager
def _alone(hub: Hub, root: Path) -> Iterator[Session]:
    from_thread.run(hub.settled)
    name = uuid.uuid4().hex
    if not hub.turns[root].try_to_take(name):
        raise HTTPException(409, "A task is changing this folder. Wait for it to end, or stop it.")
    try:
        yield Session(Conversation.new(root), lambda event: None, flags=hub.flags)
    finally:
        hub.turns[root].leave(name)


def _restored(reverted: "Reverted | None", verb: str) -> Restored:
    if reverted is None:
        raise HTTPException(409, f"There is nothing to {verb}.")
    return Restored(**asdict(reverted))
