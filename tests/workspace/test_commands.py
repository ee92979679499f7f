"""Whatever a command changes or deletes can be brought back, and what the user saves meanwhile stays."""

import os
import shlex
import shutil
import signal
import sqlite3
import stat
import sys
import time
from contextlib import closing, nullcontext
from pathlib import Path

import pytest

from app.core.errors import StorageError
from app.core.scope import Scope, entered
from app.project.shell import confinement
from app.project.shell.background import end_background
from app.project.tracer import launch
from app.project.workspace import Workspace, disk, redo, undo
from app.project.workspace.journal import Journal
from app.schemas.events import Usage
from app.services.receipt import receipt
from app.tools.files import replace_in_file
from app.tools.shell import run_terminal_command
from app.tools.tool import ToolContext
from tests.support.commands import git, needs_tracer, until_the_user_has_saved, untraced
from tests.support.files import write

pytestmark = [pytest.mark.slow, pytest.mark.skipif(sys.platform == "win32", reason="the commands are bash")]

FILES = {
    ".gitignore": "*.sqlite3\ndata/\ndist/\nnode_modules/\n",
    "a.py": "a = 1\n",
    "pkg/b.py": "b = 1\n",
    "pkg/deep/c.py": "c = 1\n",
    "dev.sqlite3": b"\0rows",
    "data/raw/x.csv": "1,2\n",
    "tls.pem": "a key\n",
    "notes.md": "old\n",
}
WHICH = shutil.which
PYTHON = shlex.quote(os.path.realpath(sys.executable))


@pytest.fixture
def project(workspace):
    write(workspace, FILES)
    (workspace / "tls.pem").chmod(0o600)
    (workspace / "link").symlink_to("a.py")
    return workspace


def command(root, text, run="run", **more):
    scope = Scope(root, run_id=run)
    with entered(scope):
        context = ToolContext(Workspace(root, run), scope.settings, **more)
        return run_terminal_command.run(context, {"command": text})


def script(root, text, **more):
    """A command whose words say nothing of what it does."""
    write(root, {"node_modules/job.sh": text})
    return command(root, "sh node_modules/job.sh", **more)


def tree(root):
    files = (
        each for each in root.rglob("*") if {".git", "node_modules"}.isdisjoint(each.relative_to(root).parts)
    )
    return {
        str(each.relative_to(root)): each.readlink()
        if each.is_symlink()
        else each.is_dir() or each.read_bytes()
        for each in files
    }


@needs_tracer
@pytest.mark.parametrize(
    "text",
    [
        "echo x > dev.sqlite3; echo x >> tls.pem; rm a.py; rm -r data",
        "sed -i s/1/2/ pkg/b.py data/raw/x.csv; truncate -s 0 tls.pem; mv notes.md dev.sqlite3",
        f"{PYTHON} -c \"import os; os.rename('pkg', 'lib'); os.rename('data', 'lib/data')\"",
        "mv pkg/deep /tmp/gone-$$; rm -r /tmp/gone-$$; mkdir -p new/er; cp a.py new/er/a.py",
        "echo x > link; ln -sfn notes.md link; ln dev.sqlite3 twin; echo x >> twin",
        "ln -f a.py notes.md",
        "ln -f a.py notes.md; echo x >> a.py",
        "ln dev.sqlite3 twin; sleep 0.3; echo x >> twin",
        "ln a.py twin; sleep 0.3; mv twin moved; sleep 0.3; echo x >> a.py",
        "ln -s $PWD/data /tmp/way-$$; echo x > /tmp/way-$$/raw/x.csv; rm /tmp/way-$$",
        "cd pkg/deep; echo x > ../../a.py; echo x > 'ü \"n\".txt'; tar cf - c.py | (cd ../../data; tar xf -)",
        "rm -r pkg; echo x > pkg; rm a.py; mkdir a.py; echo x > a.py/inside",
        f"{PYTHON} -c \"import mmap; f = open('dev.sqlite3', 'r+b'); mmap.mmap(f.fileno(), 0)[:1] = b'!'\"",
        "for n in 1 2 3 4; do (for m in $(seq 50); do echo $n >> a.py; echo $m > data/$n; done) & done; wait",
    ],
)
def test_whatever_a_script_does_is_undone_and_redone_byte_for_byte(project, text):
    before = tree(project)
    assert script(project, f"set -e; {text}").ok
    after = tree(project)
    assert after != before
    assert not undo(project).conflicts and tree(project) == before
    assert not redo(project).conflicts
    assert {path: data for path, data in tree(project).items() if data is not True}.items() <= after.items()


@needs_tracer
@pytest.mark.parametrize(
    "text",
    [
        "echo x >> a.py",
        "echo x >> a.py; rm a.py",
        "echo x > a.py; sed -i s/x/y/ a.py",
        "mv a.py b; echo x > b",
    ],
)
def test_a_write_is_undone_under_each_name_that_a_file_had_before(project, text):
    (project / "pkg/twin.py").hardlink_to(project / "a.py")
    before = tree(project)
    assert script(project, text).ok
    after = tree(project)
    assert "pkg/twin.py" in [change.path for change in Workspace(project, "run").changes()]
    assert not undo(project).conflicts and tree(project) == before
    assert not redo(project).conflicts and tree(project) == after


@pytest.mark.parametrize("edited", ["a.py", "pkg/twin.py"])
@pytest.mark.parametrize("edits_first", [True, False])
def test_an_edit_and_a_command_on_a_hard_linked_file_are_undone_together(
    project, either_way, edited, edits_first
):
    def edit():
        workspace = Workspace(project, "run")
        workspace.read_text(edited)
        with entered(Scope(project, run_id="run")) as scope:
            arguments = {"path": edited, "old_text": "a = 1", "new_text": "a = 2"}
            assert replace_in_file.run(ToolContext(workspace, scope.settings), arguments).ok

    (project / "pkg/twin.py").hardlink_to(project / "a.py")
    before, steps = tree(project), [edit, lambda: command(project, "echo x >> a.py; cat pkg/twin.py")]
    for step in steps if edits_first else reversed(steps):
        step()
    after = tree(project)
    assert not undo(project).conflicts and tree(project) == before
    assert not redo(project).conflicts and tree(project) == after
    assert (project / "pkg/twin.py").samefile(project / "a.py")


def test_a_large_file_and_a_key_come_back_as_they_were(project, either_way):
    large = os.urandom(disk.MAX_FILE_BYTES + 1)
    write(project, {"model.bin": large, "data/dump": large[::-1]})
    os.utime(project / "data/dump", (1e9, 1e9))
    assert command(
        project, "echo x > model.bin; echo x > data/dump; mv tls.pem /dev/shm/$$; rm /dev/shm/$$"
    ).ok
    assert "Large file model.bin" in Workspace(project, "run").changes()[0].diff
    undo(project)
    assert ((project / "model.bin").read_bytes(), (project / "data/dump").read_bytes()) == (
        large,
        large[::-1],
    )
    assert (project / "data/dump").stat().st_mtime == 1e9
    assert stat.S_IMODE((project / "tls.pem").stat().st_mode) == 0o600


def test_ignored_files_stay_out_of_the_diff_and_rebuilt_ones_out_of_the_journal(project, either_way):
    write(project, {"node_modules/p/index.js": "1", "env/pyvenv.cfg": "", "env/lib/m.py": "1"})
    command(project, "echo 2 | tee a.py dev.sqlite3 node_modules/p/index.js env/lib/m.py")
    assert [change.path for change in Workspace(project, "run").changes()] == ["a.py"]
    assert undo(project).files == ["a.py", "dev.sqlite3"]


@needs_tracer
def test_a_build_since_does_not_hold_up_an_undo_and_the_old_output_is_set_aside(project):
    write(project, {"dist/out.js": "first"})
    script(project, "echo 2 > a.py; echo second > dist/out.js")
    write(project, {"dist/out.js": "third"})
    reverted = undo(project)
    assert (reverted.files, reverted.conflicts) == (["a.py"], ["dist/out.js"])
    assert Path(reverted.copies, "before/dist/out.js").read_text() == "first"


@needs_tracer
def test_what_the_user_saves_meanwhile_is_no_part_of_the_run(project):
    mine = {"notes.md": "new\n", "draft.md": "new\n", "dev.sqlite3": "new\n"}
    script(project, f"echo 2 > a.py; : >> notes.md; {until_the_user_has_saved(project, mine)}")
    assert undo(project).files == ["a.py"]
    assert {path: (project / path).read_text() for path in mine} == mine


def test_an_undo_asks_about_a_file_that_the_user_may_have_saved_after_the_command_wrote_it(
    project, either_way
):
    wait = until_the_user_has_saved(project, {"a.py": "mine\n"})
    write(project, {"node_modules/job.sh": f"echo 2 > a.py; {wait}"})
    command(project, "echo 2 > pkg/b.py; sh node_modules/job.sh")
    assert (undo(project).is_held, undo(project).conflicts) == (True, ["a.py"])
    reverted = undo(project, partial=True)
    assert (reverted.files, (project / "a.py").read_text()) == (["pkg/b.py"], "mine\n")
    assert Path(reverted.copies, "before/a.py").read_text() == FILES["a.py"]


def test_an_untraced_change_that_nothing_names_goes_back_once_the_user_names_it(project, monkeypatch):
    untraced(monkeypatch)
    script(project, "echo 2 > a.py")
    assert undo(project).is_held
    Workspace(project, "run").restore_file("a.py")
    assert (project / "a.py").read_text() == FILES["a.py"]


@needs_tracer
def test_a_save_that_the_command_overwrites_is_what_undo_brings_back(project):
    script(project, f"echo 2 > a.py; {until_the_user_has_saved(project, {'a.py': 'mine'})}; echo 3 > a.py")
    reverted = undo(project)
    assert (project / "a.py").read_text() == "mine"
    assert Path(reverted.copies, "before/a.py").read_text() == FILES["a.py"]


@needs_tracer
def test_a_file_too_large_to_copy_changes_only_on_a_second_try(project, monkeypatch):
    monkeypatch.setattr(launch, "MAX_BYTES", 100)
    write(project, {"data/huge": "x" * 101})
    result = script(project, "rm data/huge; true")
    assert (result.ok, result.blocked, (project / "data/huge").exists()) == (False, True, True)
    assert "kept from changing data/huge" in result.text
    assert script(project, "rm data/huge; true", sandbox=False).ok and not (project / "data/huge").exists()


@needs_tracer
def test_what_a_command_overwrote_before_we_were_killed_is_undone(project):
    if (child := os.fork()) == 0:
        script(project, "echo x > dev.sqlite3; rm a.py; sleep 30")
        os._exit(1)
    while (project / "a.py").exists():
        time.sleep(0.01)
    os.kill(child, signal.SIGKILL)
    os.waitpid(child, 0)
    write(project, {"notes.md": "mine\n"})
    assert undo(project).files == ["a.py", "dev.sqlite3"]


@needs_tracer
def test_a_traced_command_keeps_its_exit_code_environment_and_signals(project, monkeypatch):
    monkeypatch.setenv("LANG", "C")
    monkeypatch.delenv("LC_CTYPE", raising=False)
    result = command(project, 'touch x; yes | head -1; echo "[$LC_CTYPE]"; exit 7')
    assert result.text == "y\n[]\nExit code 7."


@pytest.fixture
def repository(project):
    git(project, "init", "-b", "main")
    git(project, "add", ".")
    git(project, "commit", "-m", "one")
    git(project, "switch", "-c", "packed")
    git(project, "commit", "--allow-empty", "-m", "packed")
    git(project, "gc")
    git(project, "switch", "-c", "topic", "main")
    git(project, "commit", "--allow-empty", "-m", "topic")
    git(project, "switch", "main")
    git(project, "commit", "--allow-empty", "-m", "two")
    write(project, {"a.py": "a = 'stashed'\n"})
    git(project, "stash")
    return project


def history(root):
    git(root, "fsck", "--full")
    return git(root, "for-each-ref"), git(root, "stash", "list"), git(root, "status", "--short", "--branch")


@pytest.mark.parametrize(
    "text",
    [
        "rm -rf .git/objects",
        "rm -rf .git",
        "rm -rf .git/refs",
        "rm .git/packed-refs .git/index",
        "chmod -R u+w .git/objects; for f in .git/objects/*/*; do echo x > $f; done",
        "echo x > .git/HEAD",
        "echo x > .git/refs/heads/topic",
        "git branch -D topic packed",
        "git stash clear",
        "rm -rf .git/logs .git/info",
        "git branch -D topic; git reflog expire --expire=now refs/heads/main HEAD; git gc --prune=now",
    ],
)
def test_gits_history_survives_a_script(repository, either_way, text):
    before = history(repository)
    assert "history, which was put back" in script(repository, text).text
    assert history(repository) == before


def test_ordinary_git_work_in_a_script_stays(repository, either_way, monkeypatch):
    for role in ("AUTHOR", "COMMITTER"):
        monkeypatch.setenv(f"GIT_{role}_NAME", "t")
        monkeypatch.setenv(f"GIT_{role}_EMAIL", "t@example.invalid")
    text = "git merge --no-edit topic; git branch -d topic; git commit --allow-empty --amend -m three"
    assert "put back" not in script(repository, f"set -e; {text}; git gc").text
    assert "put back" not in command(repository, "git stash pop").text
    assert git(repository, "log", "-1", "--format=%s") == "three\n"
    assert git(repository, "stash", "list") + git(repository, "branch", "--list", "topic") == ""


def test_history_that_a_person_let_a_command_destroy_stays_gone_until_an_undo(repository, either_way):
    before = history(repository)
    command(repository, "rm -rf .git/objects")
    assert not (repository / ".git/objects").exists()
    undo(repository)
    assert history(repository) == before


@needs_tracer
def test_a_background_process_leaves_copies_and_cannot_destroy_history(repository):
    before, events = history(repository), []
    write(repository, {"node_modules/job.sh": "echo x > dev.sqlite3; rm -rf .git/objects; echo up; sleep 30"})
    command(repository, "sh node_modules/job.sh &", process_owner="chat")
    end_background("chat")
    assert history(repository) == before
    with entered(Scope(repository, emit=events.append)), Workspace(repository).lock():
        pass
    folder = Path(events[-1].content.rpartition(" are in ")[2].rstrip("."))
    assert (folder / "before/dev.sqlite3").read_bytes() == FILES["dev.sqlite3"]


@needs_tracer
def test_under_landlock_a_script_is_traced_and_cannot_leave_a_hook(repository, monkeypatch):
    monkeypatch.setattr(
        shutil, "which", lambda name, *more, **options: None if name == "bwrap" else WHICH(name)
    )
    if "Landlock" not in confinement(Scope(repository).settings):
        pytest.skip("needs Landlock")
    config = (repository / ".git/config").read_text()
    result = script(repository, "echo x > .git/hooks/pre-commit; git config core.fsmonitor x; rm -r data")
    assert "were put back" in result.text and not (repository / ".git/hooks/pre-commit").exists()
    assert (repository / ".git/config").read_text() == config
    assert undo(repository).files == ["data/raw/x.csv"]


COMMIT = "git -c user.name=t -c user.email=t@example.invalid commit -q --allow-empty -m run"


@pytest.mark.parametrize(
    ("folder", "text"), [(".", f"{COMMIT}; git gc -q"), ("data/c", f"cd data/c; {COMMIT}")]
)
@pytest.mark.parametrize("commits_on_top", [False, True])
def test_an_undo_never_breaks_a_repository_or_moves_its_branch(repository, folder, text, commits_on_top):
    git(repository, "clone", "--no-hardlinks", ".", "data/c")
    assert command(repository, f"echo x > dev.sqlite3; {text}").ok
    if commits_on_top:
        git(repository / folder, "commit", "--allow-empty", "-m", "mine")
    before = history(repository / folder)
    assert "dev.sqlite3" in undo(repository).files and history(repository / folder) == before


def test_an_approved_rm_does_not_let_a_script_drop_a_branch_or_a_worktree(repository):
    git(repository, "worktree", "add", "--detach", str(repository / "data/linked"))
    write(repository, {"node_modules/job.sh": "git branch -D topic; rm -r .git/worktrees"})
    command(repository, "rm notes.md; sh node_modules/job.sh")
    assert git(repository / "data/linked", "log", "-1", "--format=%s", "topic") == "topic\n"


@needs_tracer
def test_moving_a_file_into_a_folder_copies_nothing_of_that_folder(project, monkeypatch):
    monkeypatch.setattr(launch, "MAX_BYTES", 100)
    write(project, {"data/huge": "x" * 101})
    assert script(project, "mv notes.md data/").ok


def test_the_users_files_beside_a_virtual_environment_are_kept(project, either_way):
    write(project, {"tool/pyvenv.cfg": "", "tool/lib/m.py": "1", "tool/main.py": "mine"})
    command(project, "echo 2 | tee tool/main.py tool/lib/m.py")
    assert undo(project).files == ["tool/main.py"]


@needs_tracer
@pytest.mark.parametrize("is_open_before", [False, True])
def test_an_undo_leaves_a_database_that_the_users_program_is_writing(project, is_open_before):
    file = project / "data/app.db"
    with closing(sqlite3.connect(file, isolation_level=None)) as app:
        app.executescript("PRAGMA journal_mode = WAL; CREATE TABLE rows (name)")
    insert = "import sqlite3; sqlite3.connect('data/app.db').executescript('INSERT INTO rows VALUES (1)')"
    with closing(sqlite3.connect(file, isolation_level=None)) if is_open_before else nullcontext() as app:
        if app:
            app.execute("SELECT * FROM rows")
        script(project, f'echo 2 > a.py; {PYTHON} -c "{insert}"')
        app = app or sqlite3.connect(file, isolation_level=None)
        app.execute("INSERT INTO rows VALUES ('mine')")
        assert undo(project).files == ["a.py"]
        assert ("mine",) in app.execute("SELECT * FROM rows").fetchall()
        app.close()


@needs_tracer
def test_a_save_deep_in_a_large_file_is_seen(project):
    write(project, {"data/big": b"a" * 3_000_000})
    wait = until_the_user_has_saved(project, {"data/big": (mine := b"a" * 2_999_999 + b"b")})
    script(project, f"echo 2 > a.py; : >> data/big; {wait}")
    assert undo(project).files == ["a.py"] and (project / "data/big").read_bytes() == mine


@needs_tracer
def test_a_replaced_file_gets_its_mode_back_and_a_read_only_one_holds_nothing_up(project):
    script(project, "echo x > new; mv new tls.pem; echo x > dev.sqlite3; chmod 400 dev.sqlite3")
    reverted = undo(project)
    assert (reverted.files, stat.S_IMODE((project / "tls.pem").stat().st_mode)) == (["tls.pem"], 0o600)
    assert Path(reverted.copies, "before/dev.sqlite3").read_bytes() == FILES["dev.sqlite3"]


@needs_tracer
def test_a_build_after_an_undo_does_not_hold_up_the_redo(project):
    script(project, "echo 2 > a.py; mkdir dist; echo 1 > dist/out.js")
    undo(project)
    write(project, {"dist/out.js": "2"})
    assert redo(project).files == ["a.py"]


@needs_tracer
def test_what_the_journal_has_no_room_for_is_restored_from_the_tracers_copies(project, monkeypatch):
    def full(*arguments):
        raise StorageError("The disk is full.")

    before = tree(project)
    monkeypatch.setattr(Journal, "store", full)
    with pytest.raises(StorageError):
        script(project, "echo x > dev.sqlite3; rm -r pkg; echo x > new.txt")
    assert "were restored" in receipt(Workspace(project, "run"), Usage(), "failed", "", restore=True).summary
    assert tree(project) == before
