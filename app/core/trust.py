"""What the user decided about one workspace. Kept in the state folder, so a repository cannot forge it."""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from .paths import workspace_state_dir
from .storage import append_record, numbered_records, require_format

FORMAT = 1


@dataclass(frozen=True)
class TrustRequest:
    """Something in a repository that takes effect only once the user has trusted it."""

    fingerprint: str
    """Changes with anything that would be trusted. It may hold a key."""
    question: str
    ignored: str
    """The notice while it is not trusted."""
    trusted: bool | None
    decide: Callable[[bool], None]

    @property
    def digest(self) -> str:
        return hashlib.sha256(self.fingerprint.encode()).hexdigest()


def trust_request(root: Path, topic: str, fingerprint: str, question: str, ignored: str) -> TrustRequest:
    return TrustRequest(
        fingerprint,
        question,
        f"{ignored} `mini-cursor mcp-config trust` allows them.",
        decision(root, topic, fingerprint),
        lambda trusted: decide(root, topic, fingerprint, trusted=trusted),
    )


def _file(root: Path) -> Path:
    return workspace_state_dir(root) / "trust.jsonl"


def _key(topic: str, value: str) -> str:
    # Hashed, because the value may hold a key.
    return hashlib.sha256(f"{topic}\0{value}".encode(errors="backslashreplace")).hexdigest()


def decision(root: Path, topic: str, value: str) -> bool | None:
    """Whether exactly this value was trusted or refused; None if the user was never asked."""
    key, found = _key(topic, value), None
    for _, record in numbered_records(_file(root)):
        if record is None or not record.keys() >= {"format", "key", "trusted"}:
            found = None  # The damaged record may have taken this trust back.
            continue
        require_format(_file(root), record["format"], FORMAT)
        if record["key"] == key:
            found = bool(record["trusted"])
    return found


def decide(root: Path, topic: str, value: str, *, trusted: bool, is_listed: bool = False) -> None:
    """A value that `is_listed` is kept as it is, so it must hold no secret."""
    record = {"format": FORMAT, "topic": topic, "key": _key(topic, value), "trusted": trusted}
    append_record(_file(root), record | ({"name": value} if is_listed else {}))


def trusted_names(root: Path, topic: str) -> list[str]:
    """The listed values of a topic that are trusted now."""
    records = (record for _, record in numbered_records(_file(root)) if record)
    names = {str(record["name"]) for record in records if record.get("topic") == topic and "name" in record}
    return [name for name in sorted(names) if decision(root, topic, name)]
