"""A capable model may look before it plans, ask, disagree, and work in steps."""

import itertools

import pytest
from langgraph.checkpoint.memory import InMemorySaver

from app.graph.agent import build_graph
from app.prompts import stages
from tests.support.files import write
from tests.support.model_server import Reply
from tests.support.script import ACCEPT, BUGGY, DONE, call, plan, replace, route, run, shell
from tests.support.stages import at

pytestmark = pytest.mark.slow

SET_X = [plan("a.py"), replace("a.py", "1", "2"), DONE, ACCEPT]
PROPOSE = call("propose_plan", **plan("a.py"))
ASK = call("ask_user", question="x or y?")


def conclude(outcome, reason):
    return call("conclude", outcome=outcome, reason=reason)


def test_what_the_model_reads_before_the_plan_is_there_when_it_edits(untested, model):
    write(untested, {"notes.log": "the hidden cause\n", ".gitignore": "*.log\n"})
    model.replies(at("plan", call("read_file", path="notes.log")), *SET_X)
    run("set x to 2")
    assert "the hidden cause" in model.prompt("edit")


@pytest.mark.parametrize("attempt", [replace("a.py", "1", "2"), shell("echo x = 2 > a.py")])
def test_nothing_is_written_before_the_plan_is_approved(untested, model, attempt):
    model.replies(at("plan", attempt), plan("a.py"))
    ran = run("set x to 2", approve=lambda question: question["kind"] == "command")
    assert (ran.status, (untested / "a.py").read_text()) == ("rejected", "x = 1\n")


def test_a_model_whose_edits_were_the_plan_is_told_that_it_is_approved(untested, model):
    model.replies(at("plan", replace("a.py", "1", "2")), call("read_file", path="a.py"), DONE)
    assert run("set x to 2", "yes").result["changed_files"] == ["a.py"]
    assert model.prompt("edit", -1).count(stages.EDIT) == 1


def test_any_text_answers_the_models_question_and_approves_nothing(untested, model):
    model.replies(at("plan", ASK), *SET_X)
    ran = run("set the value to 2", "yes", "yes")
    assert (ran.kinds, ran.questions[0]["summary"]) == (["clarify", "plan"], "x or y?")
    assert model.at("plan")[-1]["messages"][-1]["content"] == "yes"


def test_approval_in_advance_does_not_answer_the_question(untested, model):
    model.replies(at("plan", ASK))
    ran = run("set the value to 2")
    assert ran.status == "rejected" and "x or y?" in ran.done["summary"]


def test_the_model_may_ask_again_and_after_approval(untested, model):
    model.replies(at("plan", ASK), at("plan", ASK), ASK, *SET_X)
    ran = run("set the value to 2", "x", "x, I said", "yes", "still x")
    assert (ran.kinds, ran.result["changed_files"]) == (["clarify", "clarify", "plan", "clarify"], ["a.py"])


@pytest.mark.parametrize(("outcome", "status"), [("no_change", "answered"), ("cannot", "failed")])
@pytest.mark.parametrize("stage", ["plan", "edit"])
def test_a_model_that_disagrees_is_not_made_to_edit(untested, model, outcome, status, stage):
    reason = "See a.py:1."
    model.replies(at(stage, conclude(outcome, reason)), plan("a.py"))
    ran = run("set x to 2")
    assert (ran.status, ran.result["changed_files"]) == (status, [])
    assert reason in ran.result["messages"][-1].text


def test_the_word_that_nothing_needs_changing_is_given_no_sources_that_it_did_not_cite(untested, model):
    model.replies(at("plan", conclude("no_change", "It is so already.")))
    assert run("set x to 1").result["messages"][-1].text == "It is so already."


def test_a_failing_test_outranks_the_word_that_nothing_needs_changing(broken, model):
    model.replies(at("plan", conclude("no_change", "It looks right.")))
    ran = run("Fix the failing test")
    assert ran.status == "failed" and "test_add" in ran.done["summary"]
    assert (broken / "calc.py").read_text() == BUGGY


def test_analysis_hands_over_to_editing_which_still_needs_approval(untested, model):
    model.replies(route("analysis"), PROPOSE, *SET_X[1:])
    ran = run("x, but 2", "yes")
    assert [event["task_type"] for event in ran.of("route")] == ["analysis", "editing"]
    assert (ran.kinds, ran.result["changed_files"]) == (["plan"], ["a.py"])


def test_a_route_that_the_user_chose_is_not_left(untested, model):
    model.replies(PROPOSE, "Change a.py:1.")
    assert run("set x to 2", task_type="analysis").status == "answered"


def test_half_made_work_is_not_checked(working, model):
    write(working, {"shop.py": "PRICE = 1\n", "conftest.py": "import shop\n"})
    model.replies(plan("calc.py", "shop.py"), replace("calc.py", "a + b", "a * b"))
    model.replies(replace("shop.py", "1", "2"), replace("calc.py", "a * b", "b + a"), DONE)
    ran = run("Change the order in add, and the price")
    assert [check["ok"] for check in ran.of("check") if check["stage"] == "after"] == [True]
    assert (ran.status, ran.result["retry_count"]) == ("passed", 0)


def test_a_planned_file_that_needs_no_change_is_left_alone(untested, model):
    model.replies(plan("b.py", "a.py"), *SET_X[1:])
    ran = run("set x to 2")
    assert (ran.status, ran.result["changed_files"]) == ("unchecked", ["a.py"])
    assert "planned, and not changed: b.py" in ran.done["not_checked"]


def test_a_failed_command_may_be_mended_with_the_users_leave(workspace, model):
    write(workspace, {"migrate.sh": "echo migrated > log.txt\n"})
    model.replies(
        plan(commands=["sh migrations.sh"]), shell("sh migrations.sh"), shell("sh migrate.sh"), DONE
    )
    ran = run("run the migrations", "yes", "yes")
    assert (ran.status, ran.kinds) == ("unchecked", ["plan", "command"])
    assert "`sh migrations.sh` did not succeed, and what ran after it did" in ran.done["summary"]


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


def test_what_the_tests_write_before_the_plan_is_thrown_away(working, model, monkeypatch):
    monkeypatch.setenv("MINI_CURSOR_TEST_COMMAND", "python -m pytest")
    write(working, {"conftest.py": "open('saved.txt', 'w').close()\n"})
    model.replies(at("plan", shell("python -m pytest")), plan("calc.py"))
    ran = run("Change the order in add", "no")
    assert "1 passed" in ran.text("tool_result") and not (working / "saved.txt").exists()


def test_an_unanswered_question_does_not_take_a_command_back(workspace, model):
    model.replies(plan(commands=["touch made"]), shell("touch made"), ASK, DONE)
    assert (run("run `touch made`").status, (workspace / "made").exists()) == ("unchecked", True)


def test_a_command_that_fails_again_is_not_covered_by_one_that_came_between(workspace, model):
    model.replies(plan(commands=["sh migrate.sh"]), shell("sh migrate.sh"), shell("touch ready"))
    model.replies(shell("sh migrate.sh"), DONE)
    assert run("run the migrations").status == "failed"


def test_the_retry_of_an_edit_that_came_with_the_plan_is_told_the_failure(working, model):
    model.replies(at("plan", replace("calc.py", "a + b", "a - b")), DONE)
    model.replies(replace("calc.py", "a - b", "b + a"), DONE, ACCEPT)
    assert run("Change the order in add in calc.py").status == "passed"
    assert "test_add" in model.prompt("edit", 1).rpartition("not right yet")[2]


def test_replies_never_follow_each_other(untested, model):
    model.replies(at("plan", conclude("no_change", "It is so already.")), "In a.py:1.")
    agent, thread = build_graph(InMemorySaver()), {"configurable": {"thread_id": "one"}}
    for task in ("set x to 1", "Where is x set?"):
        agent.invoke({"messages": task}, thread)
    roles = [message["role"] for message in model.requests[-1]["messages"]]
    assert "It is so already." in model.prompt("answer")
    assert all(one != other for one, other in itertools.pairwise(roles))


def test_calls_that_follow_a_conclusion_are_never_run(untested, model):
    calls = [*conclude("no_change", "The rest is right.").calls, *replace("b.py", "1", "2").calls]
    objection = {"requires_changes": True, "feedback": "Look again."}
    model.replies(*SET_X[:2], Reply(calls=calls), objection, DONE)
    assert run("set x to 2").result["changed_files"] == ["a.py"]
    assert "Not run." in model.prompt("edit", -1)


@pytest.mark.parametrize("answer", ["no", "leave that"])
def test_a_further_plan_that_is_refused_leaves_the_first_in_force(untested, model, answer):
    model.replies(plan(commands=["touch made"]), shell("touch made"), PROPOSE, DONE)
    ran = run("make the file", "yes", answer)
    assert (ran.status, ran.result["changed_files"]) == ("unchecked", ["made"])
    assert ran.result["current_plan"]["files_to_change"] == []


def test_a_further_plan_that_is_approved_adds_to_the_first(untested, model):
    model.replies(plan("b.py"), PROPOSE, *SET_X[1:])
    ran = run("set x to 2", "yes", "yes")
    assert ran.result["current_plan"]["files_to_change"] == ["b.py", "a.py"]
    assert "planned, and not changed: b.py" in ran.done["not_checked"]


@pytest.mark.parametrize("command", ["cat a.py", "python3 -B -c 'import a; print(a.x)'"])
def test_a_model_that_looks_after_approval_may_still_find_nothing_to_change(untested, model, command):
    model.replies(plan("a.py"), shell(command), conclude("no_change", "It is so already."))
    assert run("set x to 1").status == "answered"
