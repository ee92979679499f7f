"""Which grammar reads which file, and the one place where parsers are made."""

import re
from collections.abc import Iterator
from functools import cache
from importlib import import_module
from pathlib import PurePosixPath

from tree_sitter import Language, Node, Parser, Range, Tree

_SUFFIXES = {
    "python": ".py .pyi .pyw",
    "javascript": ".js .jsx .mjs .cjs",
    "typescript": ".ts .mts .cts",
    "tsx": ".tsx",
    "go": ".go",
    "rust": ".rs",
    "java": ".java",
    "c": ".c",
    # A header may hold either language, and the C++ grammar reads nearly all of C.
    "cpp": ".h .cc .cpp .cxx .hh .hpp .hxx",
    "ruby": ".rb .rake .gemspec",
    "php": ".php",
}
_BY_SUFFIX = {suffix: language for language, suffixes in _SUFFIXES.items() for suffix in suffixes.split()}
_LOADERS = {
    "typescript": ("typescript", "language_typescript"),
    "tsx": ("typescript", "language_tsx"),
    "php": ("php", "language_php"),
}
_GAP = re.compile(rb"\n[ \n]{1000,}(?=\n)")


def language_of(path: str) -> str | None:
    return _BY_SUFFIX.get(PurePosixPath(path).suffix.lower())


@cache
def grammar(language: str) -> Language:
    package, loader = _LOADERS.get(language, (language, "language"))
    return Language(getattr(import_module(f"tree_sitter_{package}"), loader)())


def source_bytes(text: str) -> bytes:
    """What a tree's byte offsets count in. A lone surrogate becomes `?`, so each character stays one."""
    return text.encode(errors="replace")


def parse(language: str, text: str) -> Tree:
    source = source_bytes(text)
    return Parser(grammar(language), included_ranges=list(_without_gaps(source))).parse(source)


def _without_gaps(source: bytes) -> Iterator[Range]:
    """An excerpt of a large file is mostly white space, which a grammar would read many times over."""

    def point(offset: int) -> tuple[int, int]:
        return source.count(b"\n", 0, offset), offset - source.rfind(b"\n", 0, offset) - 1

    start = 0
    for gap_start, gap_end in [*(gap.span() for gap in _GAP.finditer(source)), (len(source), 0)]:
        yield Range(point(start), point(gap_start), start, gap_start)
        start = gap_end


def text_of(node: Node | None) -> str:
    return (node.text or b"").decode(errors="replace") if node else ""
