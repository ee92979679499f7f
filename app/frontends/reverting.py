"""What the terminal and an editor are told of an undo or a redo."""

from collections.abc import Callable
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ..session import Reverted


def lines_for(
    reverted: "Reverted | None", verb: str, *, partial: str, show: Callable[[str], str] = str
) -> list[str]:
    """`partial` is the command that does what it can, if there is one. `show` writes a path."""
    if reverted is None:
        return [f"Nothing to {verb}."]
    conflicts = ", ".join(map(show, reverted.conflicts))
    if reverted.is_held and conflicts:
        advice = f" {partial} does the rest." if partial else ""
        cause = f"your later edits in {conflicts} are in the way."
        if reverted.is_held_by_task:
            cause = f"another task, or its undo, has changed {conflicts} since. Take that back first."
        return [f"Nothing was changed: {cause}{advice}"]
    if reverted.is_held:
        advice = f" {partial} goes on." if partial else ""
        return [f"Nothing was changed: the edits are gone already, as after git stash.{advice}"]
    facts = {
        "Restored" if verb == "undo" else "Applied again": [
            each for each in reverted.files if each not in reverted.removed
        ],
        "Removed": reverted.removed,
        "Kept your later edits in": reverted.conflicts,
        "Earlier versions that were not put back": [reverted.copies] if reverted.copies else [],
    }
    lines = [f"{title}: {', '.join(map(show, paths))}" for title, paths in facts.items() if paths]
    lines += filter(None, [reverted.advice])
    if reverted.moved_conversation:
        went = "back to before that turn. Redo brings both back" if verb == "undo" else "forward again"
        lines.append(f"The conversation and its files went {went}.")
    return lines or ["The files were that way already."]
