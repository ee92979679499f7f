"""Whether two versions of a file differ in anything that runs."""

import ast

from .languages import language_of

_DOCUMENTED = (ast.Module, ast.ClassDef, ast.FunctionDef, ast.AsyncFunctionDef)


def same_code(path: str, before: str, after: str) -> bool:
    """True only for Python that differs in no more than comments, docstrings and layout."""
    try:
        return language_of(path) == "python" and _without_prose(before) == _without_prose(after)
    except (SyntaxError, ValueError, RecursionError):
        return False


def _without_prose(text: str) -> str:
    tree = ast.parse(text)
    for node in ast.walk(tree):
        if isinstance(node, _DOCUMENTED) and ast.get_docstring(node) is not None:
            del node.body[0]
    return ast.dump(tree)
