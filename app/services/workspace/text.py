"""A file as plain text with LF endings, and the way back to its own bytes."""

import codecs
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from ...core.errors import ToolError
from .diffs import common_ends, opcodes, split_lines

_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32-le",
    codecs.BOM_UTF32_BE: "utf-32-be",
    codecs.BOM_UTF8: "utf-8",
    codecs.BOM_UTF16_LE: "utf-16-le",
    codecs.BOM_UTF16_BE: "utf-16-be",
}
_LEGACY = ["cp1252", "gb18030", "cp932", "euc_jp", "cp949", "big5", "cp1251", "cp1250", "koi8_r", "cp1253"]
_DECLARED = re.compile(rb"(?:.*\n)?[ \t]*(?:#|<\?xml).*?coding[:=][ \t]*[\"']?([-\w.]+)")
_NOT_WESTERN = re.compile(rb"[\x80-\xff]{3}|[\x81-\x83\x86-\x90]")
_STRAY_BYTE = re.compile("[\udc80-\udcff]")


class Splice(NamedTuple):
    """Put `new` in place of `text[start:end]`."""

    start: int
    end: int
    new: str


@dataclass(frozen=True)
class Document:
    path: str
    mark: bytes
    encoding: str
    raw: str
    """The text with its own line endings. It encodes back to the very same bytes."""

    @cached_property
    def _ending(self) -> re.Pattern[str]:
        """A carriage return alone ends a line only in a file that has no line feed."""
        return re.compile("\r?\n" if "\n" in self.raw else "\r")

    @cached_property
    def text(self) -> str:
        text = self.raw.replace("\r\n" if "\n" in self.raw else "\r", "\n")
        return text if text.isascii() else _STRAY_BYTE.sub("\ufffd", text)

    def encode(self, splices: Iterable[Splice]) -> bytes:
        """The file's bytes after splices that are in order and do not overlap."""
        try:
            return self.mark + "".join(self._pieces(splices)).encode(self.encoding, "surrogateescape")
        except UnicodeEncodeError as error:
            character = error.object[error.start]
            raise ToolError(f"{self.path} is in {self.encoding}, which cannot hold {character!a}.") from error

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
                if tag != "equal" and "\ufffd" in line and _STRAY_BYTE.search(raw_lines[index]):
                    raise ToolError(
                        f"That line of {self.path} holds invalid bytes. Change a smaller part of it."
                    )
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


def decode(path: str, data: bytes) -> Document:
    mark = next((mark for mark in _MARKS if data.startswith(mark)), b"")
    body = data[len(mark) :]
    for encoding, errors in _candidates(mark, body):
        try:
            raw = body.decode(encoding, errors)
            if "\0" not in raw and (encoding == "utf-8" or raw.encode(encoding, errors) == body):
                return Document(path, mark, encoding, raw)
        except (UnicodeError, LookupError):
            continue
    raise ToolError(f"{path} is a binary file, not text.")


def _candidates(mark: bytes, body: bytes) -> Iterator[tuple[str, str]]:
    """Encodings, likeliest first. A wrong guess shows odd letters, but never changes a byte."""
    if mark:
        yield _MARKS[mark], "surrogateescape" if mark == codecs.BOM_UTF8 else "strict"
        return
    if b"\0" in body:
        sample = body[:4096]
        for encoding, high, low in (("utf-16-le", 1, 0), ("utf-16-be", 0, 1)):
            if sample[high::2].count(0) > len(sample) / 4 and not re.search(rb"[\1-\10]", sample[low::2]):
                yield encoding, "strict"
        return
    # Bytes that are valid UTF-8 and not plain ASCII are no accident, whatever the file declares.
    if not body.isascii():
        yield "utf-8", "strict"
    declared = _DECLARED.match(body[:400])
    if declared and not re.match(rb"(?i)utf|ucs|.*escape", declared[1]):
        yield declared[1].decode(), "strict"
    yield "utf-8", "strict"
    yield from _guesses(body)
    yield "latin-1", "strict"


def _guesses(body: bytes) -> Iterator[tuple[str, str]]:
    from charset_normalizer import from_bytes

    sample = b"\n".join(re.findall(rb"(?m)^[^\n\x80-\xff]*+[\x80-\xff].*", body)[:200])
    as_utf8 = sample.decode(errors="replace")
    invalid = as_utf8.count("\ufffd")
    if sum(not character.isascii() for character in as_utf8) > 2 * invalid:
        yield "utf-8", "surrogateescape"
    # Statistics mistake a few accents in a short file for an Asian script.
    if not _NOT_WESTERN.search(sample):
        yield "cp1252", "strict"
    for match in from_bytes(sample, cp_isolation=_LEGACY, threshold=0.5):
        yield match.encoding, "strict"
