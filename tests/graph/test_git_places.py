"""Git works in the sandbox from a subfolder, a linked worktree and a submodule, and stays guarded there."""

import shutil
from pathlib import Path

import pytest

from app.core.errors import ToolError
from app.core.scope import Scope, entered
from app.core.settings import Settings
from app.project.shell import judge, run_discarding_writes, scratch
from app.project.workspace import Workspace, undo
from app.tools.shell import run_terminal_command
from app.tools.tool import ToolContext
from tests.support.commands import git, needs_tracer, untraced
from tests.support.files import write
from tests.support.sandboxes import use_sandbox
from tests.support.script import ACCEPT, BUGGY, DONE, TEST, call, plan, replace, run, shell

pytestmark = [
    pytest.mark.slow,
    needs_tracer,
    pytest.mark.skipif(not shutil.which("git"), reason="needs git"),
]
FILES = {"pkg/a.txt": "a\n", "other/b.txt": "b\n", ".husky/pre-push": "true\n", ".gitignore": "*.log\n"}
both_sandboxes = pytest.mark.parametrize("sandbox", ["bubblewrap", "landlock"], indirect=True)


@pytest.fixture(autouse=True)
def identity(monkeypatch):
    for role in ("AUTHOR", "COMMITTER"):
        monkeypatch.setenv(f"GIT_{role}_NAME", "t")
        monkeypatch.setenv(f"GIT_{role}_EMAIL", "t@example.invalid")


@pytest.fixture
def sandbox(request, monkeypatch):
    use_sandbox(getattr(request, "param", "bubblewrap"), monkeypatch)


def commit(top, files):
    write(top, files)
    git(top, "add", ".")
    git(top, "commit", "-qm", "A step")


def add_submodule(top, source, name):
    git(top, "-c", "protocol.file.allow=always", "submodule", "add", str(source), name)
    git(top, "commit", "-qm", "Add a submodule")


@pytest.fixture
def origin(tmp_path):
    """`topic` changes a file in each of two packages."""
    top = tmp_path / "origin"
    git(tmp_path, "init", "-qb", "main", "origin")
    commit(top, FILES)
    git(top, "switch", "-qc", "topic")
    commit(top, {"pkg/a.txt": "topic\n", "other/b.txt": "topic\n"})
    git(top, "switch", "-q", "main")
    return top


def checkout(kind, origin):
    """The top of a work tree of that kind."""
    base, top = origin.parent, origin.parent / "top"
    if kind == "clone":
        git(base, "clone", "origin", "top")
    elif kind == "submodule":
        git(base, "init", "super")
        add_submodule(base / "super", origin, "libs/top")
        return base / "super/libs/top"
    elif kind == "bare":
        git(base, "clone", "--bare", "origin", "bare")
        git(base / "bare", "worktree", "add", str(top), "main")
    else:
        git(origin, "worktree", "add", "-b", "work", str(top))
    return top


def command(root, text):
    scope = Scope(root, run_id="run")
    with entered(scope):
        context = ToolContext(Workspace(root, "run"), scope.settings)
        return run_terminal_command.run(context, {"command": text})


def script(root, text):
    """The line names git, so git's folder is writable for the script too."""
    write(root, {"job.log": text})
    return command(root, "git --version; sh job.log")


def succeed(root, text):
    result = command(root, text)
    assert result.ok and "put back" not in result.text and "error" not in result.text, result.text


def kind_of(line, root):
    return judge(line, root, Settings()).kind


def work_in(folder, monkeypatch):
    monkeypatch.chdir(folder)
    return folder


def git_path(top, name):
    return Path(top, git(top, "rev-parse", "--git-path", name).strip())


@both_sandboxes
@pytest.mark.parametrize("kind", ["clone", "worktree", "bare", "submodule"])
def test_everyday_git_work_succeeds_from_a_subfolder(origin, sandbox, kind):
    top = checkout(kind, origin)
    write(top, {"other/b.txt": "mine\n"})
    succeed(top / "pkg", "git stash && git switch topic && git switch -c fix HEAD~1 && git merge topic")
    assert (git(top, "status", "-s"), (top / "other/b.txt").read_text()) == ("", "topic\n")
    succeed(top / "pkg", "git switch - && git switch -c last HEAD~1 && git stash pop | tail -1")
    succeed(top / "pkg", "echo new > a.txt && git commit -qm New a.txt")
    assert git(top, "status", "-s") == " M other/b.txt\n"


@both_sandboxes
def test_the_config_stays_guarded_while_head_is_missing(origin, sandbox):
    config = (origin / ".git/config").read_text()
    (origin / ".git/HEAD").rename(origin / "head.log")
    script(origin, "cp head.log .git/HEAD; git config user.name other")
    assert (origin / ".git/config").read_text() == config


@both_sandboxes
def test_a_rebase_goes_on_after_a_conflict(origin, sandbox):
    top = checkout("worktree", origin)
    commit(top, {"pkg/a.txt": "ours\n"})
    assert "CONFLICT" in command(top / "pkg", "git rebase topic").text
    write(top, {"pkg/a.txt": "both\n"})
    assert kind_of("git rebase --continue", top) == "ask"
    succeed(top / "pkg", "git add a.txt && git rebase --continue")
    assert (git(top, "status", "-sb"), (top / "other/b.txt").read_text()) == ("## work\n", "topic\n")
    assert Workspace(top / "pkg", "run").git_work()[-1].startswith("Rebased work, now at ")


def test_nobody_is_asked_about_a_line_that_will_be_refused(origin, sandbox):
    context = ToolContext(Workspace(origin / "pkg", "run"), Settings())
    with pytest.raises(ToolError, match="call of its own"):
        run_terminal_command.preview(context, {"command": "git rebase topic && pytest"})
    assert (
        "`git rebase` rewrites"
        in run_terminal_command.preview(context, {"command": "git rebase topic"}).warning
    )


def test_undo_of_a_merge_says_that_its_commits_stay(origin, sandbox):
    succeed(origin / "pkg", "git merge topic")
    assert "the commits stay" in undo(origin / "pkg").advice


@both_sandboxes
def test_only_git_writes_outside_a_subfolder_and_it_is_never_left_half_done(origin, sandbox):
    for line in ("git switch topic && touch ../other/c", "git rebase -x 'touch ../other/c' topic"):
        with pytest.raises(ToolError, match="call of its own"):
            command(origin / "pkg", line)
    write(origin, {"pkg/job.log": "git switch topic"})
    for line in ("sh job.log", "git status; touch ../other/c", "git diff --output=../other/c"):
        assert not command(origin / "pkg", line).ok
    assert git(origin, "status", "-sb") == "## main\n"


@both_sandboxes
def test_a_worktree_in_the_workspace_can_be_added_and_removed(origin, sandbox):
    succeed(origin, "git worktree add inner topic")
    succeed(origin, "git worktree remove inner")
    assert (len(git(origin, "worktree", "list").splitlines()), (origin / "inner").exists()) == (1, False)


@both_sandboxes
def test_a_worktree_inside_its_bare_repository_cannot_change_its_neighbour(origin, sandbox):
    bare = checkout("bare", origin).with_name("bare")
    git(bare, "worktree", "add", "one", "topic")
    git(bare, "worktree", "add", "-b", "two", "two")
    script(bare / "one", "echo x > ../two/pkg/a.txt; echo x > pkg/a.txt; git commit -qam New")
    assert (git(bare / "two", "status", "-s"), git(bare, "show", "topic:pkg/a.txt")) == ("", "x\n")


def test_undo_covers_what_git_changed_outside_the_subfolder(origin, sandbox):
    write(origin, {"other/b.txt": "mine\n"})
    succeed(origin / "pkg", "git reset --hard")
    assert undo(origin / "pkg").files == ["../other/b.txt"]
    assert (origin / "other/b.txt").read_text() == "mine\n"


def test_a_failed_run_in_a_subfolder_keeps_the_whole_of_its_checkout(origin, model, monkeypatch):
    work_in(origin / "pkg", monkeypatch)
    giving_up = call("conclude", outcome="cannot", reason="It is too hard.")
    model.replies(plan("a.txt"), shell("git switch topic"), replace("a.txt", "topic", "new"), giving_up)
    assert run("Switch to topic and reword a.txt").status == "failed"
    assert git(origin, "status", "-sb") == "## topic\n"


@both_sandboxes
def test_branches_may_be_tracked_renamed_and_deleted(origin, sandbox):
    top = checkout("clone", origin)
    succeed(top, "git switch -c x origin/topic && git branch -m y")
    assert git(top, "rev-parse", "--abbrev-ref", "y@{upstream}") == "origin/topic\n"
    succeed(top, "git switch main && git branch -d y")
    assert '"y"' not in (top / ".git/config").read_text()


@pytest.mark.parametrize("is_traced", [True, False])
def test_a_hook_cannot_use_a_switch_to_change_the_config(origin, sandbox, monkeypatch, is_traced):
    if not is_traced:
        untraced(monkeypatch)
    write(origin, {".git/hooks/post-checkout": "#!/bin/sh\ngit config core.pager changed\n"})
    (origin / ".git/hooks/post-checkout").chmod(0o755)
    assert "were put back" in command(origin / "pkg", "git switch topic").text
    assert "changed" not in (origin / ".git/config").read_text()


@both_sandboxes
@pytest.mark.parametrize("kind", ["bare", "submodule"])
def test_hooks_config_and_pointers_stay_as_they_are(origin, sandbox, kind):
    top = checkout(kind, origin)
    add_submodule(top, origin, "deep/inner")
    names = ("hooks/pre-commit", "config", "config.worktree", "commondir", "gitdir")
    files = [git_path(place, name) for place in (top, top / "deep/inner") for name in names]
    files += [top / ".git", top / "deep/inner/.git"]
    before = [file.exists() and file.read_text() for file in files]
    script(top, "\n".join(f"echo x >> {file}" for file in files))
    assert [file.exists() and file.read_text() for file in files] == before


@both_sandboxes
def test_a_switch_does_not_change_the_hooks_outside_the_workspace(origin, sandbox):
    git(origin, "config", "core.hooksPath", ".husky/_")
    git(origin, "switch", "-qc", "hooked")
    commit(origin, {".husky/pre-push": "other\n"})
    git(origin, "switch", "-q", "main")
    assert command(origin / "pkg", "git switch hooked").blocked
    assert git(origin, "status", "-sb") == "## main\n"
    succeed(origin / "pkg", "git switch topic")
    command(origin / "pkg", "git switch main && git restore --source hooked ../.husky")
    assert (origin / ".husky/pre-push").read_text() == "true\n"


@pytest.mark.parametrize("pointer", ["origin/.git", "origin/.git/worktrees/top", "workspace/made"])
def test_a_git_file_does_not_make_another_repository_writable(origin, sandbox, pointer):
    checkout("worktree", origin)
    root = origin.parent / "workspace"
    made = {"made/HEAD": "ref: refs/heads/main", "made/gitdir": f"{root}/.git"}
    write(root, made | {"made/commondir": f"{origin}/.git", ".git": f"gitdir: {origin.parent / pointer}"})
    assert not command(root, "git branch stray").ok
    assert git(origin, "branch", "--list", "stray") == ""


@pytest.mark.parametrize(
    ("kind", "sandbox"), [("bare", "landlock"), ("clone", "bubblewrap")], indirect=["sandbox"]
)
@pytest.mark.parametrize("is_traced", [True, False])
def test_history_outside_the_workspace_survives_a_script(origin, sandbox, monkeypatch, kind, is_traced):
    if not is_traced:
        untraced(monkeypatch)
    top = checkout(kind, origin)
    before = git(top, "log", "--all", "--stat")
    lost = " ".join(str(git_path(top, name)) for name in ("objects", "index", "HEAD"))
    assert "history, which was put back" in script(top / "pkg", f"rm -rf {lost}").text
    assert (git(top, "log", "--all", "--stat"), git(top, "status", "-s")) == (before, "")


def test_a_stash_that_a_script_pops_stays_popped(origin, sandbox):
    write(origin, {"pkg/a.txt": "stashed\n", "new.txt": "new\n"})
    git(origin, "stash", "-u")
    assert "put back" not in script(origin, "git stash pop").text
    assert (git(origin, "stash", "list"), (origin / "new.txt").read_text()) == ("", "new\n")


@pytest.mark.parametrize("kind", ["bare", "submodule"])
@pytest.mark.parametrize("has_overlay", [True, False])
def test_a_command_before_approval_sees_git_and_changes_nothing(
    origin, sandbox, monkeypatch, kind, has_overlay
):
    if not has_overlay:
        monkeypatch.setattr(scratch, "can_overlay", lambda *_: False)
    top = checkout(kind, origin)
    line = "echo x > a.txt; touch b.log; git status -s; git log --format=%s; git commit -qam New 2> /dev/null"
    ran = run_discarding_writes(line, top / "pkg", Settings(), timeout=20)
    assert ran.output == " M a.txt\nA step\n"
    assert (git(top, "status", "-s"), git(top, "log", "--format=%s")) == ("", "A step\n")


def test_looking_at_git_asks_only_if_it_would_show_files_outside_or_run_a_program(origin):
    top = checkout("submodule", origin)
    reads = ("git status", "git log --oneline", "git diff", "git show HEAD -- a.txt")
    assert {kind_of(line, top / "pkg") for line in reads} == {"read_only"}
    write(top, {"other/b.txt": "mine\n"})
    assert {kind_of(line, top / "pkg") for line in ("git diff", "git show HEAD:other/b.txt")} == {"ask"}
    assert kind_of("git status", top.parents[1]) == "read_only"
    git(top, "config", "core.fsmonitor", "program")
    assert kind_of("git status", top.parents[1]) == "ask"


def edit_and_commit(model, path):
    model.replies(plan(path), replace(path, "a", "new"), DONE)
    run("Reword it")
    model.replies({"message": "Reword it"})
    return run("/commit").done


@pytest.mark.parametrize(
    ("kind", "folder", "path"), [("worktree", ".", "pkg/a.txt"), ("clone", "pkg", "a.txt")]
)
def test_commit_works_in_a_linked_worktree_and_in_a_subfolder(origin, model, monkeypatch, kind, folder, path):
    top = checkout(kind, origin)
    work_in(top / folder, monkeypatch)
    done = edit_and_commit(model, path)
    assert (done["summary"], done["not_checked"]) == (
        git(top, "log", "-1", "--format=Committed %h: %s.").strip(),
        [],
    )
    assert git(top, "show", "HEAD:pkg/a.txt") == "new\n"


def test_commit_takes_a_change_inside_a_submodule_and_records_it_in_the_parent(origin, model, monkeypatch):
    top = checkout("submodule", origin)
    parent = work_in(top.parents[1], monkeypatch)
    assert edit_and_commit(model, "libs/top/pkg/a.txt")["summary"].startswith("In libs/top: Committed ")
    assert (git(top, "show", "HEAD:pkg/a.txt"), git(parent, "status", "-s")) == ("new\n", "")


def test_a_review_reads_the_changes_inside_a_submodule(origin, model, monkeypatch):
    top = checkout("submodule", origin)
    work_in(top.parents[1], monkeypatch)
    commit(top, {"calc.py": BUGGY})
    write(top, {"pkg/a.txt": "reworded\n"})
    model.replies(
        {"findings": [{"path": "libs/top/calc.py", "line": 3, "severity": "high", "problem": "No."}]}
    )
    assert [each["path"] for each in run("/review").done["findings"]] == ["libs/top/calc.py"]
    assert "reworded" in model.prompt("findings")


def test_a_run_that_only_did_git_work_says_what_it_did(origin, model, monkeypatch):
    write(work_in(origin, monkeypatch), {"pkg/a.txt": "mine\n"})
    line = "git switch -c fix && git commit -qam 'Fix the total'"
    model.replies(plan(commands=[line]), shell(line), "I pushed it.")
    summary = run("Commit this on a new branch").done["summary"]
    commit_id = git(origin, "rev-parse", "--short", "fix").strip()
    assert summary == f"Created the branch fix. Committed {commit_id}: Fix the total."


def test_a_failed_run_keeps_what_it_committed_inside_a_submodule(origin, model, monkeypatch):
    top = checkout("submodule", origin)
    work_in(top.parents[1], monkeypatch)
    path, giving_up = "libs/top/pkg/a.txt", call("conclude", outcome="cannot", reason="There is no remote.")
    model.replies(plan(path), replace(path, "a", "new"), shell("git -C libs/top commit -qam New"), giving_up)
    assert run("Reword it, commit and push").status == "failed"
    assert (git(top, "status", "-s"), (top / "pkg/a.txt").read_text()) == ("", "new\n")


def test_from_a_package_in_a_linked_worktree_a_run_branches_fixes_tests_and_commits(
    origin, model, monkeypatch
):
    commit(origin, {"pkg/calc.py": BUGGY, "pkg/test_calc.py": TEST, ".gitignore": "__pycache__\n"})
    top = checkout("worktree", origin)
    work_in(top / "pkg", monkeypatch)
    branch, save = "git switch -c fix", "git add calc.py && git commit -m 'Fix add'"
    model.usual["review"] = ACCEPT
    model.replies(plan("calc.py", commands=[branch, save]), shell("git status"), shell(branch))
    model.replies(replace("calc.py", "a - b", "a + b"), shell(save), DONE)
    ran = run("Fix add on a new branch, and commit")
    assert (ran.status, ran.of("approval"), ran.done["proved_by"]) == (
        "passed",
        [],
        ["test_calc.py::test_add"],
    )
    assert "Created the branch fix. Committed " in ran.done["summary"]
    assert (git(top, "status", "-sb"), git(top, "log", "-1", "--format=%s")) == ("## fix\n", "Fix add\n")
