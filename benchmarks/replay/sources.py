"""Tells tests from code, and code from comments. None of it relies on the product that is measured."""

import re
from collections.abc import Iterator

from pygments.lexers import get_lexer_for_filename
from pygments.token import Comment, String

SOURCE_SUFFIXES = (".py", ".ts", ".tsx", ".mts", ".cts", ".js", ".jsx", ".mjs", ".cjs", ".go", ".rs")
_TEST_PATH = re.compile(r"(^|/)(tests?/|__tests__/|testdata/|test_|conftest\.py)|_test\.\w+$|\.(test|spec)\.")
_RUST_TEST_MODULE = re.compile(r"^#\[cfg\(test\)\]\s+mod \w+ \{", re.MULTILINE)


def is_test(path: str) -> bool:
    return bool(_TEST_PATH.search(path))


def is_source(path: str) -> bool:
    return path.endswith(SOURCE_SUFFIXES) and not is_test(path)


def code_and_tests(path: str, text: str) -> tuple[str, str]:
    """A Rust file ends with its own tests. In other source files the second part is empty."""
    module = _RUST_TEST_MODULE.search(text) if path.endswith(".rs") else None
    end = module.start() if module else len(text)
    return text[:end], text[end:]


def matches_in_code(pattern: str, path: str, text: str) -> Iterator[re.Match[str]]:
    """The matches that start outside comments, strings and the file's own tests."""
    code, _ = code_and_tests(path, text)
    prose: set[int] = set()
    for start, kind, token in get_lexer_for_filename(path).get_tokens_unprocessed(code):
        if kind in Comment or kind in String:
            prose.update(range(start, start + len(token)))
    return (match for match in re.finditer(pattern, code, re.MULTILINE) if match.start() not in prose)
