"""Puts the code back as a run found it, for as long as a comparison takes."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from itertools import dropwhile
from pathlib import Path

from .disk import file_errors
from .journal import Entry
from .transactions import end_comparison, locked, take_back
from .work import chains, own_paths, sure

_MOST_BY_PRODUCTS = 200
"""More than this are a build's output, which the check builds again."""


@contextmanager
def old_code(root: Path, run: str, keep: Collection[str]) -> Iterator[bool]:
    """Yields False if the user's edit keeps some of the run's work in place."""
    with locked(root) as journal:
        # What the baseline left stays, since the new code met that too.
        entries = list(dropwhile(lambda entry: entry.kind == "check", journal.entries(run)))
        own, changes = own_paths(entries), chains(sure(entries))
        wanted = own if len(changes.keys() - own) > _MOST_BY_PRODUCTS else set(changes)
        changes = {path: links for path, links in changes.items() if path in wanted and path not in keep}
        marker = Entry(run, "comparison")
        journal.save(marker)
        try:
            with file_errors(root):
                conflicts = take_back(journal, run, changes)
            yield own.isdisjoint(conflicts)
        finally:
            with file_errors(root):
                end_comparison(journal, marker)
