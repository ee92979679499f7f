"""The end of every run, reached after errors too."""

import time
from contextlib import suppress
from dataclasses import asdict

from langchain_core.messages import AIMessage

from ...core.errors import StorageError
from ...core.scope import emit
from ...services.receipt import receipt
from ..runtime import run_context
from ..state import AgentState, Update
from ..views import brief_of


def finish_node(state: AgentState) -> Update:
    status = state["status"] or "failed"
    done = receipt(status, state["summary"], restore=status == "failed" and not state["keep"])
    done.checks = state["receipt"]
    done.not_checked = state["verdict"]["not_checked"] if state["verdict"] else []
    done.elapsed = round(time.time() - state["started"], 3)
    if record := run_context().get("record"):
        with suppress(StorageError):  # Only `export` reads it.
            record({"type": "brief"} | asdict(brief_of(state)))
    emit(done)
    message = AIMessage(state["answer"] or done.as_text())
    return {"status": status, "changed_files": done.changed_files, "messages": [message]}
