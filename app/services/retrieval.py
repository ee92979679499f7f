"""Finding the code that a task is about, and fitting it into a prompt."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import accumulate
from pathlib import Path

from ..project.ignore import is_ignored, is_test_path, scan
from ..project.index.context import Excerpt, Retrieved, assemble
from ..project.index.fusion import Hit
from ..project.index.pins import Pin, pins_in
from ..project.index.references import Reference, references
from ..project.index.refresh import refresh
from ..project.index.search import search
from ..project.index.store import open_store, rebuilding, typed
from ..project.index.words import share_found
from .codebase_indexer import in_workspace, require_count
from .mentions import code_names_in, names_in, paths_in

__all__ = [
    "Excerpt",
    "Reference",
    "Retrieved",
    "defined",
    "gather",
    "references",
    "retrieve_context",
    "uses_of_names",
]

DEFAULT_TOKENS = 2000
_MOST_NAMES = 20
_RANKED = 30
_SURE_SHARE = 0.75
"""Search is sure of a hit that holds this share of the task's words."""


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
    only_sure: bool = False,
) -> Retrieved:
    """`frames` are the (path, line) pairs of a traceback, innermost last.

    `by_meaning` uses the vectors too. With `only_sure`, a doubtful hit is named, and its code is not shown.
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
        if only_sure:
            ranking = replace(ranking, hits=_with_named_raised(query, ranking.hits))
        if only_sure and not _is_small(root, tokens):
            ranking = replace(ranking, hits=_with_doubts_unscored(query, ranking.hits))
        pins = rebuilding(lambda: _pins(root, query)) if "@" in query else []
        return assemble(root, query, ranking, pins, visible, tokens=tokens, k=k)


def _is_small(root: Path, tokens: int) -> bool:
    """Whether the whole project would fit. Reading it then costs less than a call to ask for it."""
    sizes = accumulate(entry.stat(follow_symlinks=False).st_size + 1 for _, entry in scan(root))
    return all(size <= tokens for size in sizes)


def _with_named_raised(query: str, hits: list[Hit]) -> list[Hit]:
    """A definition that the task or a failure names is shown, however far a traceback's frame outranks it."""
    names = code_names_in(query)
    return [replace(hit, score=1) if hit.symbol.rpartition(".")[2] in names else hit for hit in hits]


def _with_doubts_unscored(query: str, hits: list[Hit]) -> list[Hit]:
    names, paths = code_names_in(query), paths_in(query)

    def is_sure(hit: Hit) -> bool:
        is_in_named_file = any(f"/{hit.path}".endswith(f"/{path}") for path in paths)
        if is_in_named_file or hit.symbol.rpartition(".")[2] in names:
            return True
        return share_found(query, f"{hit.path} {hit.text}") >= _SURE_SHARE

    return [hit if is_sure(hit) else replace(hit, score=0) for hit in hits]


def defined(root: Path, names: Iterable[str]) -> list[Excerpt]:
    """The definitions of these names, plain or as `Class.method`. Those in tests come last."""
    wanted = [name.encode(errors="replace").decode() for name in dict.fromkeys(names)]
    return sorted(rebuilding(lambda: _defined(root, wanted)), key=lambda each: is_test_path(each.path))


def uses_of_names(request: str, root: Path) -> str:
    """Every use of the definitions that the request names, as text for the model."""
    homes = defined(root, (code_names_in(request) or names_in(request))[:_MOST_NAMES])
    names = list(dict.fromkeys(each.symbol for each in homes))
    uses = references(root, names)
    if not uses:
        return ""
    files = dict.fromkeys(each.path for each in uses if each.certain)
    lines = [f"{each.path}:{each.line}: {each.text.strip()}" for each in uses]
    return "\n".join([f"{', '.join(names)} is used in: {', '.join(files)}", *lines])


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
            Excerpt(*typed(row, str, str, int, int))
            for name in names
            for row in store.db.execute(select, (name.rpartition(".")[2],))
            if f".{row[1]}".endswith(f".{name}")
        ]
