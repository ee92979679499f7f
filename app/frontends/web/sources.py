"""Turns the files that a reply names or links to into links that open them on the page."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from urllib.parse import unquote

from markdown_it.rules_core import StateCore
from markdown_it.token import Token

from ...core.errors import ToolError
from ...project.workspace.paths import confine

_LINES = r"(?:(?::|#L)(?P<start>\d{1,7})(?:[-\u2013]L?(?P<end>\d{1,7}))?(?::\d+)?)?"
_WHOLE = re.compile(rf"(?P<path>.+?){_LINES}")
_IN_PROSE = re.compile(rf"(?<![\w/.@-])(?P<path>(?:[\w./-]|(?<=/)[(\[]+[\w.-]+[)\]]+){{1,250}}\.\w+){_LINES}")
_WEB = re.compile(r"https?://|mailto:", re.IGNORECASE)


def link_sources(state: StateCore) -> None:
    for block in state.tokens:
        if block.children:
            block.children = list(_linked(block.children, state.env["root"]))


def _linked(tokens: Sequence[Token], root: Path) -> Iterator[Token]:
    opened = None
    for token in tokens:
        if token.type == "link_open":
            yield (opened := _retargeted(token, root))
        elif opened and token.type == "link_close":
            yield Token("link_close", opened.tag, -1)
            opened = None
        elif not opened and token.type == "code_inline":
            link = _source(_WHOLE.fullmatch(token.content), root)
            yield from [link, token, Token("link_close", "a", -1)] if link else [token]
        elif not opened and token.type == "text":
            yield from _prose(token.content, root)
        else:
            yield token


def _retargeted(link: Token, root: Path) -> Token:
    """A link to a file that is not there keeps its words, and leads nowhere."""
    address = str(link.attrs["href"])
    if _WEB.match(address):
        link.attrs |= {"target": "_blank", "title": address}
        return link
    missing = Token("link_open", "span", 1, attrs={"title": f"Not in this project: {unquote(address)}"})
    return _source(_WHOLE.fullmatch(unquote(address)), root) or missing


def _prose(text: str, root: Path) -> Iterator[Token]:
    done = 0
    for found in _IN_PROSE.finditer(text):
        if link := _source(found, root):
            yield Token("text", "", 0, content=text[done : found.start()])
            yield from (link, Token("text", "", 0, content=found[0]), Token("link_close", "a", -1))
            done = found.end()
    yield Token("text", "", 0, content=text[done:])


def _source(found: re.Match[str] | None, root: Path) -> Token | None:
    try:
        if not found or not (root / (path := confine(root, found["path"]))).is_file():
            return None
    except (ToolError, OSError):
        return None
    lines = {f"data-{side}": found[side] for side in ("start", "end") if found[side]}
    return Token("link_open", "a", 1, attrs={"href": "#", "class": "source", "data-path": path, **lines})
