"""Each route does its own job."""

import pytest

from app.project.checks import comparing
from tests.support.files import write
from tests.support.model_server import Reply
from tests.support.script import (
    ACCEPT,
    DONE,
    FIXED,
    call,
    plan,
    replace,
    route,
    run,
    shell,
)
from tests.support.stages import at

pytestmark = pytest.mark.slow


def test_analysis_reads_with_tools_and_ends_with_real_sources(working, model):
    model.replies(call("read_file", path="calc.py"), Reply("calc.py adds; see nowhere.py:9.", thinking="hmm"))
    ran = run("What does add() do?")
    assert ran.text("message").startswith("calc.py adds; see nowhere.py:9.\n\nSources: calc.py:1")
    assert ran.text("message").endswith("Not found in this project: nowhere.py:9")
    assert ran.status == "answered"


@pytest.mark.parametrize("task_type", [None, "analysis"])
def test_a_command_in_analysis_writes_nothing_even_when_approved_in_advance(untested, model, task_type):
    model.replies(shell("touch made"), "x is 1.")
    assert run("What is x in a.py?", task_type=task_type).status == "answered"
    assert not (untested / "made").exists()


def test_analysis_that_the_user_chose_cannot_edit(untested, model):
    model.replies(replace("a.py", "1", "2"), "x is 1.")
    assert "an answer only" in run("What is x in a.py?", task_type="analysis").text("tool_error")
    assert (untested / "a.py").read_text() == "x = 1\n"


@pytest.mark.parametrize("reply", ["no idea", route("deploy")])
def test_an_unreadable_classification_goes_to_analysis(untested, model, reply):
    model.replies(at("route", reply), "Could you say more?")
    assert run("hmm the thing").result["task_type"] == "analysis"


def test_debugging_reproduces_before_it_plans(broken, model):
    model.replies(plan("calc.py"), replace("calc.py", "a - b", "a + b"), DONE, ACCEPT)
    ran = run("Fix the failing test", "yes", "yes")
    assert (ran.status, ran.kinds, ran.result["changed_files"]) == ("passed", ["trust", "plan"], ["calc.py"])
    assert [(check["stage"], check["ok"]) for check in ran.checks] == [
        ("before", False),
        ("after", True),
    ]
    assert "test_add" in model.prompt("plan")
    assert ran.done["usage"] | {"seconds": 0} == {
        "calls": 4,
        "input_tokens": 400,
        "output_tokens": 40,
        "seconds": 0,
    }


def test_the_last_checks_time_counts_its_repeats(broken, model, monkeypatch):
    repeats, run_check = [], comparing.run_check

    def repeat(*given, **named):
        repeats.append(run_check(*given, **named))
        return repeats[-1]

    write(broken, {"conftest.py": "import time\n\ntime.sleep(0.3)\n"})
    monkeypatch.setattr(comparing, "run_check", repeat)
    model.replies(plan("calc.py"), replace("calc.py", "a - b", "a + b"), DONE, ACCEPT)
    assert run("Fix the failing test", "yes", "yes").of("check")[-1]["seconds"] >= repeats[0].seconds + 0.3


def test_debugging_with_passing_tests_has_nothing_to_fix(working, model):
    model.replies(at("plan", call("conclude", outcome="no_change", reason="No test fails.")))
    assert run("Fix the failing test").status == "answered"
    assert "Could not reproduce" in model.prompt("plan")


def test_tests_that_cannot_run_are_not_said_to_show_no_fault(working, model, monkeypatch):
    monkeypatch.setenv("MINI_CURSOR_TEST_COMMAND", "no-such-runner --all")
    model.replies(at("plan", call("conclude", outcome="no_change", reason="It is right.")))
    run("add is wrong for negative numbers", task_type="debugging")
    assert "Could not reproduce the fault: no tests were run." in model.prompt("plan")


def test_tests_that_cannot_run_are_no_reason_to_edit(broken, model, monkeypatch):
    monkeypatch.setenv("MINI_CURSOR_TEST_COMMAND", "no-such-runner --all")
    model.replies(route("failing_tests"))
    ran = run("Fix the failing test")
    assert (ran.status, model.stages) == ("failed", ["route"])
    assert "Could not run" in ran.done["summary"] and "no-such-runner" in ran.done["summary"]


def test_refactoring_takes_a_baseline_and_is_shown_every_reference(working, model):
    write(working, {"shop.py": "from calc import add\n\nTOTAL = add(1, 2)\n"})
    model.replies(
        route("refactoring"), plan("calc.py"), replace("calc.py", "a + b", "sum((a, b))"), DONE, ACCEPT
    )
    ran = run("Refactor add() to use sum")
    assert [check["stage"] for check in ran.checks] == ["before", "after"]
    assert "shop.py:3: TOTAL = add(1, 2)" in model.prompt("plan")
    assert ran.status == "passed"


@pytest.mark.parametrize(("task_type", "status"), [("debugging", "failed"), ("editing", "unchecked")])
def test_a_wrong_fix_never_passes_on_a_route_that_the_user_chose(broken, model, task_type, status):
    model.replies(plan("calc.py"), replace("calc.py", "a - b", "a * b"))
    model.fallback = lambda request: DONE
    ran = run("The tests fail. Fix the bug.", task_type=task_type)
    assert ran.status == status and "test_add" in str(ran.done)


def test_the_review_is_shown_the_checks_and_what_a_command_changed(working, model):
    model.replies(plan("calc.py"), shell("sed -i 's/a + b/b + a/' calc.py"), DONE)
    run("Change the order in add")
    assert "+    return b + a" in model.prompt("review") and "1 passed" in model.prompt("review")


def test_agents_md_and_the_retrieved_code_reach_planner_and_executor(working, model):
    write(working, {"AGENTS.md": "Never use tabs."})
    model.replies(plan("calc.py"), replace("calc.py", "The sum", "Sum"), DONE, ACCEPT)
    run("Change the docstring of add()")
    for prompt in (model.prompt("plan"), model.prompt("edit")):
        assert "Never use tabs." in prompt and FIXED.strip() in prompt


def test_an_openai_compatible_server_does_the_whole_job(broken, model, monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", f"{model.url}/v1")
    monkeypatch.setenv("OPENAI_MODEL", "qwen3:8b")
    model.replies(plan("calc.py"), replace("calc.py", "a - b", "a + b"), DONE, ACCEPT)
    assert run("Fix the failing test").status == "passed"
    assert {request["path"] for request in model.requests} == {"/v1/chat/completions"}
    assert model.at("route")[0]["response_format"]["type"] == "json_schema"


def test_a_home_folder_is_not_indexed_unasked(untested, model, monkeypatch):
    monkeypatch.setenv("HOME", str(untested))
    assert run("Where is x set?").status == "rejected"
    assert not (untested / "chroma_db").exists()
    model.replies("In a.py:1.")
    assert run("Where is x set?", "yes").status == "answered"
