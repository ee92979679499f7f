"""Markdown to HTML that is safe to put in the page: no raw HTML, no images, no styles."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any

import nh3
from markdown_it import MarkdownIt
from markdown_it.renderer import RendererHTML
from markdown_it.token import Token
from pygments import highlight
from pygments.formatters import HtmlFormatter
from pygments.lexers import get_lexer_by_name
from pygments.util import ClassNotFound

from .highlighting import HIGHLIGHTED_CHARACTERS
from .sources import link_sources

_ATTRIBUTES = {
    "a": {"href", "title", "target", "class", "data-path", "data-start", "data-end"},
    "span": {"class", "title"},
    "ol": {"start"},
    **{tag: {"class"} for tag in ("code", "th", "td")},
}


def to_html(text: str, root: Path) -> str:
    """The parser lets no HTML through. The sanitiser holds if it, or a rule of ours, ever does."""
    html = _parser().render(text, {"root": root})
    return nh3.clean(html, tags=nh3.ALLOWED_TAGS - {"img"}, attributes=_ATTRIBUTES)


@cache
def _parser() -> MarkdownIt:
    options = {"html": False, "breaks": True, "linkify": True, "highlight": _highlighted}
    parser = MarkdownIt("commonmark", options).enable(["table", "strikethrough", "linkify"]).disable("image")
    assert parser.linkify is not None
    # Without a scheme, `setup.py` and `README.md` would pass for hosts in Paraguay and Moldova.
    parser.linkify.set({"fuzzy_link": False, "fuzzy_email": False})
    parser.core.ruler.push("sources", link_sources)
    rules = {"th_open": _cell, "td_open": _cell, "strong_open": _strong, "strong_close": _strong}
    for name, rule in rules.items():
        parser.add_render_rule(name, rule)
    return parser


def _highlighted(code: str, language: str, attributes: str) -> str:
    """Empty leaves the code to be escaped and shown plain."""
    if not language or len(code) > HIGHLIGHTED_CHARACTERS:
        return ""
    try:
        return highlight(code, get_lexer_by_name(language, stripnl=False), HtmlFormatter(nowrap=True))
    except ClassNotFound:
        return ""


def _cell(renderer: RendererHTML, tokens: Sequence[Token], index: int, *rest: Any) -> str:
    if style := tokens[index].attrs.pop("style", None):
        tokens[index].attrs["class"] = str(style).removeprefix("text-align:")
    return renderer.renderToken(tokens, index, *rest)


def _strong(renderer: RendererHTML, tokens: Sequence[Token], index: int, *rest: Any) -> str:
    """In a reply about code, `__init__` is a name far more often than it is emphasis."""
    return "__" if tokens[index].markup == "__" else renderer.renderToken(tokens, index, *rest)
