"""Which grammar reads which file, and the one place where parsers are made."""

from functools import cache
from importlib import import_module
from pathlib import PurePosixPath
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from tree_sitter import Language, Node, Tree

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


def language_of(path: str) -> str | None:
    return _BY_SUFFIX.get(PurePosixPath(path).suffix.lower())


@cache
def grammar(language: str) -> "Language":
    from tree_sitter import Language

    package, loader = _LOADERS.get(language, (language, "language"))
    return Language(getattr(import_module(f"tree_sitter_{package}"), loader)())


def source_bytes(text: str) -> bytes:
    """What a tree's byte offsets count in. A lone surrogate becomes `?`, so each character stays one."""
    return text.encode(errors="replace")


def parse(language: str, text: str) -> "Tree":
    from tree_sitter import Parser

    return Parser(grammar(language)).parse(source_bytes(text))


def text_of(node: "Node | None") -> str:
    return (node.text or b"").decode(errors="replace") if node else ""
