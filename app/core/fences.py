"""Closes the Markdown code block in which a reply breaks off, or all that follows would be shown as code."""

import re

_LINE_BREAK = re.compile(r"\r\n?|\n")


def closed(text: str) -> str:
    return text + missing_fence(text)


def missing_fence(text: str) -> str:
    """What to append. Empty unless the text ends inside a code block."""
    if "```" not in text and "~~~" not in text:
        return ""
    if not (block := _last_block(text)):
        return ""
    start, _, fence = block
    lines = _LINE_BREAK.split(text)
    # Inside a list or a quotation, the fence needs the margin of its opening line.
    margin = re.sub(r"[^\s>]", " ", lines[start].partition(fence)[0])
    closing = ("\n" if lines[-1] else "") + margin + fence
    line_count = len(lines) + bool(lines[-1])
    return closing if _last_block(text + closing) == (start, line_count, fence) else ""


def _last_block(text: str) -> tuple[int, int, str] | None:
    """The last code block's range of lines, and its fence."""
    from markdown_it import MarkdownIt

    for token in reversed(MarkdownIt().parse(text)):
        if token.type == "fence" and token.map:
            return token.map[0], token.map[1], token.markup
    return None
