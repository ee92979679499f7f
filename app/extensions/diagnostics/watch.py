"""What one server found before the model's edits and after them. Only `_wait` takes the task's time."""

import time
from concurrent.futures import wait
from contextlib import suppress

from ...core.errors import ToolError
from ...core.scope import check_cancelled, notify
from ...project.language_servers import Server
from ...project.shell.background import background_of
from ...project.shell.launch import Launch
from ...project.shell.process import announced_sandbox
from ...project.workspace import Workspace
from ...tools.tool import ToolContext
from .errors import Error, added, kept_lines
from .worker import Check, Texts, Worker

WAIT_SECONDS = 5.0
_MOST_CHARACTERS = 1_000_000
_GUARDED = "language servers"
"""One guard's process serves all conversations, so that an idle one keeps none."""


class Watch:
    def __init__(self, context: ToolContext, server: Server) -> None:
        self._server, self._context = server, context
        self._workspace: Workspace = context.workspace
        self._paths: list[str] = []
        self._worker: Worker | None = None
        self._packages: list[int] = []
        self._first: dict[str, Check] = {}
        """By file, from before the run. A syntax error hides old errors, which later come back."""
        self._before: dict[str, Check] = {}
        """By file, from before the edits that are still to be reported."""
        self._after: Check | None = None
        self._is_edited = False

    def follow(self, workspace: Workspace, paths: list[str]) -> None:
        packages = self._server.packages_stamp(workspace.root)
        if packages != self._packages:  # A server would go on missing a package that was just installed.
            self.close()
        if not self._worker or workspace.run_id != self._workspace.run_id:
            self._first, self._before, self._after = {}, {}, None
        self._workspace, self._paths, self._packages = workspace, paths, packages
        if not self._first:
            self._first = dict.fromkeys(paths, self._check())

    def before_edit(self) -> None:
        self._is_edited = True
        if any(path not in self._before for path in self._paths):
            check = self._check()
            self._first = dict.fromkeys(self._paths, check) | self._first
            self._before = dict.fromkeys(self._paths, check) | self._before
            if self._server.runs_cargo:  # Cargo reads the disk, where the old text is about to go.
                self._wait(check)

    def ask(self) -> None:
        """An answer about a text that has changed since is of no use."""
        if self._before and (self._is_edited or not self._after or self._after.texts != self._texts()):
            if self._after:
                self._after.cancel()
            self._after = self._check()

    def new_errors(self) -> list[Error]:
        """Empty until the server has answered. Each edit's errors are given once."""
        if not (self._before and self._after):
            return []
        if self._is_edited:
            self._is_edited = False
            self._wait(self._after)
        if not self._after.done():
            return []
        if failure := self._after.exception():
            notify(f"{self._server.name} is broken, so it checks no edits: {failure}", once=True)
            return []
        now = self._on_old_lines_first(self._after)
        new = set(added(_found(self._before), now)) & set(added(_found(self._first), now))
        self._before, self._after = {}, None
        return sorted(new)

    def close(self) -> None:
        if self._worker:
            self._worker.close()
        self._worker = None

    def _on_old_lines_first(self, after: Check) -> list[Error]:
        """Of two errors that read the same, the one on a line that was just written is the new one."""
        kept = {
            path: kept_lines(self._before[path].texts[path] or "", after.texts[path] or "")
            for path in self._before.keys() & {error.path for error in after.result()}
        }
        return sorted(after.result(), key=lambda error: error.line not in kept.get(error.path, ()))

    def _check(self) -> Check:
        if self._worker is None:
            root, settings = self._workspace.root, self._context.settings
            mark = background_of(_GUARDED).guarded_mark()
            launch = Launch(self._server.command, root, settings, announced_sandbox(settings), mark)
            self._worker = Worker(self._server, launch, WAIT_SECONDS)
        return self._worker.check(self._texts())

    def _texts(self) -> Texts:
        texts: Texts = dict.fromkeys(self._paths)
        for path in self._paths:
            with suppress(ToolError):
                if len(text := self._workspace.read_text(path)) <= _MOST_CHARACTERS:
                    texts[path] = text
        return texts

    def _wait(self, check: Check) -> None:
        """A server that was too slow is not waited for, until it has been quick again."""
        assert self._worker
        deadline = time.monotonic() + WAIT_SECONDS
        while not self._worker.is_slow and not wait([check], timeout=0.05).done:
            check_cancelled()
            if time.monotonic() > deadline:
                self._worker.is_slow = True
                notify(f"{self._server.name} is slow to answer, so the task does not wait for it.", once=True)


def _found(checks: dict[str, Check]) -> list[Error]:
    return [error for path, check in checks.items() for error in check.result() if error.path == path]


def watch_of(context: ToolContext, server: Server, paths: list[str]) -> Watch:
    """The conversation's, which is started if need be."""
    companions, key = background_of(context.process_owner).companions, (server, context.settings.sandbox)
    watch = companions.setdefault(key, Watch(context, server))
    assert isinstance(watch, Watch)
    watch.follow(context.workspace, paths)
    return watch
