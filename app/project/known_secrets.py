"""The secrets that a command could print: those in its environment, and in the project's files of secrets."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path

from ..core.decoding import decode_bytes
from ..core.secret_rules import is_random
from ..core.secrets import is_unusual, secrets_in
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
            known |= _holders(f"{name}={value}", value, is_named=True)
        known |= {secret: secret for secret in secrets_in(value) if _is_distinct(secret)}
    for path, text in _files_of_secrets(root):
        known |= {secret: secret for secret in secrets_in(text) if _is_distinct(secret)}
        has_settings_too = re.search(r"\.env|\.vars$|\.tf|rc$|_history$", path.rpartition("/")[2])
        for line in map(str.strip, text.splitlines()):
            setting = _SETTING.match(line)
            value = line[setting.end() if setting else 0 :].rstrip(",").strip("\"'")
            if (
                len(value) < _SHORTEST
                or line.startswith(("#", "-----", "["))
                or line.endswith((":", "{", "["))
            ):
                continue
            is_named = bool(setting and _SECRET_VARIABLE.search(setting[0].strip("=: \"'")))
            if is_named or is_random(value) or not has_settings_too:
                known |= _holders(line, value, is_named=is_named)
    return known


def _holders(line: str, value: str, *, is_named: bool) -> dict[str, str]:
    is_known_alone = _is_distinct(value) if is_named else is_random(value) and "/" not in value
    return {line: value} | ({value: value} if is_known_alone else {})


def _is_distinct(secret: str) -> bool:
    return len(secret) >= 12 or is_unusual(secret)


def _files_of_secrets(root: Path) -> Iterator[tuple[str, str]]:
    for path, _ in islice(scan(root, with_secrets=True), _MOST_FILES):
        if is_secret(path):
            with suppress(OSError), (root / path).open("rb") as file:
                if decoded := decode_bytes(file.read(_MOST_BYTES)):
                    yield path, decoded.text
