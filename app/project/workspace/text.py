"""A file as plain text with LF endings, and the way back to its own bytes."""

import codecs
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from ...core.config import load_settings
from ...core.decoding import decode_bytes
from ...core.errors import ToolError
from .diffs import common_ends, opcodes, split_lines


class Splice(NamedTuple):
    """Put `new` in place of `text[start:end]`."""

    start: int
    end: int
    new: str


@dataclass(frozen=True)
class Document:
    path: str
    data: bytes
    encoding: str
    raw: str
    """The text with its own line endings, and without a byte order mark."""
    is_guessed: bool
    """The encoding is a guess. A wrong one shows odd letters, but never changes a byte."""

    @property
    def encoding_note(self) -> str:
        """Names a guessed encoding, for the user and the model. Empty for any other."""
        if not self.is_guessed:
            return ""
        return f"{self.path} is not UTF-8. It was read as {self.encoding}, which is a guess."

    @cached_property
    def _ending(self) -> re.Pattern[str]:
        """A carriage return alone ends a line only in a file that has no line feed."""
        return re.compile("\r?\n" if "\n" in self.raw else "\r")

    @cached_property
    def text(self) -> str:
        return self.raw.replace("\r\n" if "\n" in self.raw else "\r", "\n")

    def encode(self, splices: Iterable[Splice]) -> bytes:
        """The file's bytes after splices that are in order and do not overlap."""
        if self._encoded(self.raw) != self.data:
            raise ToolError(
                f"{self.path} was read as {self.encoding}, and writing it so would change other bytes. "
                "Have the user name its encoding in the setting legacy_encoding."
            )
        edited = "".join(self._pieces(splices))
        if self.is_guessed:
            self._require_known_characters(edited)
        return self._encoded(edited)

    def _encoded(self, text: str) -> bytes:
        try:
            if self.encoding in ("utf-16", "utf-32"):
                # These two codecs would write this machine's byte order, not the file's.
                order = "le" if self.data.startswith(codecs.BOM_UTF16_LE) else "be"
                return f"\ufeff{text}".encode(f"{self.encoding}-{order}")
            return text.encode(self.encoding)
        except UnicodeEncodeError as error:
            character = error.object[error.start]
            raise ToolError(f"{self.path} is in {self.encoding}, which cannot hold {character!a}.") from error

    def _require_known_characters(self, edited: str) -> None:
        """Under a guess, only ASCII and the characters that the file has already are sure of their bytes."""
        if new := sorted(each for each in set(edited) - set(self.raw) if not each.isascii()):
            raise ToolError(
                f"{self.encoding_note} So {new[0]!a} cannot be added. "
                "Write it as an escape, or have the user name the encoding in the setting legacy_encoding."
            )

    def _pieces(self, splices: Iterable[Splice]) -> Iterator[str]:
        done = raw_done = 0
        for start, end, new in splices:
            head, tail = common_ends(self.text[start:end], new)
            start, end, new = start + head, end - tail, new[head : len(new) - tail]
            raw_start = self._advance(raw_done, start - done)
            raw_end = self._advance(raw_start, end - start)
            yield self.raw[raw_done:raw_start]
            yield from self._with_endings(self.text[start:end], new, raw_start, raw_end)
            done, raw_done = end, raw_end
        yield self.raw[raw_done:]

    def _advance(self, position: int, count: int) -> int:
        """Where in `raw` we stand after `count` more characters of `text`."""
        while count:
            position, count = position + count, self.raw.count("\r\n", position, position + count + 1)
            if count and self.raw[position - 1 : position + 1] == "\r\n":
                position, count = position + 1, count - 1
        return position

    def _with_endings(self, old: str, new: str, start: int, end: int) -> Iterator[str]:
        """Lines that stay keep their bytes. A new line ends as the one that it replaces or splits."""
        endings = self._ending.findall(self.raw, start, end)
        after = self._ending.search(self.raw, end)
        endings.append(after[0] if after else self._last_ending())
        raw_lines, new_lines = self._ending.split(self.raw[start:end]), split_lines(new)
        for tag, first, last, new_first, new_last in opcodes(split_lines(old), new_lines):
            for offset, line in enumerate(new_lines[new_first:new_last]):
                index = min(first + offset, max(first, last - 1), len(endings) - 1)
                body = raw_lines[index] if tag == "equal" else line.removesuffix("\n")
                yield body + endings[index] * line.endswith("\n")

    def _last_ending(self) -> str:
        if (last := self.raw.rfind("\n")) < 0:
            return "\r" if "\r" in self.raw else "\n"
        return "\r\n" if self.raw[last - 1 : last] == "\r" else "\n"


def spliced(text: str, splices: Iterable[Splice]) -> str:
    pieces, done = [], 0
    for start, end, new in splices:
        pieces += [text[done:start], new]
        done = end
    return "".join([*pieces, text[done:]])


def decode(root: Path, path: str, data: bytes) -> Document:
    """The `legacy_encoding` setting of the workspace at `root` takes the place of a guess."""
    decoded = decode_bytes(data)
    if decoded is None:
        raise ToolError(f"{path} is a binary file, not text.")
    if decoded.is_guessed and (named := load_settings(root).legacy_encoding):
        with suppress(UnicodeError):  # A project may hold files in a third encoding.
            return Document(path, data, named, data.decode(named), is_guessed=False)
    return Document(path, data, decoded.encoding, decoded.text, decoded.is_guessed)
