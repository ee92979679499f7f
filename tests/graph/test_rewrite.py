"""The focused rewrite, as a small model without tools gets it."""

import pytest

from app.project.workspace import redo
from tests.support.files import write
from tests.support.model_server import Reply
from tests.support.script import ACCEPT, BUGGY, FIXED, SMALL, TEST, code, plan, run
from tests.support.stages import at

WRONG = BUGGY.replace("a - b", "a * b")


@pytest.fixture(autouse=True)
def weak(model, monkeypatch):
    model.capabilities, model.show = ["completion"], SMALL
    monkeypatch.setenv("MINI_CURSOR_MAX_LINE_GUESSES", "0")


def test_candidates_are_tried_until_one_passes_and_duplicates_are_not_tested(broken, model):
    model.replies(code(BUGGY), code(WRONG), code(WRONG), code(FIXED))
    ran = run("Fix the failing test")
    assert (ran.status, (broken / "calc.py").read_text()) == ("passed", FIXED)
    assert [check["ok"] for check in ran.of("check") if check["stage"] == "candidate"] == [False, True]
    assert not any("tools" in request for request in model.requests)
    assert "return a - b" not in model.prompt("rewrite") and "return a - b" in model.prompt("rewrite", 2)


def test_a_weak_planner_chooses_among_real_source_files(untested, model):
    model.replies(plan("a.py"))
    run("Set the values to 2", "no")
    offered = model.at("plan")[0]["format"]["properties"]["files_to_change"]["items"]["enum"]
    assert sorted(offered) == ["a.py", "b.py"]


def test_only_the_function_changes_whatever_the_model_adds(workspace, model):
    rest = "\n\n\n# Keep me.\ndef other():\n    return 1\n"
    write(workspace, {"calc.py": BUGGY.rstrip() + rest, "test_calc.py": TEST})
    model.replies(code(FIXED + "\n\ndef other():\n    return 2\n\n\nadd(1, 2)\n"))
    assert run("Fix the failing test").status == "passed"
    assert (workspace / "calc.py").read_text() == FIXED.rstrip() + rest


def test_two_bugs_are_fixed_one_after_the_other(workspace, model):
    neg = "\n\ndef neg(a):\n    return a\n"
    test = TEST.replace("import add", "import add, neg") + "\n\ndef test_neg():\n    assert neg(1) == -1\n"
    write(workspace, {"calc.py": BUGGY + neg, "test_calc.py": test})
    fixes = {"def add": FIXED, "def neg": "def neg(a):\n    return -a\n"}

    def fix(request):
        return code(fixes[request["messages"][-1]["content"][10:17]])(request)

    model.fallback = fix
    assert run("Fix the failing tests").status == "passed"
    assert len(model.requests) == 2


def test_a_cut_off_reply_is_never_applied(broken, model, monkeypatch):
    monkeypatch.setenv("MINI_CURSOR_MAX_CANDIDATES", "1")
    model.replies(Reply("\n    return a + b", done_reason="length"))
    ran = run("Fix the failing test")
    assert (ran.status, ran.of("diff")) == ("failed", [])


def test_when_candidates_run_out_redo_applies_the_closest(broken, model, monkeypatch):
    monkeypatch.setenv("MINI_CURSOR_MAX_CANDIDATES", "2")
    model.replies(code(WRONG), code(BUGGY))
    ran = run("Fix the failing test")
    assert (ran.status, (broken / "calc.py").read_text()) == ("failed", BUGGY)
    assert "Still failing: test_calc.py::test_add" in ran.done["summary"]
    redo(broken)
    assert (broken / "calc.py").read_text() == WRONG


def test_an_edit_by_the_user_while_a_candidate_is_written_survives(broken, model):
    def slow_reply(request):
        (broken / "calc.py").write_text(BUGGY.replace("a - b", "a - b  # mine") + "# also mine\n")
        return code(WRONG)(request)

    model.replies(slow_reply, code(FIXED))
    ran = run("Fix the failing test")
    assert "has changed since it was read" in ran.text("notice")
    assert (broken / "calc.py").read_text() == FIXED.replace("a + b", "a + b  # mine") + "# also mine\n"


def test_an_edit_by_the_user_while_approval_waits_survives(untested, model):
    def edit_then_approve(question):
        (untested / "a.py").write_text("x = 1\nmine = 1\n")
        return "yes"

    model.replies(code("x = 2\n"), code("x = 2\nmine = 1\n"), ACCEPT)
    ran = run("set x to 2 in a.py", edit_then_approve)
    assert "has changed since it was read" in ran.text("tool_error")
    assert (untested / "a.py").read_text() == "x = 2\nmine = 1\n"


def test_a_new_function_is_added_without_rewriting_the_rest(working, model):
    sub = "def sub(a, b):\n    return a - b\n"
    model.replies(code(f"{WRONG}\n\n{sub}"), ACCEPT)
    assert run("Add a function sub to calc.py").status == "unchecked"
    assert (working / "calc.py").read_text() == f"{FIXED}\n\n{sub}"


def test_a_planned_file_that_was_left_undone_fails_the_run(working, model):
    write(working, {"b.py": "y = 1\n"})
    model.replies(plan("calc.py", "b.py"), code(FIXED + "z = 2\n"))
    model.fallback = lambda request: Reply("y", done_reason="length")
    ran = run("Set z and y to 2 in calc.py and b.py")
    assert ran.status == "failed" and "b.py was not made" in ran.done["summary"]


@pytest.mark.parametrize(
    ("task", "left"), [("Please delete b.py", set()), ("Move b.py to lib/B.py.", {"lib/B.py"})]
)
def test_a_file_is_deleted_or_moved_without_a_rewrite(untested, model, task, left):
    assert (run(task).status, model.requests) == ("unchecked", [])
    assert {path.relative_to(untested).as_posix() for path in untested.rglob("*.py")} == {"a.py", *left}


def test_a_weak_planner_is_held_to_the_file_that_defines_what_the_task_names(working, model):
    write(working, {"shop.py": "from calc import add\n\nTOTAL = add(1, 2)\n"})
    assert run("Simplify the add function", "yes", "no").questions[1]["plan"]["files_to_change"] == [
        "calc.py"
    ]


def test_a_traceback_is_mended_where_its_frame_is_and_not_where_its_words_point(working, model):
    last = "\n\ndef last(values):\n    return values[-1]\n" + "\n# padding" * 400 + "\n"
    write(working, {"calc.py": FIXED + last, "other.py": "def add_all():\n    pass\n"})
    useless = [at("witness", "_nothing():\n    pass\n")] * 4
    model.replies(*useless, " a + b", code(FIXED.replace("a + b", "a + (b or 0)")), ACCEPT)
    ran = run('Traceback (most recent call last):\n  File "calc.py", line 3, in add\nTypeError: NoneType')
    assert [(call["arguments"]["path"], call["arguments"]["name"]) for call in ran.of("tool_call")] == [
        ("calc.py", "add")
    ]


def test_the_files_that_the_task_names_need_no_planner(workspace, model):
    ran = run("Create slug.py and test_slug.py", "no")
    assert ran.questions[0]["plan"]["files_to_change"] == ["slug.py", "test_slug.py"]
