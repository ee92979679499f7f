"""A capable model may look before it plans, ask, disagree, and work in steps."""

import itertools

import pytest
from langgraph.checkpoint.memory import InMemorySaver

from app.graph.agent import build_graph
from tests.support.files import write
from tests.support.script import ACCEPT, BUGGY, DONE, SMALL, call, code, plan, replace, route, run, shell
from tests.support.stages import at

pytestmark = pytest.mark.usefixtures("loop")
SET_X = [plan("a.py"), replace("a.py", "1", "2"), DONE, ACCEPT]
ASKING = {
    "by a call": at("explore", call("ask_user", question="x or y?")),
    "in place of a plan": plan(outcome="ask", objective="x or y?"),
}


def conclude(outcome, reason):
    return call("conclude", outcome=outcome, reason=reason)


def test_what_the_model_reads_before_the_plan_reaches_the_planner(untested, model):
    write(untested, {"notes.log": "the hidden cause\n", ".gitignore": "*.log\n"})
    model.replies(at("explore", call("read_file", path="notes.log")), *SET_X)
    run("set x to 2")
    assert "the hidden cause" in model.prompt("plan")


@pytest.mark.parametrize("attempt", [replace("a.py", "1", "2"), shell("echo x = 2 > a.py")])
def test_nothing_is_written_before_the_plan_is_approved(untested, model, attempt):
    model.replies(at("explore", attempt), plan("a.py"))
    ran = run("set x to 2", "no")
    assert (ran.status, (untested / "a.py").read_text()) == ("rejected", "x = 1\n")
    assert "only reading is allowed" in ran.text("tool_error")


def test_a_reply_while_exploring_is_kept_short(untested, model):
    model.replies(*SET_X)
    run("set x to 2")
    exploring, editing = (model.at(stage)[0]["options"]["num_predict"] for stage in ("explore", "edit"))
    assert exploring <= 400 < editing


def test_a_small_model_is_not_sent_to_explore(untested, model):
    model.show = SMALL
    model.replies(*SET_X)
    run("set x to 2")
    assert "explore" not in model.stages


@pytest.mark.parametrize("asking", ASKING.values(), ids=ASKING)
def test_any_text_answers_the_models_question_and_approves_nothing(untested, model, asking):
    model.replies(asking, *SET_X)
    ran = run("set the value to 2", "yes", "yes")
    assert (ran.kinds, ran.questions[0]["summary"]) == (["clarify", "plan"], "x or y?")
    assert "The user adds:\nyes" in model.prompt("plan", -1)


@pytest.mark.parametrize("asking", ASKING.values(), ids=ASKING)
def test_approval_in_advance_does_not_answer_the_question(untested, model, asking):
    model.replies(asking)
    ran = run("set the value to 2")
    assert ran.status == "rejected" and "x or y?" in ran.done["summary"]


def test_a_second_question_is_refused(untested, model):
    model.replies(ASKING["by a call"], ASKING["by a call"], *SET_X)
    ran = run("set the value to 2", "x", "yes")
    assert ran.kinds == ["clarify", "plan"] and "one question" in ran.text("tool_error")


@pytest.mark.parametrize(("outcome", "status"), [("no_change", "answered"), ("cannot", "failed")])
@pytest.mark.parametrize("stage", ["explore", "plan", "edit"])
def test_a_model_that_disagrees_is_not_handed_to_the_rewrite(untested, model, outcome, status, stage):
    reason = "See a.py:1."
    reply = plan(outcome=outcome, objective=reason) if stage == "plan" else conclude(outcome, reason)
    model.replies(at(stage, reply), plan("a.py"))
    ran = run("set x to 2")
    assert (ran.status, ran.result["changed_files"]) == (status, [])
    assert reason in ran.result["messages"][-1].text and "rewrite" not in model.stages


def test_the_word_that_nothing_needs_changing_is_given_no_sources_that_it_did_not_cite(untested, model):
    model.replies(plan(outcome="no_change", objective="It is so already."))
    assert run("set x to 1").result["messages"][-1].text == "It is so already."


def test_a_failing_test_outranks_the_word_that_nothing_needs_changing(broken, model):
    model.replies(at("explore", conclude("no_change", "It looks right.")))
    ran = run("Fix the failing test")
    assert ran.status == "failed" and "test_add" in ran.done["summary"]
    assert (broken / "calc.py").read_text() == BUGGY


def test_analysis_hands_over_to_editing_which_still_needs_approval(untested, model):
    model.replies(route("analysis"), at("answer", conclude("change_wanted", "x is to be 2.")), *SET_X)
    ran = run("x, but 2", "yes")
    assert [event["task_type"] for event in ran.of("route")] == ["analysis", "editing"]
    assert (ran.kinds, ran.result["changed_files"]) == (["plan"], ["a.py"])


def test_a_route_that_the_user_chose_is_not_left(untested, model):
    model.replies(conclude("change_wanted", "x is to be 2."), "Change a.py:1.")
    assert run("set x to 2", task_type="analysis").status == "answered"


def test_each_step_is_checked_and_the_next_is_told_what_broke(working, model):
    write(working, {"shop.py": "PRICE = 1\n"})
    model.replies(plan("calc.py", "shop.py"), replace("calc.py", "a + b", "a * b"), DONE)
    model.replies(replace("shop.py", "1", "2"), replace("calc.py", "a * b", "b + a"), DONE, ACCEPT)
    ran = run("Change the order in add, and the price")
    assert [check["ok"] for check in ran.of("check") if check["stage"] == "after"] == [False, True]
    assert "test_add" in model.prompt("edit", 2).rpartition("After that step")[2]
    assert (ran.status, ran.result["retry_count"]) == ("passed", 0)


def test_a_planned_file_that_needs_no_change_is_left_alone(untested, model):
    model.replies(plan("b.py", "a.py"), "b.py is right as it is.", *SET_X[1:])
    ran = run("set x to 2")
    assert (ran.status, ran.result["changed_files"]) == ("unchecked", ["a.py"])
    assert "rewrite" not in model.stages


def test_files_to_inspect_are_read(untested, model):
    # Search leaves an ignored file out, so only reading can bring it in.
    write(untested, {"notes.log": "the house style\n", ".gitignore": "*.log\n"})
    model.replies(plan("a.py", files_to_inspect=["notes.log"]), *SET_X[1:])
    run("set x to 2")
    assert "the house style" not in model.prompt("plan") and "the house style" in model.prompt("edit")


def test_the_top_of_a_long_file_is_not_read_when_its_part_for_the_task_is_shown(untested, model):
    filler = "".join(f"def helper_{number}():\n    return {number}\n\n\n" for number in range(900))
    write(untested, {"long.py": f"{filler}def postage():\n    return 'cheap'\n"})
    model.replies(plan("long.py", "a.py", files_to_inspect=["long.py"]), replace("long.py", "cheap", "free"))
    model.replies(DONE, "It needs no change.", ACCEPT)
    ran = run("Change postage to be free")
    assert "def postage" in model.prompt("edit")
    assert [each["name"] for each in ran.of("tool_call")] == ["replace_in_file"]


def test_a_failed_command_may_be_mended_with_the_users_leave(workspace, model):
    write(workspace, {"migrate.sh": "echo migrated > log.txt\n"})
    model.replies(plan(commands=["sh migrations.sh"]), at("report", shell("sh migrate.sh")))
    ran = run("run the migrations", "yes", "yes")
    assert (ran.status, ran.kinds) == ("unchecked", ["plan", "command"])
    assert "`sh migrate.sh` in its place" in ran.done["summary"]


@pytest.mark.parametrize(
    ("command", "kinds"),
    [
        ("pytest -q test_calc.py::test_add", ["plan"]),
        ("python -m pytest test_calc.py -k add", ["plan"]),
        ("pytest -p calc test_calc.py", ["plan", "command"]),
        ("pytest -q && pytest -q --basetemp=made", ["plan", "command"]),
        ("pytest test_calc.py; touch made", ["plan", "command"]),
    ],
)
def test_trusted_tests_narrowed_to_a_file_are_not_asked_about_again(working, model, command, kinds):
    model.replies(plan("calc.py"), replace("calc.py", "a + b", "b + a"), shell(command), DONE, ACCEPT)
    assert run("Change the order in add", "yes", *["no"] * (len(kinds) - 1)).kinds == kinds


def test_what_changes_while_exploring_is_not_the_runs_to_take_back(working, model, monkeypatch):
    monkeypatch.setenv("MINI_CURSOR_TEST_COMMAND", "python -m pytest")
    write(working, {"conftest.py": "open('saved.txt', 'w').close()\n"})
    model.replies(at("explore", shell("python -m pytest")), at("explore", conclude("cannot", "No.")))
    ran = run("Change the order in add")
    assert "1 passed" in ran.text("tool_result")
    assert (ran.status, (working / "saved.txt").exists()) == ("failed", True)


def test_a_question_in_the_report_does_not_take_a_command_back(workspace, model):
    model.replies(at("report", call("ask_user", question="Shall I commit?")))
    assert (run("run `touch made`").status, (workspace / "made").exists()) == ("unchecked", True)


def test_a_command_that_fails_again_is_not_covered_by_one_that_came_between(workspace, model):
    model.replies(plan(commands=["sh migrate.sh"]), at("report", shell("touch ready")))
    model.replies(at("report", shell("sh migrate.sh")))
    assert run("run the migrations").status == "failed"


def test_the_retry_of_an_edit_that_came_with_the_plan_is_told_the_failure(working, model, monkeypatch):
    monkeypatch.delenv("MINI_CURSOR_STRATEGY")
    model.replies(plan("calc.py"), code(BUGGY), replace("calc.py", "a - b", "b + a"), DONE, ACCEPT)
    assert run("Change the order in add in calc.py").status == "passed"
    assert "test_add" in model.prompt("edit").rpartition("not right yet")[2]


def test_a_test_that_nobody_ran_is_not_taken_to_pass_on_the_models_word(broken, model):
    model.replies(plan(outcome="no_change", objective="It passes."))
    assert run("Fix the failing test", task_type="editing").status == "failed"


def test_replies_never_follow_each_other(untested, model):
    model.replies(plan(outcome="no_change", objective="It is so already."), "In a.py:1.")
    agent, thread = build_graph(InMemorySaver()), {"configurable": {"thread_id": "one"}}
    for task in ("set x to 1", "Where is x set?"):
        agent.invoke({"messages": task}, thread)
    roles = [message["role"] for message in model.requests[-1]["messages"]]
    assert "It is so already." in model.prompt("answer")
    assert all(one != other for one, other in itertools.pairwise(roles))


def test_a_small_models_prose_in_a_later_step_goes_to_the_rewrite(untested, model):
    model.show = SMALL
    model.replies(replace("a.py", "1", "2"), DONE, "y should be 2.", at("rewrite", code("y = 2\n")), ACCEPT)
    assert run("Set x in a.py and y in b.py to 2").result["changed_files"] == ["a.py", "b.py"]
