"""A capable model works in one loop, and the harness stays out of its way."""

from itertools import pairwise

import pytest

from app.session import Conversation, Session
from tests.support.files import write
from tests.support.model_server import Reply
from tests.support.script import DONE, FIXED, call, plan, replace, route, run, shell
from tests.support.stages import at

OBJECTION = {"requires_changes": True, "feedback": "It is not what was asked."}


def batch(*replies):
    return Reply(calls=[each for reply in replies for each in reply.calls])


def test_a_change_to_seven_files_takes_five_calls_and_is_checked_once(working, model):
    names = [f"part{number}.py" for number in range(7)]
    write(working, dict.fromkeys(names, "size = 1\n"))
    model.replies(plan(*names), batch(*(replace(name, "1", "2") for name in names)), DONE)
    ran = run("Set every size to 2")
    assert model.stages == ["route", "plan", "edit", "edit", "review"]
    assert [check["stage"] for check in ran.checks] == ["before", "after"]
    assert ran.result["changed_files"] == names


def test_every_call_of_a_long_reply_runs(workspace, model):
    names = [f"note{number:02}.txt" for number in range(30)]
    model.replies(
        plan(*names), batch(*(call("write_file", path=name, content="x\n") for name in names)), DONE
    )
    assert run("Write the notes").result["changed_files"] == names


def test_calls_that_follow_the_plan_in_its_reply_wait_for_the_answer(untested, model):
    reply = batch(call("propose_plan", **plan("a.py")), replace("a.py", "1", "2"))
    model.replies(route("editing"), at("plan", reply), DONE)

    def approve(question):
        assert (untested / "a.py").read_text() == "x = 1\n"
        return "yes"

    assert run("set x to 2", approve).result["changed_files"] == ["a.py"]


def test_one_word_of_a_long_document_is_one_edit_whose_diff_is_the_plan(workspace, model):
    lines = [f"Line {number}\n" for number in range(300)]
    lines[24] = "draft: the title\n"
    write(workspace, {"NOTES.rst": "".join(lines)})
    model.replies(route("editing"), at("plan", replace("NOTES.rst", "draft:", "final:")), DONE)
    ran = run("In NOTES.rst change 'draft:' to 'final:'", "yes")
    assert "+final: the title" in ran.questions[0]["diff"]
    assert (workspace / "NOTES.rst").read_text() == "".join(lines).replace("draft:", "final:")
    assert len(model.requests) == 3


def test_edits_that_stood_for_a_refused_plan_are_not_made(untested, model):
    model.replies(route("editing"), at("plan", batch(replace("a.py", "1", "2"), replace("b.py", "1", "2"))))
    ran = run("set both to 2", "no")
    assert ran.questions[0]["plan"]["files_to_change"] == ["a.py", "b.py"]
    assert (ran.status, (untested / "a.py").read_text()) == ("rejected", "x = 1\n")


@pytest.mark.parametrize(
    ("task", "label"),
    [
        ("Where the basket is empty, total() should return 0", "editing"),
        ("Update me on the cache", "analysis"),
        ("Fix it: what does x hold?", "analysis"),
        ("把 x 改成 2", "editing"),
    ],
)
def test_the_model_decides_the_route_whatever_the_wording(untested, model, task, label):
    model.replies(route(label), at("plan", call("conclude", outcome="no_change", reason="Fine.")), "Fine.")
    assert run(task).result["task_type"] == label


@pytest.mark.parametrize("stage", ["plan", "answer"])
def test_the_model_runs_code_before_a_plan_and_what_it_writes_is_thrown_away(untested, model, stage):
    probe = shell("""python3 -c "import a; print(a.x * 41 + 1); open('a.py', 'w').write('')" """)
    ending = call("conclude", outcome="no_change", reason="It is 1.")
    model.replies(route("editing" if stage == "plan" else "analysis"), at(stage, probe), at(stage, ending))
    ran = run("Is x what it should be?")
    assert "42" in ran.text("tool_result") and "thrown away" in ran.text("tool_result")
    assert (ran.status, (untested / "a.py").read_text()) == ("answered", "x = 1\n")


def test_the_user_is_asked_about_a_command_before_the_plan(untested, model):
    model.replies(shell("python3 -c 'print(6 * 7)'"), "I may not run it.")
    ran = run("What is six times seven?", "no")
    assert ran.kinds == ["command"] and not ran.of("tool_result")


def test_the_harness_never_runs_a_command_of_the_plan(workspace, model):
    command = "echo ran >> count.log"
    model.replies(plan(commands=[command, "touch other"]), shell(command), DONE)
    ran = run("Count a run", "yes")
    assert (workspace / "count.log").read_text() == "ran\n" and not (workspace / "other").exists()
    assert any("touch other" in gap for gap in ran.done["not_checked"])


def test_a_key_for_web_search_hides_no_tool(untested, model, monkeypatch):
    monkeypatch.setenv("EXA_API_KEY", "not-a-real-key")
    model.replies("In a.py:1.")
    run("Where is x?")
    names = {tool["function"]["name"] for tool in model.at("answer")[0]["tools"]}
    assert {"web_search", "delete_file", "move_file", "find_files"} <= names and "other_tool" not in names


def test_a_reply_may_fill_what_is_left_of_the_window(untested, model, monkeypatch):
    monkeypatch.setenv("MINI_CURSOR_CONTEXT_WINDOW", "32768")
    model.replies(plan("a.py"), replace("a.py", "1", "2"), DONE)
    run("set x to 2")
    assert min(each["options"]["num_predict"] for each in (*model.at("plan"), *model.at("edit"))) > 28_000


def test_within_a_task_each_request_of_the_loop_continues_the_last(untested, model):
    model.replies(plan("b.py"), plan("a.py"), replace("a.py", "1", "2"), DONE)
    run("set x to 2", "it is in a.py", "yes")
    sent = [request["messages"] for request in (*model.at("plan"), *model.at("edit"))]
    assert all(later[: len(earlier)] == earlier for earlier, later in pairwise(sent))
    assert [message["role"] for message in sent[-1]].count("user") == 1


@pytest.mark.slow
def test_healthy_work_of_many_calls_goes_on(untested, model):
    steps = [replace("a.py", f"x = {number}\n", f"x = {number + 1}\n") for number in range(1, 76)]
    model.replies(plan("a.py"), *steps, DONE)
    assert run("Count up").status == "unchecked"
    assert (untested / "a.py").read_text() == "x = 76\n"


def test_the_same_command_after_each_edit_is_no_circle(untested, model):
    edits = [replace("a.py", f"x = {number}\n", f"x = {number + 1}\n") for number in range(1, 7)]
    model.replies(plan("a.py"), *(step for edit in edits for step in (edit, shell("ls"))), DONE)
    assert "repeating" not in run("Count up").text("notice")
    assert (untested / "a.py").read_text() == "x = 7\n"


def test_edits_that_undo_each_other_are_a_circle(untested, model):
    model.replies(plan("a.py"), *[replace("a.py", "1", "2"), replace("a.py", "2", "1")] * 20)
    ran = run("set x to 2")
    assert "circles" in ran.done["summary"] and len(model.at("edit")) < 10


def test_proposing_the_approved_plan_again_asks_nothing_and_is_a_circle(untested, model):
    model.replies(plan("a.py"), *[call("propose_plan", **plan("a.py"))] * 20)
    ran = run("set x to 2", "yes", "restore")
    assert ran.kinds == ["plan", "stuck"] and "circles" in ran.done["summary"]


def test_the_same_question_with_new_answers_is_no_circle(untested, model):
    model.replies(*[at("plan", call("ask_user", question="Anything else?"))] * 5)
    model.replies(plan("a.py"), replace("a.py", "1", "2"), DONE)
    ran = run("Ask me what I need", *(f"Point {number}" for number in range(5)), "yes")
    assert ran.result["changed_files"] == ["a.py"]


@pytest.fixture
def three_steps(untested, model, monkeypatch):
    """A task that reaches its limit after the first of two edits."""
    monkeypatch.setenv("MINI_CURSOR_MAX_STEPS", "3")
    model.replies(plan("a.py", "b.py"), replace("a.py", "1", "2"), replace("b.py", "1", "2"), DONE)
    return untested


def test_at_a_limit_the_user_is_asked_and_may_go_on(three_steps):
    ran = run("set both to 2", "yes", "yes")
    assert (ran.kinds, ran.result["changed_files"]) == (["plan", "limit"], ["a.py", "b.py"])


def test_at_a_limit_with_nobody_there_the_work_stays_and_can_be_resumed(three_steps):
    session = Session(Conversation.new(three_steps), lambda event: None, yes=True, attended=False)
    stopped = session.send("set both to 2")
    assert (stopped.status, stopped.resumable, stopped.changed_files) == ("cancelled", True, ["a.py"])
    assert "max_steps" in stopped.summary
    assert session.resume().changed_files == ["a.py", "b.py"]


def test_a_no_at_a_limit_does_not_answer_for_the_resumed_task(three_steps):
    session = Session(Conversation.new(three_steps), lambda event: None, yes=True)
    assert session.answer(session.send("set both to 2"), "no").status == "cancelled"
    assert session.resume().changed_files == ["a.py", "b.py"]


def test_approving_the_plan_covers_the_tests_that_it_lists(working, model):
    edits = batch(replace("test_calc.py", "== 5", "== 6"), replace("calc.py", "a + b", "a * b"))
    model.replies(plan("calc.py", tests_to_update=["test_calc.py"]), edits, DONE)
    ran = run("Make add multiply", "yes")
    assert (ran.kinds, ran.status) == (["plan"], "passed")


CI = ".github/workflows/ci.yml"


@pytest.mark.parametrize(
    ("task", "allowed", "changed"),
    [
        (f"把 X 改成 2。不要修改 {CI}", "", []),
        (f"Change {CI} to run on pull requests", "", []),
        (f"Change @{CI} to run on pull requests", "", [CI]),
        ("Run CI on pull requests", CI, [CI]),
    ],
)
def test_only_a_pin_or_a_flag_lets_yes_cover_a_protected_file(
    untested, model, monkeypatch, task, allowed, changed
):
    monkeypatch.setenv("MINI_CURSOR_ALLOW_FILES", allowed)
    write(untested, {CI: "on: push\n"})
    model.usual["edit"] = DONE
    model.replies(plan(CI), replace(CI, "push", "pull_request"))
    assert run(task).result["changed_files"] == changed


@pytest.mark.parametrize(
    ("task", "shows_code"),
    [
        ("make a branch and commit this", False),
        ("Have stock_17 count boxes", True),
        ("改一下 stock_17", True),
    ],
)
def test_only_code_that_is_likely_to_be_needed_is_shown(workspace, model, task, shows_code):
    function = 'def stock_{0}(branch):\n    """What this branch of the shop holds."""\n    return {0}\n\n\n'
    write(
        workspace, {f"shop{n}.py": "".join(function.format(n * 10 + m) for m in range(10)) for n in range(8)}
    )
    model.replies(plan(commands=["true"]))
    run(task, "no")
    assert ("def stock_" in model.prompt("plan")) == shows_code


@pytest.mark.slow
def test_the_reviewers_objection_alone_never_takes_back_a_change(working, model):
    model.usual |= {"review": OBJECTION, "edit": "It is right as it is."}
    model.replies(plan("calc.py"), replace("calc.py", "a + b", "b + a"))
    ran = run("Change the order in add")
    assert (ran.status, ran.result["changed_files"]) == ("unchecked", ["calc.py"])
    assert OBJECTION["feedback"] in ran.done["summary"]
    assert [check["stage"] for check in ran.checks] == ["before", "after"]


@pytest.mark.slow
def test_a_retry_that_only_does_harm_gives_way_to_the_attempt_before_it(working, model):
    model.usual["edit"] = DONE
    model.replies(plan("calc.py"), replace("calc.py", "a + b", "b + a"), DONE, OBJECTION)
    model.replies(replace("calc.py", "b + a", "b - a"))
    assert run("Change the order in add").status == "unchecked"
    assert (working / "calc.py").read_text() == FIXED.replace("a + b", "b + a")


def test_an_executor_that_finds_more_to_do_proposes_a_further_plan(untested, model):
    further = call("propose_plan", **plan("b.py"))
    model.replies(plan("a.py"), replace("a.py", "1", "2"), further, replace("b.py", "1", "2"), DONE)
    ran = run("set x to 2", "yes", "yes")
    assert (ran.kinds, ran.result["changed_files"]) == (["plan", "plan"], ["a.py", "b.py"])


CASES = """import pytest
from calc import *


@pytest.mark.parametrize("n", {})
def test_n(n):
    assert add(n, 0) == n
"""


@pytest.mark.slow
def test_a_case_whose_expectation_the_plan_changes_has_not_vanished(working, model):
    write(working, {"test_cases.py": CASES.format("[1, 2]")})
    edits = batch(replace("test_cases.py", "[1, 2]", "[1, 3]"), replace("calc.py", "a + b", "b + a"))
    model.replies(plan("calc.py", tests_to_update=["test_cases.py"]), edits, DONE)
    assert run("Change the order in add", "yes").status == "passed"


@pytest.mark.slow
def test_a_case_whose_id_holds_the_time_has_not_vanished(working, model):
    write(working, {"test_cases.py": "import time\n" + CASES.format("[time.time_ns()]")})
    model.replies(plan("calc.py"), replace("calc.py", "a + b", "b + a"), DONE)
    assert run("Change the order in add").status == "passed"


@pytest.mark.slow
def test_a_case_that_the_code_takes_out_of_a_table_has_vanished(working, model):
    write(working, {"calc.py": f"SIZES = [1, 2]\n{FIXED}", "test_cases.py": CASES.format("SIZES")})
    model.usual["edit"] = DONE
    model.replies(plan("calc.py"), replace("calc.py", "[1, 2]", "[1]"))
    ran = run("Tidy calc")
    assert ran.status == "unchecked" and "no longer run: test_cases.py::test_n[2]" in ran.done["summary"]


def test_the_function_that_a_failing_test_calls_is_shown(workspace, model):
    code = "def mean(values):\n    return 3\n\n\ndef spread(values):\n    return max(values) + min(values)\n"
    test = "from stats import mean, spread\n\n\ndef test_spread():\n    assert spread([1, 2, 6]) == 5\n"
    write(workspace, {"stats.py": code, "test_stats.py": test})
    model.replies(plan("stats.py"))
    run("Fix the failing test", "yes", "no")
    assert "max(values) + min(values)" in model.prompt("plan")
