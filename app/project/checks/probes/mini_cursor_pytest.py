"""A pytest plugin that reports to Mini Cursor. PYTEST_DONT_REWRITE"""

from __future__ import annotations

import importlib
import os
from collections.abc import Generator
from typing import Any

import pytest

_shared = importlib.import_module("mini_cursor_report")


@pytest.hookimpl(tryfirst=True)
def pytest_load_initial_conftests(early_config: Any) -> None:
    report = _shared.Report.claim()
    if report is not None:
        early_config.pluginmanager.register(_Reporter(report, early_config))
    if _shared.meter:
        _shared.meter.counts_reads = True


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_protocol() -> Generator[None, Any, None]:
    if _shared.meter:
        _shared.meter.begin_test()
    yield
    if _shared.meter:
        _shared.meter.end_test()


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport(call: Any) -> Generator[None, Any, None]:
    # On the report, because with xdist this runs in a worker and only the report travels.
    report = (yield).get_result()
    if call.excinfo is not None and report.failed:
        report.mini_cursor = _shared.describe(call.excinfo.value, call.excinfo.tb)
    if _shared.meter:
        _shared.meter.note_outcome(report.outcome)


class _Reporter:
    def __init__(self, report: Any, config: Any) -> None:
        self.report, self.config = report, config
        self.load_errors: dict[str, dict[str, Any]] = {}

    def _id(self, node: str) -> str:
        path, separator, name = node.partition("::")
        return f"{os.path.normpath(self.config.rootpath / path)}{separator}{name}"

    def pytest_sessionstart(self) -> None:
        # Results are compared test by test, so one failure must not hide the others.
        self.config.option.maxfail = 0
        self.config.option.continue_on_collection_errors = True
        # The `cache_dir` option would be an error in a project that turns the cache off.
        if hasattr(self.config, "cache"):
            self.config.cache._cachedir = self.report.folder / "cache"

    def pytest_collectstart(self, collector: Any) -> None:
        if isinstance(collector, pytest.Module):
            self.report.start(self._id(collector.nodeid))

    def pytest_exception_interact(self, call: Any, report: Any) -> None:
        if report.when == "collect":
            error = call.excinfo.value
            error = error.__cause__ if isinstance(error, pytest.Collector.CollectError) else error
            if error is not None:
                self.load_errors[report.nodeid] = _shared.describe(error, error.__traceback__)

    def pytest_collectreport(self, report: Any) -> None:
        self.report.stop()
        if not report.passed:
            self._result(report, "error" if report.failed else "skipped", self.load_errors.get(report.nodeid))

    def pytest_collection_finish(self, session: Any) -> None:
        self.report.write("collected", count=len({item.nodeid for item in session.items}))

    def pytest_runtest_logstart(self, nodeid: str) -> None:
        in_charge = not any(map(self.config.pluginmanager.hasplugin, ("dsession", "timeout")))
        self.report.start(self._id(nodeid), in_charge)

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_runtest_setup(self) -> Generator[None, Any, None]:
        self.report.trace()
        yield

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_runtest_makereport(self, item: Any, call: Any) -> Generator[None, Any, None]:
        if call.when == "call" or call.excinfo is not None:
            self.report.end_trace(self._id(item.nodeid))
        yield

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_logreport(self, report: Any) -> None:
        if report.failed:
            outcome = "failed" if report.when == "call" else "error"
            self._result(report, outcome, getattr(report, "mini_cursor", None))
        elif report.skipped or (report.when == "call" and report.passed and not hasattr(report, "context")):
            self._result(report, report.outcome, None)

    def pytest_runtest_logfinish(self, nodeid: str) -> None:
        self.report.end_trace(self._id(nodeid))
        self.report.stop()

    def pytest_internalerror(self, excinfo: Any) -> None:
        # Such as sys.exit() while a module loads, after which nothing more is run.
        self.report.write("abort", **_shared.describe(excinfo.value, excinfo.tb))

    def pytest_sessionfinish(self) -> None:
        self.report.stop()
        self.report.close()

    def _result(self, report: Any, outcome: str, error: dict[str, Any] | None) -> None:
        if report.failed and error is None:
            error = {"message": report.longreprtext[-2000:]}
        self.report.result(self._id(report.nodeid), outcome, error or {})
