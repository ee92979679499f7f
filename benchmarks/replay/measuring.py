"""Replays one commit through one agent."""

import json
import time
from dataclasses import dataclass
from pathlib import Path

from pydantic import BaseModel

from .agents import Agent, run_agent
from .billing import Bill
from .clone import Clone
from .commits import Commit
from .messages import Json
from .model import ScriptedConversation
from .server import serving
from .truth import Truth

SUMMARY_LENGTH = 600


class Result(BaseModel):
    project: str
    commit: str
    subject: str
    model: str
    """`right`, a wrong model, or `follow-up`. With `left-out` nothing ran."""
    agent: str = "ours"
    truth: Truth | None = None
    landed: bool = False
    """The model's files are on disk, byte for byte, and the agent neither failed nor reported a failure."""
    wrong_files: list[str] = []
    status: str | None = None
    proved_by: list[str] = []
    calls: int = 0
    model_seconds: float = 0
    wall_seconds: float = 0
    """The time that the harness and the tests took. The scripted model answers at once."""
    check_seconds: list[float] = []
    """The time in checks, for each turn that ended."""
    own_seconds: float | None = None
    """One run of the project's own commands, timed just before a `follow-up`."""
    asked: list[str] = []
    summary: str = ""


@dataclass(frozen=True)
class Replayer:
    clone: Clone
    home: Path
    log_folder: Path | None

    def blank(self, commit: Commit, model: str) -> Result:
        return Result(project=self.clone.folder.name, commit=commit.id, subject=commit.subject, model=model)

    def replay(self, commits: list[Commit], model: str, agent: Agent) -> Result:
        """The commits are the turns of one conversation. The verdict is the last turn's."""
        folder, result = self.clone.folder, self.blank(commits[-1], model)
        self.clone.reset(f"{commits[0].id}^")
        conversation, bill = ScriptedConversation(folder, commits), Bill()
        started = time.monotonic()
        with serving(conversation, bill) as url:
            run = run_agent(agent, conversation.tasks, folder, url, self.home)
        result.wall_seconds = round(time.monotonic() - started, 1)
        if self.log_folder:
            log = self.log_folder / f"{folder.name}-{result.commit}-{model}-{agent.name}.txt"
            log.write_text("\n".join([*bill.log, "=== Output", run.stdout, run.stderr]), "utf-8", "replace")
        events = [json.loads(line) for line in run.stdout.split("\n") if line.startswith('{"type"')]
        done: Json = next((event for event in reversed(events) if event["type"] == "done"), {})
        result.agent, result.status = agent.name, run.failure or done.get("status")
        result.wrong_files = conversation.turns[-1].wrong_files()
        result.landed = not (result.wrong_files or run.failure or result.status == "failed")
        result.proved_by = done.get("proved_by", [])
        result.calls, result.model_seconds = bill.calls, round(bill.seconds, 1)
        result.check_seconds = _check_seconds(events)
        result.asked = [event["kind"] for event in events if event["type"] == "approval"]
        result.summary = (
            run.stderr[-SUMMARY_LENGTH:] if run.failure else done.get("summary", "")[:SUMMARY_LENGTH]
        )
        return result


def _check_seconds(events: list[Json]) -> list[float]:
    turns, seconds = [], 0.0
    for event in events:
        if event["type"] == "timed":
            seconds += event["seconds"]
        elif event["type"] == "done":
            turns.append(round(seconds, 2))
            seconds = 0
    return turns
