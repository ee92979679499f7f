"""A conversation: an append-only log of its events, in the state folder."""

import json
import os
import time
import uuid
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from ..core.errors import SetupError, StorageError
from ..core.exits import filtered
from ..core.paths import state_dir, workspace_state_dir
from ..core.storage import append_record, numbered_records, read_records, require_format, write_private
from ..schemas.events import Done, Event, Start
from .records import Record, is_sound
from .relocation import relocation_hint

FORMAT = 1
BETWEEN_RUNS = ("rewind", "forward", "compaction")
"""The types of record that follow a run's end, and change what the next run finds."""
_JOINED_CHARACTERS = 2000

__all__ = ["Conversation", "Record", "Recorder"]


@dataclass(frozen=True)
class Conversation:
    id: str
    root: Path

    @classmethod
    def new(cls, root: Path) -> Self:
        return cls(f"{time.strftime('%Y%m%d-%H%M%S')}-{uuid.uuid4().hex[:6]}", root)

    @classmethod
    def latest(cls, root: Path) -> Self:
        logs = list((workspace_state_dir(root) / "conversations").glob("*.jsonl"))
        if not logs:
            raise SetupError(
                f"There is no conversation to continue in {root}. {relocation_hint(root)}".strip()
            )
        return cls._of(max(logs, key=lambda log: log.stat().st_mtime_ns), root)

    @classmethod
    def all(cls, root: Path) -> list[Self]:
        return list(cls.recent(root))

    @classmethod
    def recent(cls, root: Path) -> Iterator[Self]:
        """This workspace's, the latest first, each opened when reached. A later release's is left out."""
        try:
            with os.scandir(workspace_state_dir(root) / "conversations") as entries:
                logs = [
                    (each.stat().st_mtime_ns, each.path) for each in entries if each.name.endswith(".jsonl")
                ]
        except OSError:
            return
        for _, log in sorted(logs, reverse=True):
            with suppress(SetupError, StorageError):
                yield cls._of(Path(log), root)

    @classmethod
    def find(cls, name: str) -> Self:
        """By id, from any folder: it goes on in its own workspace."""
        for log in state_dir().glob("workspaces/*/conversations/*.jsonl"):
            if log.stem == name:
                return cls._of(log, _workspace_of(log))
        raise SetupError(f"There is no conversation {name}. --continue takes this folder's latest.")

    @classmethod
    def _of(cls, log: Path, root: Path) -> Self:
        header = next(read_records(log), {})
        if header.get("type") == "conversation" and is_sound(header):
            require_format(log, header["format"], FORMAT)
        return cls(log.stem, root)

    @property
    def log(self) -> Path:
        return workspace_state_dir(self.root) / "conversations" / f"{self.id}.jsonl"

    @property
    def header(self) -> Record:
        return {"type": "conversation", "format": FORMAT, "id": self.id, "workspace": str(self.root)}

    def append(self, record: Record, *, sync: bool = False) -> None:
        if not self.log.exists():
            write_private(self.log, json.dumps(self.header).encode() + b"\n")
        append_record(self.log, filtered(record), sync=sync)

    def records(self, *types: str) -> Iterator[Record]:
        """Without damaged ones, which `damage` reports."""
        return (each for each in read_records(self.log) if each.get("type") in types and is_sound(each))

    def damage(self) -> str | None:
        """What to tell the user, if any of the log cannot be read."""
        lines = [number for number, each in numbered_records(self.log) if each is None or not is_sound(each)]
        if not lines:
            return None
        more = f" and {len(lines) - 1} more" if lines[1:] else ""
        return f"{self.log} is damaged at line {lines[0]}{more}. The rest of it is used."

    def runs(self, *types: str) -> dict[str, list[Record]]:
        """By run id: the run's `start`, and its records of these types, without those of a sub-agent."""
        runs: dict[str, list[Record]] = {}
        records: list[Record] = []
        has_ended = False
        for record in self.records("start", "done", *types):
            if record.get("parent"):
                continue
            kind = record["type"]
            if kind == "start":
                records, has_ended = runs.setdefault(record["run_id"], []), False
            # Any other record after a run's end is of a later run, whose `start` is damaged.
            if kind in ("start", *types) and (not has_ended or kind in BETWEEN_RUNS):
                records.append(record)
            has_ended = has_ended or (kind == "done" and _has_ended(record))
        return runs

    def run_ids(self) -> list[str]:
        return list(dict.fromkeys(record["run_id"] for record in self.records("start")))

    def turns(self) -> dict[str, str]:
        """Each task by its run's id, without those that the user has gone back past."""
        turns: dict[str, str] = {}
        before_rewinds = []
        for record in self.records("start", "rewind", "forward"):
            if record["type"] == "start":
                turns[record["run_id"]] = record["task"]
            elif record["type"] == "rewind":
                before_rewinds.append(turns)
                if record["to"] in turns:
                    turns = dict(list(turns.items())[: list(turns).index(record["to"])])
            elif before_rewinds:
                turns = before_rewinds.pop()
        return turns

    def outputs(self) -> list[str]:
        """What the user has given the model to see since the last task began."""
        found: list[str] = []
        for record in self.records("start", "output"):
            found = [] if record["type"] == "start" else [*found, record["content"]]
        return found

    def title(self) -> str:
        """The first line of its first task."""
        mark = "Fork: " if next(self.records("fork", "start"), {}).get("type") == "fork" else ""
        return mark + filtered(str(next(self.records("start"), {}).get("task", "")).partition("\n")[0])[:100]

    def mentions(self, words: str) -> bool:
        """Whether its tasks and answers hold each of the words, in any case."""
        missing = words.casefold().split()
        for record in self.records("start", "message") if missing else ():
            text = record["task" if record["type"] == "start" else "content"].casefold()
            if not (missing := [word for word in missing if word not in text]):
                break
        return not missing

    def open_rewinds(self) -> list[Record]:
        """Those that can still be taken back, since no task has followed."""
        found: list[Record] = []
        for record in self.records("start", "rewind", "forward"):
            found = {"start": [], "rewind": [*found, record], "forward": found[:-1]}[record["type"]]
        return found

    def open_question(self) -> Record | None:
        """The last `approval`, if nothing has come of it yet."""
        question = None
        for record in self.records("start", "approval", "answer", "tool_call", "check", "plan", "done"):
            if record["type"] != "done" or _has_ended(record):
                question = record if record["type"] == "approval" else None
        return question

    def open_run(self) -> Record | None:
        """The `start` of the last run, unless it has ended for good."""
        start = None
        for record in self.records("start", "done"):
            if record["type"] == "start" or _has_ended(record):
                start = record if record["type"] == "start" else None
        return start

    def has_lost_its_server(self) -> bool:
        """Whether that is how its last task stopped."""
        marks = list(self.records("start", "done"))
        return bool(marks and marks[-1].get("status") == "failed" and marks[-1].get("resumable"))

    def is_writing(self) -> bool:
        """Whether its last task has taken a route that writes."""
        marks = list(self.records("start", "route"))
        return bool(marks) and marks[-1].get("task_type", "analysis") != "analysis"

    def exchanges(self) -> list[tuple[str, str]]:
        """Each task, with its answer or how it ended."""
        found: list[tuple[str, str]] = []
        task, answer, runs = "", "", self.runs("route", "message", "done")
        for record in (record for run in self.turns() for record in runs.get(run, ())):
            if record["type"] == "start":
                task, answer = record["task"], ""
            elif record["type"] == "route":
                task = record["task"]
            elif record["type"] == "message":
                answer += record["content"]
            elif record["type"] == "done":
                done = Done.model_validate(record)
                found.append((task, answer if done.status == "answered" and answer else done.as_text()))
        return found


def _workspace_of(log: Path) -> Path:
    """The log's folder is named for it, so a damaged path is passed over for one from a later line or log."""
    for file in (log, *log.parent.glob("*.jsonl")):
        for record in read_records(file):
            name = record.get("workspace")
            if isinstance(name, str) and workspace_state_dir(Path(name)).name == log.parents[1].name:
                return Path(name)
    raise SetupError(f"{log} is damaged. Open it with --continue in its folder.")


def _has_ended(done: Record) -> bool:
    return done["status"] != "cancelled" and not done.get("resumable")


@dataclass
class Recorder:
    """Logs events. Streamed text is joined first, so that the log does not hold a line for each token."""

    conversation: Conversation
    _streaming: Record | None = None

    def add(self, event: Event) -> None:
        record, waiting = event.model_dump(mode="json"), self._streaming
        if waiting and waiting["type"] == event.type and len(waiting["content"]) < _JOINED_CHARACTERS:
            waiting["content"] += record["content"]
            return
        self._streaming = record if event.type in ("message", "thinking") else None
        try:
            for each in filter(None, (waiting, None if self._streaming else record)):
                self.conversation.append(each, sync=each["type"] in ("start", "done"))
        except StorageError:
            # A run whose start is not on disk could never be resumed. Later on, a full disk must not
            # keep the user from seeing the error, or the files from being restored.
            if isinstance(event, Start):
                raise
