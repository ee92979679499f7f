"""Background work that holds the writers' lock, and stops as soon as a writer of this process wants it."""

import atexit
import threading
from collections.abc import Callable
from pathlib import Path


class YieldingThread(threading.Thread):
    """`work` must end soon after `cancel` is set."""

    def __init__(self, root: Path, work: Callable[[], None], cancel: threading.Event) -> None:
        super().__init__(target=work, name="baseline", daemon=True)
        self.root, self._cancel = root, cancel

    def stop(self) -> None:
        self._cancel.set()
        self.join()


def make_way(root: Path | None = None) -> None:
    """Stops the yielding threads of this workspace, or of all. They do not stop each other."""
    if isinstance(threading.current_thread(), YieldingThread):
        return
    for thread in threading.enumerate():
        if isinstance(thread, YieldingThread) and thread.is_alive() and root in (None, thread.root):
            thread.stop()


atexit.register(make_way)
