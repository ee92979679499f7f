"""What people ask in a working day, end to end."""

import shutil
import subprocess

import pytest
from langchain_core.messages import HumanMessage

from app.project.checks.durations import record_duration
from tests.support.files import write
from tests.support.project import detect_checks
from tests.support.script import (
    ACCEPT,
    BUGGY,
    DONE,
    FIXED,
    TEST,
    call,
    plan,
    replace,
    route,
    run,
    shell,
)
from tests.support.stages import at

pytestmark = pytest.mark.slow

MEAN = "def mean(values):\n    return sum(values) / len(values)\n"
TRACEBACK = """\
Traceback (most recent call last):
  File "/srv/app/stats.py", line 2, in mean
    return sum(values) / len(values)
ZeroDivisionError: division by zero"""
GUARD = replace("stats.py", "len(values)", "len(values) if values else 0")


def needs(program):
    return pytest.mark.skipif(not shutil.which(program), reason=f"needs {program}")


def git(*arguments):
    return subprocess.run(["git", *arguments], check=True, capture_output=True, text=True).stdout


@pytest.fixture
def repository(untested):
    git("init", "-q")
    git("config", "user.name", "test")
    git("config", "user.email", "test@example.invalid")
    git("add", ".")
    git("commit", "-qm", "Start")
    return untested


def test_small_talk_is_answered_with_no_index(untested, model):
    model.replies(route("chat"), "Gladly.")
    ran = run("thanks!")
    assert (ran.status, ran.text("message")) == ("answered", "Gladly.")
    assert not (untested / "chroma_db").exists()


def test_a_small_edit_shows_its_diff_in_the_plan_and_one_yes_finishes_it(working, model):
    model.replies(at("plan", replace("calc.py", "(a, b)", "(a, b=0)")), DONE)
    ran = run("Change add in calc.py so that b defaults to 0", "yes")
    assert "+def add(a, b=0):" in ran.questions[0]["diff"]
    assert (ran.status, ran.done["diff"]) == ("passed", ran.questions[0]["diff"])


def test_running_the_migrations_is_a_plan_of_commands(workspace, model):
    write(workspace, {"migrate.sh": "echo migrated >> log.txt\n"})
    model.replies(plan(commands=["sh migrate.sh"]), shell("sh migrate.sh"), DONE)
    ran = run("run the migrations", "yes")
    assert "Run: sh migrate.sh" in ran.questions[0]["summary"]
    assert (ran.status, (workspace / "log.txt").read_text()) == ("unchecked", "migrated\n")


def test_a_failed_command_fails_the_plan_and_is_not_repeated(workspace, model):
    failing = "echo no such table; exit 3"
    model.replies(plan(commands=[failing, "touch later"]), shell(failing), "There is no such table.")
    ran = run("run the migrations")
    assert (ran.status, len(ran.of("tool_call")), (workspace / "later").exists()) == ("failed", 1, False)


@pytest.mark.parametrize("afterwards", ["sh -c 'exit 1'", "rm -rf notes"], ids=["fails", "is refused"])
def test_a_command_beyond_the_plan_does_not_take_back_the_plans_work(workspace, model, afterwards):
    write(workspace, {"notes/mine.txt": "mine"})
    model.replies(plan(commands=["touch made"]), shell("touch made"), shell(afterwards), DONE)
    ran = run("make the file")
    assert (ran.status, ran.result["changed_files"]) == ("unchecked", ["made"])


def test_a_planned_command_that_fails_in_other_words_fails_the_plan(workspace, model):
    model.replies(
        plan(commands=["touch made", "sh build.sh"]), shell("touch made"), shell("sh ./build.sh"), DONE
    )
    assert run("build it").status == "failed"


def test_commit_takes_our_changes_and_leaves_the_users(repository, model):
    write(repository, {"b.py": "y = 'mine'\n", "staged.py": ""})
    git("add", "staged.py")
    model.replies(plan("a.py"), replace("a.py", "1", "2"), DONE, ACCEPT, {"message": "Set x; $(touch it's)"})
    run("set x to 2")
    assert run("/commit", "yes").status == "unchecked"
    assert git("show", "--name-only", "--format=%s").split("\n") == ["Set x; $(touch it's)", "", "a.py", ""]
    assert git("status", "--short") == " M b.py\nA  staged.py\n"
    assert run("/commit").status == "answered"


def test_commit_refuses_a_file_that_holds_the_users_edits_too(repository, model):
    write(repository, {"a.py": "x = 1\nmine = 0\n"})
    model.replies(plan("a.py"), replace("a.py", "1", "2"), DONE, ACCEPT)
    run("set x to 2")
    ran = run("/commit")
    assert ran.status == "failed" and "edits of your own in a.py" in ran.done["summary"]
    assert (git("rev-list", "--count", "HEAD"), (repository / "a.py").read_text()) == (
        "1\n",
        "x = 2\nmine = 0\n",
    )


def test_a_traceback_that_no_test_covers_ends_unchecked_and_chases_no_other_failure(broken, model):
    write(broken, {"stats.py": MEAN, "test_other.py": "def test_other():\n    assert 1 + 1 == 2\n"})
    model.replies(route("debugging"), plan("stats.py"), GUARD, DONE, ACCEPT)
    ran = run(TRACEBACK)
    assert model.prompt("plan").partition("Code:\n")[2].startswith("stats.py:")
    assert "FAILED" not in model.prompt("edit")
    assert ran.status == "unchecked" and "no test shows the fault" in ran.done["summary"]


@pytest.mark.parametrize(("values", "status"), [("[]", "passed"), ("[0]", "unchecked")])
def test_a_new_test_vouches_for_a_traceback_only_if_it_fails_on_the_old_code(working, model, values, status):
    write(working, {"stats.py": MEAN})
    test = f"from stats import mean\n\n\ndef test_mean():\n    assert mean({values}) == 0\n"
    model.replies(route("debugging"), plan("stats.py", "test_stats.py"))
    model.replies(call("write_file", path="test_stats.py", content=test), GUARD, DONE, ACCEPT)
    ran = run(TRACEBACK)
    assert (ran.status, ran.result["changed_files"]) == (status, ["stats.py", "test_stats.py"])


def test_a_change_of_behaviour_may_update_the_listed_tests(working, model):
    model.replies(
        plan("calc.py", tests_to_update=["test_calc.py"]), replace("calc.py", "a + b", "str(a + b)")
    )
    model.replies(replace("test_calc.py", "== 5", '== "5"'), DONE, ACCEPT)
    ran = run("Change add() to return text instead of a number", "yes")
    assert "expectations may change in: test_calc.py" in ran.questions[0]["summary"]
    assert ran.status == "passed"


@needs("tsc")
def test_a_rename_across_25_typescript_files_is_one_step_that_the_type_checker_confirms(workspace, model):
    users = {
        f"use{n}.ts": f'import {{ getUser }} from "./api";\nexport const u{n} = getUser();\n'
        for n in range(25)
    }
    project = {"package.json": "{}", "tsconfig.json": '{"compilerOptions": {"strict": true}}'}
    write(workspace, project | users | {"api.ts": "export function getUser() {\n  return 1;\n}\n"})
    rename = call("rename_symbol", path="api.ts", name="getUser", new_name="fetchUser")
    model.replies(route("refactoring"), at("plan", rename), DONE)
    ran = run("Rename getUser to fetchUser")
    assert (len(ran.of("tool_call")), len(ran.result["changed_files"]), ran.status) == (1, 26, "unchecked")
    assert "getUser" not in (workspace / "use24.ts").read_text()
    assert [check for check in ran.done["checks"] if "tsc" in check and check.endswith("no problems")]


def test_a_rename_may_touch_the_tests_that_use_the_name(working, model):
    rename = call("rename_symbol", path="calc.py", name="add", new_name="plus")
    model.replies(route("refactoring"), at("plan", rename), DONE)
    assert run("Rename add to plus").status == "passed"
    assert "plus(2, 3) == 5" in (working / "test_calc.py").read_text()


def test_in_an_empty_folder_new_files_are_written_with_their_tests(workspace, model):
    files = {"calc.py": FIXED, "test_calc.py": TEST}
    writes = [call("write_file", path=path, content=text) for path, text in files.items()]
    model.replies(plan(*files), *writes, DONE)
    ran = run("Write a calculator that adds")
    assert (ran.status, ran.result["changed_files"]) == ("passed", list(files))


def test_a_follow_up_knows_the_earlier_task_files_and_diff(untested, model):
    model.replies(plan("a.py"), replace("a.py", "1", "2"), DONE, ACCEPT)
    history = run("set x to 2").result["messages"]
    model.replies(plan("b.py"), replace("b.py", "1", "2"), DONE, ACCEPT)
    ran = run([*history, HumanMessage("now the same for y")])
    assert ran.result["changed_files"] == ["b.py"]
    assert all(part in model.prompt("plan", -1) for part in ("set x to 2", "Changed: a.py", "+x = 2"))


@pytest.mark.parametrize("whole", ["yes", "no"])
def test_of_a_slow_suite_the_related_tests_run_first_and_the_rest_is_offered_once(
    working, model, monkeypatch, whole
):
    write(
        working,
        {"test_far.py": "def test_far():\n    assert 1 + 1 == 2\n\n\ndef test_old():\n    assert 0\n"},
    )
    record_duration(working, detect_checks(working)[0], 600)
    model.replies(plan("calc.py"), replace("calc.py", "a + b", "b + a"), DONE, ACCEPT)
    ran = run("Change the order in add()", "yes", whole)
    assert [check["summary"] for check in ran.checks][:2] == ["1 passed (related tests only)"] * 2
    assert ran.done["checks"][0].endswith("2 passed, 1 failed" if whole == "yes" else "(related tests only)")
    assert (ran.status, ran.kinds) == ("passed", ["plan", "command"])
    assert "b + a" in (working / "calc.py").read_text()
    assert {request["keep_alive"] for request in model.requests} == {"45m"}


@pytest.mark.parametrize(
    ("answer", "status", "body"),
    [("keep", "failed", "a * b"), ("restore", "failed", "a - b"), ("use +", "passed", "a + b")],
)
def test_when_the_retries_run_out_the_user_chooses(broken, model, answer, status, body):
    model.replies(plan("calc.py"), replace("calc.py", "a - b", "a * b"), *[DONE] * 4)
    model.replies(replace("calc.py", "a * b", "a + b"), DONE, ACCEPT)
    ran = run("Fix the failing test", "yes", "yes", answer)
    stuck = ran.questions[-1]
    assert (
        stuck["kind"] == "stuck" and "test_add" in stuck["summary"] and "+    return a * b" in stuck["diff"]
    )
    assert (ran.status, (broken / "calc.py").read_text()) == (status, BUGGY.replace("a - b", body))


NODE = {
    "package.json": '{"scripts": {"test": "node --test"}}',
    "calc.js": "function add(a, b) {\n  return a - b;\n}\nmodule.exports = { add };\n",
    "calc.test.js": 'const { add } = require("./calc");\n'
    'require("node:test")("adds", () => require("node:assert").equal(add(2, 3), 5));\n',
}
GO = {
    "go.mod": "module calc\n\ngo 1.19\n",
    "calc.go": "package calc\n\nfunc Add(a, b int) int {\n\treturn a - b\n}\n",
    "calc_test.go": 'package calc\n\nimport "testing"\n\n'
    'func TestAdd(t *testing.T) {\n\tif Add(2, 3) != 5 {\n\t\tt.Fatal("Add(2, 3) is wrong")\n\t}\n}\n',
}


@pytest.mark.parametrize(
    ("files", "path"),
    [
        pytest.param(NODE, "calc.js", marks=needs("npm"), id="node"),
        pytest.param(GO, "calc.go", marks=needs("go"), id="go"),
    ],
)
def test_other_languages_are_fixed_against_their_own_tests(workspace, model, files, path):
    write(workspace, files)
    model.replies(plan(path), replace(path, "a - b", "a + b"), DONE)
    assert run("Fix the failing test").status == "passed"
    assert (workspace / path).read_text() == files[path].replace("a - b", "a + b")
