"""What the user decided about one workspace. Kept in the state folder, so a repository cannot forge it."""

import hashlib
from pathlib import Path

from .paths import workspace_state_dir
from .storage import append_record, read_records, require_format

FORMAT = 1


def _file(root: Path) -> Path:
    return workspace_state_dir(root) / "trust.jsonl"


def _key(topic: str, value: str) -> str:
    # Hashed, because the value may hold a key.
    return hashlib.sha256(f"{topic}\0{value}".encode(errors="backslashreplace")).hexdigest()


def decision(root: Path, topic: str, value: str) -> bool | None:
    """Whether exactly this value was trusted or refused; None if the user was never asked."""
    key, found = _key(topic, value), None
    for record in read_records(_file(root)):
        require_format(_file(root), record.get("format"), FORMAT)
        if record["key"] == key:
            found = bool(record["trusted"])
    return found


def decide(root: Path, topic: str, value: str, *, trusted: bool) -> None:
    append_record(
        _file(root), {"format": FORMAT, "topic": topic, "key": _key(topic, value), "trusted": trusted}
    )
