"""Finding the code that a task is about, and fitting it into a prompt."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from ..project.ignore import is_ignored, is_test_path
from ..project.index.context import Excerpt, Retrieved, assemble
from ..project.index.pins import Pin, pins_in
from ..project.index.references import Reference, references
from ..project.index.refresh import refresh
from ..project.index.search import search
from ..project.index.store import open_store, rebuilding
from .codebase_indexer import in_workspace, require_count

__all__ = [
    "Excerpt",
    "Reference",
    "Retrieved",
    "defined",
    "gather",
    "references",
    "retrieve_context",
]

DEFAULT_TOKENS = 2000
_RANKED = 30


def retrieve_context(
    query: str, k: int = 5, *, workspace: str | Path = ".", tokens: int = DEFAULT_TOKENS
) -> str:
    """The code that best matches `query`, as text for a prompt, within `tokens`."""
    with in_workspace(workspace) as scope:
        return gather(query, scope.root, tokens=tokens, k=k).text


def gather(
    query: str,
    root: Path,
    *,
    tokens: int,
    k: int = 5,
    frames: Sequence[tuple[str, int]] = (),
    by_meaning: bool = True,
) -> Retrieved:
    """`frames` are the (path, line) pairs of a traceback, innermost last.

    `by_meaning` uses the vectors too.
    """
    require_count(k)
    with in_workspace(root) as scope:
        visible = [(path, line) for path, line in frames if not is_ignored(root, path)]
        ranking = search(
            root,
            scope.settings,
            query,
            max(_RANKED, 2 * k),
            frames=visible,
            for_task=True,
            by_meaning=by_meaning,
        )
        pins = rebuilding(lambda: _pins(root, query)) if "@" in query else []
        return assemble(root, query, ranking, pins, visible, tokens=tokens, k=k)


def defined(root: Path, names: Iterable[str]) -> list[Excerpt]:
    """The definitions of these names, plain or as `Class.method`. Those in tests come last."""
    wanted = [name.encode(errors="replace").decode() for name in dict.fromkeys(names)]
    return sorted(rebuilding(lambda: _defined(root, wanted)), key=lambda each: is_test_path(each.path))


def _pins(root: Path, query: str) -> list[Pin]:
    with open_store(root) as store:
        return pins_in(store, query)


def _defined(root: Path, names: list[str]) -> list[Excerpt]:
    select = """
        SELECT path, symbol, start_line, end_line FROM definitions JOIN files ON files.id = file
        WHERE name = ? ORDER BY path, start_line
    """
    with open_store(root) as store:
        refresh(store)
        return [
            Excerpt(*row)
            for name in names
            for row in store.db.execute(select, (name.rpartition(".")[2],))
            if f".{row[1]}".endswith(f".{name}")
        ]
