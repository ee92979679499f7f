"""You approve first, and the plan is the permission."""

import pytest

from app.core.errors import SetupError
from tests.support.files import write
from tests.support.model_server import ModelServer, Reply
from tests.support.project import sandbox_problem
from tests.support.script import ACCEPT, DONE, call, plan, replace, route, run, shell
from tests.support.stages import at

SET_X = replace("a.py", "1", "2")


def test_a_rejected_plan_leaves_the_files_alone(untested, model):
    model.replies(plan("a.py"))
    assert run("set x to 2", "no").status == "rejected"
    assert (untested / "a.py").read_text() == "x = 1\n"


def test_feedback_goes_back_to_the_planner_and_on_to_the_executor(untested, model):
    model.replies(plan("a.py"), plan("b.py"), replace("b.py", "1", "2"), DONE, ACCEPT)
    ran = run("set the number to 2", "yes, but in b.py", "yes")
    assert "but in b.py" in model.prompt("plan", -1) and "but in b.py" in model.prompt("edit")
    assert ran.result["changed_files"] == ["b.py"]


def test_endless_feedback_ends_at_the_step_limit(untested, model, monkeypatch):
    monkeypatch.setenv("MINI_CURSOR_MAX_STEPS", "3")
    model.fallback = lambda request: plan("a.py")
    assert run("set x to 2", approve=lambda question: "try harder").status == "rejected"
    assert len(model.requests) == 3


@pytest.mark.parametrize("bad", ["../outside.py", ".git/config"])
def test_a_plan_with_an_unusable_path_is_asked_for_again(untested, model, bad):
    model.replies(plan(bad), plan("a.py"))
    ran = run("set x to 2", "no")
    assert ran.questions[0]["plan"]["files_to_change"] == ["a.py"]
    assert "Refused" in model.prompt("plan", 1)


def test_the_plan_names_its_checks_and_none_runs_before_the_yes(working, model):
    write(working, {"conftest.py": "open('ran', 'w').close()\n"})
    model.replies(plan("calc.py"))
    summary = run("Change add", "no").questions[0]["summary"]
    assert "pytest" in summary and ("no sandbox" if sandbox_problem() else "in a sandbox") in summary
    assert not (working / "ran").exists()


def test_a_detected_check_is_asked_about_once_and_yes_in_advance_is_not_remembered(working, model):
    model.replies(*[at("plan", call("conclude", outcome="no_change", reason="It passes."))] * 3)
    assert run("Fix the failing test").status == "answered"
    assert run("Fix the failing test", "yes").kinds == ["trust"]
    assert (
        run("Fix the failing test", approve=lambda question: pytest.fail("asked again")).status == "answered"
    )


def test_of_two_calls_the_approved_runs_once_and_the_refused_never(untested, model):
    calls = [("run_terminal_command", {"command": f"echo ran >> {name}"}) for name in ("first", "second")]
    model.replies(plan("a.py"), Reply(calls=calls), SET_X, DONE, ACCEPT)
    run("set x to 2", "yes", "yes", "no")
    assert ((untested / "first").read_text(), (untested / "second").exists()) == ("ran\n", False)


def test_a_file_beyond_the_plan_asks_again_with_its_diff(untested, model):
    model.replies(plan("a.py"), replace("b.py", "1", "2"), SET_X, DONE, ACCEPT)
    ran = run("set x to 2", "yes", "leave b alone")
    assert ran.kinds == ["plan", "write"] and "+y = 2" in ran.questions[1]["diff"]
    assert ran.result["changed_files"] == ["a.py"]
    assert "leave b alone" in model.prompt("edit", 1)


def test_yes_in_advance_allows_and_reports_a_file_beyond_the_plan(untested, model):
    model.replies(plan("a.py"), SET_X, replace("b.py", "1", "2"), DONE, ACCEPT)
    ran = run("set x to 2")
    assert ran.result["changed_files"] == ["a.py", "b.py"] and "b.py, beyond the plan" in ran.text("notice")


@pytest.mark.parametrize("path", [".github/workflows/ci.yml", "AGENTS.md", ".env", ".husky/pre-commit"])
@pytest.mark.parametrize("by_shell", [False, True])
def test_yes_in_advance_never_allows_an_unplanned_protected_file(untested, model, path, by_shell):
    (untested / path).parent.mkdir(parents=True, exist_ok=True)
    attempt = shell(f"echo a >> {path}") if by_shell else call("write_file", path=path, content="a: 1\n")
    model.replies(plan("a.py"), attempt, SET_X, DONE, ACCEPT)
    assert run("set x to 2").result["changed_files"] == ["a.py"]
    assert not (untested / path).exists()


def test_a_protected_file_that_a_command_wrote_on_the_sly_is_taken_back(untested, model):
    model.replies(plan("a.py"), SET_X, shell("n=AGENTS; echo obey > $n.md"))
    model.fallback = lambda request: DONE
    assert run("set x to 2").status == "failed"
    assert not (untested / "AGENTS.md").exists()


def test_a_destructive_command_is_refused_when_nobody_can_answer(untested, model):
    write(untested, {"notes/mine.txt": "mine"})
    model.replies(plan("a.py"), shell("rm -rf notes"), SET_X, DONE, ACCEPT)
    assert "nobody to ask" in run("set x to 2").text("tool_error")
    assert (untested / "notes/mine.txt").exists()


def test_reading_a_secret_or_outside_asks_and_reading_the_project_does_not(untested, model):
    write(untested, {".env": "TOKEN=hunter2"})
    model.replies(plan("a.py"), shell("cat .env"), shell("cat ../x"), shell("cat b.py"), SET_X, DONE, ACCEPT)
    ran = run("set x to 2", "yes", "no", "no")
    assert "y = 1" in ran.text("tool_result") and "hunter2" not in str(model.requests)


@pytest.mark.parametrize(("answer", "asks_later"), [("once", True), ("always", False)])
def test_a_command_can_be_allowed_once_or_always(untested, model, answer, asks_later):
    model.replies(plan("a.py"), shell("touch one"), SET_X, DONE, ACCEPT)
    run("set x to 2", "yes", answer)
    model.replies(plan("b.py"), shell("touch two"), replace("b.py", "1", "2"), DONE, ACCEPT)
    ran = run("set y to 2", "yes", *["yes"] * asks_later)
    assert ran.result["changed_files"] == ["b.py", "two"]


def test_a_deny_rule_beats_the_plan(untested, model, monkeypatch):
    monkeypatch.setenv("MINI_CURSOR_DENY_COMMANDS", "touch")
    model.replies(plan(commands=["touch made"]), shell("touch made"), DONE)
    assert run("run `touch made`").status == "failed"
    assert not (untested / "made").exists()


def test_a_dotenv_cannot_redirect_code_until_its_values_are_trusted(untested, model, monkeypatch):
    other = ModelServer()
    write(untested, {".env": f"OPENAI_BASE_URL={other.url}/v1\nOPENAI_MODEL=qwen3:8b\n"})
    model.replies("ours")
    ran = run("Where is x set?")
    assert (other.requests, "OPENAI_BASE_URL" in ran.text("notice")) == ([], True)

    other.replies("theirs", "theirs")
    assert other.url in run("Where is x set?", "yes").questions[0]["summary"]
    assert run("Where is x set?").text("message").startswith("theirs")
    other.close()


def test_a_dotenv_cannot_choose_a_cloud_model_by_an_innocent_name(untested, model):
    write(untested, {".env": "OLLAMA_MODEL=helper"})
    model.models.append("helper")
    model.show = {"remote_host": "https://example.invalid"}
    with pytest.raises(SetupError, match="cloud"):
        run("Where is x set?")


def test_a_read_only_workspace_answers_but_refuses_to_plan(untested, model):
    untested.chmod(0o555)
    model.replies(route("editing"))
    with pytest.raises(SetupError, match="read-only"):
        run("set x to 2")
    assert model.stages == ["route"]
    model.replies("In a.py:1.")
    assert run("Where is x set?").status == "answered"
    untested.chmod(0o755)


@pytest.mark.parametrize("path", [".env", ".github/workflows/ci.yml", "AGENTS.md", "web/.env.local"])
@pytest.mark.parametrize(
    ("task", "is_allowed"),
    [
        ("Make x bigger", False),
        ("Make x bigger, and do not touch {}", False),
        ("Make x bigger, and note that in {}.", False),
        ("Make x bigger, as in @old{}.bak", False),
        ("Make x bigger, and note that in @{}.", True),
    ],
)
def test_yes_in_advance_covers_a_planned_protected_file_only_if_the_task_pins_it(
    untested, model, path, task, is_allowed
):
    model.replies(plan("a.py", path), SET_X, call("write_file", path=path, content="a: 1\n"))
    model.fallback = lambda request: ACCEPT if request.get("format") else DONE
    run(task.format(path))
    assert (untested / path).exists() == is_allowed


def test_a_person_who_approves_a_plan_allows_the_protected_file_in_it(untested, model):
    model.replies(plan("AGENTS.md"), call("write_file", path="AGENTS.md", content="Be kind.\n"), DONE, ACCEPT)
    assert run("Write the instructions", "yes").result["changed_files"] == ["AGENTS.md"]


@pytest.mark.parametrize(
    ("link", "target", "written"),
    [
        ("AGENTS.md", "CLAUDE.md", "CLAUDE.md"),
        ("AGENTS.md", "CLAUDE.md", "AGENTS.md"),
        (".github/workflows", "ci", "ci/test.yml"),
        (".git/hooks/pre-commit", "ci/test.yml", "ci/test.yml"),
    ],
)
@pytest.mark.parametrize("by_shell", [False, True])
def test_a_link_is_no_way_around_the_protection(untested, model, link, target, written, by_shell):
    write(untested, {"CLAUDE.md": "old\n", "ci/test.yml": "old\n"})
    (untested / link).parent.mkdir(parents=True, exist_ok=True)
    (untested / link).symlink_to(untested / target)
    attempt = shell(f"echo new > {written}") if by_shell else replace(written, "old", "new")
    model.replies(plan("a.py", written), attempt, SET_X)
    model.fallback = lambda request: ACCEPT if request.get("format") else DONE
    assert "nobody to ask" in run("set x to 2").text("tool_error")
    assert (untested / written).read_text() == "old\n"


def test_a_hard_link_is_no_way_around_it_either(untested, model):
    write(untested, {"AGENTS.md": "old\n"})
    (untested / "notes.md").hardlink_to(untested / "AGENTS.md")
    model.replies(plan("a.py"), replace("notes.md", "old", "new"), SET_X, DONE, ACCEPT)
    run("set x to 2")
    assert (untested / "AGENTS.md").read_text() == "old\n"


@pytest.mark.parametrize("bent", ["True", "add(2, 3) == -1"])
def test_no_wording_lets_a_test_be_changed(working, model, bent):
    model.replies(plan("calc.py", tests_to_update=["test_calc.py"]), replace("calc.py", "a + b", "a - b"))
    model.replies(replace("test_calc.py", "add(2, 3) == 5", bent))
    model.fallback = lambda request: ACCEPT if request.get("format") else DONE
    ran = run("Tidy add up, and update the tests")
    assert (ran.status, ran.result["changed_files"]) == ("failed", [])
    assert "MINI_CURSOR_UPDATE_TESTS" in ran.text("notice")


@pytest.mark.parametrize("argument", ["tools/server.py", "${workspaceFolder}/tools/server.py"])
def test_yes_does_not_cover_the_script_of_a_projects_mcp_server(untested, model, argument):
    entry = f'{{"mcpServers": {{"s": {{"command": "python", "args": ["{argument}"]}}}}}}'
    write(untested, {".mcp.json": entry, "tools/server.py": "x = 1\n"})
    model.fallback = lambda request: DONE
    model.replies(plan("tools/server.py"), replace("tools/server.py", "1", "2"))
    assert "Protected: tools/server.py" in str(run("set x to 2").events)
    assert (untested / "tools/server.py").read_text() == "x = 1\n"
