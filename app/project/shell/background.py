"""Commands that keep running while a conversation goes on, such as a dev server or a watcher."""

import re
import subprocess
import sys
import threading
import time
import uuid
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from contextlib import suppress
from functools import partial
from pathlib import Path

from ...core.errors import StorageError, ToolError
from ...core.scope import check_cancelled, notify
from ...core.settings import Settings
from ..workspace import Workspace
from . import guard, system
from .capture import OutputLog
from .ending import end_group, end_processes
from .network import SharedNetwork
from .parsing import require_runnable
from .process import announced_sandbox, start_command

MAX_PROCESSES = 8
_POLL_SECONDS = 0.05
_QUIET_SECONDS = 1
_STARTING_SECONDS = 4
_APART = "Commands cannot reach a background server here, since the sandbox has no network to share."


def in_background(command: str) -> str | None:
    """The command without the `&` that ends it, if one does."""
    found = re.fullmatch(r"(?s)(.*[^&\\\s])\s*&\s*", command)
    return found[1] if found else None


class Process:
    def __init__(
        self,
        number: int,
        command: str,
        root: Path,
        mark: str,
        start: Callable[[], subprocess.Popen[bytes]],
        *,
        is_traced: bool,
    ) -> None:
        self.is_traced = is_traced
        self.number, self.command, self.root, self._mark = number, command, root, mark
        self._log = OutputLog(root)
        self.began = time.monotonic()
        self._was_stopped = False
        started: Future[subprocess.Popen[bytes]] = Future()
        self._reader = threading.Thread(target=self._live, args=(start, started), daemon=True)
        self._reader.start()
        self._process = started.result()

    @property
    def is_running(self) -> bool:
        return self._process.poll() is None

    @property
    def state(self) -> str:
        if self.is_running:
            return "running"
        return "stopped" if self._was_stopped else f"ended with exit code {self._process.returncode}"

    def output(self, *, only_new: bool) -> str:
        if not self.is_running:
            self._reader.join(timeout=1)
        return self._log.text(only_new=only_new)

    def wait_for(self, text: str, seconds: float) -> bool:
        """For it to stand in the output that is new to the model. Letter case does not count."""
        self._wait(lambda: self._log.has_new(text), seconds)
        return self._log.has_new(text)

    def settle(self) -> None:
        """A server has most likely started once it has said something and fallen silent."""

        def has_fallen_silent() -> bool:
            heard = self._log.last_heard
            return heard is not None and time.monotonic() - heard > _QUIET_SECONDS

        self._wait(has_fallen_silent, _STARTING_SECONDS)

    def stop(self) -> None:
        members, is_running = guard.marked(self._mark), self.is_running
        self._was_stopped = self._was_stopped or is_running
        if is_running:
            members.update(system.tree(self._process.pid))
            end_group(self._process.pid, members, is_traced=self.is_traced)
        elif members:
            end_processes(members)
        self._process.wait()

    def _wait(self, is_done: Callable[[], bool], seconds: float) -> None:
        deadline = time.monotonic() + seconds
        while self._reader.is_alive() and not is_done() and time.monotonic() < deadline:
            check_cancelled()
            time.sleep(_POLL_SECONDS)

    def _live(
        self, start: Callable[[], subprocess.Popen[bytes]], started: Future[subprocess.Popen[bytes]]
    ) -> None:
        """bubblewrap dies with the thread that started it, so that must be one which lasts as long."""
        try:
            process = start()
        except Exception as error:
            started.set_exception(error)
            return
        started.set_result(process)
        assert process.stdout is not None
        with process.stdout:
            while chunk := process.stdout.read(65536):
                self._log.add(chunk)
        process.wait()


class Background:
    """The processes of one conversation."""

    def __init__(self) -> None:
        self.processes: dict[int, Process] = {}
        self.network = SharedNetwork()
        self._mark = uuid.uuid4().hex
        self._count = 0
        self._guard: subprocess.Popen[bytes] | None = None

    def start(
        self,
        command: str,
        root: Path,
        settings: Settings,
        *,
        sandbox: bool = True,
        tracer: Sequence[str] = (),
    ) -> Process:
        """Start a command that was already permitted. If it is running already, it is started afresh."""
        require_runnable(command)
        for earlier in [each for each in self.processes.values() if each.command == command]:
            self.processes.pop(earlier.number).stop()
        if sum(each.is_running for each in self.processes.values()) >= MAX_PROCESSES:
            raise ToolError(f"{MAX_PROCESSES} processes are running already. Stop one first.")
        for ended in [each for each in self.processes.values() if not each.is_running][:-MAX_PROCESSES]:
            self.processes.pop(ended.number).stop()
        self._start_guard()
        confining = announced_sandbox(settings) if sandbox else None
        if confining:
            self.network.open(confining.network_holder())
            if not self.network.entrance:
                notify(_APART, once=True)
        self._count += 1
        mark = f"{self._mark}-{self._count}-"
        variables, network = {guard.VARIABLE: mark}, self.network.entrance
        start = partial(start_command, command, root, ".", confining, None, variables, network, tracer=tracer)
        self.processes[self._count] = Process(self._count, command, root, mark, start, is_traced=bool(tracer))
        return self.processes[self._count]

    def process(self, number: int) -> Process:
        if number not in self.processes:
            known = ", ".join(f"{each.number} ({each.command})" for each in self.processes.values())
            raise ToolError(f"There is no background process {number}. There are: {known or 'none'}.")
        return self.processes[number]

    def close(self) -> None:
        traced = {process.root for process in self.processes.values() if process.is_traced}
        while self.processes:
            self.processes.popitem()[1].stop()
        for root in traced:
            with suppress(StorageError):  # The next task tries again.
                Workspace(root).mend_after_background()
        self.network.close()
        if self._guard:
            self._guard.communicate()
            self._guard = None

    def _start_guard(self) -> None:
        self._guard = self._guard or subprocess.Popen(
            [sys.executable, "-E", "-P", guard.__file__, self._mark],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        )


_by_owner: dict[str, Background] = {}


def background_of(owner: str) -> Background:
    """`owner` is a conversation's id or, for a graph with no conversation, a run's."""
    return _by_owner.setdefault(owner, Background())


def end_background(owner: str) -> None:
    if background := _by_owner.pop(owner, None):
        background.close()
