"""The secrets that a command could print: those in its environment, and in the project's files of secrets."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path

from ..core.decoding import decode_bytes
from ..core.secrets import secrets_in
from .ignore import is_secret, scan

_MOST_FILES = 20_000
_MOST_BYTES = 100_000
_SETTING = re.compile(r"""^(?:export\s+)?["']?[\w.-]+["']?\s*(?:=|:\s)\s*(?=[^=])""")
_SECRET_VARIABLE = re.compile(r"PASS(WORD|WD|PHRASE)?$|_PWD$|SECRET|TOKEN$|_KEY$|APIKEY", re.IGNORECASE)
_SHORTEST = 4


def known_secrets(root: Path) -> dict[str, str]:
    """Texts that give a secret away, each with the secret in it.

    A value such as `postgres` is also a word, so it is known only in its line. A random one is known alone.
    """
    known: dict[str, str] = {}
    for name, value in os.environ.items():
        if _SECRET_VARIABLE.search(name) and len(value) >= _SHORTEST:
            known |= _holders(f"{name}={value}", value, is_sure=True)
        known |= {secret: secret for secret in secrets_in(value) if _is_unusual(secret)}
    for path, text in _files_of_secrets(root):
        known |= {secret: secret for secret in secrets_in(text) if _is_unusual(secret)}
        # A `.env` holds plain settings too.
        has_only_secrets = not re.search(r"\.env|\.vars$|\.tf", path.rpartition("/")[2])
        for line in map(str.strip, text.splitlines()):
            setting = _SETTING.match(line)
            value = line[setting.end() if setting else 0 :].rstrip(",").strip("\"'")
            if (
                len(value) >= _SHORTEST
                and not line.startswith(("#", "-----"))
                and not line.endswith((":", "{", "["))
            ):
                is_named = bool(setting and _SECRET_VARIABLE.search(setting[0].strip("=: \"'")))
                known |= _holders(line, value, is_sure=has_only_secrets or is_named)
    return known


def _holders(line: str, value: str, *, is_sure: bool) -> dict[str, str]:
    return {line: value} | ({value: value} if is_sure and _is_unusual(value) else {})


def _is_unusual(value: str) -> bool:
    return len(value) >= 12 or (len(value) >= 6 and not (value.isalpha() or value.isdigit()))


def _files_of_secrets(root: Path) -> Iterator[tuple[str, str]]:
    for path, _ in islice(scan(root, with_secrets=True), _MOST_FILES):
        if is_secret(path):
            with suppress(OSError), (root / path).open("rb") as file:
                if decoded := decode_bytes(file.read(_MOST_BYTES)):
                    yield path, decoded.text
