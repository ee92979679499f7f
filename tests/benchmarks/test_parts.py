"""The figures for the parts of a real task."""

import sys
from pathlib import Path

import pytest

from benchmarks.solving.failures import places_in
from benchmarks.solving.parts import lines_in, parts_of
from benchmarks.solving.real import RealTask
from benchmarks.solving.recorder import Call
from tests.support.files import write

TESTS = "from box import area\n"


@pytest.fixture
def measure(tmp_path):
    write(tmp_path / "1", {"box.py": "def area(side):\n    return side\n", "test_box.py": TESTS})
    write(tmp_path / "2", {"box.py": "def area(side):\n    return side**2\n"})
    judge = {
        "source_package": lambda _, version: tmp_path / version,
        "python_for": lambda _: Path(sys.executable),
    }
    task = RealTask({"package": "box", "old": "1", "new": "2", "source": "."}, judge)
    places, old = places_in(tmp_path / "1", ["box.py::area"]), lines_in(tmp_path / "1")
    return lambda events=(), calls=(): parts_of(task, events, calls, places, old)


def draft(value):
    diff = f"--- a/test_box.py\n+++ b/test_box.py\n+def test_it():\n+    assert area(3) == {value}\n"
    return {"type": "diff", "diff": diff}


@pytest.mark.parametrize(("value", "is_valid"), [(9, True), (6, False)])
def test_a_witness_is_valid_if_it_passes_on_the_new_release(measure, value, is_valid):
    shown = {"type": "check", "summary": "test_box.py::test_it fails, and so shows the task"}
    assert measure([draft(3), draft(value), shown, draft(9)])["witness"] is is_valid


def test_a_run_with_no_witness_is_placed_by_its_words(measure):
    parts = measure([draft(3), {"type": "notice", "content": "Your words point at other, area."}])
    assert (parts["witness"], parts["place"]) == (None, True)
    assert not measure([{"type": "notice", "content": "The test points at other."}])["place"]


def test_a_reply_is_new_unless_it_is_a_copy_a_repeat_or_no_code(measure):
    messages = [
        {
            "role": "user",
            "content": "Write area correctly, so that the task is done and the failure is gone.",
        },
        {"role": "assistant", "content": "def area(side):\n    return"},
    ]
    replies = [" side", " side * 2\n", " side * 2", " side *", " side**2"]
    parts = measure(calls=[Call({"messages": messages}, reply) for reply in replies])
    assert (parts["replies"], parts["new_replies"]) == (5, 2)
