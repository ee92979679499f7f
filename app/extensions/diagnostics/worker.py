"""A server's process, and the thread that talks to it so that the task never has to."""

import subprocess
import threading
import time
from concurrent.futures import Future
from contextlib import suppress
from queue import Empty, SimpleQueue
from typing import TYPE_CHECKING

from ...core.errors import ToolError
from ...project.ignore import scan
from ...project.language_servers import Server
from ...project.shell.ending import end_group
from ...project.shell.launch import Launch
from .errors import Error

if TYPE_CHECKING:
    from .client import Client

Texts = dict[str, str | None]
"""By path. None if there is no such file."""
IDLE_SECONDS = 600.0
"""A server takes much memory, and a conversation on the web is never closed."""


class Check(Future[list[Error]]):
    def __init__(self, texts: Texts) -> None:
        super().__init__()
        self.texts = texts


class Worker:
    def __init__(self, server: Server, launch: Launch, slow_seconds: float) -> None:
        self._server, self._launch, self._slow_seconds = server, launch, slow_seconds
        self.is_slow = False
        self._checks: SimpleQueue[Check | None] = SimpleQueue()
        self._process: subprocess.Popen[bytes] | None = None
        self._is_closed, self._lock = False, threading.Lock()
        threading.Thread(target=self._live, daemon=True).start()

    def check(self, texts: Texts) -> Check:
        """Returns at once. Checks are answered in their order."""
        self._checks.put(check := Check(texts))
        return check

    def close(self) -> None:
        self._is_closed = True
        self._checks.put(None)
        self._end_process()

    def _live(self) -> None:
        """bubblewrap dies with the thread that started it, so this one starts it."""
        client, failure = None, None
        while True:
            try:
                check = self._checks.get(timeout=IDLE_SECONDS if client else None)
            except Empty:
                self._end_process()
                client = None
                continue
            if check is None:
                return
            if not check.set_running_or_notify_cancel():
                continue
            try:
                if failure:
                    raise failure
                client = client or self._start()
                check.set_result(self._answer(client, check.texts))
            except Exception as error:
                failure = error
                self._end_process()
                check.set_exception(error)

    def _start(self) -> "Client":
        from .client import Client

        root = self._launch.root
        with self._lock:
            if self._is_closed:
                raise ToolError("It was stopped.")
            folder = self._server.folder.relative_to(root).as_posix()
            process = self._launch.start(None, self._server.variables(root), folder, is_peer=True)
            self._process = process
        return Client(self._server, root, process)

    def _answer(self, client: "Client", texts: Texts) -> list[Error]:
        began = time.monotonic()
        files = self._files(texts)
        if files != client.files or texts != client.texts:
            client.update(texts, files)
            self.is_slow = time.monotonic() - began > self._slow_seconds
        return client.errors

    def _files(self, texts: Texts) -> dict[str, object]:
        """Each file that the server reads, with a value that changes when the file does."""
        files: dict[str, object] = {}
        for path, entry in scan(self._launch.root):
            if path not in texts and self._server.language.reads(path):
                with suppress(OSError):
                    files[path] = entry.stat().st_mtime_ns
        return files | {path: text for path, text in texts.items() if text is not None}

    def _end_process(self) -> None:
        with self._lock:
            if self._process:
                end_group(self._process.pid, self._launch.members())
                self._process.wait()
            self._process = None
