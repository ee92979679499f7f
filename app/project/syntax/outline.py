"""Finds runs of whole statements, members or table entries in a large file, without parsing it."""

import re
from collections.abc import Iterable, Iterator
from itertools import pairwise

from .languages import language_of, source_bytes
from .validity import syntax_error

LARGE = 30_000
"""Characters. A shorter stretch is cheap to parse, so it is never cut."""
_MARGIN = 1_000
"""Characters that are kept on each side of a place of interest, and at each end of the file."""


def _quoted(quote: str, *, is_multiline: bool = False) -> str:
    """A string. One that may span lines and is never closed takes the rest of the text."""
    if is_multiline:
        return rf"{quote}(?:[^{quote[0]}\\]++|\\.|(?!{quote}){quote[0]})*+(?:{quote}|\Z)"
    return rf"{quote}(?:[^{quote}\\\n]++|\\.)*+{quote}"


_COMMENTS = [r"//[^\n]*", r"/\*.*?(?:\*/|\Z)"]
_STRINGS = [_quoted('"'), _quoted("'")]
_TEXT_BLOCK = _quoted('"""', is_multiline=True)
_ECMASCRIPT = [*_COMMENTS, *_STRINGS, _quoted("`", is_multiline=True)]
_C = [*_COMMENTS, r'R"(\w*)\(.*?(?:\)\1"|\Z)', *_STRINGS]
_RUST_STRINGS = [r'r(?<![^\Wb]r)(#*)".*?(?:"\1|\Z)', _quoted('"', is_multiline=True), r"'(?:\\.|[^\\])'"]
_PROSE = {
    "python": [r"#[^\n]*", _TEXT_BLOCK, _quoted("'''", is_multiline=True), *_STRINGS],
    "javascript": _ECMASCRIPT,
    "typescript": _ECMASCRIPT,
    "tsx": _ECMASCRIPT,
    "go": [*_COMMENTS, *_STRINGS, r"`[^`]*`?"],
    "java": [*_COMMENTS, _TEXT_BLOCK, *_STRINGS],
    "rust": [*_COMMENTS, *_RUST_STRINGS],
    "c": _C,
    "cpp": _C,
}
"""Comments and strings. Ruby and PHP are missing, since only a parser finds the end of theirs."""

_INDENT = re.compile(r"\n([ \t]*)\S")
_CONTINUATION = re.compile(r"\s*(?:[)\]}.?:+*&|=]|(?:else|elif|except|finally|catch|where)\b)")
_DECORATOR = re.compile(r"\s*(?:@|#\[|template\b)")
_BINDING_HEAD = re.compile(r"(?:async +)?(?:def|for|while)\b|.*\w\( *\n")
"""Opens a Python function, loop or call. These are never cut, because an edit in one can break a distant
line of it, as dropping `async` breaks an `await`.
"""


def is_worth_cutting(path: str, text: str) -> bool:
    return len(text) > LARGE and language_of(path) in _PROSE


def only_around(path: str, text: str, places: Iterable[tuple[int, int]]) -> str:
    """The text, with white space for the items that are far from these places. Lines and bytes stay put."""
    if not is_worth_cutting(path, text):
        return text
    mask, pieces, done = masked(path, text), [], 0
    for (_, start), (end, _) in pairwise([(0, 0), *places, (len(text), 0)]):
        for first, last in runs_between(mask, start, end):
            rows = text.count("\n", first, last)
            pieces += [text[done:first], " " * (len(source_bytes(text[first:last])) - rows), "\n" * rows]
            done = last
    excerpt = "".join([*pieces, text[done:]])
    return text if not pieces or syntax_error(path, excerpt) else excerpt


def masked(path: str, text: str) -> str:
    """The text with comments as spaces and strings as quotes, line breaks too. Offsets stay the same."""
    return re.sub("|".join(_PROSE[language_of(path) or ""]), _mask, text, flags=re.DOTALL)


def _mask(token: re.Match[str]) -> str:
    text = token[0]
    return (" " if text[0] in "#/" else '"') * len(text)


def runs_between(mask: str, start: int, end: int) -> Iterator[tuple[int, int]]:
    """Stretches between these offsets, in order, without which the rest of the file reads the same.

    Each reaches from the start of one item to the start of a later one in the same block or brackets.
    """
    return _runs(mask, start + _MARGIN, end - _MARGIN)


def _runs(mask: str, start: int, end: int) -> Iterator[tuple[int, int]]:
    indents = set(_INDENT.findall(mask, start, end)) if end - start > LARGE else ()
    if not indents:
        return
    indent = min(indents, key=len)
    lines = [match.start() + 1 for match in re.compile(rf"\n{indent}\S").finditer(mask, start, end)]
    if any(_BINDING_HEAD.match(mask, head) for head in _heads_around(mask, lines[0], len(indent))):
        return
    first, last = (_item_among(mask, pairs) for pairs in (pairwise(lines), _backwards(lines)))
    if first < last and _is_balanced(mask[first:last]):
        yield from _runs(mask, start, first)
        yield first, last
        yield from _runs(mask, last, end)
    else:
        for inner_start, inner_end in pairwise([start, *lines, end]):
            yield from _runs(mask, inner_start, inner_end)


def _heads_around(mask: str, line: int, depth: int) -> Iterator[int]:
    """Where the code starts on each line that encloses `line`, which is indented by `depth`."""
    shallower = re.compile(rf"\n([ \t]{{0,{depth - 1}}})[^\s)\]]")
    for head in reversed(list(shallower.finditer(f"\n{mask[:line]}"))) if depth else ():
        if len(head[1]) < depth:
            depth = len(head[1])
            yield head.start() + depth


def _backwards(lines: list[int]) -> Iterator[tuple[int, int]]:
    return ((above, line) for line, above in pairwise(reversed(lines)))


def _item_among(mask: str, pairs: Iterator[tuple[int, int]]) -> int:
    """Each pair is the offsets of two lines with the same indentation. 0 if no second line begins an item."""
    return next((line for above, line in pairs if _begins_item(mask, above, line)), 0)


def _begins_item(mask: str, above: int, line: int) -> bool:
    earlier = mask[above:line].rstrip()
    if _CONTINUATION.match(mask, line) or _DECORATOR.match(earlier) or earlier.endswith("\\"):
        return False
    # A brace on a line of its own opens the body of what stands above, unless it is a table's next entry.
    return earlier.endswith(",") or not mask[line : line + 200].lstrip().startswith("{")


def _is_balanced(code: str) -> bool:
    return all(code.count(left) == code.count(right) for left, right in ("()", "[]", "{}"))
