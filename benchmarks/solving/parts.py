"""The parts of one of our runs on a real task, each with its own figure."""

import ast
import re
import warnings
from collections.abc import Iterator
from pathlib import Path

from .failures import Place, suspects_in, was_answered
from .real import RealTask
from .recorder import Call

_WITNESS = " fails, and so shows the task"
_GOES_ON = "correctly, so that the task is done"


def lines_in(folder: Path) -> set[str]:
    texts = (file.read_text("utf-8", "replace") for file in folder.rglob("*.py"))
    return {line.strip() for text in texts for line in text.split("\n")}


def parts_of(
    task: RealTask, events: list[dict], calls: list[Call], places: list[Place], old: set[str]
) -> dict:
    """`old` is the `lines_in` the project before the run."""
    test, code = _witness(events)
    suspects = suspects_in(events)
    lines = list(_first_lines(calls))
    return {
        "route": not was_answered(events),
        "witness": task.passes_on_new(test, code) if test else None,
        "place": any(place.name in suspects for place in places),
        "replies": len(lines),
        "new_replies": sum(_is_code(line) for line in set(lines) - old),
    }


def _witness(events: list[dict]) -> tuple[str, str]:
    """Its id, and the lines that it added to its file."""
    diff = ""
    for event in events:
        if event["type"] == "diff":
            diff = event["diff"]
        elif event["type"] == "check" and event["summary"].endswith(_WITNESS):
            added = (line[1:] for line in diff.split("\n")[2:] if line.startswith("+"))
            return event["summary"].removesuffix(_WITNESS), "\n".join(added)
    return "", ""


def _first_lines(calls: list[Call]) -> Iterator[str]:
    """Of each reply that goes on from the middle of a function."""
    for call in calls:
        *_, asked, begun = [None, *call.request["messages"]]
        if begun["role"] == "assistant" and _GOES_ON in asked["content"] and call.reply:
            start = begun["content"].rpartition("\n")[2]
            yield (start + call.reply.removeprefix(begun["content"])).partition("\n")[0].strip()


def _is_code(line: str) -> bool:
    """It parses, or goes on in the next line."""
    statement = re.sub(r"^elif\b", "if", line.partition("  #")[0].rstrip())
    try:
        with warnings.catch_warnings(action="ignore"):
            ast.parse(f"{statement} pass" if statement.endswith(":") else statement)
    except SyntaxError:
        return statement.endswith(("(", "[", "{"))
    return True
