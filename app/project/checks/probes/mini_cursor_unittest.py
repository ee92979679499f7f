"""`python -m unittest`, with a report to Mini Cursor."""

from __future__ import annotations

import importlib
import sys
import unittest
from pathlib import Path
from typing import Any

_shared = importlib.import_module("mini_cursor_report")


def _id(test: Any) -> str:
    test = getattr(test, "test_case", test)
    if type(test).__name__ == "_FailedTest":
        name = test._testMethodName
        files = (Path(folder, name.replace(".", "/") + ".py").absolute() for folder in sys.path)
        return str(next((file for file in files if file.is_file()), name))
    module = sys.modules[type(test).__module__]
    if not test.id().startswith(f"{module.__name__}."):
        return str(test.id())
    return "::".join([str(module.__file__), *test.id()[len(module.__name__) + 1 :].split(".", 1)])


class Result(unittest.TextTestResult):
    report: Any

    def _note(self, test: Any, outcome: str, error: Any = None) -> None:
        details = _shared.describe(error[1], error[2]) if error else {}
        if type(test).__name__ == "_FailedTest" and error:
            details = {"output": str(error[1])}
        self.report.result(_id(test), outcome, details)
        if _shared.meter:
            _shared.meter.note_outcome(outcome)

    def startTest(self, test: Any) -> None:
        super().startTest(test)
        self.report.start(_id(test))
        self.report.trace()
        if _shared.meter:
            _shared.meter.begin_test()

    def stopTest(self, test: Any) -> None:
        self.report.end_trace(_id(test))
        self.report.stop()
        if _shared.meter:
            _shared.meter.end_test()
        super().stopTest(test)

    def stopTestRun(self) -> None:
        super().stopTestRun()
        self.report.close()

    def addSuccess(self, test: Any) -> None:
        super().addSuccess(test)
        self._note(test, "passed")

    def addFailure(self, test: Any, err: Any) -> None:
        super().addFailure(test, err)
        self._note(test, "failed", err)

    def addError(self, test: Any, err: Any) -> None:
        super().addError(test, err)
        ran = isinstance(test, unittest.TestCase) and type(test).__name__ != "_FailedTest"
        self._note(test, "failed" if ran else "error", err)

    def addSubTest(self, test: Any, subtest: Any, err: Any) -> None:
        super().addSubTest(test, subtest, err)
        if err:
            self._note(test, "failed", err)

    def addSkip(self, test: Any, reason: str) -> None:
        super().addSkip(test, reason)
        self._note(test, "skipped")

    def addExpectedFailure(self, test: Any, err: Any) -> None:
        super().addExpectedFailure(test, err)
        self._note(test, "skipped")


class _Runner(unittest.TextTestRunner):
    resultclass: Any = Result


if __name__ == "__main__":
    Result.report = _shared.Report.claim()
    unittest.main(module=None, testRunner=_Runner)
