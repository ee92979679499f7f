"""What the model remembers of a conversation: reading it ahead, compacting it and forking it."""

import uuid

from ..core import ahead
from ..core.errors import SetupError
from ..core.exits import filtered
from ..core.scope import Scope, check_cancelled, current_scope, entered
from ..history.conversation import Conversation
from ..project.known_secrets import learn_secrets
from .base import SessionBase

READING = "reading ahead"
"""One name for all conversations, since a server has room for the prompt of one."""


class Memory(SessionBase):
    def read_ahead(self) -> None:
        """Uses the time in which the user types. Returns at once, and gives way to any task."""
        ahead.drop(READING)
        ahead.rehearse(READING, Scope(self.root, dict(self.flags), uuid.uuid4().hex), self._read_ahead)

    def _read_ahead(self) -> None:
        from ..graph.agent import read_ahead
        from ..history.transcripts import read_transcript
        from ..services.indexing_ahead import index_ahead, is_task_running

        if is_task_running():  # The server and its cache are in use.
            return
        learn_secrets(self.root, walk=True)
        index_ahead(current_scope())
        # The server's cache still holds what a stopped task would go on from.
        if current_scope().settings.read_ahead and not self.unfinished_task():
            read_ahead(read_transcript(self.conversation))

    def compact(self, focus: str = "") -> str:
        """Returns the model's summary, which replaces the earlier turns. A failure changes nothing."""
        ahead.drop(READING, wait=True)
        self._cancel.clear()
        from ..graph.agent import compacted
        from ..history.transcripts import read_transcript
        from ..services.indexing_ahead import during_task
        from ..setup import ensure_server

        if self.unfinished_task():
            raise SetupError("The last task is unfinished. Resume it or send another, and then compact.")
        if not (transcript := read_transcript(self.conversation)):
            raise SetupError("This conversation has no turn yet, so there is nothing to compact.")
        learn_secrets(self.root, walk=True)
        with entered(self._scope()) as scope, during_task():
            scope.cancel, scope.said, scope.stage = self._cancel, self._said, "answering"
            scope.progress, scope.owner = self._progress or scope.progress, self.conversation.id
            ensure_server(scope.settings)
            entries = compacted(transcript, self._typed(focus))
            check_cancelled()
        if read_transcript(self.conversation) != transcript:
            raise SetupError("The conversation went on meanwhile, so it was not compacted. Try again.")
        self.conversation.append({"type": "compaction", "entries": entries}, sync=True)
        return filtered(entries[-1]["content"])

    def fork(self) -> Conversation:
        """A new conversation that remembers what this one does. Both work on the same files."""
        from ..history.forking import fork

        return fork(self.conversation)

    def window_use(self) -> tuple[int, int]:
        """About how many tokens the next task begins with, and how many the model's window holds."""
        from ..history.window import window_use

        with entered(Scope(self.root, self.flags)) as scope:
            return window_use(self.conversation, scope.settings)

    def last_answer(self) -> str:
        from ..history.transcripts import last_answer

        return last_answer(self.conversation)
