"""Notices a planned path that does not exist, and is a slip of the pen from one that does."""

import posixpath
import re
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

_SHORTEST = 5
"""Among short names, one letter is all the difference that there can be."""


def near_matches(root: Path, paths: Iterable[str]) -> dict[str, str]:
    """Each mistyped path, with the existing file that it resembles."""
    found = {path: _nearest(root, path) for path in paths if not (root / path).exists()}
    return {path: near for path, near in found.items() if near}


def _nearest(root: Path, path: str) -> str | None:
    real = ""
    for part in path.split("/"):
        names = []
        with suppress(OSError):
            names = sorted(each.name for each in (root / real).iterdir())
        close = [part] if part in names else [name for name in names if _is_slip(part, name)]
        if not close:
            return None
        real = posixpath.join(real, close[0])
    return real if (root / real).is_file() else None


def _is_slip(written: str, real: str) -> bool:
    from rapidfuzz.distance import OSA

    (stem, ending), (real_stem, real_ending) = (posixpath.splitext(name.lower()) for name in (written, real))
    # Numbered files, such as migrations, are meant to be alike.
    if ending != real_ending or re.findall(r"\d+", stem) != re.findall(r"\d+", real_stem):
        return False
    longest = max(len(stem), len(real_stem))
    is_one_letter = len(stem.rpartition("_")[2]) == 1
    return OSA.distance(stem, real_stem) <= (0 if longest < _SHORTEST or is_one_letter else 1)
