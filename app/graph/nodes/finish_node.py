"""The end of every run, reached after errors too."""

import time
from contextlib import suppress

from langchain_core.messages import AIMessage

from ...core import ahead
from ...core.errors import StorageError
from ...core.scope import emit
from ...project.shell.background import end_background, running_for
from ...schemas.finding import Finding
from ...services.baseline import end_baseline
from ...services.receipt import receipt
from ...services.turns import receipt_entry
from ..env import Env
from ..state import AgentState, Update, merged, plan_of
from .reviewer_node import sound_attempt


def finish_node(state: AgentState, env: Env) -> Update:
    ahead.drop(state["run"]["id"])
    if baseline := end_baseline(state["run"]["id"]):
        baseline.take(())
    rescued: Update = {}
    with suppress(StorageError):  # The receipt reports a journal that cannot be used.
        rescued = sound_attempt(state, env)
    state = merged(state, rescued)
    status, outcome = state["status"] or "failed", state["outcome"]
    restore = status == "failed" and not outcome["keep"]
    done = receipt(env.workspace, env.scope.usage, status, outcome["summary"], restore=restore)
    done.checks = state["checks"]["receipt"]
    done.not_checked = outcome["verdict"]["not_checked"] if outcome["verdict"] else []
    done.proved_by = outcome["verdict"]["proved_by"] if outcome["verdict"] and status == "passed" else []
    done.findings = [Finding.model_validate(each) for each in outcome["findings"]]
    done.elapsed = round(time.time() - state["run"]["started"], 3)
    transcript, text = state["transcript"], outcome["answer"]
    if state["approved"] and not plan_of(state).files_to_change and state["work"]["ending"] == "done":
        text = state["work"]["text"]  # The model's report on what its commands printed.
    if status != "answered" or not text:
        transcript = [*transcript, receipt_entry(env.workspace, done)]
        text = f"{text}\n\n{done.as_text()}".strip()
    if save := env.context.get("save_transcript"):
        with suppress(StorageError):  # The log's events then stand in for this turn.
            save(transcript)
    end_background(state["run"]["id"])
    for process in running_for(env.scope.owner):  # A slow server may have opened its port only now.
        process.announce()
    emit(done)
    finished: Update = {
        "status": status,
        "changed_files": done.changed_files,
        "proved_by": done.proved_by,
        "messages": [AIMessage(text)],
        "transcript": transcript,
    }
    return merged(rescued, finished)
