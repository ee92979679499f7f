"""Whether two versions of a file differ in anything that runs."""

import ast

from ...core.memo import memoized
from .comments import without_comments
from .languages import language_of

_DOCUMENTED = (ast.Module, ast.ClassDef, ast.FunctionDef, ast.AsyncFunctionDef)


@memoized
def same_code(path: str, before: str, after: str) -> bool:
    """True for source code that differs in no more than comments, docstrings and layout."""
    if language_of(path) != "python":
        return bool(language_of(path)) and _lines_of_code(path, before) == _lines_of_code(path, after)
    try:
        return _without_prose(before) == _without_prose(after)
    except (SyntaxError, ValueError, RecursionError):
        return False


def _lines_of_code(path: str, text: str) -> list[str]:
    return [line for line in without_comments(path, text) if line]


def _without_prose(text: str) -> str:
    tree = ast.parse(text)
    for node in ast.walk(tree):
        if isinstance(node, _DOCUMENTED) and ast.get_docstring(node) is not None:
            del node.body[0]
    return ast.dump(tree)
