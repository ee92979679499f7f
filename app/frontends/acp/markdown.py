"""Editors read ACP's text as Markdown. A command, a path or a program's output must stay as it is."""

import re

_BLOCK = re.compile(r"(`{3,})\w*\n(.*)\n\1\s*", re.DOTALL)


def block(text: str) -> str:
    fence = _longer_fence(text, 3)
    return f"{fence}\n{text.rstrip()}\n{fence}"


def span(text: str) -> str:
    fence, space = _longer_fence(text, 1), " " * ("`" in text)
    return f"{fence}{space}{' '.join(text.splitlines())}{space}{fence}"


def unwrapped(text: str) -> str:
    """The inside of a text that is one code block."""
    match = _BLOCK.fullmatch(text)
    return match[2] if match and match[1] not in match[2] else text


def _longer_fence(text: str, least: int) -> str:
    return "`" * max([least, *(len(run) + 1 for run in re.findall("`+", text))])
