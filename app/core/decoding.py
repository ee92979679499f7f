"""Bytes as text, with all that is needed to write the same bytes back."""

import codecs
import re
from typing import NamedTuple

_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32-le",
    codecs.BOM_UTF32_BE: "utf-32-be",
    codecs.BOM_UTF8: "utf-8",
    codecs.BOM_UTF16_LE: "utf-16-le",
    codecs.BOM_UTF16_BE: "utf-16-be",
}
# An ASCII file that declares Latin-1 must not gain UTF-8, which Python or an XML parser would misread.
_DECLARED = re.compile(
    rb"(?i)(?:.*\n)?[ \t]*(?:#|<\?xml).*?coding[:=][ \t]*[\"']?(?!utf|ucs|.*escape)([-\w.]+)"
)
_WIDE = ["utf_16_le", "utf_16_be"]
_WIDE_ASCII = re.compile(rb"(?:[ -~]\0){4}")
"""Without any, a binary file would pass for Chinese in UTF-16."""
_WESTERN = ["cp1252", "latin_1"]
_LEGACY = [*_WESTERN, "gb18030", "cp932", "euc_jp", "cp949", "big5", "cp1251", "cp1250", "koi8_r", "cp1253"]
_NOT_WESTERN = re.compile(rb"[\x80-\xff]{3}|[\x81-\x83\x86-\x90]")


class Decoded(NamedTuple):
    text: str
    mark: bytes
    """The byte order mark, which is no part of the text."""
    encoding: str
    is_guessed: bool


def decode_bytes(data: bytes, usual: str = "utf-8") -> Decoded | None:
    """As `usual`, unless the file says otherwise. Failing that, by a guess. None if binary."""
    mark = next((mark for mark in _MARKS if data.startswith(mark)), b"")
    body, declared = data[len(mark) :], _DECLARED.match(data[:400])
    # Bytes that are valid UTF-8 and not plain ASCII are no accident, whatever the file declares.
    if declared and not body.isascii() and _lossless(body, "utf-8"):
        declared = None
    stated = _MARKS.get(mark) or (declared[1].decode() if declared else usual)
    if (text := _lossless(body, stated)) is not None:
        return Decoded(text, mark, stated, is_guessed=False)
    for encoding in _guesses(body):
        if (text := _lossless(body, encoding)) is not None:
            return Decoded(text, mark, encoding, is_guessed=True)
    return None


def _guesses(body: bytes) -> list[str]:
    from charset_normalizer import from_bytes

    # Left to choose among all, it takes "Bär" in Windows-1252 for Big5.
    among, threshold = (_LEGACY if _NOT_WESTERN.search(body) else _WESTERN), 10.0
    if b"\0" in body:
        if not _WIDE_ASCII.search(body):
            return []
        among, threshold = _WIDE, 0.2
    matches = from_bytes(body, cp_isolation=["utf_8", *among], threshold=threshold)
    return [match.encoding for match in matches]


def _lossless(body: bytes, encoding: str) -> str | None:
    try:
        text = body.decode(encoding)
        return text if "\0" not in text and text.encode(encoding) == body else None
    except (UnicodeError, LookupError):
        return None
