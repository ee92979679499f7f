"""What the user types while a task runs: steering, and the tasks that come next."""

from ..core.errors import SetupError
from ..history.inbox import Waiting
from .base import SessionBase


class Queue(SessionBase):
    def steer(self, text: str) -> None:
        """For the model's next step. It never starts a task: see `take_unread`. Safe from another thread."""
        self._inbox.add(self._task(text), steers=True)

    def queue(self, task: str) -> None:
        self._inbox.add(self._task(task), steers=False)

    def waiting(self) -> list[Waiting]:
        return self._inbox.waiting()

    def queued(self) -> list[str]:
        return [each.text for each in self.waiting()]

    def clear_queue(self) -> list[str]:
        return self._inbox.take(self.waiting())

    def take_back(self, entry_id: str) -> str | None:
        """One of those that wait. None if it has been read or started meanwhile."""
        return next(iter(self._inbox.take([each for each in self.waiting() if each.id == entry_id])), None)

    def take_unread(self) -> list[str]:
        """The steering that its task ended without. A front end gives it back to the user."""
        kinds = ("unread",) if self.unfinished_task() else ("unread", "steer")
        return self._inbox.take([each for each in self.waiting() if each.kind in kinds])

    def unpause(self) -> None:
        """Makes the tasks due again that a failure or a stop has paused."""
        if self.unfinished_task():
            raise SetupError("The last task is unfinished. The queue goes on after /resume or a new task.")
        tasks = [each for each in self.waiting() if each.kind in ("paused", "task")]
        for each in tasks:  # Added before they are taken, so that a crash loses none.
            self._inbox.add(each.text, steers=False)
        self._inbox.take(tasks)

    def next_task(self) -> str | None:
        """Takes the first that is due, for `send`. None if that would give up an unfinished task."""
        due = [each for each in self.waiting() if each.kind == "task"]
        return self._inbox.take(due[:1])[0] if due and not self.unfinished_task() else None
