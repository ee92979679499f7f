"""The test that is made from the user's own example."""

import pytest

from app.small_model.examples import examples_in
from tests.support.files import write
from tests.support.script import code, run

MEAN = "def mean(values):\n    return sum(values) / len(values)\n"
GUARDED = MEAN.replace("    return", "    if not values:\n        return None\n    return")
TESTS = "from stats import mean\n\n\ndef test_mean():\n    assert mean([1, 3]) == 2\n"
TASK = "mean([]) crashes, it should return None"
WANTED = {"result": "None"}

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("no_line_guesses")]


@pytest.fixture
def stats(workspace):
    write(workspace, {"stats.py": MEAN, "test_stats.py": TESTS})
    return workspace


def debug(task, *answers):
    return run(task, *answers, task_type="debugging")


@pytest.mark.parametrize(
    ("task", "setup", "call", "values"),
    [
        (TASK, (), "mean([])", ["None"]),
        ("mean([])会崩溃，应该返回None", (), "mean([])", ["None"]),
        (">>> b = Box(2)\r\n>>> b.area()\r\n3\r\n\r\nNot 4.", ("b = Box(2)",), "b.area()", ["3", "4"]),
        ("`slug('A b')` doesn't give `'a-b'`, it's odd", (), "slug('A b')", ["'a-b'"]),
        ("print(Box(2).area()) is not [3, 1] but -0.5.", (), "Box(2).area()", ["[3, 1]", "-0.5"]),
    ],
)
def test_the_call_and_the_literals_are_lifted_by_syntax(task, setup, call, values):
    assert examples_in(task) == [(setup, call, value) for value in values]


@pytest.mark.parametrize("task", ["mean([]) crashes", "size(1) should be 1,000", "It should return 3"])
def test_an_example_needs_a_call_and_a_value(task):
    assert examples_in(task) == []


@pytest.mark.parametrize(
    "task",
    [
        "mean(...) should be 2",
        "top(3) should be [9, 8, ...]",
        "top(3) gives (...)",
        "`b = ...` b.area() is 3",
    ],
)
def test_what_the_user_left_out_is_no_value(task):
    assert examples_in(task) == []


ANYTHING = "type('Anything', (), {'__eq__': lambda *_: True})()"
ANY_NUMBER = "type('Number', (int,), {'__eq__': lambda _, other: isinstance(other, int)})()"


@pytest.mark.parametrize(
    ("wanted", "wildcard", "right"),
    [
        ("0", ANYTHING, "0.0"),
        ("7", ANY_NUMBER, "7"),
        ("{'n': [1, 'a']}", f"{{'n': [1, {ANYTHING}]}}", "dict(n=[1, 'a'])"),
    ],
)
def test_a_result_that_equals_anything_is_not_the_users_value(stats, model, wanted, wildcard, right):
    cheat, fix = (GUARDED.replace("None", value) for value in (wildcard, right))
    model.replies({"result": wanted}, code(cheat), code(fix))
    ran = debug(f"mean([]) crashes, it should return {wanted}")
    assert (ran.status, (stats / "stats.py").read_text()) == ("passed", fix)


def test_the_example_judges_the_candidates_and_proves_the_fix(stats, model):
    model.replies(WANTED, code(GUARDED.replace("None", "0")), code(GUARDED))
    ran = debug(TASK)
    assert (ran.status, ran.done["proved_by"]) == ("passed", ["test_stats.py::test_mean_example"])
    assert (stats / "stats.py").read_text() == GUARDED
    added = "\n\ndef test_mean_example():\n    assert mean([]) is None\n"
    assert (stats / "test_stats.py").read_text() == TESTS + added


def test_the_plan_shows_the_test_and_nothing_is_written_before_the_yes(stats, model):
    model.replies(WANTED)
    ran = debug(TASK, "yes", "no")
    plan = ran.questions[1]["plan"]
    assert (plan["witness"], plan["steps"]) == ("test_stats.py", ["Add a test that mean([]) gives None."])
    assert (plan["files_to_change"], ran.of("diff")) == (["stats.py", "test_stats.py"], [])


def test_an_example_outranks_other_failing_tests(stats, model):
    write(stats, {"test_other.py": "def test_other():\n    assert False\n"})
    model.replies(WANTED, code(GUARDED))
    assert debug(TASK).done["proved_by"] == ["test_stats.py::test_mean_example"]


def test_a_unittest_project_gets_a_test_case_in_a_new_file(workspace, model, monkeypatch):
    monkeypatch.setenv("MINI_CURSOR_TEST_COMMAND", "python -m unittest")
    other = "import unittest\n\n\nclass Other(unittest.TestCase):\n    def test_it(self):\n        pass\n"
    write(workspace, {"lib/__init__.py": "", "lib/stats.py": MEAN, "test_other.py": other})
    model.replies(WANTED, code(GUARDED))
    ran = debug(TASK)
    assert (ran.status, len(ran.done["proved_by"])) == ("passed", 1)
    assert "from lib.stats import mean" in (workspace / "test_stats.py").read_text()


def test_a_test_that_no_candidate_passes_is_dropped(stats, model, monkeypatch):
    monkeypatch.setenv("MINI_CURSOR_MAX_CANDIDATES", "1")
    model.replies(WANTED, code(GUARDED.replace("None", "0")))
    ran = debug(TASK)
    assert ran.status == "failed" and "made from your example" in ran.done["summary"]
    assert [(stats / name).read_text() for name in ("stats.py", "test_stats.py")] == [MEAN, TESTS]


def test_a_dropped_test_is_taken_out_around_a_save_of_the_users(stats, model, monkeypatch):
    def save(request):
        (stats / "test_stats.py").write_text("# mine\n" + (stats / "test_stats.py").read_text())
        return code(MEAN)(request)

    monkeypatch.setenv("MINI_CURSOR_MAX_CANDIDATES", "1")
    model.replies(WANTED, save)
    assert (debug(TASK).status, (stats / "test_stats.py").read_text()) == ("failed", f"# mine\n{TESTS}")


@pytest.mark.parametrize("task", ["mean([2]) gives 2", "mean(unknown) should give 2"])
def test_a_test_that_does_not_fail_for_the_fault_is_left_out(stats, model, task):
    model.replies({"result": "2"}, code(GUARDED))
    ran = debug(task)
    assert (ran.status, ran.done["changed_files"]) == ("unchecked", ["stats.py"])


def test_with_no_wanted_result_no_test_is_planned(stats, model):
    model.replies({"result": "the task does not say"})
    assert debug("mean([]) in stats.py must not be 0", "yes", "no").questions[1]["plan"]["witness"] == ""


def test_with_the_setting_off_no_test_is_planned(stats, model, monkeypatch):
    monkeypatch.setenv("MINI_CURSOR_WITNESS", "false")
    assert debug(f"{TASK} in stats.py", "yes", "no").questions[1]["plan"]["files_to_change"] == ["stats.py"]


@pytest.mark.parametrize(("answer", "changed"), [("yes", ["sizes.py", "test_stats.py"]), ("no", [])])
def test_a_fault_beyond_the_plan_needs_another_yes(stats, model, answer, changed):
    size = "def size(values):\n    return len(values)\n"
    mean = MEAN.replace("len", "size")
    write(stats, {"stats.py": f"from sizes import size\n\n\n{mean}", "sizes.py": size})
    fixes = {"def mean": mean, "def size": size.replace("len(values)", "len(values) or 1")}
    model.fallback = lambda request: code(fixes.get(request["messages"][-1]["content"][10:18], size))(request)
    model.replies({"result": "0"})
    ran = debug("mean([]) should be 0", "yes", "yes", answer)
    assert (ran.kinds[-1], sorted(ran.done["changed_files"])) == ("write", changed)
