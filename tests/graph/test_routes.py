"""Each route does its own job."""

import pytest

from app.project.checks import comparing
from app.services.supervisor import classify_task
from tests.support.files import write
from tests.support.model_server import Reply
from tests.support.script import (
    ACCEPT,
    BUGGY,
    DIAGNOSIS,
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


def test_analysis_reads_with_tools_and_ends_with_real_sources(working, model):
    model.replies(call("read_file", path="calc.py"), Reply("calc.py adds; see nowhere.py:9.", thinking="hmm"))
    ran = run("What does add() do?")
    assert ran.text("message").startswith("calc.py adds; see nowhere.py:9.\n\nSources: calc.py:1")
    assert ran.text("message").endswith("Not found in this project: nowhere.py:9")
    assert ran.status == "answered"


def test_analysis_cannot_write_even_when_approved_in_advance(untested, model):
    model.replies(replace("a.py", "1", "2"), shell("touch made"), "x is 1.")
    ran = run("What is x in a.py?")
    assert ran.text("tool_error").count("only reading is allowed") == 2
    assert ((untested / "a.py").read_text(), (untested / "made").exists()) == ("x = 1\n", False)


@pytest.mark.parametrize("reply", ["no idea", route("deploy")])
def test_an_unreadable_classification_goes_to_analysis(untested, model, reply):
    model.replies(at("route", reply), "Could you say more?")
    assert run("hmm the thing").result["task_type"] == "analysis"


@pytest.mark.parametrize(
    ("task", "may_be_answered"),
    [
        ("The total comes out a cent too low whenever the basket has a discount.", False),
        (">>> slug('A b')\n'a b'\n\nI expected 'a-b'.", False),
        ("The total comes out a cent too low with a discount, is that on purpose?", True),
        ("walk me through the checkout", True),
    ],
)
def test_a_capable_model_cannot_take_a_bare_report_for_a_question(untested, model, task, may_be_answered):
    model.replies(at("route", route("debugging")))
    classify_task(task)
    assert ("- analysis:" in model.prompt("route")) == may_be_answered


def test_debugging_reproduces_before_it_plans(broken, model):
    model.replies(DIAGNOSIS, plan("calc.py"), replace("calc.py", "a - b", "a + b"), DONE, ACCEPT)
    ran = run("The tests fail. Fix the bug.", "yes", "yes")
    assert (ran.status, ran.kinds, ran.result["changed_files"]) == ("passed", ["trust", "plan"], ["calc.py"])
    assert [(check["stage"], check["ok"]) for check in ran.of("check")] == [
        ("before", False),
        ("traced", True),
        ("after", True),
    ]
    assert "test_add" in model.prompt("plan") and DIAGNOSIS.reply in model.prompt("plan")
    assert "+    return a + b" in model.prompt("review") and "1 passed" in model.prompt("review")
    assert ran.done["usage"] | {"seconds": 0} == {
        "calls": 5,
        "input_tokens": 500,
        "output_tokens": 50,
        "seconds": 0,
    }


def test_the_last_checks_time_counts_its_repeats(broken, model, monkeypatch):
    run_check = comparing.run_check
    monkeypatch.setattr(
        comparing,
        "run_check",
        lambda *given, **named: run_check(*given, **named).model_copy(update={"seconds": 900}),
    )
    model.replies(DIAGNOSIS, plan("calc.py"), replace("calc.py", "a - b", "a + b"), DONE, ACCEPT)
    assert run("The tests fail. Fix the bug.", "yes", "yes").of("check")[-1]["seconds"] >= 900


def test_debugging_with_passing_tests_has_nothing_to_fix(working, model):
    assert run("Fix the failing test").status == "answered"
    assert model.requests == []


def test_tests_that_cannot_run_are_no_reason_to_edit(broken, model, monkeypatch):
    monkeypatch.setenv("MINI_CURSOR_TEST_COMMAND", "no-such-runner --all")
    ran = run("Fix the failing test")
    assert (ran.status, model.requests) == ("failed", [])
    assert "Could not run" in ran.done["summary"] and "no-such-runner" in ran.done["summary"]


def test_refactoring_takes_a_baseline_and_is_shown_every_reference(working, model):
    write(working, {"shop.py": "from calc import add\n\nTOTAL = add(1, 2)\n"})
    model.replies(plan("calc.py"), replace("calc.py", "a + b", "sum((a, b))"), DONE, ACCEPT)
    ran = run("Refactor add() to use sum")
    assert [event["type"] for event in ran.events if event["type"] in ("check", "plan")][:2] == [
        "check",
        "plan",
    ]
    assert "shop.py:3: TOTAL = add(1, 2)" in model.prompt("plan")
    assert ran.status == "passed"


def test_a_fix_sent_down_the_editing_route_still_has_to_fix_the_test(broken, model, loop):
    model.replies(plan("calc.py"), replace("calc.py", "a - b", "a * b"))
    model.fallback = lambda request: DONE
    ran = run("The tests fail. Fix the bug.", task_type="editing")
    assert (ran.status, (broken / "calc.py").read_text()) == ("failed", BUGGY)


def test_agents_md_and_the_retrieved_code_reach_planner_and_executor(working, model, loop):
    write(working, {"AGENTS.md": "Never use tabs."})
    model.replies(plan("calc.py"), replace("calc.py", "The sum", "Sum"), DONE, ACCEPT)
    run("Change the docstring of add")
    for prompt in (model.prompt("plan"), model.prompt("edit")):
        assert "Never use tabs." in prompt and FIXED.strip() in prompt


def test_an_openai_compatible_server_does_the_whole_job(broken, model, monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", f"{model.url}/v1")
    monkeypatch.setenv("OPENAI_MODEL", "qwen3:8b")
    model.replies(DIAGNOSIS, plan("calc.py"), replace("calc.py", "a - b", "a + b"), DONE, ACCEPT)
    assert run("Fix the failing test").status == "passed"
    assert {request["path"] for request in model.requests} == {"/v1/chat/completions"}
    assert model.at("plan")[0]["response_format"]["type"] == "json_schema"


def test_a_home_folder_is_not_indexed_unasked(untested, model, monkeypatch):
    monkeypatch.setenv("HOME", str(untested))
    assert run("Where is x set?").status == "rejected"
    assert not (untested / "chroma_db").exists()
    model.replies("In a.py:1.")
    assert run("Where is x set?", "yes").status == "answered"
