"""How long each check last took, so that a slow suite is known before it is started."""

import json
from contextlib import suppress
from pathlib import Path

from ...core.errors import StorageError
from ...core.paths import workspace_state_dir
from ...core.storage import write_private
from ...schemas.checks import Check
from .projects import read_json

FORMAT = 1


def _file(root: Path) -> Path:
    return workspace_state_dir(root) / "durations.json"


def _durations(root: Path) -> dict[str, float]:
    """A file in another format is ignored, since durations are only estimates."""
    stored = read_json(_file(root))
    return dict(stored.get("seconds", {})) if stored.get("format") == FORMAT else {}


def last_duration(root: Path, check: Check) -> float | None:
    """Seconds taken by the last full run of this check."""
    return _durations(root).get(check.label())


def record_duration(root: Path, check: Check, seconds: float) -> None:
    document = {"format": FORMAT, "seconds": _durations(root) | {check.label(): seconds}}
    # A result is worth more than the note of how long it took.
    with suppress(StorageError):
        write_private(_file(root), json.dumps(document).encode())
