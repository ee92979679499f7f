"""Markdown that arrives a few characters at a time. A line is final once it ends; a table, once it does."""

import re
from functools import cache
from typing import TYPE_CHECKING

from rich.text import Text

from .canvas import Canvas
from .screen import printable

if TYPE_CHECKING:
    from markdown_it import MarkdownIt

_FENCE = re.compile(r"(\s*(?:(?:[-*+]|\d+[.)]) +)?)(`{3,}(?!.*`)|~{3,})\s*([\w+#.-]*)")
"""The indentation, with a list item's mark if it has one, the fence and the language."""
_CODE_INDENT = "    "
_HEADING = re.compile(r" {0,3}#{1,6} +(.+)")
_BULLET = re.compile(r"^( *)[-*] (?=\S)")
_TABLE_RULE = re.compile(r"\s*\|[ :|]*-[ :|-]*")
_CELL = re.compile(r"(?:`[^`]*`|\\\||[^|])+")
_EMPHASIS = {"em": "italic", "strong": "bold"}
_CODE_CONTEXT = 60
"""Each line of code is lexed after those before it, so that a string may span lines."""


class Prose:
    def __init__(self, canvas: Canvas, style: str, *, markup: bool) -> None:
        """Without `markup`, the text is shown as it was written, but for its fences."""
        self._canvas, self._style, self._markup = canvas, style, markup
        self._unfinished = ""
        self._fence = self._language = ""
        self._fence_indent = 0
        self._code: list[str] = []
        self._table: list[str] = []

    def feed(self, text: str) -> None:
        *lines, rest = (self._unfinished + text).split("\n")
        self._unfinished = ""
        for line in lines:
            self._finish(printable(line.removesuffix("\r")))
        self._unfinished = rest

    def end(self) -> None:
        if self._unfinished:
            self.feed("\n")
        self._end_table()

    def preview(self) -> list[Text]:
        """What has arrived and is not final yet."""
        lines = [*self._table, printable(self._unfinished.removesuffix("\r"))]
        return [self._styled(line) for line in lines if line.strip("`~ \t") and not _FENCE.match(line)]

    def _finish(self, line: str) -> None:
        if self._markup and not self._fence and line.lstrip().startswith("|"):
            self._table.append(line)
            return
        self._end_table()
        if self._fence and self._is_closing(line):
            self._fence = ""
            self._canvas.gap()
        elif self._fence:
            # Code is left for the terminal to wrap, so that it can be copied.
            self._canvas.add([self._styled(line)])
            self._code = [*self._code, line] if line or len(self._code) < _CODE_CONTEXT else []
        elif fence := _FENCE.match(line):
            self._canvas.add([self._styled(fence[1])] if fence[1].strip() else [])
            self._canvas.gap()
            self._fence_indent, self._fence, self._language = len(fence[1]), fence[2], fence[3]
            self._code = []
        elif line.strip():
            self._canvas.add(self._canvas.wrapped(self._styled(line)))
        else:
            self._canvas.gap()

    def _is_closing(self, line: str) -> bool:
        return line.strip().startswith(self._fence) and not line.strip().strip(self._fence[0])

    def _as_code(self, line: str) -> Text:
        """Indented, so that it reads as code where there is no colour too."""
        lines = [*self._code[-4 * _CODE_CONTEXT :], line]
        code = _last_line_of(lines, self._language) if self._markup else Text(line, self._style)
        margin = min(self._fence_indent, len(line) - len(line.lstrip(" ")))
        return Text(_CODE_INDENT) + code[margin:] if line else Text()

    def _styled(self, line: str) -> Text:
        if self._fence:
            return self._as_code(line)
        if not self._markup:
            return Text(line, self._style)
        if heading := _HEADING.fullmatch(line):
            return _inline(heading[1], f"{self._style} bold underline")
        return _inline(_BULLET.sub(r"\1• ", line) if printable("•") == "•" else line, self._style)

    def _end_table(self) -> None:
        lines, self._table = self._table, []
        if len(lines) > 2 and _TABLE_RULE.fullmatch(lines[1]):
            self._canvas.add(self._aligned(lines[0], lines[2:]))
        else:
            self._canvas.add(row for line in lines for row in self._canvas.wrapped(self._styled(line)))

    def _aligned(self, head: str, body: list[str]) -> list[Text]:
        from rich import box
        from rich.table import Column, Table

        def cells(line: str) -> list[Text]:
            return [_inline(cell.strip(), self._style) for cell in _CELL.findall(line.strip())]

        columns = [Column(cell) for cell in cells(head)]
        table = Table(*columns, box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, border_style="dim")
        for line in body:
            table.add_row(*cells(line))
        for column in table.columns:
            column.overflow = "fold"
        console = self._canvas.console
        rows = console.render_lines(table, console.options.update_width(self._canvas.width), pad=False)
        return [Text.assemble(*((part.text, part.style or "") for part in row)) for row in rows]


@cache
def _parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt

    # Links, entities and escapes stay as written: here `rows[i](x)` and `\*` are more often code.
    return MarkdownIt("zero").enable(["backticks", "emphasis"])


def _inline(line: str, style: str) -> Text:
    text, opened = Text(style=style), []
    for token in _parser().parseInline(line)[0].children or ():
        if token.nesting == 1:
            # `__init__` and `2*3*4` are code that the model did not mark as code.
            is_code = "_" in token.markup or text.plain[-1:].isalnum() or text.plain.endswith(("/", "."))
            text.append(token.markup * is_code)
            opened.append((len(text), is_code))
        elif token.nesting == -1:
            start, is_code = opened.pop()
            if is_code:
                text.append(token.markup)
            else:
                text.stylize(_EMPHASIS[token.tag], start)
        else:
            text.append(token.content, "bold default" if token.type == "code_inline" else None)
    return text


def _last_line_of(code: list[str], language: str) -> Text:
    from rich.syntax import Syntax

    text = Syntax("", language or "text", theme="ansi_dark").highlight("\n".join(code) + "\n")
    start = text.plain.rfind("\n", 0, -1) + 1
    return text[start:-1]
