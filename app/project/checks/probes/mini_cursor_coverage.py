"""Notes which lines of the changed files a Python process runs, and for which test, with coverage.py.

Measuring starts when the first changed file loads, and ends once passing tests have run every changed line.
"""

from __future__ import annotations

import atexit
import contextlib
import json
import os
import signal
import sys
from types import ModuleType
from typing import Any

SETTINGS = "IN_MINI_CURSOR_COVERAGE"
TEST = "IN_MINI_CURSOR_TEST"
"""Names the running test, so that the processes which it starts report under that name."""


class Meter:
    def __init__(self, settings_file: str) -> None:
        with open(settings_file, encoding="utf-8") as file:
            settings = json.load(file)
        self._folder, self._library = os.path.dirname(settings_file), settings["library"]
        self.changed: dict[str, list[int]] = settings["files"]
        self._names = tuple(os.path.basename(file) for file in self.changed)
        self._awaited = {file: set(lines) for file, lines in self.changed.items() if file.endswith(".py")}
        self._test = os.environ.get(TEST, "")
        self._depth = int(bool(self._test))
        self._count, self._has_passed = 0, True
        self.counts_reads = bool(self._test)
        """Off while the runner starts, since it reads the project's settings."""
        self._own: Any = None
        self._tracer: Any = None
        self._has_started = self._is_finishing = self._is_over = False
        self._lines: dict[str, set[int]] = {}
        self._borrowed: dict[str, set[Any]] = {}
        self._loaded: set[str] = set()
        # Tests may replace these, as a fake file system does.
        self._open, self._write, self._close = os.open, os.write, os.close
        sys.addaudithook(self._audit)
        atexit.register(self.finish)
        if hasattr(os, "register_at_fork"):
            os.register_at_fork(after_in_child=self._after_fork)

    def begin_test(self) -> None:
        """A test that another test runs is a part of the outer one."""
        self._depth += 1
        if self._depth == 1:
            self._report()
            self._count, self._has_passed = self._count + 1, True
            self._test = os.environ[TEST] = f"{os.getpid()}.{self._count}"

    def note_outcome(self, outcome: str) -> None:
        if self._depth == 1:
            self._has_passed &= outcome == "passed"
            self._collect()

    def end_test(self) -> None:
        was_outermost = self._depth == 1
        # Some releases of unittest end a skipped test that never began.
        self._depth = max(self._depth - 1, 0)
        if not was_outermost:
            return
        lines = self._report()
        if self._has_passed:
            self._tick_off(lines)
        else:
            self._record(failed=self._test)
            if lines and self._own and hasattr(sys, "monitoring"):
                sys.monitoring.restart_events()  # Otherwise each line is reported only once.
        self._test = ""
        os.environ.pop(TEST, None)

    def finish(self) -> None:
        self._is_finishing = True
        self._report()
        if self._has_started:
            self._record(ended=os.getpid())
        self._stop()

    def _tick_off(self, lines: dict[str, set[int]]) -> None:
        for file in self._awaited.keys() & lines.keys():
            self._awaited[file] -= lines[file]
            if not self._awaited[file]:
                del self._awaited[file]
        if not self._awaited:
            self._stop()

    def _stop(self) -> None:
        own, self._own, self._is_over = self._own, None, True
        if own and sys.gettrace() is self._tracer:
            own.stop()

    def _audit(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event == "exec":
            if file := self._find(getattr(arguments[0], "co_filename", "")):
                self._lines.setdefault(file, set()).add(0)
                self._loaded.add(file)
                self._start()
        elif event in ("open", "sqlite3.connect") and self.counts_reads:
            file = self._find(arguments[0])
            if file and not file.endswith(".py"):
                self._record(test=self._test, lines={file: [0]})
        elif event == "subprocess.Popen" and _escapes(arguments[1], arguments[3]):
            self._record(incomplete=True)

    def _find(self, name: object) -> str | None:
        if not isinstance(name, (str, os.PathLike)) or not os.fsdecode(name).endswith(self._names):
            return None
        file = os.path.realpath(os.fsdecode(name))
        return file if file in self.changed else None

    def _start(self) -> None:
        if self._has_started:
            return
        self._has_started = True
        self._record(began=os.getpid())
        if "--multiprocessing-fork" in getattr(sys, "orig_argv", sys.argv):
            self._report_on_sudden_exit()
        if _projects_coverage():
            return
        try:
            if sys.gettrace() is not None:
                raise RuntimeError("another tracer is at work")
            self._own = _start_coverage(self._library, list(self._awaited))
            self._tracer = sys.gettrace()
        except Exception as error:  # Whatever went wrong, the tests must run as they would without us.
            self._record(incomplete=repr(error))
        threads = sys.modules.get("threading")
        if self._tracer and threads and threads.current_thread() is not threads.main_thread():
            self._own, self._tracer = None, None
            sys.settrace(None)
            self._record(incomplete="only this thread would be traced")

    def _collect(self) -> None:
        """Reads the collectors' sets directly: the public way goes through SQLite, too slow for each test."""
        if not self._has_started or self._is_over:
            return
        if projects := _projects_coverage():
            self._borrow(projects)
        elif self._own and sys.gettrace() is not self._tracer:
            self._record(incomplete="another tracer took over")
        for file, lines in list(self._own._collector.data.items()) if self._own else ():
            if taken := set(lines):
                self._lines.setdefault(file, set()).update(taken)
                lines -= taken

    def _borrow(self, coverage: Any) -> None:
        """Only one tracer can run, so the project's own is read, and left as it is."""
        for file in list(self._loaded):
            entries = coverage._collector.data.get(file)
            seen = self._borrowed.setdefault(file, set())
            if entries is None or coverage.config.dynamic_context:
                self._record(incomplete="the project does not measure it", file=file)
                self._loaded.remove(file)
            elif new := set(entries) - seen:
                seen |= new
                self._lines.setdefault(file, set()).update(_lines_of(new, seen))

    def _report(self) -> dict[str, set[int]]:
        self._collect()
        lines, self._lines = self._lines, {}
        if lines:
            listed = {file: sorted(numbers) for file, numbers in lines.items()}
            self._record(test=self._test, lines=listed, first_only=bool(self._borrowed))
        if not self._test:
            for file in self._awaited.keys() & lines.keys():
                self._awaited[file] -= lines[file]
        return lines

    def _record(self, **fields: Any) -> None:
        path = f"{self._folder}{os.sep}{os.getpid()}.jsonl"
        try:
            descriptor = self._open(path, os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o600)
        except OSError:  # The run is over, or this process has given up its rights.
            return
        self._write(descriptor, f"{json.dumps(fields)}\n".encode())
        self._close(descriptor)

    def _after_fork(self) -> None:
        self._is_finishing = False
        if self._has_started:
            self._record(began=os.getpid())
        self._report_on_sudden_exit()

    def _report_on_sudden_exit(self) -> None:
        """A forked process skips `atexit`, and a pool ends its workers with a signal."""
        leave = os._exit

        def report_and_leave(status: int) -> None:
            try:
                self.finish()
            finally:
                leave(status)

        def report_and_die(number: int, frame: object) -> None:
            if self._is_finishing:  # The process is on its way out, and has yet to write its lines.
                return
            self.finish()
            signal.signal(number, signal.SIG_DFL)
            os.kill(os.getpid(), number)

        os._exit = report_and_leave  # type: ignore[assignment]
        if "multiprocessing.pool" in sys.modules and signal.getsignal(signal.SIGTERM) == signal.SIG_DFL:
            with contextlib.suppress(ValueError):  # Only the main thread may set a handler.
                signal.signal(signal.SIGTERM, report_and_die)


def _escapes(command: object, variables: Any) -> bool:
    """Whether a command starts a Python that will not load this module."""
    words = [str(word) for word in command] if isinstance(command, (list, tuple)) else str(command).split()
    variables = os.environ if variables is None else variables
    is_told = SETTINGS in variables and os.path.dirname(__file__) in str(variables.get("PYTHONPATH"))
    is_isolated = not {"-I", "-E", "-S"}.isdisjoint(words[1:3])
    return any("python" in os.path.basename(word) for word in words[:3]) and (is_isolated or not is_told)


def _projects_coverage() -> Any:
    current = getattr(getattr(sys.modules.get("coverage"), "Coverage", None), "current", None)
    coverage = current() if current else None
    return coverage if hasattr(getattr(coverage, "_collector", None), "data") else None


def _lines_of(new: set[Any], known: set[Any]) -> set[int]:
    """A collector holds lines; or, if it measures branches, pairs of lines, which the C tracer packs."""
    largest = max(known)
    if isinstance(largest, tuple):
        return {line for _, line in new}
    if largest < 1 << 40:
        return new
    # A line takes 20 bits or 28, by the release. The two signs lie above, and entering the file sets one.
    bits = 28 if largest >> 56 else 20
    return {pair >> bits & (1 << bits) - 1 for pair in new if not pair >> 2 * bits + 1}


def _start_coverage(library: str, files: list[str]) -> Any:
    """Loads a private copy, so that the project sees its own coverage package, or none, as before."""
    from importlib.machinery import PathFinder

    def take_modules() -> dict[str, ModuleType]:
        return {name: sys.modules.pop(name) for name in list(sys.modules) if name.split(".")[0] == "coverage"}

    # Before `sys.monitoring`, speed needs the C tracer that was built for this very Python.
    spec = None if hasattr(sys, "monitoring") else PathFinder.find_spec("coverage")
    installed = os.path.dirname(spec.origin) if spec and spec.origin else ""
    if installed and os.path.isfile(os.path.join(installed, "collector.py")):
        library = os.path.dirname(installed)
    projects, path, variables = take_modules(), sys.path[:], dict(os.environ)
    # The folder with the project's own modules is left out: one may be named like a standard module.
    sys.path[:] = [library, *(entry for entry in path if entry.startswith((sys.base_prefix, sys.prefix)))]
    for name in [name for name in variables if name.startswith("COVERAGE_")]:
        del os.environ[name]
    os.environ["COVERAGE_CORE"] = "sysmon" if hasattr(sys, "monitoring") else ""
    try:
        patterns = ["".join("?" if letter in "[]*" else letter for letter in file) for file in files]
        coverage = __import__("coverage").Coverage(data_file=None, config_file=False, include=patterns)
        coverage._warn = lambda *arguments, **options: None
        coverage.start()
        atexit.unregister(coverage._atexit)  # That hook would stop before we read the last lines.
        return coverage
    finally:
        take_modules()
        sys.modules.update(projects)
        sys.path[:] = path
        del os.environ["COVERAGE_CORE"]
        os.environ.update(variables)


meter = Meter(os.environ[SETTINGS]) if os.path.isfile(os.environ.get(SETTINGS, "")) else None
