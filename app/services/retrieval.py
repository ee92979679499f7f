"""Finding the code that a task is about, and fitting it into a prompt."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import accumulate
from pathlib import Path

from ..project.ignore import is_ignored, is_test_path, scan
from ..project.index.context import Excerpt, Retrieved, assemble, assemble_sure
from ..project.index.pins import pins_in
from ..project.index.references import references
from ..project.index.search import search, search_at_once
from ..project.index.skim import files_that_may_define, likely_files
from ..project.index.sources import Skipped, read_indexable
from ..project.syntax import definitions
from .codebase_indexer import in_workspace, require_count
from .likely_code import likely_code, tests_of, with_named_raised
from .mentions import code_names_in, names_in, paths_in

DEFAULT_TOKENS = 2000
_MOST_NAMES = 20
_RANKED = 30


def retrieve_context(
    query: str, k: int = 5, *, workspace: str | Path = ".", tokens: int = DEFAULT_TOKENS
) -> str:
    """The code that best matches `query`, as text for a prompt, within `tokens`."""
    require_count(k)
    with in_workspace(workspace) as scope:
        root = scope.root
        ranking = search(root, scope.settings, query, max(_RANKED, 2 * k), for_prompt=True)
        return assemble(root, query, ranking, pins_in(root, query), (), tokens=tokens, k=k).text


def gather(
    query: str,
    root: Path,
    *,
    tokens: int,
    k: int = 5,
    frames: Sequence[tuple[str, int]] = (),
    by_meaning: bool = True,
    only_sure: bool = False,
    is_change: bool = True,
) -> Retrieved:
    """The code for a task, which waits for no index. `frames` are a traceback's, innermost last.

    `by_meaning` uses the vectors that there are. A model that can look for more gets `only_sure` code.
    Any other gets the best matches, unless search is sure of the code that answers a question.
    """
    require_count(k)
    with in_workspace(root) as scope:
        visible = [(path, line) for path, line in frames if not is_ignored(root, path)]
        pins = pins_in(root, query)
        written = [*(pin.path for pin in pins), *(path for path, _ in visible), *paths_in(query)]
        ranking = search_at_once(
            root,
            scope.settings,
            query,
            max(_RANKED, 2 * k),
            frames=visible,
            by_meaning=by_meaning,
            sample=lambda: likely_files(root, query, code_names_in(query)[:_MOST_NAMES], written),
        )
        if (only_sure or not is_change) and not _is_small(root, tokens):
            sure = likely_code(root, query, ranking, [pin.path for pin in pins], is_change=is_change)
            if sure or only_sure:
                retrieved = assemble_sure(root, query, sure, pins, visible, tokens=tokens)
                tests = tests_of(retrieved.excerpts, ranking) if is_change else []
                return replace(retrieved, blocks=[*retrieved.blocks, *tests])
        best = with_named_raised(query, ranking) if only_sure else ranking
        return assemble(root, query, best, pins, visible, tokens=tokens, k=k)


def _is_small(root: Path, tokens: int) -> bool:
    """Whether the whole project would fit. Reading it then costs less than a call to ask for it."""
    sizes = accumulate(entry.stat(follow_symlinks=False).st_size + 1 for _, entry in scan(root))
    return all(size <= tokens for size in sizes)


def defined(root: Path, names: Iterable[str]) -> list[Excerpt]:
    """The definitions of these names, plain or as `Class.method`. Those in tests come last."""
    wanted = [name.encode(errors="replace").decode() for name in dict.fromkeys(names)]
    everything = []
    for path in sorted(files_that_may_define(root, {name.rpartition(".")[2] for name in wanted} - {""})):
        with suppress(Skipped):
            found = definitions(path, read_indexable(root, path))
            everything += [Excerpt(path, each.name, each.start_line, each.end_line) for each in found]
    homes = [each for name in wanted for each in everything if f".{each.symbol}".endswith(f".{name}")]
    return sorted(homes, key=lambda each: is_test_path(each.path))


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
