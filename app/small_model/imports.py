"""The standard library's imports that a draft needs, and that a small model forgets."""

import collections
import sys
import typing

from ..project.syntax import unbound_names

_HOMES = {name: module.__name__ for module in (typing, collections) for name in module.__all__}
_UNLIKELY_MODULES = {"this", "antigravity", "code", "token", "keyword", "queue", "array", "select", "stat"}
"""An undefined name like these is more likely a variable that was never set."""


def missing_imports(path: str, before: str, after: str) -> list[str]:
    """Statements that import the standard library's names which `after` newly uses without defining."""
    names = sorted(unbound_names(path, after) - unbound_names(path, before))
    found = [standard_import(name, after) for name in names]
    return sorted(filter(None, found), key=lambda line: line.startswith("from"))


def standard_import(name: str, code: str) -> str:
    """Empty if the standard library has nothing that `code` is likely to mean by the name."""
    if name in _HOMES:
        return f"from {_HOMES[name]} import {name}"
    is_module = name in sys.stdlib_module_names - _UNLIKELY_MODULES and f"{name}." in code
    return f"import {name}" if is_module else ""
