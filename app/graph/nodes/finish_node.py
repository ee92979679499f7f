"""The end of every run, reached after errors too."""

import time
from contextlib import suppress

from langchain_core.messages import AIMessage

from ...core.errors import StorageError
from ...core.scope import emit
from ...project.shell.background import end_background
from ...schemas.events import Usage
from ...schemas.finding import Finding
from ...services.receipt import receipt
from ...services.turns import receipt_entry
from ..runtime import run_context
from ..state import AgentState, Update
from ..views import workspace_of


def finish_node(state: AgentState) -> Update:
    status, outcome = state["status"] or "failed", state["outcome"]
    # A question that nobody answered may have stopped the work halfway.
    is_abandoned = status == "failed" or (status == "rejected" and state["approved"])
    workspace, usage = workspace_of(state), Usage(**state["usage"])
    done = receipt(workspace, usage, status, outcome["summary"], restore=is_abandoned and not outcome["keep"])
    done.checks = state["checks"]["receipt"]
    done.not_checked = outcome["verdict"]["not_checked"] if outcome["verdict"] else []
    done.proved_by = outcome["verdict"]["proved_by"] if outcome["verdict"] and status == "passed" else []
    done.findings = [Finding.model_validate(each) for each in outcome["findings"]]
    done.elapsed = round(time.time() - state["run"]["started"], 3)
    transcript, text = state["transcript"], outcome["answer"]
    if status != "answered" or not text:
        last = receipt_entry(workspace, done)
        if status == "failed" and state["found"]["targets"]:
            last["unfixed"] = state["found"]["targets"]
        transcript = [*transcript, last]
        text = f"{text}\n\n{done.as_text()}".strip()
    if save := run_context().get("save_transcript"):
        with suppress(StorageError):  # The log's events then stand in for this turn.
            save(transcript)
    end_background(state["run"]["id"])
    emit(done)
    return {
        "status": status,
        "changed_files": done.changed_files,
        "proved_by": done.proved_by,
        "messages": [AIMessage(text)],
        "transcript": transcript,
    }
