"""The code that is worth showing to a model that could look for it.

Reading 25 lines costs the model about a quarter of what finding them does, so a doubtful guess is a loss.
`benchmarks.retrieval_bill` measures these rules.
"""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from ..project.ignore import is_ignored, is_test_path
from ..project.index.context import Excerpt
from ..project.index.fusion import Hit, Ranking
from ..project.index.precedents import chances_of_change
from ..project.index.sources import LARGE_BYTES, Skipped, read_source, split_lines, why_not_source
from ..project.index.words import share_found, title_of
from ..project.syntax import language_of
from .mentions import code_names_in, paths_in

_MOST_OF_A_KIND = 3
_SURE_SHARE = 0.75
"""Search is sure of a best hit that holds this share of the words of the task's first line."""
_CLEAR_LEAD = 0.8
"""Search is also sure of a best hit in code if the next one scores under this share of it."""
_NAMED_FILE_CHARACTERS = 3000
_USUAL_FILE_CHARACTERS = 1500
_USUAL_CHANCE = 0.3
_CHANGELOG_CHANCE = 0.2
_CHANGELOG_LINES = 8
_CHANGELOG = re.compile(r"(?i)(?:^|/)(?:change(?:s|log)|history|news|release[-_ ]?notes)(?:\.\w+)?$")
_VERSION = re.compile(r"(?i)[\W_]*version[\W_]+\d+\.\d")
_VERSION_MARGIN = 2


def likely_code(
    root: Path, task: str, ranking: Ranking, pinned: Sequence[str], *, is_change: bool
) -> list[Hit | Excerpt]:
    """What the task names, the best hit if search is sure of it, and what such changes usually touch."""
    matches = [] if ranking.is_overview else ranking.hits
    # A changelog repeats the words of every task.
    hits = [hit for hit in matches if not _is_changelog(hit.path)]
    named = _named_definitions(task, hits)
    in_files = list(_in_named_files(root, [*pinned, *paths_in(task)], matches, named))
    best = hits[:1] if hits and not named and _is_sure(task, hits) else []
    return [*named, *in_files, *best, *(_usually_changed(root, task) if is_change else ())]


def with_named_raised(task: str, ranking: Ranking) -> Ranking:
    """A definition that the task or a failure names is shown, however far a traceback's frame outranks it."""
    named = _named_definitions(task, ranking.hits)
    return replace(ranking, hits=[replace(hit, score=1) if hit in named else hit for hit in ranking.hits])


def tests_of(shown: Sequence[Excerpt], ranking: Ranking) -> list[str]:
    """A line that names the test file for the definitions shown. Which of its lines are needed is a guess."""
    names = {each.symbol.rpartition(".")[2] for each in shown if each.symbol}
    tests = (hit for hit in ranking.hits if is_test_path(hit.path) and any(it in hit.text for it in names))
    test = next(tests, None)
    if test is None or any(is_test_path(each.path) for each in shown):
        return []
    return [f"Tested at {test.path}:{test.start_line}"]


def _named_definitions(task: str, hits: list[Hit]) -> list[Hit]:
    """The best hit for each name."""
    names, best = code_names_in(task), dict[str, Hit]()
    for hit in hits:
        if (name := hit.symbol.rpartition(".")[2]) in names:
            best.setdefault(name, hit)
    return list(best.values())[:_MOST_OF_A_KIND]


def _in_named_files(
    root: Path, written: list[str], hits: list[Hit], named: list[Hit]
) -> Iterator[Hit | Excerpt]:
    """A short file whole. Of a longer one the best hit, unless the task names a definition in it."""
    found = (next((hit for hit in hits if f"/{hit.path}".endswith(f"/{path}")), None) for path in written)
    for hit in list(dict.fromkeys(filter(None, found)))[:_MOST_OF_A_KIND]:
        lines = _lines(root, hit.path)
        if lines and sum(map(len, lines)) <= _NAMED_FILE_CHARACTERS:
            yield Excerpt(hit.path, "", 1, len(lines), whole_file=True)
        elif not any(each.path == hit.path for each in named):
            yield hit


def _is_sure(task: str, hits: list[Hit]) -> bool:
    best, rivals = hits[0], [hit.score for hit in hits[1:2]]
    leads = bool(language_of(best.path)) and max(rivals, default=0) < _CLEAR_LEAD * best.score
    return leads or share_found(title_of(task), f"{best.path} {best.text}") >= _SURE_SHARE


def _usually_changed(root: Path, task: str) -> Iterator[Excerpt]:
    """The top of the changelog, a short file, or the line that holds the version."""
    chances = chances_of_change(root, task)
    for path in sorted(chances, key=chances.__getitem__, reverse=True)[: 2 * _MOST_OF_A_KIND]:
        least = _CHANGELOG_CHANCE if _is_changelog(path) else _USUAL_CHANCE
        lines = _lines(root, path) if chances[path] >= least else []
        version = next((number for number, line in enumerate(lines, 1) if _VERSION.match(line)), None)
        if not lines:
            continue
        if _is_changelog(path):
            yield Excerpt(path, "", 1, min(_CHANGELOG_LINES, len(lines)))
        elif version and re.search(r"\d\.\d", title_of(task)):
            yield Excerpt(
                path, "", max(1, version - _VERSION_MARGIN), min(version + _VERSION_MARGIN, len(lines))
            )
        elif sum(map(len, lines)) <= _USUAL_FILE_CHARACTERS:
            yield Excerpt(path, "", 1, len(lines), whole_file=True)


def _is_changelog(path: str) -> bool:
    return bool(_CHANGELOG.search(path)) and not language_of(path)


def _lines(root: Path, path: str) -> list[str]:
    """Empty for a file that search may not see, since git's history can name any path."""
    with suppress(Skipped):
        if not (is_ignored(root, path) or why_not_source(path)) and (root / path).is_file():
            return split_lines(read_source(root, path, LARGE_BYTES))
    return []
