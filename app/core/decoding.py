"""Bytes as text, and text as a JSON object."""

import json
from typing import Any, NamedTuple


class Decoded(NamedTuple):
    text: str
    encoding: str
    is_guessed: bool


def decode_bytes(data: bytes) -> Decoded | None:
    """None for a binary file."""
    from chardet import EncodingEra, detect
    from chardet.pipeline import DETERMINISTIC_CONFIDENCE

    # Among all eras, a short file can pass for EBCDIC or UTF-7, in which even its ASCII is misread.
    eras = EncodingEra.MODERN_WEB | EncodingEra.LEGACY_ISO
    found = detect(data, encoding_era=eras, max_bytes=len(data) + 1, compat_names=False)
    encoding, is_guessed = found["encoding"], found["confidence"] < DETERMINISTIC_CONFIDENCE
    # An edit may add any character to an ASCII file. The library has no name for text with control codes.
    if encoding is None or encoding in ("ascii", "utf-8") or (is_guessed and data.isascii()):
        encoding, is_guessed = "utf-8", False
    text = data.decode(encoding, errors="replace")
    return None if "\0" in text else Decoded(text, encoding, is_guessed)


def json_dict(data: str | bytes) -> dict[str, Any] | None:
    """None for anything that is not one JSON object."""
    try:
        value = json.loads(data)
    except (ValueError, RecursionError):
        return None
    return value if isinstance(value, dict) else None
