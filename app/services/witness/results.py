"""Whether a new result is one that the task speaks of. A weak model often cannot spell the right one."""

import re
from collections.abc import Iterator

_TOKEN = re.compile(r"\\.|\d+|[^\W\d]+|[^\s,:]")
_ADDRESS = re.compile(r" at 0x\w+")
_SHORTEST = 3
"""Characters. Any task holds a shorter piece by chance."""


def fit(told: str, old: str, new: str) -> int:
    """The length of the longest piece of `new` that is in `told` and was not in `old`, or 0."""
    said, before = (_joined(_tokens(text)) for text in (told, old))
    sizes = (len("".join(piece)) for piece in _pieces(_tokens(new), said) if _joined(piece) not in before)
    return max((size for size in sizes if size >= _SHORTEST), default=0)


def _pieces(tokens: list[str], said: str) -> Iterator[list[str]]:
    """From each token on, as many as stand together in `said`."""
    for start in range(len(tokens)):
        end = start
        while end < len(tokens) and _joined(tokens[start : end + 1]) in said:
            end += 1
        if any(token.isalnum() for token in tokens[start:end]) or end - start == len(tokens):
            yield tokens[start:end]


def _tokens(text: str) -> list[str]:
    """Without what differs between a value as people type it and as Python prints it."""
    found = _TOKEN.findall(_ADDRESS.sub("", text).replace('"', "'"))
    return [each.lstrip("0") or "0" for each in found]


def _joined(tokens: list[str]) -> str:
    return f" {' '.join(tokens)} "
