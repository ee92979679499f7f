"""The files that a name stands for, as people and models write it: in prose, in part, or spaced otherwise."""

import os
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from ..core.errors import ToolError
from ..core.unspaced import SPACED_LETTER
from .ignore import walk
from .workspace.paths import confine

LINES = r"(?:(?:[:\uff1a]|#L)(?P<start>[0-9]{1,7})(?:[-\u2013]L?(?P<end>[0-9]{1,7}))?(?::\d+)?)?"
_ENDING = re.compile(rf"(?P<suffix>\.\w++)(?!/|\.\w){LINES}", re.ASCII)
_START = re.compile(rf"(?<!{SPACED_LETTER})(?<![/.@-])\S")
_LONGEST_PATH = 250


@dataclass(frozen=True)
class Mention:
    """Where a text names a file, with the lines that it gives."""

    span: tuple[int, int]
    paths: list[str]
    """Several if only the end of a path is given, and they share it."""
    start: str | None
    end: str | None


class FileNames:
    """Each folder is listed once, so make a new one for each text."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self._listings: dict[str, dict[str, list[str]]] = {}

    def respelled(self, path: str) -> str:
        """`path` with the real name of each part that differs from one only by spaces or Unicode form."""
        inner = path.removeprefix(f"{self.root}/")
        parts = inner.split("/")
        if not parts[0] or ".." in parts:
            return path
        for index, part in enumerate(parts):
            real = self._listing("/".join(parts[:index])).get(_plain(part), [])
            parts[index] = real[0] if len(real) == 1 else part
        return path.removesuffix(inner) + "/".join(parts)

    def at(self, path: str) -> list[str]:
        """The project's file at this path, if there is one."""
        path = self.respelled(path)
        with suppress(ToolError):
            if os.path.isfile(self.root / path):  # noqa: PTH113 - Path's own raises on a long name
                return [confine(self.root, path)]
        return []

    def ending_in(self, name: str) -> list[str]:
        namesakes = self._by_name.get(_plain(name.rpartition("/")[2]), [])
        return [path for path in namesakes if _plain(f"/{path}").endswith(_plain(f"/{name}"))]

    def mentions(self, text: str) -> Iterator[Mention]:
        """Nothing marks where a path starts in Chinese, or if it has spaces. The longest real one is meant.

        The end of a path is enough only before a line number, since finding it takes a walk of the project.
        """
        done = 0
        for ending in _ENDING.finditer(text):
            earliest = max(done, ending.start() - _LONGEST_PATH, text.rfind("\n", done, ending.start()))
            starts = [each.start() for each in _START.finditer(text, earliest, ending.start() + 1)]
            lookups = (self.at, self.ending_in) if ending["start"] else (self.at,)
            tries = (
                (start, find(text[start : ending.end("suffix")])) for find in lookups for start in starts
            )
            for start, paths in tries:
                if paths:
                    done = ending.end()
                    yield Mention((start, done), paths, ending["start"], ending["end"])
                    break

    def _listing(self, folder: str) -> dict[str, list[str]]:
        if folder not in self._listings:
            self._listings[folder] = {}
            with suppress(OSError, ValueError):
                self._listings[folder] = _by_plain_name(each.name for each in (self.root / folder).iterdir())
        return self._listings[folder]

    @cached_property
    def _by_name(self) -> dict[str, list[str]]:
        return _by_plain_name(walk(self.root))


def _by_plain_name(paths: Iterable[str]) -> dict[str, list[str]]:
    found = defaultdict(list)
    for path in paths:
        found[_plain(path.rpartition("/")[2])].append(path)
    return found


def _plain(name: str) -> str:
    return "".join(unicodedata.normalize("NFKC", name).split()) or name
