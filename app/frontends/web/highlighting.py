"""Code as Pygments' tokens, which the page turns into elements of its own."""

from collections.abc import Sequence

from pygments.lexer import Lexer
from pygments.lexers import TextLexer, find_lexer_class_for_filename
from pygments.token import STANDARD_TYPES

HIGHLIGHTED_CHARACTERS = 60_000
"""Some lexers take very long over long, odd text."""
Line = list[list[str]]
"""Each token as its class and its text."""


def highlighted_pieces(path: str, pieces: Sequence[str]) -> list[list[Line]]:
    known = find_lexer_class_for_filename(path.rpartition("/")[2])
    lexer = known() if known and sum(map(len, pieces)) <= HIGHLIGHTED_CHARACTERS else TextLexer()
    return [_lines(lexer, piece) for piece in pieces]


def _lines(lexer: Lexer, code: str) -> list[Line]:
    lines: list[Line] = [[]]
    # `get_tokens` would change line endings and tabs.
    for _, kind, text in lexer.get_tokens_unprocessed(code + "\n"):
        name = next(STANDARD_TYPES[each] for each in reversed(kind.split()) if each in STANDARD_TYPES)
        for index, part in enumerate(text.split("\n")):
            if index:
                lines.append([])
            if part:
                lines[-1].append([name, part])
    return lines[:-1]
