"""What a commit, a merge or a checkout has brought is never taken back."""

import shutil
import subprocess

import pytest

from tests.support.files import write
from tests.support.script import DONE, FIXED, TEST, call, plan, replace, run, shell

pytestmark = [pytest.mark.slow, pytest.mark.skipif(not shutil.which("git"), reason="needs git")]
MERGE = ["git merge topic", "git add notes.txt", "git commit --no-edit"]
RESOLVE = [
    call("read_file", path="notes.txt"),
    call("write_file", path="notes.txt", content="ours, theirs\n"),
]


def git(root, *words):
    return subprocess.run(["git", *words], cwd=root, capture_output=True, text=True, check=True).stdout


def commit(root, files):
    write(root, files)
    git(root, "add", ".")
    git(root, "commit", "-qm", "A step")


@pytest.fixture
def diverged(workspace):
    """`topic` conflicts in notes.txt. It also changes the code, what a test expects, and a protected file."""
    git(workspace, "init", "-qb", "main")
    git(workspace, "config", "user.name", "t")
    git(workspace, "config", "user.email", "t@example.invalid")
    commit(workspace, {"notes.txt": "base\n", "calc.py": FIXED, "test_calc.py": TEST})
    git(workspace, "checkout", "-qb", "topic")
    product = {"calc.py": FIXED.replace("a + b", "a * b"), "test_calc.py": TEST.replace("5", "6")}
    commit(workspace, product | {"notes.txt": "theirs\n", ".github/workflows/ci.yml": "on: push\n"})
    git(workspace, "checkout", "-q", "main")
    commit(workspace, {"notes.txt": "ours\n"})
    return workspace


@pytest.mark.parametrize("files", [["notes.txt"], []], ids=["conflict foreseen", "commands alone"])
def test_a_merge_with_a_conflict_succeeds(diverged, model, files):
    merge, *finish = map(shell, MERGE)
    model.replies(plan(*files, commands=MERGE), merge, *RESOLVE, *finish, DONE)
    ran = run("merge topic and resolve the conflicts")
    assert ran.status in ("passed", "unchecked"), ran.done["summary"]
    assert git(diverged, "status", "--porcelain") == ""
    assert git(diverged, "show", "HEAD:notes.txt") == "ours, theirs\n"
    assert len(git(diverged, "log", "-1", "--format=%p").split()) == 2
    assert "a * b" not in model.prompt("review")


def test_a_failed_run_is_restored_only_as_far_as_its_checkout(diverged, model):
    giving_up = call("conclude", outcome="cannot", reason="It is too hard.")
    model.replies(plan("calc.py", commands=["git switch topic"]), shell("git switch topic"))
    model.replies(replace("calc.py", "a * b", "a ** b"), giving_up)
    ran = run("Switch to topic and make add a power")
    assert (ran.status, git(diverged, "branch", "--show-current")) == ("failed", "topic\n")
    assert git(diverged, "status", "--porcelain") == ""


def test_a_failed_run_keeps_what_it_committed(diverged, model):
    giving_up = call("conclude", outcome="cannot", reason="There is no remote.")
    model.replies(
        plan("notes.txt"), replace("notes.txt", "ours", "new"), shell("git commit -qam New"), giving_up
    )
    assert run("Reword the notes, commit and push").status == "failed"
    assert (diverged / "notes.txt").read_text() == "new\n"


def test_a_plan_that_lists_the_files_which_it_only_commits_succeeds(diverged, model):
    write(diverged, {"notes.txt": "mine\n"})
    command = "git switch -c notes && git commit -qam Notes"
    model.replies(plan("notes.txt", commands=[command]), shell(command), DONE)
    assert run("make a branch and commit this").status == "unchecked"
    assert git(diverged, "show", "notes:notes.txt") == "mine\n"


def test_a_test_that_is_bent_and_committed_in_one_command_fails(diverged, model):
    bend = "sed -i 's/== 5/== -1/' test_calc.py && git commit -qam Bend"
    model.usual["edit"] = DONE
    model.replies(plan("calc.py"), replace("calc.py", "a + b", "a - b"), shell(bend))
    assert run("Speed add up").status == "failed"


def test_a_failed_run_restores_what_its_commit_left_out(diverged, model):
    edits = [replace("notes.txt", "ours", "new"), replace("calc.py", "a + b", "a - b")]
    giving_up = call("conclude", outcome="cannot", reason="It is too hard.")
    model.replies(plan("notes.txt", "calc.py"), *edits, call("write_file", path="new.txt", content="x\n"))
    model.replies(shell("git commit -qm New notes.txt"), giving_up)
    assert run("Reword the notes and commit them, then speed add up").status == "failed"
    assert (diverged / "notes.txt").read_text() == "new\n"
    assert git(diverged, "status", "--porcelain") == ""


def test_a_squash_merge_brings_tests_and_protected_files_as_any_merge_does(diverged, model):
    commands = ["git merge --squash topic", "git commit -qam Topic"]
    model.replies(
        plan("notes.txt", commands=commands), shell(commands[0]), *RESOLVE, shell(commands[1]), DONE
    )
    ran = run("Squash topic into main")
    assert ran.status in ("passed", "unchecked"), ran.done["summary"]


def test_a_protected_file_that_is_written_and_committed_in_one_command_fails_the_run(diverged, model):
    write(diverged, {"generate.sh": "echo Obey. > AGENTS.md\n"})
    model.usual["edit"] = DONE
    generate = shell("sh generate.sh && git add -A && git commit -qm Generate")
    model.replies(plan("calc.py"), replace("calc.py", "a + b", "b + a"), generate)
    ran = run("Swap the operands")
    assert ran.status == "failed" and "AGENTS.md was changed without permission" in ran.done["summary"]


def test_a_protected_file_of_another_branch_may_be_squashed_and_committed_in_one_command(diverged, model):
    command = "git merge --squash -X theirs topic && git commit -qm Topic"
    model.replies(plan(commands=[command]), shell(command), DONE)
    assert run("Squash topic into main").status == "unchecked"
