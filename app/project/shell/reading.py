"""What a command may read without asking: files inside the workspace that hold no secrets."""

import fnmatch
import glob
import os
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path

from ..ignore import is_secret
from .parsing import Word

MAX_FILES = 50_000
"""More than this are not looked through for secrets; the command asks."""


class Unproven(Exception):
    """The command may well be harmless, but that cannot be shown. The message says why."""


@dataclass(frozen=True)
class Options:
    """The options of one program that neither write, nor run or read anything more."""

    flags: str = ""
    valued: str = ""
    """Letters that take a value."""
    long: str = ""
    """Names with spaces between them. A value is accepted only after `=`."""

    def operands(self, program: str, arguments: Sequence[str]) -> tuple[list[str], dict[str, list[str]]]:
        """The arguments that are not options, and the options with their values."""
        operands: list[str] = []
        given: dict[str, list[str]] = {}
        rest = iter(arguments)
        for argument in rest:
            if argument == "--":
                operands += rest
            elif argument.startswith("--"):
                name, equals, value = argument[2:].partition("=")
                if name not in self.long.split() and f"{name}{equals}" not in self.long.split():
                    raise Unproven(f"`{program} --{name}` is not known to be read-only")
                given.setdefault(name, []).append(value)
            elif argument.startswith("-") and argument != "-":
                for index, letter in enumerate(argument[1:], start=2):
                    if letter in self.valued:
                        given.setdefault(letter, []).append(argument[index:] or next(rest, ""))
                        break
                    if letter not in self.flags:
                        raise Unproven(f"`{program} -{letter}` is not known to be read-only")
                    given[letter] = []
            else:
                operands.append(argument)
        return operands, given


@dataclass
class Reader:
    root: Path
    folders: list[Path] = field(default_factory=list)
    """Every folder that the shell may be in by now."""

    def expand(self, words: Iterable[Word]) -> list[str]:
        return [text for word in words for text in self._expand(word)]

    def _expand(self, word: Word) -> list[str]:
        if not word.known:
            raise Unproven(f"the value of {word.text} cannot be known beforehand")
        if not word.is_glob:
            return [word.text]
        # Shells differ on brackets, and on whether `.*` matches the parent folder.
        if re.search(r"\[|(^|/)\.[^/]*[*?]|^/|\.\.", word.text):
            raise Unproven(f"what {word.text} matches cannot be known beforehand")
        found = (name for folder in self.folders for name in glob.iglob(word.text, root_dir=folder))  # noqa: PTH207
        matches = sorted(islice(found, MAX_FILES + 1))
        if len(matches) > MAX_FILES or any(name.startswith("-") for name in matches):
            raise Unproven(f"{word.text} matches too many files, or one that looks like an option")
        for name in matches:
            self.require_content(name)
        return matches or [word.text]

    def require_inside(self, name: str) -> list[Path]:
        paths = [Path(os.path.realpath(folder / name)) for folder in self.folders]
        if not all(path.is_relative_to(self.root) for path in paths):
            raise Unproven(f"it reads {name}, outside the workspace")
        return paths

    def require_content(self, name: str) -> None:
        if is_secret(name) or any(map(self._holds_secrets, self.require_inside(name))):
            raise Unproven(f"it reads {name}, which may hold secrets")

    def require_tree(self, name: str, include: Sequence[str], skipped: Sequence[str]) -> None:
        """Requires that a recursive search, which follows no links, would read no secret file."""
        self.require_content(name)
        seen = 0
        for top in self.require_inside(name):
            for place, folders, files in os.walk(top):
                folders[:] = [folder for folder in folders if folder not in skipped]
                seen += len(files)
                if seen > MAX_FILES:
                    raise Unproven(f"{name} holds too many files to rule out secrets")
                for file in files:
                    wanted = not include or any("[" in p or fnmatch.fnmatch(file, p) for p in include)
                    if wanted and self._holds_secrets(path := Path(place, file)):
                        raise Unproven(f"it reads {path.relative_to(self.root)}, which may hold secrets")

    def _holds_secrets(self, path: Path) -> bool:
        if path.name == "config" and ".git" in path.parts and path.is_file():
            return re.search(rb"(?i)https?://[^/\s]*@|extraheader|pass|token", path.read_bytes()) is not None
        return is_secret(path.relative_to(self.root).as_posix())
