import pytest

from app.project.checks.spectrum import ochiai
from app.services.rewrite import flaws
from app.services.rewrite.fixups import missing_imports, with_old_comments
from app.services.rewrite.statements import statements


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
    found = statements(path, f"def f():\n{line}")
    assert [each.opening for each in found] == ([opening] if opening else [])


def test_a_docstring_holds_no_statements():
    assert statements("a.py", 'def f():\n    """\n    x = 1\n    """\n    y = 2') == [(4, "    y")]


@pytest.mark.parametrize(
    ("path", "old", "new", "kept"),
    [
        ("a.py", 'def f():\n    """Doc."""\n    return 1', "def f():\n    return 2\n", None),
        ("a.py", 'def f():\n    return "#1"  # why', 'def f():\n    return "#2"\n', None),
        ("a.js", "function f() {\n  /* a\n  b */\n  return 1;\n}", "function f() {\n  return 2;\n}\n", None),
        (
            "a.py",
            "def f(x):\n    # why\n    return x",
            "def f(x):\n    x = abs(x)\n    return x\n",
            "def f(x):\n    x = abs(x)\n    # why\n    return x",
        ),
    ],
)
def test_a_repair_changes_the_code_alone(path, old, new, kept):
    assert with_old_comments(path, old, new) == (kept or old.replace("1", "2")) + "\n"


def test_only_the_standard_librarys_names_are_imported():
    after = "import re\n\ndef f(a: List, queue_size):\n    return math.pi, re.I, queue.pop(), numpy.e\n"
    assert missing_imports("a.py", "", after) == ["import math", "from typing import List"]


@pytest.mark.parametrize(
    ("after", "task", "first"),
    [
        ("def f():\n    return 1  # one\n", "Double it", "The code did not change."),
        ("def f():\n    return 1  # one\n", "Add a comment", None),
        ("def g():\n    return 2\n", "Add g", "f was dropped."),
        ("def g():\n    return 2\n", "Replace f with g", None),
        ("def f():\n    return two\n", "Double it", "two is used and never defined."),
        ("def f(n):\n    return n\n", "Give it a `count`", "count is missing."),
    ],
)
def test_plain_flaws_are_named(after, task, first):
    found = flaws("a.py", "def f():\n    return 1\n", after, task, is_whole_task=True)
    assert found[:1] == ([first] if first else [])


@pytest.mark.parametrize(
    ("task", "is_bug", "is_enough"),
    [
        ("Document what f returns", False, True),
        ("Please fix the header", True, True),
        ("The docstring says that f gives 3", True, True),
        ("ruff gives E501 for this line", True, True),
        ("The licence has the wrong year", True, True),
        ("f crashes on a blank line", True, False),
        ("The header row is read as data", True, False),
        ("After doc = f(), the notes are gone", True, False),
    ],
)
def test_a_comment_is_enough_only_for_a_task_about_prose(task, is_bug, is_enough):
    before, after = "def f():\n    return 1\n", "def f():\n    return 1  # one\n"
    assert (flaws("a.py", before, after, task, is_whole_task=True, is_bug=is_bug) == []) == is_enough
