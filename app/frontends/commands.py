"""The commands that the terminal and an editor share. Each returns the lines to show."""

import difflib
import re
from collections.abc import Callable
from pathlib import Path

from ..core.config import load_settings
from ..core.errors import Cancelled, SetupError
from ..session import MODES, Session, own_commands, reserved_commands
from .reverting import lines_for

Show = Callable[[str], str]
"""Writes a path, or another text that must stay as it is."""
_CALL = re.compile(r"/([\w-]+)(\s.*)?", re.DOTALL)
_WAITS_AS = {"task": "Waiting", "paused": "Paused", "steer": "For the next step", "unread": "Unread"}


def refuse_stray_command(root: Path, text: str) -> None:
    """For text on its way to the model, which would answer `/help` or a mistyped command as a question."""
    if not (called := _CALL.fullmatch(text.strip())):
        return
    name, tasks = called[1].lower(), {"review", "commit", *own_commands(root)}
    if name in tasks:
        return
    if name in reserved_commands():
        raise SetupError(
            f"/{name} is a command of the terminal, and no task. The page lists its own at /help."
        )
    close = difflib.get_close_matches(name, sorted(tasks | reserved_commands()), n=1, cutoff=0.75)
    if close or not called[2]:  # "/tmp fills up" is a task.
        advice = f"Did you mean /{close[0]}?" if close else "/help lists them."
        raise SetupError(f"There is no command /{name[:40]}. {advice}")


def undo(session: Session, argument: str, show: Show) -> list[str]:
    is_partial = argument.lower() == "partial"
    path = "" if is_partial else argument.removeprefix("@").strip("\"'")
    reverted = session.undo_file(path) if path else session.undo(partial=is_partial)
    return lines_for(reverted, "undo", partial="" if path else show("/undo partial"), show=show)


def redo(session: Session, argument: str, show: Show) -> list[str]:
    if argument.lower() not in ("", "partial"):
        raise SetupError("/redo takes no argument, or partial.")
    return lines_for(session.redo(partial=bool(argument)), "redo", partial=show("/redo partial"), show=show)


def rewind(session: Session, argument: str, show: Show) -> list[str]:
    if argument:
        return lines_for(session.rewind(run_of_turn(session, argument)), "undo", partial="", show=show)
    tasks = session.conversation.turns().values()
    lines = [f"{number}. {show(task.splitlines()[0][:100])}" for number, task in enumerate(tasks, 1)]
    return [*lines, "/rewind NUMBER goes back to before that turn."] if lines else ["There is no turn yet."]


def run_of_turn(session: Session, number: str) -> str:
    runs = {str(index): run for index, run in enumerate(session.conversation.turns(), 1)}
    if number not in runs:
        raise SetupError(f"There is no turn {number[:20]}. This conversation has {len(runs)}.")
    return runs[number]


def compact(session: Session, argument: str, show: Show) -> list[str]:
    try:
        summary = session.compact(argument)
    except (Cancelled, KeyboardInterrupt):
        return ["Stopped. The conversation is as it was."]
    return [show(summary), "From here on, the model reads this summary in place of the earlier turns."]


def run(session: Session, argument: str, show: Show) -> list[str]:
    return [show(session.run_command(argument)), "The model will see this with your next task."]


def ps(session: Session, argument: str, show: Show) -> list[str]:
    if argument:
        return [show(session.process(_number(argument)).output(only_new=False) or "(no output)")]
    lines = [f"{each.number}. {show(each.command)}: {each.status}" for each in session.processes()]
    return lines or ["There is no background process."]


def stop(session: Session, argument: str, show: Show) -> list[str]:
    chosen = session.processes() if argument.lower() == "all" else [session.process(_number(argument))]
    for each in chosen:
        each.stop()
    return ps(session, "", show)


def queue(session: Session, argument: str, show: Show) -> list[str]:
    if argument.lower() == "clear":
        return [f"Dropped: {show(task)}" for task in session.clear_queue()] or ["No task waits."]
    if argument.lower() == "go":
        session.unpause()
    elif argument:
        session.queue(argument)
    lines = [f"{_WAITS_AS[each.kind]}: {show(each.text)}" for each in session.waiting()]
    return [*lines, *paused_queue(session, show)] or ["No task waits."]


def paused_queue(session: Session, show: Show) -> list[str]:
    """What to say if a failure or a stop has paused the queue."""
    if not (count := sum(each.kind == "paused" for each in session.waiting())):
        return []
    way_on = f"{show('/queue go')} goes on"
    if session.unfinished_task():
        way_on = f"It goes on after {show('/resume')} or a new task"
    tasks = f"{count} task{'s' * (count != 1)}"
    return [f"The queue is paused with {tasks}. {way_on}, and {show('/queue clear')} empties it."]


def permissions(session: Session, argument: str, show: Show) -> list[str]:
    if argument:
        session.switch_mode(argument)
    how_to_switch = [] if argument else [f"{show('/permissions plan|ask|auto')} switches it."]
    return [f"The mode is {session.mode}. {MODES[session.mode]}", *how_to_switch]


def think(session: Session, argument: str, show: Show) -> list[str]:
    choice = argument.lower()
    if choice not in ("", "on", "off"):
        raise SetupError("/think takes on or off.")
    if choice == "off":
        session.flags["thinking"] = "off"
    elif choice == "on":
        # The setting's own `on` goes further than this switch: it has the model think about routes too.
        session.flags["thinking"] = "on" if load_settings(session.root).thinking == "on" else "auto"
    how_to_switch = [] if choice else [f"{show('/think on|off')} switches it."]
    if load_settings(session.root, session.flags).thinking == "off":
        return ["Thinking is off. A model that cannot stop thinks as little as it can.", *how_to_switch]
    return ["Thinking is on, if the model can think.", *how_to_switch]


def _number(text: str) -> int:
    if not (text.isdecimal() and len(text) < 9):
        raise SetupError("Give the number of a process. /ps lists them.")
    return int(text)


SHARED: dict[str, Callable[[Session, str, Show], list[str]]] = {
    each.__name__: each for each in (undo, redo, rewind, compact, run, ps, stop, queue, permissions, think)
}
