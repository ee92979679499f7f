"""Makes a source file fail whenever it is run. Tests that still pass did not run it."""

from pathlib import PurePath

from .sources import matches_in_code

_AT_END_OF_PYTHON = "\nraise RuntimeError('trap')\n"
_AT_END_OF_JAVASCRIPT = "\nif (Date.now()) throw new Error('trap');\n"
_IN_EVERY_FUNCTION = {
    ".go": (r"^func .*? \{(?=\s)", ' if true { panic("trap") };'),
    ".rs": (r"\bfn \w+[^;{]*\{", ' if true { panic!("trap") }'),
}
"""Compiled code is not run by loading it, and a syntax error would show only that it is compiled."""


def with_trap(path: str, text: str) -> str | None:
    """None if the file has nothing to run."""
    suffix = PurePath(path).suffix
    if suffix not in _IN_EVERY_FUNCTION:
        return text + (_AT_END_OF_PYTHON if suffix == ".py" else _AT_END_OF_JAVASCRIPT)
    opening, trap = _IN_EVERY_FUNCTION[suffix]
    bodies = [match.end() for match in matches_in_code(opening, path, text)]
    for start in reversed(bodies):
        text = text[:start] + trap + text[start:]
    return text if bodies else None
