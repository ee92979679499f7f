"""Reads a conversation's log as runs, each with the work that led to its result."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from ...core.models.image_marks import MARK
from ...prompts.shrinking import outline
from ...prompts.transcript import split_last_turn
from ...schemas.events import Done
from ...schemas.plan import ExecutionPlan
from ...schemas.transcript import Entry
from ..conversation import Conversation, Record
from ..transcripts import transcripts

_WORK = ("tool_call", "tool_result", "tool_error", "diff", "message", "notice", "check", "review")
_GIVEN = ("request", "note", "code", "failure")
_EARLIER_TOKENS = 600


@dataclass
class Step:
    """One tool call."""

    id: str
    name: str
    arguments: dict[str, Any]
    said: str
    result: str | None = None
    """None if it was refused, or never ended."""
    changed_files: bool = False


@dataclass(frozen=True)
class Objection:
    """A review that asked for another pass."""

    feedback: str


@dataclass(frozen=True)
class LoggedRun:
    id: str
    opening: list[Entry]
    """What the model was given: project texts, an outline of earlier turns, the request and its code."""
    plan: ExecutionPlan | None
    work: list[Step | Objection]
    last_words: str
    done: Done


def finished_runs(conversation: Conversation) -> Iterator[LoggedRun]:
    runs = conversation.runs("plan", "done", *_WORK)
    # The turns that a fork began with are examples of the conversation that it was made from.
    copied = {run for origin in conversation.records("fork") for run in origin["runs"]}
    for run, transcript in transcripts(conversation):
        # An example holds no image, so it would teach a model to describe one that it has not seen.
        if any(MARK.search(each["content"]) for each in split_last_turn(transcript)[1]):
            continue
        # A run may have begun since the log was first read.
        if run in runs and run not in copied and runs[run][-1]["type"] == "done":
            yield _read(runs[run], _opening(transcript))


def _opening(transcript: list[Entry]) -> list[Entry]:
    earlier, turn = split_last_turn(transcript)
    project = {each["kind"]: each for each in earlier if each["kind"] in ("agents_md", "map")}
    given = [each for each in turn if each["kind"] in _GIVEN]
    return [*project.values(), *outline(earlier, _EARLIER_TOKENS), *given]


def _read(records: list[Record], opening: list[Entry]) -> LoggedRun:
    last = {record["type"]: record for record in records}
    done, reader = Done.model_validate(last["done"]), _Reader()
    for record in records:
        reader.add(record)
    plan = ExecutionPlan.model_validate(last["plan"]["plan"]) if "plan" in last else None
    return LoggedRun(
        records[0]["run_id"],
        opening,
        plan,
        _kept_work(reader.work, done.kept_calls),
        reader.said.strip(),
        done,
    )


@dataclass
class _Reader:
    work: list[Step | Objection] = field(default_factory=list)
    said: str = ""
    """The model's words since its last call."""
    _steps: dict[str, Step] = field(default_factory=dict)
    _running: Step | None = None
    _is_moved_on: bool = False
    """Other things have happened since those words, so they do not introduce what comes next."""

    def add(self, record: Record) -> None:
        match record["type"]:
            case "message":
                self.said = ("" if self._is_moved_on else self.said) + record["content"]
                self._is_moved_on = False
            case "tool_call":
                self._begin(record)
            case "diff" if self._running:
                self._running.changed_files = True
            case "tool_result" if self._running:
                self._running.result, self._running = record["content"], None
            case "tool_error":
                self._running = None
            case "review" if record["requires_changes"]:
                self.work.append(Objection(record["feedback"]))
                self.said = ""
            case "notice" | "check" | "review" | "done":
                self._is_moved_on = True

    def _begin(self, record: Record) -> None:
        """A call that was cut short is logged again, under the same id, when its run resumes."""
        if record["id"] not in self._steps:
            said = "" if self._is_moved_on else self.said.strip()
            self._steps[record["id"]] = Step(record["id"], record["name"], record["arguments"], said)
            self.work.append(self._steps[record["id"]])
        self._running, self.said = self._steps[record["id"]], ""


def _kept_work(work: list[Step | Objection], kept: list[str]) -> list[Step | Objection]:
    """Without refused calls, edits that were taken back, and what was read or said about those edits."""
    left: list[Step | Objection] = []
    is_astray = False
    for item in work:
        if isinstance(item, Step) and (item.changed_files or item.id in kept):
            is_astray = item.id not in kept
        is_whole = item.result is not None if isinstance(item, Step) else bool(left)
        if is_whole and not is_astray:
            left.append(item)
    return left
