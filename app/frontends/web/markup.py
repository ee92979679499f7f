"""Markdown to HTML that is safe to put in the page: no raw HTML, no images, no styles."""

import re
from collections.abc import Sequence
from functools import cache
from typing import Any

from markdown_it import MarkdownIt
from markdown_it.renderer import RendererHTML
from markdown_it.token import Token
from pygments import highlight
from pygments.formatters import HtmlFormatter
from pygments.lexers import get_lexer_by_name
from pygments.util import ClassNotFound

_HIGHLIGHTED_CHARACTERS = 20_000
"""Some lexers take very long over long, odd text."""


def to_html(text: str) -> str:
    return str(_parser().render(text))


class _Parser(MarkdownIt):
    def validateLink(self, url: str) -> bool:
        return bool(re.match(r"https?://|mailto:", url, re.IGNORECASE))


@cache
def _parser() -> MarkdownIt:
    parser = _Parser("commonmark", {"html": False, "breaks": True, "highlight": _highlighted})
    parser.enable(["table", "strikethrough"]).disable("image")
    rules = {"link_open": _link, "th_open": _cell, "td_open": _cell}
    for name, rule in (rules | {"strong_open": _strong, "strong_close": _strong}).items():
        parser.add_render_rule(name, rule)
    return parser


def _highlighted(code: str, language: str, attributes: str) -> str:
    """Empty leaves the code to be escaped and shown plain."""
    if not language or len(code) > _HIGHLIGHTED_CHARACTERS:
        return ""
    try:
        return highlight(code, get_lexer_by_name(language, stripnl=False), HtmlFormatter(nowrap=True))
    except ClassNotFound:
        return ""


def _link(renderer: RendererHTML, tokens: Sequence[Token], index: int, *rest: Any) -> str:
    link = tokens[index]
    link.attrs |= {"target": "_blank", "rel": "noopener noreferrer", "title": link.attrs["href"]}
    return renderer.renderToken(tokens, index, *rest)


def _cell(renderer: RendererHTML, tokens: Sequence[Token], index: int, *rest: Any) -> str:
    if style := tokens[index].attrs.pop("style", None):
        tokens[index].attrs["class"] = str(style).removeprefix("text-align:")
    return renderer.renderToken(tokens, index, *rest)


def _strong(renderer: RendererHTML, tokens: Sequence[Token], index: int, *rest: Any) -> str:
    """In a reply about code, `__init__` is a name far more often than it is emphasis."""
    return "__" if tokens[index].markup == "__" else renderer.renderToken(tokens, index, *rest)
