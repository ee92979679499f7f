"""A run's baseline, which is worked out in a thread while the model and the user are busy.

The thread holds the writers' lock and gives way to the first writer, so it never sees half-edited files.
Losing any of this, as in a crash, is safe: a missing baseline is made up for on the old code.
"""

import logging
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace

from ...core.errors import Cancelled
from ...core.scope import Scope, check_cancelled, current_scope, emit, entered, notify
from ...project.checks import related_tests
from ...project.shell.check_progress import timing_checks
from ...project.workspace import Workspace
from ...project.workspace.giving_way import YieldingThread
from ...schemas.checks import Check, CheckResult
from ...schemas.events import Event, Notice, Progress, RunningCheck
from ..evidence import first_run
from .inputs import Inputs, read_inputs
from .reports import report_run, report_stop
from .store import keep_result, stored_result

_POLL_SECONDS = 0.1


class Baseline:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self.inputs: Inputs | None = None
        """The files that the results are about."""
        self._results: dict[Check, CheckResult] = {}
        self._thread: YieldingThread | None = None
        self._queued: Sequence[Check] = ()
        self._places: Sequence[str] = ()
        self._events: list[Event] = []
        """Held back until a step of the run asks, so that none lands in an open question."""
        self._running: RunningCheck | None = None
        self._viewer: Scope | None = None
        self._showing = threading.Lock()

    def start(self, checks: Sequence[Check], places: Sequence[str], *, may_run: bool = True) -> None:
        """Returns at once. Only tests run: a linter needs a baseline only if it finds something later.

        `places` are the files whose tests run, if the whole suite is slow.
        """
        tests, self._places = [check for check in checks if check.kind == "test"], places
        if self._is_busy() and set(tests) == set(self._queued):
            return
        self.stop()
        self._queued = tests
        missing = self._missing(checks, "before")
        if may_run and (waiting := [check for check in missing if check in tests]):
            self._spawn(waiting, places)

    def complete(
        self, checks: Sequence[Check], places: Sequence[str], stage: str, *, is_failing: bool
    ) -> None:
        """Waits for the results. With `is_failing` the user says that checks fail, so no pass is reused."""
        self._places = places
        self.wait()
        missing = self._missing(checks, stage, is_failing=is_failing)
        self.take(())
        known = dict(self._results)
        # The caller needs results, even if the user has saved a file meanwhile.
        self._results = known | {check: self._run(check, places, stage) for check in missing}

    def wait(self) -> None:
        with self.shown():
            while self._thread and self._thread.is_alive():
                self._thread.join(_POLL_SECONDS)
                check_cancelled()

    def stop(self) -> None:
        if self._thread:
            self._thread.stop()

    def take(self, checks: Sequence[Check]) -> list[CheckResult]:
        """Emits what has happened, and gives these checks' results. Does nothing while the thread runs."""
        if self._is_busy():
            return []
        events, self._events = self._events, []
        for event in events:
            if isinstance(event, Notice):
                notify(event.content, once=True)
            else:
                emit(event)
        return [self._results[check] for check in checks if self._has_result(check)]

    @contextmanager
    def shown(self) -> Iterator[None]:
        """The user sees the running check during this block only, and so never across a question."""
        self._set_viewer(current_scope())
        try:
            yield
        finally:
            self._set_viewer(None)

    def _set_viewer(self, viewer: Scope | None) -> None:
        with self._showing:
            if self._running and (scope := viewer or self._viewer):
                check = self._running.model_copy(update={"is_over": viewer is None})
                scope.progress(Progress(stage=scope.stage, check=check))
            self._viewer = viewer

    def _show(self, progress: Progress) -> None:
        with self._showing:
            self._running = progress.check if progress.check and not progress.check.is_over else None
            if self._viewer:
                self._viewer.progress(Progress(stage=self._viewer.stage, check=progress.check))

    def _is_busy(self) -> bool:
        return bool(self._thread and self._thread.is_alive())

    def _missing(self, checks: Sequence[Check], stage: str, *, is_failing: bool = False) -> list[Check]:
        """The checks that have no result for the files as they are, here or in the store."""
        if not checks:
            return []
        inputs, settings = self._read_files(), current_scope().settings
        for check in checks:
            stored = None if self._has_result(check) else stored_result(inputs, settings, check)
            if stored and not (is_failing and stored.ok):
                self._results[check] = stored
                with entered(self._own_scope()):
                    report_run(stored, stage, 0)
        return [check for check in checks if not self._has_result(check)]

    def _has_result(self, check: Check) -> bool:
        """A slow suite may have been narrowed to other files than the plan then names."""
        result = self._results.get(check)
        if result and is_outdated(result.needs):
            return False
        if result and result.partial:
            return set(related_tests(self._workspace.root, self._places)) <= set(result.only)
        return result is not None

    def _read_files(self) -> Inputs:
        """Drops the results if anyone but the checks has changed a file, as the user may at any time."""
        earlier, self.inputs = self.inputs, read_inputs(self._workspace.root)
        if earlier and not earlier.differ_only_in(self.inputs, self._workspace.written_by_checks()):
            self._results.clear()
        return self.inputs

    def _own_scope(self) -> Scope:
        scope = current_scope()
        return replace(
            scope,
            emit=self._events.append,
            progress=self._show,
            cancel=threading.Event(),
            said=set(scope.said),
        )

    def _spawn(self, checks: Sequence[Check], places: Sequence[str]) -> None:
        scope = self._own_scope()
        self._thread = YieldingThread(scope.root, lambda: self._work(scope, checks, places), scope.cancel)
        self._thread.start()

    def _work(self, scope: Scope, checks: Sequence[Check], places: Sequence[str]) -> None:
        try:
            with entered(scope), self._workspace.lock():
                for check in checks:
                    self._run(check, places, "before")
        except Cancelled:
            return
        except Exception:  # The run meets the same error when it makes up for the baseline, and reports it.
            logging.getLogger("mini_cursor").debug("The baseline failed", exc_info=True)

    def _run(self, check: Check, places: Sequence[str], stage: str) -> CheckResult:
        workspace, settings, began_with = self._workspace, current_scope().settings, self.inputs
        with workspace.lock(), timing_checks() as stopwatch:
            position = workspace.position()
            try:
                result = first_run(workspace.root, settings, check, places)
            except Cancelled:
                workspace.take_back_checks_since(position)  # A stopped test cannot tidy up.
                if stopwatch.seconds:
                    report_stop(check, stopwatch.seconds)
                if self._results:
                    self._read_files()
                raise
            report_run(result, stage, stopwatch.seconds)
            self._results[check] = result
            ended_with = self._read_files()
        if check in self._results and began_with:
            keep_result(began_with, settings, result)
            keep_result(ended_with, settings, result)
        return result


def is_outdated(needs: Sequence[str]) -> bool:
    """Whether a result is from before the user allowed what its check needed."""
    return not set(needs).isdisjoint(current_scope().check_hosts)


_of_runs: dict[str | None, Baseline] = {}


def baseline_for(workspace: Workspace) -> Baseline:
    return _of_runs.setdefault(workspace.run_id, Baseline(workspace))


def end_baseline(run_id: str | None) -> Baseline | None:
    """Stops the run's thread and forgets its baseline, which is returned."""
    if baseline := _of_runs.pop(run_id, None):
        baseline.stop()
    return baseline
