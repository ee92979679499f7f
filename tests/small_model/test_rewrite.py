"""Candidates that failing tests judge, and edits that no test judges."""

from threading import Event

import pytest

from app.core.errors import Cancelled
from app.graph.agent import build_graph
from app.small_model import trials
from tests.support.files import write
from tests.support.model_server import Reply
from tests.support.script import BUGGY, FIXED, TEST, code, route, run
from tests.support.stages import text_of

WRONG = BUGGY.replace("a - b", "a * b")


pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("no_line_guesses")]
PADDING = "\n# padding" * 400 + "\n"


@pytest.fixture(autouse=True)
def routed(model):
    model.usual["route"] = lambda request: route("debugging" if "Fix " in text_of(request) else "editing")


def test_candidates_are_tried_until_one_passes_and_duplicates_are_not_tested(broken, model):
    model.replies(code(BUGGY), code(WRONG), code(WRONG), code(FIXED))
    ran = run("Fix the failing test")
    assert (ran.status, (broken / "calc.py").read_text()) == ("passed", FIXED)
    assert [check["ok"] for check in ran.of("check") if check["stage"] == "candidate"] == [False, True]
    assert not any("tools" in request for request in model.requests)
    assert "return a - b" not in model.prompt("rewrite") and "return a - b" in model.prompt("rewrite", 2)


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
    assert len(model.at("rewrite")) == 2


def test_a_cut_off_reply_is_never_applied(broken, model, monkeypatch):
    monkeypatch.setenv("MINI_CURSOR_MAX_CANDIDATES", "1")
    model.replies(Reply("\n    return a + b", done_reason="length"))
    ran = run("Fix the failing test")
    assert (ran.status, ran.of("diff")) == ("failed", [])


def test_an_edit_by_the_user_while_a_candidate_is_written_survives(broken, model):
    def slow_reply(request):
        (broken / "calc.py").write_text(BUGGY + "# mine\n")
        return code(WRONG)(request)

    model.replies(slow_reply, code(FIXED))
    ran = run("Fix the failing test")
    assert "has changed since it was read" in ran.text("notice")
    assert (broken / "calc.py").read_text() == FIXED + "# mine\n"


def test_an_edit_by_the_user_while_approval_waits_survives(untested, model):
    def edit_then_approve(question):
        (untested / "a.py").write_text("x = 1\nmine = 1\n")
        return "yes"

    model.replies(code("x = 2\nmine = 1\n"))
    run("set x to 2 in a.py", edit_then_approve)
    assert "mine = 1" in model.prompt("rewrite")
    assert (untested / "a.py").read_text() == "x = 2\nmine = 1\n"


def test_a_new_function_is_added_without_rewriting_the_rest(working, model):
    sub = "def sub(a, b):\n    return a - b\n"
    model.replies(code(sub))
    assert run("Add a function sub to calc.py").status == "unchecked"
    assert (working / "calc.py").read_text() == f"{FIXED}\n\n{sub}"


def test_a_planned_file_that_was_left_undone_fails_the_run(working, model):
    write(working, {"b.py": "y = 1\n"})
    model.replies(code(FIXED + "z = 2\n"))
    model.fallback = lambda request: Reply("y", done_reason="length")
    ran = run("Set z and y to 2 in calc.py and b.py")
    assert ran.status == "failed" and "b.py was not made" in ran.done["summary"]


def test_when_candidates_run_out_a_hint_starts_another_round(broken, model, monkeypatch):
    monkeypatch.setenv("MINI_CURSOR_MAX_CANDIDATES", "1")
    model.replies(code(WRONG), code(FIXED))
    ran = run("Fix the failing test", "yes", "yes", "use a plus")
    assert (ran.kinds[-1], ran.status) == ("stuck", "passed")
    assert "No candidate made test_calc.py::test_add pass" in ran.text("notice")
    assert "use a plus" in model.prompt("rewrite", 1)


def test_each_candidate_is_shown_if_the_user_asks_for_that(broken, model):
    model.replies(code(FIXED.replace("a + b", "b + a")), code(FIXED))
    ran = run("Fix the failing test", "yes", "each", "no", "yes")
    assert (ran.status, (broken / "calc.py").read_text()) == ("passed", FIXED)
    assert [len(ran.of(kind)) for kind in ("tool_call", "tool_error", "tool_result")] == [2, 1, 1]


def test_a_disabled_tool_is_not_used(broken, model, monkeypatch):
    monkeypatch.setenv("MINI_CURSOR_DISABLED_TOOLS", "replace_symbol,write_file")
    ran = run("Fix the failing test")
    assert (ran.status, ran.of("diff"), model.at("rewrite")) == ("failed", [], [])


def test_a_rewrite_may_not_weaken_a_test(working, model):
    model.replies(code(TEST.replace("== 5", "!= 0")))
    ran = run("Simplify test_calc.py")
    assert (ran.status, (working / "test_calc.py").read_text()) == ("failed", TEST)
    assert "changes what the tests check" in ran.text("tool_error")


def test_stop_takes_the_candidate_back(broken, model):
    cancel = Event()
    model.replies(code(WRONG))
    with pytest.raises(Cancelled):
        run("Fix the failing test", cancel=cancel, emit=lambda event: event.type == "diff" and cancel.set())
    assert (broken / "calc.py").read_text() == BUGGY


def test_a_trial_can_run_twice_as_after_a_crash(broken, model, monkeypatch):
    def twice(state, env):
        trials.trial_node(state, env)
        return trials.trial_node(state, env)

    monkeypatch.setattr("app.small_model.executor.trial_node", twice)
    monkeypatch.setattr("tests.support.script.graph", build_graph())
    model.replies(code(FIXED))
    ran = run("Fix the failing test")
    assert (ran.status, len(ran.of("tool_result")), (broken / "calc.py").read_text()) == ("passed", 2, FIXED)


def test_at_the_limit_of_calls_the_user_is_asked(broken, model, monkeypatch):
    monkeypatch.setenv("MINI_CURSOR_MAX_STEPS", "2")
    model.replies(code(WRONG), code(FIXED))
    ran = run("Fix the failing test", "yes", "yes", "yes")
    assert (ran.kinds[-1], ran.status) == ("limit", "passed")


def test_an_edit_that_breaks_a_test_is_retried_with_the_failure(working, model):
    model.replies(code(WRONG), code(FIXED.replace("a + b", "b + a")))
    ran = run("Swap the operands in calc.py")
    assert (ran.status, ran.result["retry_count"]) == ("passed", 1)
    assert "assert 6 == 5" in model.prompt("rewrite", 1)


def test_a_draft_that_drops_a_function_is_asked_for_again(workspace, model):
    old = f"{FIXED}\n\ndef other():\n    return 1\n"
    write(workspace, {"calc.py": old})
    model.replies({"verb": "change"}, code(WRONG), code(old.replace("a + b", "a * b")))
    assert "other was dropped" in run("Make add in calc.py multiply").text("notice")
    assert (workspace / "calc.py").read_text() == old.replace("a + b", "a * b")


@pytest.mark.parametrize(
    ("picked", "reply", "text"),
    [
        ("add", WRONG.replace("add", "add_again"), WRONG + PADDING),
        ("a new function", "def one():\n    return 1\n", f"{FIXED}{PADDING}\n\ndef one():\n    return 1\n"),
    ],
    ids=["function", "addition"],
)
def test_in_a_large_file_the_model_picks_what_to_write(workspace, model, picked, reply, text):
    write(workspace, {"calc.py": FIXED + PADDING})
    model.replies({"function": picked}, code(reply))
    run("Change calc.py")
    assert (workspace / "calc.py").read_text() == text


def test_a_large_model_without_tools_is_shown_the_code_and_writes_a_whole_block(broken, model):
    model.show = {}
    model.replies(code(FIXED))
    assert run("Fix the failing test").status == "passed"
    assert "return a - b" in model.prompt("rewrite")
