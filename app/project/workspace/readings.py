"""The slips that models make in handing text over, and what they will have meant."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from .text import Splice

UNESCAPED_NOTE = "Literal \\n sequences were read as line breaks."
NUMBERS_NOTE = "Line numbers were left out."
_PROSE = (".md", ".markdown", ".mdx", ".rst", ".txt", ".qmd", ".rmd", ".mdc", ".j2", ".jinja")
_FENCED = re.compile(r"\A\s*(`{3,}|~{3,})[^\n`]*\n(.*\n)?[ \t]*\1\s*\Z", re.DOTALL)
_QUOTED = re.compile(r"""(["'`])(?:\\.|(?!\1)[^\\])*\1""")
_ESCAPES = {"n": "\n", "t": "\t", "r": "", '"': '"', "\\": "\\"}


class Reading(NamedTuple):
    """One way to understand a request."""

    splices: list[Splice]
    note: str = ""


def clean(text: str) -> str:
    return text.replace("\r\n", "\n").removeprefix("\ufeff")


def is_prose(path: str) -> bool:
    name = path.lower().rpartition("/")[2]
    return name.endswith(_PROSE) or name.startswith(("readme", "changelog", "contributing"))


def unfenced(path: str, text: str) -> str:
    """Code without the one fence around all of it. In prose, a fence is content."""
    fenced = not is_prose(path) and _FENCED.match(text)
    if not fenced or re.search(rf"(?m)^{fenced[1]}[ \t]*$", fenced[2] or ""):
        return text
    return fenced[2] or ""


def looks_escaped(text: str) -> bool:
    return "\\n" in text and "\n" not in text.strip() and unescape(text) != text


def is_escaped(path: str, text: str) -> bool:
    """Whether one line's `\\n` most likely stand for line breaks. In quotes or a Windows path they do not."""
    if not looks_escaped(text) or path.lower().endswith((".tex", ".sty", ".cls", ".bib")):
        return False
    code = _QUOTED.sub('""', text.replace('\\"', '"') if not re.search(r'(?<!\\)"', text) else text)
    has_other_use = re.search(r'(?<![\w\\])[A-Z]:\\|\\[^ntr"]', code)
    return text.startswith(("#!", "```")) or (bool(re.search(r"\S\\n", code)) and not has_other_use)


def unescape(text: str) -> str:
    return re.sub(r'\\([ntr"\\])', lambda escape: _ESCAPES[escape[1]], text)


def without_numbers(quoted: str, other: str = "") -> tuple[str, str] | None:
    """Both texts without line numbers, if every line of the first has one."""
    for separator in (r"\| ?", r": ?", r"\t", r"→", r"(?: |$)"):
        number = re.compile(rf"(?m)^ *\d+{separator}")
        if quoted.strip() and all(number.match(line) for line in quoted.split("\n") if line.strip()):
            return number.sub("", quoted), number.sub("", other)
    return None


def versions_of(path: str, text: str) -> Iterator[tuple[str, str]]:
    """Code as given, and then with slips repaired, each with a note."""
    versions = [(unfenced(path, text), "")]
    if looks_escaped(text):
        versions.insert(0 if is_escaped(path, text) else 1, (unfenced(path, unescape(text)), UNESCAPED_NOTE))
    yield from versions
    if bare := without_numbers(unfenced(path, text)):
        yield bare[0], NUMBERS_NOTE
