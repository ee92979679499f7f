"""Which runs a process is driving, such as a terminal's. That process holds the run's lock."""

from contextlib import suppress
from pathlib import Path

from ...core.errors import StorageError
from ...session import Conversation, Run, runs_folder


def run_at_work(conversation: Conversation) -> str | None:
    """The id of the conversation's last run, if it is being driven now."""
    start = conversation.open_run()
    return start["run_id"] if start and Run(conversation.root, start["run_id"]).is_claimed() else None


def work_stamp(root: Path) -> list[object]:
    """Differs once a task in this folder has started, asked or ended, or has been killed."""
    folder = runs_folder(root)
    stamp: list[object] = []
    with suppress(OSError, StorageError):
        stamp.append(folder.stat().st_mtime_ns)
        runs = sorted(folder.iterdir())
        resting = [run for run in runs if not Run(root, run.name).is_claimed()]
        stamp += [(run.name, run.stat().st_mtime_ns) for run in resting]
        # A run is locked a little before its conversation's log has its start.
        if resting != runs and (latest := next(Conversation.recent(root), None)):
            stamp.append(latest.run_ids()[-1:])
    return stamp
