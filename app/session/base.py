"""What every job of a session needs: its conversation, its settings and its unfinished task."""

import threading
from collections.abc import Callable
from typing import Any

from ..core.config import load_settings
from ..core.errors import SetupError
from ..core.scope import Scope
from ..core.secrets import hide_typed
from ..history.conversation import Conversation, Recorder
from ..history.inbox import Inbox
from ..history.runs import Run
from ..project.known_secrets import learn_secrets
from ..schemas.events import Approval, Done, Event
from ..schemas.task import Mode

Outcome = Done | Approval
"""A run has ended, or waits for `answer`."""
MODES: dict[Mode, str] = {
    "plan": "A task stops at its plan, and no file changes.",
    "ask": "You approve each plan, and what goes beyond it.",
    "auto": "Plans, checks and ordinary commands are approved for you.",
}


class SessionBase:
    def __init__(
        self,
        conversation: Conversation,
        listener: Callable[[Event], None],
        *,
        flags: dict[str, Any] | None = None,
        yes: bool = False,
        attended: bool = True,
        progress: bool = False,
    ) -> None:
        """`yes` approves in advance. With `attended` false, a question that is left is answered no.

        With `progress`, the listener also gets `Progress` events.
        """
        self.conversation = conversation
        self.root = conversation.root
        self._listener = listener
        # An explicit None hides the `--mode` that a resumed task has in its checkpoint.
        self.flags: dict[str, Any] = {"mode": None} | (flags or {})
        """Settings that outrank all others. They may be changed between tasks."""
        self._progress = listener if progress else None
        self._attended, self.yes = attended, yes
        self._recorder, self._inbox = Recorder(conversation), Inbox(conversation)
        self._cancel = threading.Event()
        self._emitting = threading.Lock()
        self._said: set[str] = set()
        self._rules = [record["rule"] for record in conversation.records("rule")]
        self._hosts = [record["host"] for record in conversation.records("host")]
        self._outcome: Outcome | None = None
        self._driven: str | None = None
        """The id of the run that this session drove last."""

    @property
    def mode(self) -> Mode:
        """How much is asked. `yes` makes it `auto`, unless it is `plan`, which never changes a file."""
        mode = load_settings(self.root, self.flags).mode
        return "auto" if self.yes and mode != "plan" else mode

    def switch_mode(self, mode: str) -> None:
        """For the rest of this session, from the next question on. Safe from another thread."""
        if (name := mode.strip().lower()) not in MODES:
            raise SetupError(f"There is no mode `{mode[:20]}`. Choose plan, ask or auto.")
        self.flags["mode"], self.yes = name, False

    def cancel(self) -> None:
        """Safe to call from another thread."""
        self._cancel.set()

    def unfinished_task(self) -> str | None:
        """The last task, if it was killed, cancelled or left at a question, and has not been undone."""
        start = self.conversation.open_run()
        return start["task"] if start and Run(self.root, start["run_id"]).has_checkpoints() else None

    def open_question(self) -> Approval | None:
        """The question that the unfinished task waits at, even if another process put it."""
        record = self.conversation.open_question() if self.unfinished_task() else None
        return Approval.model_validate(record) if record else None

    def _task(self, text: str) -> str:
        from ..services.supervisor import require_task

        return self._typed(require_task(text))

    def _typed(self, text: str) -> str:
        """Secrets are taken out at once, so that no checkpoint holds them either."""
        learn_secrets(self.root)
        return hide_typed(text)

    def _scope(self) -> Scope:
        learn_secrets(self.root)
        return Scope(self.root, self.flags, emit=self._listener)
