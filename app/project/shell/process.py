"""Running one command to its end, within limits of time, memory and output."""

import subprocess
import time
import uuid
from collections.abc import Callable, Mapping, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field
from pathlib import Path

import psutil

from ...core.errors import ToolError
from ...core.scope import check_cancelled, notify
from ...core.settings import Settings
from ..known_secrets import hide_output
from . import system
from .capture import Capture
from .check_progress import showing_check
from .ending import end_group
from .installs import Install
from .launch import Launch
from .network import Access, Blocked
from .parsing import require_runnable
from .sandbox import Sandbox, sandbox_in_use, sandbox_problem

MAX_OUTPUT_BYTES = 12_000
_POLL_SECONDS = 0.1


@dataclass(frozen=True)
class CommandResult:
    exit_code: int | None
    """None if we stopped it."""
    output: str
    timed_out: bool
    seconds: float
    sandboxed: bool
    peak_memory: int = 0
    stopped: str = ""
    """Why we stopped it, such as "timed out after 8 s"."""
    blocked: Blocked = field(default_factory=Blocked)

    def text_for_model(self, root: Path) -> str:
        output = hide_output(self.output, root) if self.output.strip() else ""
        ending = f"Stopped: {self.stopped}." if self.stopped else f"Exit code {self.exit_code}."
        note = self.blocked.note(has_failed=self.exit_code != 0)
        return f"{output.rstrip()}\n{ending} {note}".rstrip().lstrip("\n")


def run_command(
    command: str,
    root: Path,
    settings: Settings,
    *,
    timeout: float,
    sandbox: bool = True,
    folder: str = ".",
    environment: str | None = None,
    on_start: Callable[[int], object] | None = None,
    variables: Mapping[str, str] | None = None,
    max_output: int = MAX_OUTPUT_BYTES,
    max_memory: int | None = None,
    max_silence: float | None = None,
    access: Access | None = None,
    install: Install | None = None,
    overlay: bool = False,
    tracer: Sequence[str] = (),
    check: str = "",
) -> CommandResult:
    """Run a command that was already permitted. Whatever it started ends with it.

    `check` is the label of the check that the command belongs to, which the user sees while it runs.
    With no `access`, the sandbox has no way out at all.
    """
    require_runnable(command)
    if not timeout > 0:
        raise ToolError("The timeout should be a number of seconds above 0.")
    check_cancelled()
    confining = announced_sandbox(settings) if sandbox else None
    launch = Launch(command, root, settings, confining, uuid.uuid4().hex, tracer)
    with launch.connected(access if confining else None, install) as guest:
        process = launch.start(guest, variables or {}, folder, environment, overlay=overlay, install=install)
        assert process.stdout is not None
        watch = _Watch(process, Capture(process.stdout, max_output), timeout, max_memory, max_silence)
        try:
            if on_start:
                on_start(process.pid)
            with showing_check(check, watch.capture) if check else nullcontext(lambda: None) as update:
                stopped = watch.wait(update)
            seconds = time.monotonic() - watch.began
        finally:
            watch.end(launch)
        blocked = guest.take_blocked() if guest else Blocked()
    return CommandResult(
        exit_code=None if stopped else process.returncode,
        output=watch.capture.text(),
        timed_out=stopped.startswith("timed out"),
        seconds=seconds,
        sandboxed=confining is not None,
        peak_memory=watch.peak_memory,
        stopped=stopped,
        blocked=blocked,
    )


def announced_sandbox(settings: Settings) -> Sandbox | None:
    """The sandbox in use. If there is none, the user is told."""
    if problem := sandbox_problem(settings):
        notify(f"Commands run without a sandbox: {problem}.", once=True)
    return sandbox_in_use(settings)


@dataclass
class _Watch:
    process: subprocess.Popen[bytes]
    capture: Capture
    timeout: float
    max_memory: int | None
    max_silence: float | None

    def __post_init__(self) -> None:
        self.began = time.monotonic()
        self.peak_memory = 0
        self._members: set[psutil.Process] = set()

    def wait(self, on_poll: Callable[[], None]) -> str:
        """Wait for the exit, not for the output to close. Returns the limit that was passed, if one was."""
        while True:
            try:
                self.process.wait(_POLL_SECONDS)
                return ""
            except subprocess.TimeoutExpired:
                check_cancelled()
            on_poll()
            if passed := self._passed_limit():
                return passed

    def _passed_limit(self) -> str:
        # A child is remembered, because it can no longer be found once its parent has gone.
        self._members = {*system.tree(self.process.pid), *filter(psutil.Process.is_running, self._members)}
        self.peak_memory = max(self.peak_memory, system.memory_of(self._members))
        now = time.monotonic()
        if self.max_memory and self.peak_memory > self.max_memory:
            return f"used more than {self.max_memory // 2**20:,} MB of memory"
        if now - self.began > self.timeout:
            return f"timed out after {round(self.timeout, 1):g} s"
        if self.max_silence and now - self.capture.last_heard > self.max_silence:
            return f"timed out after {self.max_silence:g} s without output"
        return ""

    def end(self, launch: Launch) -> None:
        if self.process.returncode is None:
            self._members |= launch.members()
        end_group(self.process.pid, self._members, is_traced=bool(launch.tracer))
        self.process.wait()
