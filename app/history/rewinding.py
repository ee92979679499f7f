"""Going back to before a turn, files and conversation together, and forward again."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from ..core.errors import SetupError
from ..project import workspace
from ..project.workspace import Reverted
from ..project.workspace.several_runs import history_position, redo_runs, undo_runs
from .conversation import Conversation
from .runs import Run


def rewind(conversation: Conversation, run_id: str) -> Reverted:
    """Whole or not at all."""
    root, turns = conversation.root, list(conversation.turns())
    if run_id not in turns:
        raise SetupError("This conversation has no such turn.")
    later = turns[turns.index(run_id) :]
    with (last := Run(root, later[-1])).claimed():
        steps = undo_runs(root, later)
        reverted = _as_one(root, run_id, steps)
        if not reverted.is_held:
            runs, position = [each.run_id for each in steps], history_position(root)
            record = {"type": "rewind", "to": run_id, "runs": runs, "position": position}
            conversation.append(record, sync=True)
        if not (reverted.is_held and last.has_checkpoints()):
            last.discard()
    return reverted


def redo_rewind(conversation: Conversation, *, partial: bool = False) -> Reverted | None:
    """Brings back what this conversation's last rewind took, whatever else was undone since."""
    root, rewinds = conversation.root, conversation.open_rewinds()
    if not rewinds:
        return None
    steps = redo_runs(root, rewinds[-1]["runs"][::-1], partial=partial)
    reverted = _as_one(root, rewinds[-1]["to"], steps)
    if not reverted.is_held:
        conversation.append({"type": "forward"}, sync=True)
    return reverted


def redo(asking: Conversation, *, partial: bool, run_id: str | None) -> Reverted | None:
    """Takes back the folder's last undo or rewind, in whichever conversation that was.

    With `run_id`, a rewind that did not undo that run is passed over.
    """
    undo = workspace.last_undo(asking.root)
    undone_at, undone_run = (undo.id or 0, undo.run) if undo else (0, None)
    due = {}
    for conversation in _with_rewinds(asking):
        for last in conversation.open_rewinds()[-1:]:
            # An older release recorded no position.
            position = last.get("position", undone_at if undone_run in last["runs"] else 0)
            if position >= undone_at and run_id in (None, *last["runs"]):
                due[conversation] = position
    if due:
        return redo_rewind(max(due, key=due.__getitem__), partial=partial)
    return workspace.redo(asking.root, partial=partial)


def _with_rewinds(first: Conversation) -> Iterator[Conversation]:
    """That one, then the latest first. A search of the bytes spares us parsing every log of the folder."""
    yield first
    for other in Conversation.recent(first.root):
        with suppress(OSError):
            if b'"rewind"' in other.log.read_bytes():
                yield other


def _as_one(root: Path, turn: str, steps: list[Reverted]) -> Reverted:
    if steps and steps[0].is_held:
        return steps[0]
    files = sorted({path for each in steps for path in each.files})
    return Reverted(
        turn,
        files,
        conflicts=sorted({path for each in steps for path in each.conflicts}),
        removed=[path for path in files if not (root / path).exists()],
        copies=", ".join(each.copies for each in steps if each.copies),
        moved_conversation=True,
        advice=" ".join(dict.fromkeys(each.advice for each in steps if each.advice)),
    )
