"""A file with several names is written in place, which changes it under all of them."""

import os
from collections import defaultdict
from pathlib import Path

from ..tracer.files import status, walk
from . import disk
from .disk import Transition, Version
from .journal import Entry, Journal
from .touched import skipped_folders
from .work import Chains

Steps = dict[str, set[tuple[Version | None, Version | None]]]


def twins_in(root: Path, wanted: Chains, entries: list[Entry]) -> set[str]:
    """The names that move with another name of their file, since that name's history includes theirs."""
    names: dict[tuple[int, int], list[str]] = defaultdict(list)
    for path, links in wanted.items():
        info = disk.status(root, path)
        if info and info.st_nlink > 1 and all(link.before and link.after for link in links):
            names[info.st_dev, info.st_ino].append(path)
    steps, twins = _steps(entries), set()
    for paths in names.values():
        fullest = max(paths, key=lambda path: len(steps[path]))
        twins |= {path for path in paths if path != fullest and steps[path] <= steps[fullest]}
    return twins


def newly_linked(journal: Journal, entry: Entry) -> list[Transition]:
    """The moves of names that a command has linked to another file, as `ln -f` does. That file must stay."""
    root = journal.root
    found = ((move, disk.status(root, move.path)) for move in entry.transitions if move.before and move.after)
    linked = [(move, info) for move, info in found if info and info.st_nlink > 1]
    if not linked or entry.kind == "edit":
        return []
    # An edit is recorded under one name only, so just a command's steps show which names belong together.
    steps = _steps(
        [each for each in journal.entries(entry.run) if each.kind in ("command", "ignored", "check")]
    )
    project = {
        path: info for path, each in walk(str(root), skipped_folders(root)) if (info := status(each.path))
    }
    return [
        move
        for move, own in linked
        if any(
            os.path.samestat(own, info) and steps[move.path] - steps[path] for path, info in project.items()
        )
    ]


def _steps(entries: list[Entry]) -> Steps:
    steps: Steps = defaultdict(set)
    for entry in entries:
        for move in entry.transitions:
            steps[move.path].add((move.before, move.after))
    return steps
