"""Small files in which what we have found out about a server is kept. Losing one does no harm."""

import hashlib
import json
from contextlib import suppress
from pathlib import Path
from typing import Any

from ..decoding import json_dict
from ..errors import StorageError
from ..paths import cache_dir
from ..storage import write_private


def note_file(*subject: object) -> Path:
    return cache_dir() / "servers" / f"{hashlib.sha256(repr(subject).encode()).hexdigest()[:16]}.json"


def read_note(file: Path) -> dict[str, Any]:
    try:
        return json_dict(file.read_bytes()) or {}
    except OSError:
        return {}


def write_note(file: Path, note: dict[str, Any]) -> None:
    with suppress(StorageError):
        write_private(file, json.dumps(note).encode())
