"""Finds values that are known to be secret in a text, as they are and in their usual encodings."""

import base64
import json
import re
from collections.abc import Iterator, Mapping
from functools import lru_cache
from string import ascii_letters, digits
from urllib.parse import quote, quote_plus

Span = tuple[int, int]
Holders = Mapping[str, str]
"""Texts that give a secret away, each with the secret in it: `DB_PASSWORD=postgres` holds `postgres`."""

_SHORTEST_INSIDE_A_WORD = 10
_SHORTEST_ENCODED = 7
_FROM_URL_SAFE = bytes.maketrans(b"-_", b"+/")
_ALPHABET = frozenset(f"{ascii_letters}{digits}+/_-")
_GAP = r"(?:[\s:]|\\[rn])*"
"""What wraps base64 or parts hex."""


class KnownValues:
    """Never changed, so that a result can be cached for it."""

    def __init__(self, holders: Holders) -> None:
        self.holders = holders
        self._spelt = dict(pair for each in holders.items() for pair in _spellings(*each))
        encodable = [data for each in holders if len(data := _bytes(each.strip())) >= _SHORTEST_ENCODED]
        self._base64 = [core for data in encodable for core in _base64_cores(data)]
        self._hex = [data.hex().encode() for data in encodable]

    def spans(self, text: str) -> Iterator[Span]:
        if self.holders:
            yield from self._plain_spans(text)
            yield from self._encoded_spans(text)

    def _plain_spans(self, text: str) -> Iterator[Span]:
        lines = f"\n{text}\n"  # A holder may be a whole line.
        for holder in [each for each in self._spelt if each in lines]:
            secret = self._spelt[holder]
            offset, pattern = holder.rindex(secret) - 1, re.escape(holder)
            if len(secret) < _SHORTEST_INSIDE_A_WORD and holder == holder.strip():
                pattern = rf"(?:(?<![A-Za-z\d])|(?<=\\[nrt])|(?<=%\w\w)){pattern}(?![A-Za-z\d])"
            for match in re.finditer(pattern, lines):
                yield match.start() + offset, match.start() + offset + len(secret)

    def _encoded_spans(self, text: str) -> Iterator[Span]:
        unwrapped = text.encode("ascii", errors="replace").translate(_FROM_URL_SAFE, b" \t\r\n:")
        unwrapped = unwrapped.replace(b"\\n", b"").replace(b"\\r", b"")
        lowered = unwrapped.lower()
        found = [core for core in self._base64 if core in unwrapped]
        found += [core for core in self._hex if core in lowered]
        for core in found:
            letters = ({"+": "[+-]", "/": "[/_]"}.get(letter, letter) for letter in core.decode())
            for match in re.finditer(_GAP.join(letters), text, re.IGNORECASE):
                yield from _whole_runs(text, *match.span())


def _bytes(text: str) -> bytes:
    return text.encode(errors="replace")


@lru_cache(maxsize=4096)
def _spellings(holder: str, secret: str) -> list[tuple[str, str]]:
    """The holder as it is, and a secret that is known alone also as URLs and strings in code have it."""
    if holder != secret:
        return [(holder, secret)]
    data, in_json = _bytes(secret), json.dumps(secret)[1:-1]
    in_urls = [quote_plus(data), *(quote(data, safe=safe) for safe in ("", "/", "!*'()"))]
    in_urls += [re.sub("%..", lambda code: code[0].lower(), each) for each in in_urls]
    in_strings = [in_json, in_json.replace("/", r"\/"), json.dumps(secret, ensure_ascii=False)[1:-1]]
    return [(each, each) for each in (secret, repr(secret)[1:-1], *in_urls, *in_strings)]


def _base64_cores(data: bytes) -> Iterator[bytes]:
    """For each of the three alignments, the characters that do not depend on what stands around `data`."""
    for lead, mixed in ((0, 0), (1, 2), (2, 3)):
        yield base64.b64encode(bytes(lead) + data)[mixed : (lead + len(data)) * 4 // 3]


def _whole_runs(text: str, start: int, end: int) -> Iterator[Span]:
    """The characters next to a core hold bits of the secret too. No span holds a line break."""
    while start > 0 and text[start - 1] in _ALPHABET:
        start -= 1
    while end < len(text) and text[end] in _ALPHABET:
        end += 1
    return (line.span() for line in re.compile(r"\S(?:.*\S)?").finditer(text, start, end))
