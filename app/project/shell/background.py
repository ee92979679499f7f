"""Commands that keep running while a conversation goes on, such as a dev server or a watcher."""

import re
import subprocess
import sys
import threading
import time
import uuid
from collections.abc import Callable, Hashable, Mapping, Sequence
from concurrent.futures import Future
from contextlib import ExitStack, suppress
from functools import partial
from pathlib import Path
from typing import Protocol

from ...core.errors import StorageError, ToolError
from ...core.scope import check_cancelled, notify
from ...core.settings import Settings
from ..workspace import Workspace
from . import guard, system
from .capture import OutputLog
from .ending import end_group, end_processes
from .installs import Install
from .launch import Launch
from .network import Access, Blocked, Served
from .parsing import require_runnable
from .process import announced_sandbox
from .sandbox import Link

MAX_PROCESSES = 8
_POLL_SECONDS = 0.05
_SERVING_SECONDS = 0.3
_QUIET_SECONDS = 2
_STARTING_SECONDS = 5
_APART = "A background server cannot be opened here, since the sandbox has no network to share."


def in_background(command: str) -> str | None:
    """The command without the `&` that ends it, if one does."""
    found = re.fullmatch(r"(?s)(.*[^&\\\s])\s*&\s*", command)
    return found[1] if found else None


class Process:
    def __init__(
        self,
        number: int,
        launch: Launch,
        access: Access,
        install: Install | None,
        variables: Mapping[str, str],
    ) -> None:
        self.is_traced = bool(launch.tracer)
        self.number, self.command, self.root, self._mark = number, launch.command, launch.root, launch.mark
        self._network, self._leaving = ExitStack(), threading.Lock()
        self._guest = self._network.enter_context(launch.connected(access, install, is_server=True))
        self._announced: list[Served] = []
        start = partial(launch.start, self._guest, variables, install=install)
        self._log = OutputLog(launch.root)
        self.began = time.monotonic()
        self._was_stopped = False
        started: Future[subprocess.Popen[bytes]] = Future()
        self._reader = threading.Thread(target=self._live, args=(start, started), daemon=True)
        self._reader.start()
        if started.exception():
            self._network.close()
        self._process = started.result()

    @property
    def is_running(self) -> bool:
        return self._process.poll() is None

    @property
    def state(self) -> str:
        if self.is_running:
            return "running"
        return "stopped" if self._was_stopped else f"ended with exit code {self._process.returncode}"

    @property
    def is_reachable(self) -> bool:
        return bool(self._guest and self._guest.link != Link())

    def served(self) -> list[Served]:
        return self._guest.served() if self._guest and self.is_running else []

    @property
    def status(self) -> str:
        urls = ", ".join(each.url for each in self.served())
        return f"{self.state} at {urls}" if urls else self.state

    def news(self) -> str:
        """The output that the model has not read, and the state of the process."""
        status = self.status
        output = self.output(only_new=True).rstrip() or "(no new output)"
        return f"{output}\nBackground process {self.number}: {status}."

    def announce(self) -> None:
        """Tells the user each address once."""
        for served in self.served():
            if served not in self._announced:
                self._announced.append(served)
                notify(f"{served.problem} `{self.command}` is at {served.url}".lstrip())

    def take_blocked(self) -> Blocked:
        return self._guest.take_blocked() if self._guest else Blocked()

    def output(self, *, only_new: bool) -> str:
        if not self.is_running:
            self._reader.join(timeout=1)
        return self._log.text(only_new=only_new)

    def wait_for(self, text: str, seconds: float) -> bool:
        """Waits for `text` in the output that the model has not read. Letter case does not count."""
        self._wait(lambda: self._log.has_new(text), seconds)
        return self._log.has_new(text)

    def settle(self) -> None:
        """Waits for the process to start: to open a port or print something, and then fall silent."""

        def has_started() -> bool:
            silence = time.monotonic() - (self._log.last_heard or self.began)
            if silence > _SERVING_SECONDS and self.served():
                return True
            return self._log.last_heard is not None and silence > _QUIET_SECONDS

        self._wait(has_started, _STARTING_SECONDS)

    def stop(self) -> None:
        members, is_running = guard.marked(self._mark), self.is_running
        self._was_stopped = self._was_stopped or is_running
        if is_running:
            members.update(system.tree(self._process.pid))
            end_group(self._process.pid, members, is_traced=self.is_traced)
        elif members:
            end_processes(members)
        self._process.wait()
        self._leave_network()

    def _leave_network(self) -> None:
        with self._leaving:
            self._network.close()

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
        if not guard.marked(self._mark):  # A daemon that it has started may still be serving.
            self._leave_network()


class Companion(Protocol):
    def close(self) -> None: ...


class Background:
    """The processes of one conversation."""

    def __init__(self, owner: str) -> None:
        self._owner = owner
        self.processes: dict[int, Process] = {}
        self.companions: dict[Hashable, Companion] = {}
        """What else ends with the conversation, such as a language server. The model does not see these."""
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
        hosts: Sequence[str] = (),
        install: Install | None = None,
        variables: Mapping[str, str] | None = None,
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
        self._count += 1
        launch = Launch(command, root, settings, confining, f"{self._mark}-{self._count}-", tracer)
        started = Process(self._count, launch, Access(hosts, self._owner), install, variables or {})
        self.processes[self._count] = started
        if confining and not started.is_reachable:
            notify(_APART, once=True)
        return started

    def guarded_mark(self) -> str:
        """A mark for a companion's processes, which then end with Mini Cursor even after `kill -9`."""
        self._start_guard()
        return f"{self._mark}-{uuid.uuid4().hex}"

    def process(self, number: int) -> Process:
        if number not in self.processes:
            known = ", ".join(f"{each.number} ({each.command})" for each in self.processes.values())
            raise ToolError(f"There is no background process {number}. There are: {known or 'none'}.")
        return self.processes[number]

    def close(self) -> None:
        traced = {process.root for process in self.processes.values() if process.is_traced}
        while self.processes:
            self.processes.popitem()[1].stop()
        while self.companions:
            self.companions.popitem()[1].close()
        for root in traced:
            with suppress(StorageError):  # The next task tries again.
                Workspace(root).mend_after_background()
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
    return _by_owner.setdefault(owner, Background(owner))


def running_for(owner: str) -> list[Process]:
    background = _by_owner.get(owner)
    return [each for each in background.processes.values() if each.is_running] if background else []


def end_background(owner: str) -> None:
    if background := _by_owner.pop(owner, None):
        background.close()
