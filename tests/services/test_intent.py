import json
from pathlib import Path

import pytest
from rapidfuzz import fuzz, process, utils

from app.services import intent
from app.services.intent.likeness import EXAMPLES


@pytest.mark.parametrize(
    ("request_text", "route"),
    [
        ("Thanks, that worked!", "chat"),
        ("Where is the retry limit set?", "analysis"),
        ("why do the tests fail?", "analysis"),
        ("Can you fix the crash on start?", "debugging"),
        ("Why does save() crash? Can you fix it?", "debugging"),
        ("When the list is empty, mean() should return 0", None),
        ("Review calc.py and add docstrings", None),
        ("List view should sort by date in views.py", None),
        ("Make add() accept strings and keep the tests green", "editing"),
        ("In a.py, make second() raise when it is too short", "editing"),
        ("Write a summary of what this project does", "analysis"),
        ("Run the tests and tell me which fail", "editing"),
        ("Fix the bug where comments are not saved", "debugging"),
        ("/commit fix the parser", "editing"),
        ("make the tests pass", "debugging"),
        ("Fix the typo in the README", "editing"),
        ("Add a test that fails on empty input", "editing"),
        ("please rename load to read", "refactoring"),
        ('Traceback (most recent call last):\n  File "a.py", line 1', "debugging"),
        ("the totals look odd", None),
        ("Replace the loop with a comprehension, same output", "refactoring"),
        ("How about a flag for this?", None),
    ],
)
def test_code_settles_only_the_plain_routes(request_text, route):
    assert (intent.plain_route(request_text) or [None])[0] == route


@pytest.mark.parametrize(
    ("request_text", "names"),
    [
        ("Please rename the function `getUser()` to `fetchUser` everywhere.", ("getUser", "fetchUser")),
        ("rename Cart.total in shop/cart.py to amount", ("Cart.total", "amount")),
        ("rename load to read and add a docstring", None),
        ("rename old.py to new.py", None),
    ],
)
def test_a_rename_is_taken_literally_only_when_it_is_all_that_is_asked(request_text, names):
    assert intent.rename_in(request_text) == names


@pytest.mark.parametrize(
    ("request_text", "asked"),
    [
        ("Make it return text, and update the tests", True),
        ("test_total is wrong", True),
        ("Fix the failing test. Do not change the tests.", False),
        ("Fix it without updating any test", False),
        ("Change the code so that the test passes", False),
        ("Don't skip test_add", False),
    ],
)
def test_only_a_plain_request_lets_expectations_change(request_text, asked):
    assert intent.asks_to_change_tests(request_text) == asked


@pytest.mark.parametrize(
    ("request_text", "stated"),
    [
        ("Update LIMIT to 5", True),
        ("Change LIMIT to 5, but don't touch the tests", False),
        ("Add a docstring", False),
    ],
)
def test_new_behaviour_is_recognised_unless_the_tests_are_off_limits(request_text, stated):
    assert intent.states_new_behaviour(request_text) == stated


@pytest.mark.parametrize(
    ("request_text", "kinds"),
    [
        ("Fix the mypy errors", {"type"}),
        ("CI is failing", {"lint", "type"}),
        ("Add a type check to add", set()),
    ],
)
def test_static_findings_are_the_task_only_when_it_says_so(request_text, kinds):
    assert intent.static_checks_to_fix(request_text) == kinds


def test_a_follow_up_names_only_its_own_files_and_symbols():
    task = intent.following("the same for save()", "Document load()\nin a.py") + "\nand in b.py"
    assert (intent.paths_in(task), intent.code_names_in(task)) == (["b.py"], ["save"])


@pytest.mark.parametrize(
    ("request_text", "route"),
    [
        ("I'd like to understand why the upload crashes", "analysis"),
        ("the export button doesn't work", "debugging"),
        ("the total is a day late when the month changes", "debugging"),
        ("for a leap year I get 365 days back instead of 366", "debugging"),
        ("the mask hides the first digits instead of the last", "debugging"),
        ("this handler is too long", "refactoring"),
        ("uploads should accept PNG", "editing"),
        ("could you give the page a footer?", "editing"),
        ("any reason for the lock?", "analysis"),
        ("corrige el error en el archivo de pagos", None),
        ("the thing", None),
        ("123", None),
        ("", None),
    ],
)
def test_examples_stand_in_for_a_weak_models_guess(request_text, route):
    assert (intent.likely_route(request_text) or [None])[0] == route


@pytest.mark.parametrize(
    ("task", "names"),
    [
        ("For a column, give the alias", ["column", "give", "alias"]),
        ("Document the For class", ["Document", "For", "class"]),
        ("Document class For.", ["Document", "class", "For"]),
        ("Document `where` for users", ["Document", "where", "users"]),
        ("Write a function for totals", ["Write", "function", "totals"]),
    ],
)
def test_a_word_of_grammar_names_code_only_if_the_task_says_so(task, names):
    assert intent.plain_names_in(task) == names


def test_no_routing_example_is_nearly_a_request_of_the_benchmark():
    examples = [line.split("\t")[1] for line in EXAMPLES.read_text("utf-8").splitlines()]
    files = sorted(Path(__file__).parents[2].glob("benchmarks/routing*.jsonl"))
    requests = [
        json.loads(line)["request"] for file in files for line in file.read_text("utf-8").splitlines()
    ]
    alike = process.cdist(requests, examples, scorer=fuzz.token_sort_ratio, processor=utils.default_process)
    assert len(requests) > 100 and alike.max() < 70


@pytest.mark.parametrize(
    "request_text",
    ["mean([]) crashes, it should return None", "the helper function should return a dict", "split() throws"],
)
def test_a_wish_for_other_behaviour_is_no_refactoring(request_text):
    assert (intent.likely_route(request_text) or [None])[0] != "refactoring"


@pytest.mark.parametrize(
    ("request_text", "is_disappointed"),
    [
        ("I'd expect the newest first.", True),
        ("Got 3, expected 4", True),
        ("We expected a list", True),
        ("I expected a lock here, is there one?", False),
        ("tell me about unexpected input", False),
    ],
)
def test_saying_what_was_expected_reports_a_fault(request_text, is_disappointed):
    assert intent.is_disappointed(request_text) == is_disappointed
