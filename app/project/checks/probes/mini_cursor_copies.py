"""Finds out whether a test run imports another copy of the changed code."""

from __future__ import annotations

import importlib.util
import os
import sys
import sysconfig
from collections.abc import Iterable
from pathlib import Path


def other_copies(changed: Iterable[str]) -> dict[str, str]:
    """The changed files that were not loaded, each with the copy that Python finds in its place."""
    files = (getattr(module, "__dict__", {}).get("__file__") for module in list(sys.modules.values()))
    loaded = {os.path.realpath(file) for file in files if isinstance(file, str)}
    others = {file: _other_copy(Path(file)) for file in changed if file not in loaded}
    return {file: copy for file, copy in others.items() if copy}


def _other_copy(file: Path) -> str | None:
    """Where the file's package is imported from, if that is somewhere else."""
    if file.suffix != ".py":
        return None
    top = file
    while (top.parent / "__init__.py").exists():
        top = top.parent
    try:
        spec = importlib.util.find_spec(top.stem)
    except (ImportError, ValueError):
        return None
    if spec is None or not spec.has_location or not spec.origin:
        return None
    origin = Path(spec.origin).resolve()
    found = origin.parent if origin.stem == "__init__" else origin
    is_standard = found.parent == Path(sysconfig.get_path("stdlib")).resolve()
    return (
        str(found) if found != top and not is_standard and (found / file.relative_to(top)).exists() else None
    )
