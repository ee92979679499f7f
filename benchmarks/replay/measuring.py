"""Replays one commit through one agent."""

import json
import time
from dataclasses import dataclass
from pathlib import Path

from .agents import Agent, run_agent
from .billing import Bill
from .clone import Clone
from .commits import Commit
from .messages import Json
from .model import ScriptedModel
from .server import serving

SUMMARY_LENGTH = 200


@dataclass(frozen=True)
class Result:
    project: str
    commit: str
    subject: str
    agent: str
    files: int
    landed: bool
    """The commit's files are right, byte for byte, and the agent neither failed nor reported a failure."""
    wrong_files: list[str]
    status: str | None
    proved: bool
    calls: int
    read: int
    written: int
    model_seconds: float
    wall_seconds: float
    """The time that the harness and the tests took. The scripted model answers at once."""
    checks: int
    asked: list[str]
    summary: str


def replay(clone: Clone, commit: Commit, agent: Agent, home: Path, log_folder: Path | None) -> Result:
    clone.reset(f"{commit.id}^")
    model, bill = ScriptedModel(clone.folder, commit), Bill()
    started = time.monotonic()
    with serving(model, bill) as url:
        run = run_agent(agent, commit.task, clone.folder, url, home)
    if log_folder:
        log = log_folder / f"{clone.folder.name}-{commit.id}-{agent.name}.txt"
        log.write_text("\n".join([*bill.log, "=== Output", run.stdout, run.stderr]), "utf-8", "replace")
    events = [json.loads(line) for line in run.stdout.split("\n") if line.startswith('{"type"')]
    done: Json = next((event for event in events if event["type"] == "done"), {})
    wrong_files = model.wrong_files()
    return Result(
        project=clone.folder.name,
        commit=commit.id,
        subject=commit.subject,
        agent=agent.name,
        files=len(commit.files),
        landed=not wrong_files and not run.failure and done.get("status") != "failed",
        wrong_files=wrong_files,
        status=run.failure or done.get("status"),
        proved=bool(done.get("proved_by")),
        calls=bill.calls,
        read=bill.read,
        written=bill.written,
        model_seconds=round(bill.seconds, 1),
        wall_seconds=round(time.monotonic() - started, 1),
        checks=sum(event["type"] == "check" for event in events),
        asked=[event["kind"] for event in events if event["type"] == "asked"],
        summary=done.get("summary", "")[:SUMMARY_LENGTH] or run.stderr[-SUMMARY_LENGTH:],
    )
