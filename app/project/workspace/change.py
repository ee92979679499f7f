"""A change to one file: as a person reads it, and as it is to be written."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from ...core.errors import ToolError
from ...core.secrets import hide
from ..ignore import is_secret
from .diffs import unified_diff
from .disk import Content
from .text import decode


@dataclass(frozen=True)
class FileChange:
    path: str
    before: str | None = field(repr=False)
    after: str | None = field(repr=False)
    """The text on each side: None if the file is absent, and empty if it is binary."""
    diff: str


@dataclass(frozen=True)
class Change(FileChange):
    """A proposal. Nothing is written until `Workspace.apply` is given it."""

    old: Content | None
    new: Content | None
    note: str = ""
    """What the model should know about how its request was read."""
    whole: bool = False
    """The model wrote all of the new text."""
    renames: Mapping[str, str] = field(default_factory=dict)
    """The old and the new name, if the change is part of a rename."""


def compare(root: Path, path: str, old: bytes | None, new: bytes | None) -> FileChange:
    try:
        before, after = (None if data is None else decode(root, path, data).text for data in (old, new))
    except ToolError:
        before, after = (None if data is None else "" for data in (old, new))
        return FileChange(path, before, after, f"Binary file {path} differs\n")
    return FileChange(path, before, after, unified_diff(path, before, after))


def diff_for_model(changes: Iterable[FileChange]) -> str:
    return "".join(map(_without_secrets, changes))


def _without_secrets(change: FileChange) -> str:
    if is_secret(change.path):
        return f"{change.path} changed; it may hold secrets.\n"
    # The texts are filtered, not the diff, which may show only the middle of a key.
    before, after = (text and hide(text, change.path) for text in (change.before, change.after))
    return (
        change.diff
        if (before, after) == (change.before, change.after)
        else unified_diff(change.path, before, after)
    )


def describe(changes: Sequence[Change]) -> str:
    """What was done, for the model."""
    verbs: dict[str, list[str]] = {}
    for change in changes:
        verb = "Deleted" if not change.new else "Edited" if change.old else "Created"
        verbs.setdefault(verb, []).append(change.path)
    done = [f"{verb} {', '.join(paths)}." for verb, paths in verbs.items()]
    return " ".join([*done, *(change.note for change in changes if change.note)]) or "Nothing changed."
