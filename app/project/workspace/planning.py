"""Works out how files get from what is on disk to other versions, and which of them cannot."""

import re
from dataclasses import replace
from pathlib import Path

from ...core.errors import StorageError, ToolError
from . import disk
from .disk import Content, Transition, Version, file_errors
from .hard_links import twins_in
from .journal import Entry, Journal
from .merging import merge
from .work import Chains, own_paths
from .writer import require_writable


def plan_moves(journal: Journal, entry: Entry, wanted: Chains, *, may_merge: bool = True) -> None:
    """Fills in the entry's transitions and conflicts."""
    root, conflicts = journal.root, set(entry.conflicts)
    with file_errors(root):
        entries = journal.entries(entry.run)
        moves, twins = [], twins_in(root, wanted, entries)
        for path, links in wanted.items():
            if path in twins:
                continue
            now = disk.version(root, path)
            goal, is_whole = followed(journal, now, links, may_merge=may_merge)
            conflicts |= set() if is_whole else {path}
            if goal and now and not (links[0].before and links[0].before.mode == now.mode):
                goal = replace(goal, mode=now.mode)  # The user has changed the mode since.
            moves += [Transition(path, now, goal)] if goal != now else []
        leaving = {move.path for move in moves if not move.after}
        blocked = {
            move.path for move in moves if not move.before and disk.is_obstructed(root, move.path, leaving)
        }
        edited = own_paths([each for each in entries if each.kind == "edit"])
        blocked |= {move.path for move in moves if move.path not in edited and _is_locked(root, move)}
        blocked |= _torn_databases(root, {move.path for move in moves}, conflicts | blocked)
    entry.transitions = [move for move in moves if move.path not in blocked]
    entry.conflicts = sorted(conflicts | blocked)


def _is_locked(root: Path, move: Transition) -> bool:
    try:
        require_writable(root, move)
    except StorageError:
        return True
    return False


def _torn_databases(root: Path, moving: set[str], staying: set[str]) -> set[str]:
    """SQLite's files fit only each other, so all of one database move, or none."""
    torn: set[str] = set()
    for database in {re.sub(r"-(wal|shm|journal)$", "", path) for path in moving}:
        logs = {f"{database}-wal", f"{database}-journal"}
        has_other_log = any((info := disk.status(root, log)) and info.st_size for log in logs - moving)
        if has_other_log or database in staying or logs & staying:
            torn |= moving & {database, f"{database}-shm", *logs}
    return torn


def followed(
    journal: Journal, now: Version | None, links: list[Transition], *, may_merge: bool
) -> tuple[Version | None, bool]:
    """Where the links take a file from its version on disk, and whether all of them could be followed."""
    reached = [index for index, link in enumerate(links) if now in (link.before, link.after)]
    version = now
    for link in links[max(reached, default=0) :]:
        if version in (link.before, link.after):
            version = link.after
        elif may_merge and (merged := merged_with(journal, link, version)):
            if content := disk.read(journal.root, link.path):
                journal.store(content)
            version = journal.store(merged)
        else:
            return version, False
    return version, True


def merged_with(journal: Journal, link: Transition, theirs: Version | None) -> Content | None:
    """`theirs` is on disk, or else in the journal."""
    if (
        not (link.before and link.after and theirs)
        or link.before.is_link
        or link.after.is_link
        or theirs.is_link
        or journal.is_large(link.before)
        or journal.is_large(link.after)
    ):
        return None
    try:
        on_disk = disk.read(journal.root, link.path)
    except ToolError:
        return None
    if on_disk is None:
        return None
    data = on_disk.data if on_disk.version == theirs else journal.load(theirs)
    merged = merge(journal.load(link.before), journal.load(link.after), data)
    return None if merged is None else Content(merged, theirs.mode)
