"""Going back to before a turn, files and conversation together, and forward again."""

from collections.abc import Callable, Sequence

from ..core.errors import SetupError
from ..project.workspace import Reverted, Workspace, is_applied, last_undone
from .conversation import Conversation
from .runs import Run


def rewind(conversation: Conversation, run_id: str) -> Reverted:
    """Whole or not at all."""
    root, turns = conversation.root, list(conversation.turns())
    if run_id not in turns:
        raise SetupError("This conversation has no such turn.")
    later = turns[turns.index(run_id) :]
    with (last := Run(root, later[-1])).claimed():
        runs = [run for run in reversed(later) if is_applied(root, run)]
        steps = [Workspace(root, run) for run in runs]
        reverted = _all_or_none(run_id, steps, lambda each: each.restore(partial=False), Workspace.reapply)
        if not reverted.is_held:
            conversation.append({"type": "rewind", "to": run_id, "runs": runs}, sync=True)
        if not (reverted.is_held and last.has_checkpoints()):
            last.discard()
    return reverted


def redo_rewind(conversation: Conversation) -> Reverted | None:
    """None unless a rewind is the last thing that was undone, with no task since."""
    root, rewinds = conversation.root, conversation.open_rewinds()
    if not rewinds:
        return None
    runs = [run for run in reversed(rewinds[-1]["runs"]) if is_applied(root, run) is False]
    if runs and last_undone(root) != runs[0]:
        return None
    steps = [Workspace(root, run) for run in runs]
    reverted = _all_or_none(rewinds[-1]["to"], steps, Workspace.reapply, Workspace.restore)
    if not reverted.is_held:
        conversation.append({"type": "forward"}, sync=True)
    return reverted


def _all_or_none(
    turn: str,
    steps: Sequence[Workspace],
    move: Callable[[Workspace], Reverted],
    move_back: Callable[[Workspace], Reverted],
) -> Reverted:
    done: list[Reverted] = []
    for step in steps:
        if (reverted := move(step)).is_held:
            for earlier in reversed(steps[: len(done)]):
                move_back(earlier)
            return reverted
        done.append(reverted)
    files = sorted({path for each in done for path in each.files})
    gone = [path for path in files if not (steps[0].root / path).exists()]
    copies = ", ".join(each.copies for each in done if each.copies)
    advice = " ".join(dict.fromkeys(each.advice for each in done if each.advice))
    return Reverted(turn, files, [], gone, copies, moved_conversation=True, advice=advice)
