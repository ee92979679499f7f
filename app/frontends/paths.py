"""The files that `@` offers, in the terminal and on the page."""

import re
from collections.abc import Iterable
from itertools import islice
from pathlib import Path

_NEEDS_QUOTES = re.compile(r"[\s`@:,;?!]")
_MOST_FILES = 20_000
_MOST_OFFERED = 100


def project_files(root: Path) -> list[str]:
    from ..project.ignore import walk

    return [path for path in islice(walk(root), _MOST_FILES) if path.isprintable()]


def matching(files: Iterable[str], typed: str) -> list[str]:
    """The files whose path or name begins with what was typed come first."""
    part = typed.lower()
    found = [path for path in files if part in path.lower()]
    found.sort(key=lambda path: (not path.lower().startswith(part), f"/{part}" not in path.lower()))
    return found[:_MOST_OFFERED]


def mention_of(path: str) -> str:
    return f'@"{path}"' if _NEEDS_QUOTES.search(path) else f"@{path}"
