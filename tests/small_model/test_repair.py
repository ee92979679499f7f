"""How a small model is led to a fault, and what is done with its candidates."""

import pytest

from tests.support.files import write
from tests.support.script import BUGGY, FIXED, SMALL, TEST, code, route, run

pytestmark = pytest.mark.slow

SHOP = '''\
from rates import discount, tax


def total(prices, member):
    """What the basket costs."""
    amount = sum(prices)  # before any discount
    if member:
        amount -= discount(amount)
    return amount + tax(amount)
'''
RATES = """\
def tax(amount):
    return amount // 10


def discount(amount):
    # Members pay half.
    saved = amount // 4  # rounded down
    return saved
"""
PYTEST = """\
from shop import total


def test_total():
    assert total([60, 40], False) == 110


def test_total_of_a_member():
    assert total([60, 40], True) == 55
"""
UNITTEST = """\
import unittest

from shop import total


class Totals(unittest.TestCase):
    def test_total(self):
        self.assertEqual(total([60, 40], False), 110)

    def test_total_of_a_member(self):
        self.assertEqual(total([60, 40], True), 55)
"""


@pytest.fixture(autouse=True)
def routed(model):
    model.usual["route"] = route("debugging")


@pytest.fixture
def shop(workspace):
    write(workspace, {"shop.py": SHOP, "rates.py": RATES, "test_shop.py": PYTEST})
    return workspace


def line_from(*sources):
    """A model that ends the line which it is given the start of, as it stands in these texts."""

    def reply(request):
        assert request["options"]["stop"] == ["\n"]
        begun = request["messages"][-1]["content"].rpartition("\n")[2]
        lines = [line for text in sources for line in text.split("\n")]
        return next(line.removeprefix(begun) for line in lines if line.startswith(f"{begun} "))

    return reply


@pytest.mark.parametrize(("tests", "command"), [(PYTEST, None), (UNITTEST, "python -m unittest")])
def test_the_trace_finds_a_helper_that_no_traceback_shows(shop, model, monkeypatch, tests, command):
    write(shop, {"test_shop.py": tests})
    monkeypatch.setenv("MINI_CURSOR_TEST_COMMAND", command or "python -m pytest")
    suspects = run("The tests fail. Fix the bug.", "no").questions[0]["plan"]["suspects"]
    assert set(suspects[:2]) == {"rates.py::discount", "shop.py::total"}
    assert suspects[2] == "rates.py::tax"
    assert model.stages == ["route"]


def test_of_functions_that_the_same_tests_run_the_one_that_does_more_comes_first(workspace):
    source = (
        "def area(side):\n    return _square(_checked(side))\n\n\n"
        "def _checked(side):\n    return abs(side)\n\n\n"
        "def _square(side):\n    total = 0\n    for _ in range(side):\n        total += 2\n    return total\n"
    )
    tests = "from shapes import area\n\n\ndef test_it():\n    assert area(3) == 9\n"
    write(workspace, {"shapes.py": source, "test_shapes.py": tests})
    suspects = run("The tests fail. Fix the bug.", "yes", "no").questions[-1]["plan"]["suspects"]
    assert suspects[0] == "shapes.py::_square"


BOX = """class Box:
    def __init__(self, side):
        self.area = side + side

    def __eq__(self, other):
        return self.area == other

    def __repr__(self):
        return self.label()

    def label(self):
        return f"Box {self.area}"
"""


@pytest.mark.parametrize(
    ("check", "is_suspect"),
    [
        ("assert Box(3) == 9", False),
        ("self.assertEqual(Box(3), 9)", False),
        ("assert '9' in repr(Box(3))", True),
    ],
)
def test_code_that_only_words_a_failure_is_not_the_first_suspect(workspace, monkeypatch, check, is_suspect):
    monkeypatch.setenv("MINI_CURSOR_TEST_COMMAND", "python -m pytest")
    tests = (
        "import unittest\nfrom box import Box\nclass TestBox(unittest.TestCase):\n"
        f"    def test_two(self):\n        assert Box(2) == 4\n    def test_three(self):\n        {check}\n"
    )
    write(workspace, {"box.py": BOX, "test_box.py": tests})
    first = run("The tests fail. Fix the bug.", "no").questions[0]["plan"]["suspects"][0]
    assert (first in ("box.py::Box.__repr__", "box.py::Box.label")) == is_suspect


def test_one_line_is_repaired_and_the_model_never_sees_the_faulty_one(shop, model):
    model.fallback = line_from("    saved = amount // 2", SHOP, RATES)
    ran = run("The tests fail. Fix the bug.")
    assert (ran.status, (shop / "rates.py").read_text()) == ("passed", RATES.replace("// 4", "// 2"))
    assert [check["ok"] for check in ran.of("check") if check["stage"] == "candidate"] == [True]
    assert "// 4" not in str(model.requests)


def test_a_fault_told_in_words_follows_the_tests_that_fail_in_that_code(shop, model):
    model.fallback = line_from("    saved = amount // 2", SHOP, RATES)
    ran = run("Fix this: people who should pay half are charged too much")
    assert (ran.status, ran.done["changed_files"]) == ("passed", ["rates.py"])
    assert "test_total_of_a_member to show the fault" in ran.text("notice")


def test_tests_that_fail_away_from_the_named_function_are_not_followed(shop, model):
    write(shop, {"stock.py": "def reorder(count):\n    return count\n"})
    model.replies({"file": "stock.py"})
    ran = run("Fix `reorder`, it loses a member", "yes", "no")
    assert ran.questions[-1]["plan"]["files_to_change"] == ["stock.py"] and "Taking" not in ran.text("notice")


def test_whole_rewrites_follow_when_no_line_helps(broken, model):
    model.replies(line_from(BUGGY), code(FIXED))
    assert run("Fix the failing test").status == "passed"
    assert model.stages == ["route", "rewrite", "rewrite"]


def test_a_function_with_comments_is_shown_and_gets_the_import_that_it_forgot(
    workspace, model, no_line_guesses
):
    old = BUGGY.replace("a - b", "a - b  # exact")
    new = old.replace("a - b", "operator.add(a, b)")
    write(workspace, {"calc.py": old, "test_calc.py": TEST})
    model.replies(code(new))
    assert run("Fix the failing test").status == "passed"
    assert "# exact" in model.prompt("rewrite")
    assert (workspace / "calc.py").read_text() == f"import operator\n\n{new}"


def test_white_space_on_empty_lines_is_not_part_of_a_repair(workspace, model):
    old = "class Calc:\n    def add(self, a, b):\n        \n        return a - b\n\n\nadd = Calc().add\n"
    write(workspace, {"calc.py": old, "test_calc.py": TEST})
    model.replies(line_from("    return a + b"))
    assert run("Fix the failing test").status == "passed"
    assert (workspace / "calc.py").read_text() == old.replace("a - b", "a + b")


@pytest.mark.parametrize(
    ("stated", "setting", "used"),
    [("", "", 0.8), ("top_k 20\ntemperature 0.6", "", 0.6), ("temperature 0.1", "", 0.8), ("", "1.2", 1.2)],
)
def test_candidates_vary_at_the_temperature_of_the_user_or_the_model(
    broken, model, monkeypatch, stated, setting, used
):
    model.models, model.show = ["of-no-family"], SMALL | {"parameters": stated}
    monkeypatch.setenv("OLLAMA_MODEL", "of-no-family")
    monkeypatch.setenv("MINI_CURSOR_TEMPERATURE", setting)
    model.replies(line_from(BUGGY), code(BUGGY), line_from(BUGGY), code(FIXED))
    assert run("Fix the failing test").status == "passed"
    assert [request["options"]["temperature"] for request in model.at("rewrite")] == [0, 0, used, used]
