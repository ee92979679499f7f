"""`python manage.py test`, with a report to Mini Cursor. The project's own test runner still runs it."""

from __future__ import annotations

import importlib
import runpy
import sys
import unittest
from pathlib import Path
from typing import Any

_shared = importlib.import_module("mini_cursor_report")
_unittest = importlib.import_module("mini_cursor_unittest")
_make_result = unittest.TextTestRunner._makeResult


def _make_reporting_result(runner: Any) -> Any:
    # Claimed only now: a runner that is not unittest's must not leave an empty report.
    if report := _shared.Report.claim():
        is_plain = runner.resultclass is unittest.TextTestResult
        bases = (_unittest.Result,) if is_plain else (_unittest.Result, runner.resultclass)
        runner.resultclass = type("Result", bases, {"report": report})
    return _make_result(runner)


if __name__ == "__main__":
    unittest.TextTestRunner._makeResult = _make_reporting_result  # type: ignore[method-assign,assignment]
    del sys.argv[0]
    sys.path[0] = str(Path(sys.argv[0]).resolve().parent)
    runpy.run_path(sys.argv[0], run_name="__main__")
