"""The first thing that went wrong in a run of ours, read from its events and from what the model was sent."""

import re
from dataclasses import dataclass
from pathlib import Path

from app.project.syntax import definitions
from app.tools.registry import PUBLIC

FAILURES = ("route", "place", "plan", "form", "content", "time")
"""
route: the task was answered as a question.
place: the model was never shown a definition that the real change touched, or every edit went elsewhere.
plan: it was shown one, but there was no plan, or the plan left out that file.
form: a reply gave no usable edit, before any was applied.
content: an edit was applied in the right place, and was wrong.
time: the cap came before any of these.
"""
_WRITING = {name for name, tool in PUBLIC.items() if tool.effect == "writes"}
_HUNK = re.compile(r"@@ -(\d+)")
_UNUSABLE = re.compile(r"No usable edit|is of no use|falls short")
"""The focused rewrite's notices of a reply that gave no edit."""


@dataclass(frozen=True)
class Place:
    """A definition that the real change touched."""

    path: str
    name: str
    sign: str
    """Text that shows that the model has seen it."""
    lines: range | None = None
    """None if the change adds it, or it is no function or class. Then all of its file counts."""


def places_in(folder: Path, names: list[str]) -> list[Place]:
    """`names` are written `path::Class.method`. The folder is as it was before the run."""
    return [_place(folder, *name.split("::")) for name in names]


def _place(folder: Path, path: str, name: str) -> Place:
    text = (folder / path).read_text("utf-8") if (folder / path).is_file() else ""
    # The last of a name, since overloads come before the code.
    for each in reversed(definitions(path, text)):
        if each.name == name:
            head = re.search(rf"\b(def|class) {re.escape(each.short_name)}\b.*", each.code_in(text))
            return Place(
                path, name, head[0].strip() if head else name, range(each.start_line, each.end_line + 1)
            )
    return Place(path, name, path)


def first_failure(events: list[dict], sent: str, places: list[Place], *, capped: bool) -> str:
    """For a run that did not solve its task. Time is blamed only if nothing had gone wrong before the cap."""
    plans, diffs = _of(events, "plan"), _of(events, "diff")
    if not plans and any(route["task_type"] == "analysis" for route in _of(events, "route")):
        return "route"
    if capped and not plans:
        return "time"
    if not any(place.sign in sent for place in places):
        return "place"
    if not plans or not any(place.path in plans[0]["plan"]["files_to_change"] for place in places):
        return "plan"
    if _had_unusable_edit(events[: events.index(diffs[0])] if diffs else events):
        return "form"
    if diffs:
        return "content" if any(_touches(diff, place) for diff in diffs for place in places) else "place"
    return "time" if capped else "form"


def candidates_judged(events: list[dict]) -> int:
    """The edits that were written to disk."""
    return sum(each["name"] in _WRITING for each in _of(events, "tool_result"))


def _of(events: list[dict], kind: str) -> list[dict]:
    return [event for event in events if event["type"] == kind]


def _had_unusable_edit(events: list[dict]) -> bool:
    refused = any(error["name"] in _WRITING for error in _of(events, "tool_error"))
    return refused or any(_UNUSABLE.search(notice["content"]) for notice in _of(events, "notice"))


def _touches(diff: dict, place: Place) -> bool:
    if diff["path"] != place.path:
        return False
    return place.lines is None or any(line in place.lines for line in _changed_lines(diff["diff"]))


def _changed_lines(diff: str) -> list[int]:
    """In the old file's numbers. An added line counts as the one above it."""
    changed, line = [], None
    for row in diff.split("\n"):
        if hunk := _HUNK.match(row):
            line = int(hunk[1]) - 1
        elif line is not None:
            line += row.startswith((" ", "-"))
            if row.startswith(("+", "-")):
                changed.append(line)
    return changed
