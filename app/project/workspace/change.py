"""A change to one file: as a person reads it, and as it is to be written."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from ...core.errors import ToolError
from ...core.secrets import hide
from ..ignore import is_secret
from ..known_secrets import masked_versions
from .changed_parts import changed_parts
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
    """With placeholders for secrets."""

    @property
    def parts(self) -> tuple[str, str]:
        """The two texts for a parser: of a large file, only what is near the changes."""
        return changed_parts(self.path, self.before or "", self.after or "")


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
    return FileChange(path, before, after, shown_diff(path, before, after))


def shown_diff(path: str, before: str | None, after: str | None) -> str:
    """The texts are filtered, not the diff, which may show only the middle of a key."""
    if is_secret(path):
        return unified_diff(path, *masked_versions(path, before, after))
    return unified_diff(path, before and hide(before, path), after and hide(after, path))


def diff_for_model(changes: Iterable[FileChange]) -> str:
    return "".join(
        f"{change.path} changed; it may hold secrets.\n" if is_secret(change.path) else change.diff
        for change in changes
    )


def describe(changes: Sequence[Change]) -> str:
    """What was done, for the model."""
    verbs: dict[str, list[str]] = {}
    for change in changes:
        verb = "Deleted" if not change.new else "Edited" if change.old else "Created"
        verbs.setdefault(verb, []).append(change.path)
    done = [f"{verb} {', '.join(paths)}." for verb, paths in verbs.items()]
    return " ".join([*done, *(change.note for change in changes if change.note)]) or "Nothing changed."
