"""Fitting code into a prompt's budget: the best definitions whole, then an outline of related files."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import accumulate
from pathlib import Path

from ...core.scope import notify
from ...core.tokens import estimate_tokens
from ..syntax import Definition, definitions
from .chunks import outermost
from .fusion import Hit, Ranking
from .pins import Pin
from .sources import LARGE_BYTES, Skipped, read_source, split_lines
from .words import best_window

MAX_PATHS = 20
_MAX_FRAMES = 3
_FRAME_MARGIN = 10
_SMALL_FILE_TOKENS = 400
"""A file this small is shown whole: its imports and constants cost little, and a model needs them."""
_MOST_DEFINITION_LINES = 60
_MOST_PART_LINES = 30
_WEAKEST_SHOWN = 0.3
_WEAKEST_CUT = 0.6
_LEAST_PART_TOKENS = 60
_OUTLINE_TOKENS = 200
_OUTLINE_FILES = 6
_OUTLINE_NAMES = 6


@dataclass(frozen=True)
class Excerpt:
    path: str
    symbol: str
    """The definition's qualified name; empty for other text."""
    start_line: int
    end_line: int
    whole_file: bool = False


@dataclass(frozen=True)
class Retrieved:
    blocks: list[str]
    """Each excerpt's code under its place, and then an outline of related files."""
    excerpts: list[Excerpt]
    """What `blocks` show, best first."""
    ranked: list[Excerpt]
    """The best definitions, shown or not, each with its own first and last line."""
    paths: list[str]
    """The best files."""

    @property
    def text(self) -> str:
        return "\n\n".join(self.blocks)


@dataclass(frozen=True)
class _Source:
    path: str
    text: str

    @cached_property
    def lines(self) -> list[str]:
        return split_lines(self.text)

    @cached_property
    def definitions(self) -> list[Definition]:
        return list(outermost(definitions(self.path, self.text))) if len(self.text) <= LARGE_BYTES else []

    def around(self, line: int) -> Excerpt:
        """The definition at a line, or else its neighbours."""
        first, last = max(1, line - _FRAME_MARGIN), min(line + _FRAME_MARGIN, len(self.lines))
        return self.definition_at(line) or Excerpt(self.path, "", first, last)

    def whole(self) -> Excerpt:
        return Excerpt(self.path, "", 1, len(self.lines), whole_file=True)

    def definition_at(self, line: int) -> Excerpt | None:
        holders = [each for each in self.definitions if each.start_line <= line <= each.end_line]
        return self.excerpt(holders[-1]) if holders else None

    def excerpt(self, definition: Definition) -> Excerpt:
        return Excerpt(self.path, definition.name, definition.start_line, definition.end_line)

    def render(self, excerpt: Excerpt) -> str:
        code = self.lines[excerpt.start_line - 1 : excerpt.end_line]
        return "\n".join([f"{self.path}:{excerpt.start_line}-{excerpt.end_line}", *code])


@dataclass(frozen=True)
class _Wanted:
    source: _Source
    excerpt: Excerpt
    first_line: int
    """Before the excerpt's own start if a comment stands above the definition."""
    best_line: int
    score: float


@dataclass
class _Page:
    root: Path
    room: int
    """Tokens left."""
    shown: dict[Excerpt, str] = field(default_factory=dict)
    _sources: dict[str, _Source | Skipped] = field(default_factory=dict)

    def source(self, path: str) -> _Source | Skipped:
        if path not in self._sources:
            try:
                self._sources[path] = _Source(path, read_source(self.root, path))
            except Skipped as reason:
                self._sources[path] = reason
        return self._sources[path]

    def add(self, source: _Source, excerpt: Excerpt, most: int, note: str = "") -> bool:
        """Show an excerpt, in the place of any that it holds. False if that takes over `most` tokens."""
        same_file = [other for other in self.shown if other.path == excerpt.path]
        if any(_holds(other, excerpt) for other in same_file):
            return True
        held = [other for other in same_file if _holds(excerpt, other)]
        text = source.render(excerpt) + note
        cost = _cost(text) - sum(_cost(self.shown[other]) for other in held)
        if cost > min(most, self.room):
            return False
        self.room -= cost
        kept = ((excerpt, text) if other in held else (other, code) for other, code in self.shown.items())
        self.shown = dict([*kept, (excerpt, text)])
        return True

    def add_part(self, source: _Source, excerpt: Excerpt, line: int, most: int) -> None:
        """Show as much as fits, around `line`, of an excerpt that is too long, and say what is left."""
        note = part_note(excerpt.start_line, excerpt.end_line)
        room = min(most, self.room) - _cost(f"{source.path}:{excerpt.end_line}-{excerpt.end_line}{note}")
        if room < _LEAST_PART_TOKENS:
            return
        free = self._unshown_around(excerpt, line)
        nearest = sorted(free, key=lambda number: abs(number - line))
        sizes = accumulate(estimate_tokens(f"{source.lines[number - 1]}\n") for number in nearest)
        if fitting := nearest[: sum(size <= room for size in sizes)]:
            self.add(source, Excerpt(source.path, excerpt.symbol, min(fitting), max(fitting)), most, note)

    def _unshown_around(self, excerpt: Excerpt, line: int) -> range:
        others = [other for other in self.shown if other.path == excerpt.path]
        first = max(
            [excerpt.start_line, *(other.end_line + 1 for other in others if other.start_line <= line)]
        )
        last = min([excerpt.end_line, *(other.start_line - 1 for other in others if other.end_line >= line)])
        return range(first, last + 1)


def part_note(start_line: int, end_line: int) -> str:
    return f"\n(part of lines {start_line}-{end_line}; read_file gives the rest)"


def assemble(
    root: Path,
    query: str,
    ranking: Ranking,
    pins: list[Pin],
    frames: Sequence[tuple[str, int]],
    *,
    tokens: int,
    k: int,
) -> Retrieved:
    """Pins come first, then the innermost frames, then up to `k` hits."""
    reserved = min(_OUTLINE_TOKENS, tokens // 8)
    page = _Page(root, tokens - reserved)
    pinned = _show_pins(page, pins)
    pointed = _distinct(_at_frames(page, frames))
    matched = _distinct(_at_hits(page, query, ranking.hits))
    small = min(_SMALL_FILE_TOKENS, tokens // 3)
    _show_some(page, pointed, _MAX_FRAMES, small)
    in_pins = [each for each in matched if each.excerpt.path in pinned]
    _show_some(page, in_pins + [each for each in matched if each.score >= _WEAKEST_SHOWN], k, small)
    paths = list(dict.fromkeys([*pinned, *(excerpt.path for excerpt in page.shown), *ranking.paths]))
    ranked = [each.excerpt for each in _distinct([*pointed, *matched]) if each.excerpt.symbol]
    outline = _outline(page, paths, ranked, page.room + reserved)
    blocks = list(filter(None, [*page.shown.values(), outline]))
    return Retrieved(blocks, list(page.shown), ranked, paths[:MAX_PATHS])


def assemble_sure(
    root: Path,
    query: str,
    sure: Sequence[Hit | Excerpt],
    pins: list[Pin],
    frames: Sequence[tuple[str, int]],
    *,
    tokens: int,
) -> Retrieved:
    """Pins, the innermost frames, and then `sure` and nothing else. Of a long hit, the best lines."""
    page = _Page(root, tokens)
    _show_pins(page, pins)
    small = min(_SMALL_FILE_TOKENS, tokens // 3)
    _show_some(page, _distinct(_at_frames(page, frames)), _MAX_FRAMES, small)
    for wanted in _at_hits(page, query, [each for each in sure if isinstance(each, Hit)]):
        _show_briefly(page, wanted, query, small)
    for excerpt in (each for each in sure if isinstance(each, Excerpt)):
        source = page.source(excerpt.path)
        if isinstance(source, _Source) and excerpt.end_line <= len(source.lines):
            page.add(source, excerpt, page.room)
    paths = list(dict.fromkeys(excerpt.path for excerpt in page.shown))
    return Retrieved(list(page.shown.values()), list(page.shown), [], paths)


def _show_briefly(page: _Page, wanted: _Wanted, query: str, small: int) -> None:
    source, excerpt = wanted.source, wanted.excerpt
    lines = source.lines[excerpt.start_line - 1 : excerpt.end_line]
    is_short = len(lines) <= (_MOST_DEFINITION_LINES if excerpt.symbol else _MOST_PART_LINES)
    if is_short or _cost(source.text) <= small:
        _show(page, replace(wanted, score=1), small)
        return
    # The definition's own name would draw the window to its first line.
    sought = query.replace(excerpt.symbol.rpartition(".")[2], "")
    first = excerpt.start_line + best_window(lines, sought, _MOST_PART_LINES)
    size = _cost("\n".join(source.lines[first - 1 :][:_MOST_PART_LINES]))
    page.add_part(source, excerpt, first + _MOST_PART_LINES // 2, size + _LEAST_PART_TOKENS)


def _show_pins(page: _Page, pins: list[Pin]) -> list[str]:
    """Pins that fit go in whole. The others start in a third of the room, so their best parts fit too."""
    pinned, too_long = [], []
    for pin in pins:
        source = page.source(pin.path)
        if isinstance(source, Skipped):
            notify(f"@{pin.path} is not pinned: {source}.")
            continue
        pinned.append(pin.path)
        excerpt = source.whole()
        if pin.lines:
            first, last = (max(1, min(line, len(source.lines))) for line in sorted(pin.lines))
            excerpt = source.around(first) if first == last else Excerpt(pin.path, "", first, last)
        if source.lines and not page.add(source, excerpt, page.room):
            too_long.append((source, excerpt))
    share = page.room // (3 * len(too_long) or 1)
    for source, excerpt in too_long:
        notify(f"@{source.path} is too long to show whole. Pin some lines, as in @{source.path}:1-40.")
        page.add_part(source, excerpt, excerpt.start_line, share)
    return pinned


def _at_frames(page: _Page, frames: Sequence[tuple[str, int]]) -> Iterator[_Wanted]:
    for path, line in reversed(frames):
        source = page.source(path)
        if isinstance(source, _Source) and 0 < line <= len(source.lines):
            excerpt = source.around(line)
            yield _Wanted(source, excerpt, excerpt.start_line, line, score=1)


def _at_hits(page: _Page, query: str, hits: list[Hit]) -> Iterator[_Wanted]:
    """For each hit, the whole definition that it is part of."""
    for hit in hits:
        source = page.source(hit.path)
        if isinstance(source, _Source) and hit.end_line <= len(source.lines):
            chunk = Excerpt(hit.path, "", hit.start_line, hit.end_line)
            excerpt = source.definition_at(hit.end_line) or chunk
            line = hit.start_line + best_window(hit.text.split("\n"), query, 1)
            yield _Wanted(source, excerpt, min(excerpt.start_line, hit.start_line), line, hit.score)


def _distinct(several: Iterable[_Wanted]) -> list[_Wanted]:
    first: dict[Excerpt, _Wanted] = {}
    for wanted in several:
        first.setdefault(wanted.excerpt, wanted)
    return list(first.values())


def _show_some(page: _Page, several: list[_Wanted], count: int, small: int) -> None:
    """Shows `count` excerpts. One that is on the page already, or finds no room, does not count."""
    for wanted in several:
        room = page.room
        _show(page, wanted, small)
        count -= page.room != room
        if not count:
            return


def _show(page: _Page, wanted: _Wanted, small: int) -> None:
    """The best hit may take all the room. A later one leaves some for those after it."""
    source, excerpt = wanted.source, replace(wanted.excerpt, start_line=wanted.first_line)
    if _cost(source.render(source.whole())) <= small and page.add(source, source.whole(), page.room):
        return
    most = page.room * 2 // 3 + _LEAST_PART_TOKENS if page.shown else page.room
    if not page.add(source, excerpt, most) and wanted.score >= _WEAKEST_CUT:
        page.add_part(source, excerpt, wanted.best_line, max(page.room // 2, 2 * _LEAST_PART_TOKENS))


def _outline(page: _Page, paths: list[str], ranked: list[Excerpt], room: int) -> str:
    text = heading = "Related, not shown (name:line):"
    whole = {excerpt.path for excerpt in page.shown if excerpt.whole_file}
    for path in [path for path in paths if path not in whole][:_OUTLINE_FILES]:
        line = _outline_line(page, path, ranked)
        if line and estimate_tokens(f"{text}\n{line}") <= min(room, 2 * _OUTLINE_TOKENS):
            text += f"\n{line}"
    return "" if text == heading else text


def _outline_line(page: _Page, path: str, ranked: list[Excerpt]) -> str:
    source = page.source(path)
    if isinstance(source, Skipped):
        return ""
    top = [source.excerpt(each) for each in source.definitions if not each.depth]
    shown = [excerpt for excerpt in page.shown if excerpt.path == path]
    candidates = dict.fromkeys([*(excerpt for excerpt in ranked if excerpt.path == path), *top])
    names = [
        f"{each.symbol}:{each.start_line}" for each in candidates if not any(_holds(it, each) for it in shown)
    ]
    more = f" (+{len(names) - _OUTLINE_NAMES})" if len(names) > _OUTLINE_NAMES else ""
    return f"{path} {' '.join(names[:_OUTLINE_NAMES])}{more}".rstrip() if names or not shown else ""


def _holds(outer: Excerpt, inner: Excerpt) -> bool:
    return outer.start_line <= inner.start_line and inner.end_line <= outer.end_line


def _cost(text: str) -> int:
    return estimate_tokens(f"{text}\n\n")
