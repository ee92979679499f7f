"""What a trace or a snapshot has found out about a command."""

import os
from dataclasses import dataclass, field
from pathlib import Path

from ...core.paths import own_folders
from ...core.tokens import listed
from .disk import Version

EVERYTHING = "."
"""Stands for a command's changes where the files are too many even to list."""


@dataclass
class Touched:
    originals: dict[str, Version | None] = field(default_factory=dict)
    """The files that changed, each with its earlier version, which is in the journal."""
    unsure: set[str] = field(default_factory=set)
    """Those of them that may hold a save of the user's."""
    displaced: list[tuple[str, Version]] = field(default_factory=list)
    """Still earlier versions, of files that the user saved between two of the command's writes."""
    folders: set[str] = field(default_factory=set)
    """The folders that the command made."""
    uncovered: list[str] = field(default_factory=list)
    """Files that changed, and whose earlier version was not kept."""
    refused: list[str] = field(default_factory=list)
    """Files that the command was not allowed to change, because there was no room for a copy."""
    mended: list[str] = field(default_factory=list)
    """What was put back in git's repository, in words."""

    def notes(self) -> list[str]:
        """What both the user and the model must know."""
        paths = listed(self.refused, 5)
        refusal = f"The command was kept from changing {paths}, because undo could not keep a copy."
        return [*self.mended, refusal] if self.refused else self.mended


def skipped_folders(root: Path, top: str = ".") -> list[str]:
    """Our own folders, should they lie inside the workspace, or below the `top` of its repository."""
    inside = (folder for folder in own_folders() if folder.is_relative_to((root / top).resolve()))
    return [Path(os.path.relpath(folder, root)).as_posix() for folder in inside]
