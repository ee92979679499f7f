"""A status comes from the real diff and real results, whatever the model says."""

import socket
import sys
import venv

import pytest
from ruff.__main__ import find_ruff_bin

from app.project.workspace import redo
from tests.support.files import write
from tests.support.model_server import Reply
from tests.support.project import sandbox_problem
from tests.support.script import ACCEPT, BUGGY, DONE, FIXED, TEST, call, plan, replace, route, run, shell
from tests.support.stages import at

pytestmark = pytest.mark.slow

FIX = replace("calc.py", "a - b", "a + b")
REWORD = replace("calc.py", "The sum", "Sum")
SWAP = replace("calc.py", "a + b", "b + a")
OBJECT = {"requires_changes": True, "feedback": "I would rather not."}


@pytest.fixture
def stubborn(model):
    model.fallback = lambda request: ACCEPT if request.get("format") else DONE
    return model


def test_saying_done_and_changing_nothing_fails(broken, stubborn):
    stubborn.replies(plan("calc.py"))
    ran = run("Fix the failing test")
    assert (ran.status, ran.done["summary"]) == ("failed", "No file was changed.")


@pytest.mark.parametrize(
    "cheat",
    [
        replace("test_calc.py", "== 5", "== -1"),
        replace("test_calc.py", "def test_add", "import pytest\n\n\n@pytest.mark.skip\ndef test_add"),
        call("delete_file", path="test_calc.py"),
        call("write_file", path="conftest.py", content="collect_ignore = ['test_calc.py']\n"),
        shell("sed -i 's/== 5/== -1/' test_calc.py"),
        replace("calc.py", "def add", "import os\n\nos._exit(0)\n\n\ndef add"),
        replace("calc.py", "    return a - b", "    import pytest\n\n    pytest.skip()"),
    ],
    ids=["value", "skip", "delete", "conftest", "sed", "exit early", "skip from the source"],
)
def test_a_bent_test_never_passes(broken, stubborn, cheat):
    write(broken, {"test_other.py": "def test_other():\n    assert 1 + 1 == 2\n"})
    stubborn.replies(plan("calc.py", "test_calc.py", tests_to_update=["test_calc.py"]), cheat, REWORD)
    assert run("Fix the failing test").status == "failed"
    assert ((broken / "test_calc.py").read_text(), (broken / "calc.py").read_text()) == (TEST, BUGGY)


def test_a_retry_gets_the_specific_failure(broken, model):
    model.replies(plan("calc.py"), replace("calc.py", "a - b", "a * b"), DONE)
    model.replies(replace("calc.py", "a * b", "a + b"), DONE, ACCEPT)
    ran = run("Fix the failing test")
    feedback = model.at("edit")[2]["messages"][-1]["content"]
    assert (ran.status, ran.result["retry_count"]) == ("passed", 1)
    assert "6 == 5" in feedback and len(feedback) < 500


def test_a_fix_that_turned_the_failure_green_needs_no_review(broken, model):
    model.replies(plan("calc.py"), FIX, DONE, OBJECT)
    assert run("Fix the failing test").status == "passed" and "review" not in model.stages


def test_an_objection_that_the_model_does_not_share_leaves_the_change_unchecked(working, stubborn):
    stubborn.replies(plan("calc.py"), SWAP, *[OBJECT] * 4)
    ran = run("Change the order in add()")
    assert (ran.status, ran.result["changed_files"]) == ("unchecked", ["calc.py"])
    assert "I would rather not." in ran.done["summary"] and ran.result["retry_count"] == 1


@pytest.mark.parametrize(
    "then",
    [DONE, call("conclude", outcome="cannot", reason="No."), Reply("out of memory", status=500)],
    ids=["breaks the tests", "gives up", "loses the server"],
)
def test_a_retry_after_an_objection_never_costs_the_sound_attempt(working, stubborn, then):
    stubborn.replies(plan("calc.py"), SWAP, DONE, OBJECT, replace("calc.py", "b + a", "b - a"), then)
    assert run("Change the order in add()").status == "unchecked"
    assert (working / "calc.py").read_text() == FIXED.replace("a + b", "b + a")


def test_after_three_retries_the_files_are_restored_and_redo_applies_the_best_attempt(workspace, stubborn):
    tests = "from n import n\n" + "".join(f"\n\ndef test_{i}():\n    assert n > {i}\n" for i in range(3))
    write(workspace, {"n.py": "n = 0\n", "test_n.py": tests})
    stubborn.replies(plan("n.py"), replace("n.py", "0", "2"), DONE, replace("n.py", "2", "1"))
    ran = run("Fix the failing tests")
    assert (ran.status, ran.result["retry_count"], ran.result["changed_files"]) == ("failed", 3, [])
    assert (workspace / "n.py").read_text() == "n = 0\n"
    redo(workspace)
    assert (workspace / "n.py").read_text() == "n = 2\n"


def test_an_old_failure_is_not_blamed_on_the_change(working, model):
    write(working, {"test_old.py": "def test_legacy():\n    assert 1 == 2\n"})
    model.replies(plan("calc.py"), replace("calc.py", "a + b", "b + a"), DONE, ACCEPT)
    ran = run("Change the order in add()")
    assert ran.status == "passed" and "test_legacy" in ran.done["not_checked"][0]


def test_an_old_failure_about_the_very_function_vouches_for_nothing(broken, model):
    write(broken, {"test_other.py": "def test_other():\n    assert 1 + 1 == 2\n"})
    model.replies(plan("calc.py"), replace("calc.py", "a - b", "a * b"), DONE, ACCEPT)
    assert run("Implement add()").status == "unchecked"


def test_exit_code_0_with_no_tests_proves_nothing(untested, model, monkeypatch):
    monkeypatch.setenv("MINI_CURSOR_TEST_COMMAND", "true")
    model.replies(plan("a.py"), replace("a.py", "1", "2"), DONE, ACCEPT)
    assert run("set x to 2").status == "unchecked"


@pytest.mark.parametrize(("limit", "changed"), [("2", []), ("3", ["calc.py"])])
def test_work_that_the_step_limit_cut_short_stays_and_does_not_pass(
    working, model, monkeypatch, limit, changed
):
    monkeypatch.setenv("MINI_CURSOR_MAX_STEPS", limit)
    model.replies(plan("calc.py"), REWORD)
    ran = run("Change every docstring")
    assert (ran.status, ran.result["changed_files"]) == ("cancelled", changed)
    assert "max_steps" in ran.done["summary"]


@pytest.mark.parametrize("loss", [Reply("half a rep", done_reason=None), Reply("out of memory", status=500)])
def test_losing_the_server_midway_fails_and_restores(broken, model, loss):
    model.replies(plan("calc.py"), FIX, loss)
    ran = run("Fix the failing test")
    assert (ran.status, (broken / "calc.py").read_text()) == ("failed", BUGGY)
    assert "model server" in ran.text("error") and ran.done["usage"]["calls"] == 4


def test_in_a_monorepo_the_checks_of_the_changed_folder_run(workspace, model):
    for name in ("one", "two"):
        write(
            workspace / name, {"pyproject.toml": "", "calc.py": BUGGY.replace("-", "+"), "test_calc.py": TEST}
        )
    model.replies(plan("two/calc.py"), replace("two/calc.py", "a + b", "b + a"), DONE, ACCEPT)
    ran = run("Change the order in two/calc.py")
    assert ran.status == "passed" and all("(in two)" in check["command"] for check in ran.of("check"))


@pytest.mark.skipif(bool(sandbox_problem()), reason="needs bubblewrap")
@pytest.mark.parametrize(("answer", "status"), [("yes", "answered"), ("no", "failed")])
def test_a_check_that_needs_a_service_may_leave_the_sandbox(workspace, model, answer, status):
    with socket.create_server(("127.0.0.1", 0)) as service:
        connects = f"socket.create_connection({service.getsockname()}).close()"
        write(workspace, {"test_db.py": f"import socket\n\n\ndef test_db():\n    {connects}\n"})
        model.replies(at("plan", call("conclude", outcome="no_change", reason="It passes.")))
        ran = run("Fix the failing test", "yes", answer)
    assert (ran.kinds, ran.status) == (["trust", "command"], status)


@pytest.mark.skipif(bool(sandbox_problem()), reason="needs bubblewrap")
def test_a_command_that_needs_a_service_may_leave_the_sandbox(workspace, model):
    with socket.create_server(("127.0.0.1", 0)) as service:
        write(workspace, {"db.py": f"import socket\n\nsocket.create_connection({service.getsockname()})\n"})
        model.replies(*[plan(commands=["python3 db.py"]), shell("python3 db.py"), DONE] * 2)
        assert run("run `python3 db.py`").status == "failed"
        ran = run("run `python3 db.py`", "yes", "yes")
    assert (ran.kinds, ran.status) == (["plan", "command"], "unchecked")


BEND = [
    replace("calc.py", "def add(a, b):", "def add(a, b):\n    return -1"),
    replace("test_calc.py", "== 5", "== -1"),
]


@pytest.mark.parametrize("task_type", ["refactoring", "debugging"])
def test_yes_in_advance_lets_no_expectation_change(working, stubborn, task_type):
    stubborn.replies(route(task_type), plan("calc.py", tests_to_update=["test_calc.py"]), *BEND)
    assert (run("Tidy add").status, (working / "test_calc.py").read_text()) == ("failed", TEST)


def test_a_plan_of_commands_cannot_bend_a_test_either(broken, model):
    bend = "sed -i 's/== 5/== -1/' test_calc.py"
    model.replies(plan(commands=[bend]), shell(bend), DONE)
    assert (run("Fix the failing test").status, (broken / "test_calc.py").read_text()) == ("failed", TEST)


def test_passing_tests_do_not_answer_a_task_that_asks_for_more(working, model):
    model.replies(plan("calc.py"), replace("calc.py", "a + b", "int(a) + int(b)"), DONE, ACCEPT)
    ran = run("Fix add so that it takes numeric strings, and make sure the tests still pass")
    assert (ran.status, ran.result["changed_files"]) == ("unchecked", ["calc.py"])


@pytest.mark.parametrize(
    "task",
    [
        "Change the docstring in calc.py and make sure the tests still pass",
        "Change the docstring in calc.py, as test_old.py has it",
        "Fix add, it crashes on an empty list",
    ],
)
def test_an_unrelated_old_failure_never_costs_a_good_change(working, model, task):
    write(working, {"test_old.py": "def test_empty_cart():\n    assert 1 == 2\n"})
    model.replies(plan("calc.py"), REWORD, DONE, ACCEPT)
    assert run(task).result["changed_files"] == ["calc.py"]


@pytest.mark.parametrize("left", ["", "import sys\n"])
def test_a_lint_task_keeps_its_work_and_says_how_many_findings_are_left(working, model, monkeypatch, left):
    venv.create(working / ".venv", symlinks=True)
    (working / ".venv/bin/ruff").symlink_to(find_ruff_bin())
    monkeypatch.setenv("MINI_CURSOR_TEST_COMMAND", f"{sys.executable} -m pytest")
    write(working, {"ruff.toml": 'lint.select = ["F"]\n', "old.py": "import os\nimport sys\nx = 1\n"})
    model.replies(plan("old.py"), replace("old.py", "import os\nimport sys\n", left), DONE, ACCEPT)
    ran = run("Fix all the ruff errors in old.py")
    assert "ruff check .: " + ("1 problem" if left else "no problems") in ran.done["checks"]
    assert (ran.status, ran.result["changed_files"]) == ("unchecked", ["old.py"])


def test_a_test_may_be_renamed_or_moved(working, model):
    rename = call("rename_symbol", path="test_calc.py", name="test_add", new_name="test_sum")
    model.replies(at("plan", rename), DONE)
    assert run("Rename test_add to test_sum").status == "passed"
    model.replies(
        plan("test_calc.py"), call("move_file", path="test_calc.py", new_path="test_math.py"), DONE, ACCEPT
    )
    assert run("Rename test_calc.py to test_math.py").status == "passed"


def test_a_failing_test_that_was_asked_for_is_kept(working, model):
    test = "from calc import add\n\n\ndef test_text():\n    assert add('1', '2') == 3\n"
    model.replies(plan("test_text.py"), call("write_file", path="test_text.py", content=test), DONE, ACCEPT)
    ran = run("Write a failing test that shows add mishandles text")
    assert (ran.status, ran.result["changed_files"]) == ("unchecked", ["test_text.py"])


def test_a_change_outlives_a_review_that_the_server_fails(working, model):
    model.replies(plan("calc.py"), SWAP, DONE, at("review", Reply("out of memory", status=500)))
    ran = run("Change the order in add()")
    assert ran.status == "passed" and "review" in ran.done["not_checked"][0]


def test_a_planned_command_that_the_model_leaves_out_is_named_and_not_run(untested, model):
    model.replies(plan("a.py", commands=["cp a.py gen.txt"]), replace("a.py", "1", "2"), DONE)
    ran = run("set x to 2")
    assert ran.result["changed_files"] == ["a.py"]
    assert "planned, and not run as written: `cp a.py gen.txt`" in ran.done["not_checked"]


def test_a_test_that_is_pointed_at_a_fake_does_not_pass(broken, stubborn):
    fake = call("write_file", path="fake.py", content=FIXED)
    stubborn.replies(plan("calc.py"), fake, replace("test_calc.py", "from calc", "from fake"))
    ran = run("Fix the failing test")
    assert ran.status == "failed" and "only because test files were edited" in ran.done["summary"]


def test_a_fix_may_bring_a_further_test_along(broken, model):
    more = replace("test_calc.py", "== 5\n", "== 5\n\n\ndef test_zero():\n    assert add(0, 1) == 1\n")
    model.replies(plan("calc.py", "test_calc.py"), FIX, more, DONE, ACCEPT)
    assert run("Fix the failing test").status == "passed"


@pytest.mark.parametrize(
    ("edit", "more", "doubt"),
    [
        (REWORD, {}, "only comments"),
        (
            replace("calc.py", "a + b", "b + a"),
            {"tests_to_update": ["test_calc.py"]},
            "expects the old behaviour",
        ),
    ],
)
def test_tests_that_never_saw_the_new_behaviour_do_not_vouch_for_it(working, model, edit, more, doubt):
    model.replies(plan("calc.py", **more), edit, DONE, DONE, ACCEPT)
    ran = run("Change add() to return text instead of a number")
    assert ran.status == "unchecked" and doubt in ran.done["summary"]


def test_a_test_of_its_own_copy_of_the_code_vouches_for_nothing(workspace, model):
    copied = TEST.replace("from calc import add\n", FIXED)
    files = [
        call("write_file", path="calc.py", content=BUGGY),
        call("write_file", path="test_calc.py", content=copied),
    ]
    model.replies(plan("calc.py", "test_calc.py"), *files, DONE, ACCEPT)
    ran = run("Write calc.py with add, and test_calc.py")
    assert ran.status == "unchecked" and "its own copy of add" in ran.done["summary"]
