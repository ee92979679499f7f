"""What we keep about a workspace is filed under its path. This brings it along when the folder has moved."""

import json
import shutil
from contextlib import ExitStack, suppress
from pathlib import Path

from ..core.errors import SetupError
from ..core.paths import state_dir, workspace_state_dir
from ..core.storage import read_records, write_private
from .runs import Run

_INDEX_NAME = "index.name"


def moved_from(root: Path) -> Path | None:
    """The index lies in the project under a random name, which the state folder of its old path knows."""
    names = {each.name for each in (root / "chroma_db").glob("index-*")}
    names -= {_index_name(workspace_state_dir(root))}
    for folder in state_dir().glob("workspaces/*") if names else ():
        if _index_name(folder) in names:
            for log in folder.glob("conversations/*.jsonl"):
                old = next(read_records(log), {}).get("workspace")
                # If the old folder still has that index, this one is a copy.
                if old and not Path(old, "chroma_db", _index_name(folder)).exists():
                    return Path(old)
    return None


def relocation_hint(root: Path) -> str:
    old = moved_from(root)
    if old is None:
        return ""
    return (
        f"This folder was at {old}. `mini-cursor relocate` brings its conversations and undo history along."
    )


def relocate(root: Path, old: Path | None) -> Path:
    """Returns the old path. Stopped halfway, it can be run again."""
    from ..project.workspace.transactions import locked

    old = old or moved_from(root)
    if old is None:
        raise SetupError("Nothing shows where this folder was. Give its old path: mini-cursor relocate PATH.")
    source, target = workspace_state_dir(old), workspace_state_dir(root)
    if old == root or not source.is_dir():
        raise SetupError(f"No history is kept for {old}, or it is here already.")
    with ExitStack() as held:
        # Their checkpoints hold the old path, or positions in a journal that is about to change.
        unfinished = [
            Run(each, run.name) for each in (old, root) for run in workspace_state_dir(each).glob("runs/*")
        ]
        for run in unfinished:
            held.enter_context(run.claimed())
        for run in unfinished:
            run.discard()
        held.enter_context(locked(root)).adopt(source / "journal.sqlite")
        _move_logs(source, target, root)
        for kept in ("removed", "images"):
            if (source / kept).is_dir():
                shutil.copytree(source / kept, target / kept, dirs_exist_ok=True)
        if (name := _index_name(source)) and (root / "chroma_db" / name).is_dir():
            write_private(target / _INDEX_NAME, name.encode())
    shutil.rmtree(source, ignore_errors=True)
    return old


def _move_logs(source: Path, target: Path, root: Path) -> None:
    for log in source.glob("conversations/*.jsonl"):
        header, events = next(read_records(log), {}), log.read_bytes()
        if header.get("type") == "conversation":
            events = events.partition(b"\n")[2]
        else:
            header = {"type": "conversation", "format": 1, "id": log.stem}
        header, moved = header | {"workspace": str(root)}, target / "conversations" / log.name
        write_private(moved, json.dumps(header).encode() + b"\n" + events)
        shutil.copystat(log, moved)
    for name in ("typed.jsonl", "trust.jsonl"):
        lines = [record for folder in (source, target) for record in read_records(folder / name)]
        write_private(target / name, "".join(f"{json.dumps(line)}\n" for line in lines).encode())


def _index_name(folder: Path) -> str:
    with suppress(OSError):
        return (folder / _INDEX_NAME).read_text("ascii", errors="replace")
    return ""
