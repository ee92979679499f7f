import pytest

from app.project.checks.spectrum import ochiai
from app.small_model.imports import missing_imports
from app.small_model.moves import openings


def test_a_line_that_only_failing_tests_run_is_hottest():
    ran = {"bad": {("a.py", 1), ("a.py", 2)}, "good": {("a.py", 1), ("a.py", 3)}}
    assert ochiai(ran, ["bad"], ["good"]) == [("a.py", 2, 1), ("a.py", 1, 0.707)]


@pytest.mark.parametrize(
    ("path", "line", "opening"),
    [
        ("a.py", "    total += price  # each", "    total"),
        ("a.py", "    low, rest[0] = pair", "    low, rest[0]"),
        ("a.py", "    for key, value in rows:", "    for key, value in"),
        ("a.py", "    if size == 0:", "    if"),
        ("a.py", '    self.rows.append("(")', "    self.rows.append"),
        ("a.py", "    return", None),
        ("a.py", "    total = sum(", None),
        ("a.py", "    # total = 1", None),
        ("a.ts", "  const size: number = rows.length;", "  const size: number"),
        ("a.ts", "  } else if (size > 1) {", "  } else if"),
        ("a.go", "\tsize := len(rows)", "\tsize"),
    ],
)
def test_a_statement_is_begun_for_the_model(path, line, opening):
    assert openings(path, f"def f():\n{line}") == ({1: opening} if opening else {})


def test_a_docstring_holds_no_statements():
    assert openings("a.py", 'def f():\n    """\n    x = 1\n    """\n    y = 2') == {4: "    y"}


def test_only_the_standard_librarys_names_are_imported():
    after = "import re\n\ndef f(a: List, queue_size):\n    return math.pi, re.I, queue.pop(), numpy.e\n"
    assert missing_imports("a.py", "", after) == ["import math", "from typing import List"]
