"""The part of a run's work that its commits, merges and checkouts have handed over to git."""

import hashlib
import json
from contextlib import suppress

from ..git_process import run_git
from .commands import MOVED_HEAD, HeadMove
from .disk import Transition
from .journal import Entry, Journal
from .paths import is_outside


def beyond_git(entries: list[Entry]) -> list[Entry]:
    """Takes out of `entries` what git has brought or committed."""
    for command, head_move in head_moves(entries):
        ours = set(head_move.uncommitted) - {move.path for move in command.transitions}
        earlier = (each for each in entries if (each.id or 0) <= (command.id or 0))
        for entry in (each for each in earlier if each.kind not in ("ignored", "check")):
            entry.transitions = [move for move in entry.transitions if move.path in ours]
            entry.conflicts = [path for path in entry.conflicts if path in ours]
        for entry in (each for each in entries if each.kind == "ignored"):
            entry.transitions = [move for move in entry.transitions if not is_outside(move.path)]
    return entries


def head_moves(entries: list[Entry]) -> list[tuple[Entry, HeadMove]]:
    results = {entry.step: entry.result for entry in entries}
    noted = ((entry, results.get(f"{MOVED_HEAD}{entry.id}")) for entry in entries)
    moves = []
    for entry, note in noted:
        with suppress(ValueError, TypeError):  # Without a damaged note, the command counts as any other.
            moves += [(entry, HeadMove(**json.loads(note)))] if note else []
    return moves


def not_in_git(journal: Journal, moves: list[Transition]) -> list[Transition]:
    """The changes that replaced a text which git does not hold, such as uncommitted work."""
    earlier = {move: journal.load(move.before) for move in moves if move.before}
    names = [hashlib.sha1(b"blob %d\0%s" % (len(data), data)).hexdigest() for data in earlier.values()]
    found = run_git(journal.root, "cat-file", "--batch-check=%(objectname)", text="\n".join(names)) or b""
    known = set(found.decode().splitlines())
    return [move for move, name in zip(earlier, names, strict=True) if name not in known]
