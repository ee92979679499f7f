"""Turns the files that a reply names or links to into links that open them on the page."""

import re
from collections.abc import Iterator, Sequence
from urllib.parse import unquote

from markdown_it.rules_core import StateCore
from markdown_it.token import Token

from ...project.file_names import LINES, FileNames

_WHOLE = re.compile(rf"(?P<path>.+?){LINES}")
_WEB = re.compile(r"https?://|mailto:", re.IGNORECASE)


def link_sources(state: StateCore) -> None:
    names = FileNames(state.env["root"])
    for block in state.tokens:
        if block.children:
            block.children = list(_linked(block.children, names))


def _linked(tokens: Sequence[Token], names: FileNames) -> Iterator[Token]:
    opened = None
    for token in tokens:
        if token.type == "link_open":
            yield (opened := _retargeted(token, names))
        elif opened and token.type == "link_close":
            yield Token("link_close", opened.tag, -1)
            opened = None
        elif not opened and token.type == "code_inline":
            link = _source(token.content, names)
            yield from [link, token, Token("link_close", "a", -1)] if link else [token]
        elif not opened and token.type == "text":
            yield from _prose(token.content, names)
        else:
            yield token


def _retargeted(link: Token, names: FileNames) -> Token:
    """A link to a file that is not there keeps its words, and leads nowhere."""
    address = str(link.attrs["href"])
    if _WEB.match(address):
        link.attrs |= {"target": "_blank", "title": address}
        return link
    missing = Token("link_open", "span", 1, attrs={"title": f"Not in this project: {unquote(address)}"})
    return _source(unquote(address), names) or missing


def _prose(text: str, names: FileNames) -> Iterator[Token]:
    done = 0
    for each in names.mentions(text):
        if link := _link(each.paths, each.start, each.end):
            first, last = each.span
            yield Token("text", "", 0, content=text[done:first])
            yield from (link, Token("text", "", 0, content=text[first:last]), Token("link_close", "a", -1))
            done = last
    yield Token("text", "", 0, content=text[done:])


def _source(text: str, names: FileNames) -> Token | None:
    if not (found := _WHOLE.fullmatch(text)):
        return None
    paths = names.at(found["path"]) or (names.ending_in(found["path"]) if found["start"] else [])
    return _link(paths, found["start"], found["end"])


def _link(paths: list[str], start: str | None, end: str | None) -> Token | None:
    if len(paths) != 1:
        return None
    attributes = {"href": "#", "class": "source", "data-path": paths[0], "data-start": start, "data-end": end}
    return Token("link_open", "a", 1, attrs={name: value for name, value in attributes.items() if value})
