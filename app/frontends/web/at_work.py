"""Which runs a process is driving, such as a terminal's. That process holds the run's lock."""

import threading
from contextlib import suppress
from pathlib import Path

from filelock import FileLock, Timeout

from ...core.errors import StorageError
from ...core.paths import workspace_state_dir
from ...session import Conversation

_probing = threading.Lock()
"""A probe takes the run's lock for a moment, which another probe would mistake for work."""


def run_at_work(conversation: Conversation) -> str | None:
    """The id of the conversation's last run, if it is being driven now."""
    start = conversation.open_run()
    return start["run_id"] if start and is_locked(conversation.root, start["run_id"]) else None


def work_stamp(root: Path) -> list[object]:
    """Differs once a task in this folder has started, asked or ended, or has been killed."""
    folder = _runs_folder(root)
    stamp: list[object] = []
    with suppress(OSError, StorageError):
        stamp.append(folder.stat().st_mtime_ns)
        runs = sorted(folder.iterdir())
        resting = [run for run in runs if not is_locked(root, run.name)]
        stamp += [(run.name, run.stat().st_mtime_ns) for run in resting]
        # A run is locked a little before its conversation's log has its start.
        if resting != runs and (latest := next(Conversation.recent(root), None)):
            stamp.append(latest.run_ids()[-1:])
    return stamp


def is_locked(root: Path, run_id: str) -> bool:
    file = _runs_folder(root) / run_id / "lock"
    try:
        if file.exists():
            with _probing, FileLock(file, blocking=False):
                pass
    except OSError as error:
        return isinstance(error, Timeout)
    return False


def _runs_folder(root: Path) -> Path:
    return workspace_state_dir(root) / "runs"
