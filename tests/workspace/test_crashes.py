"""Real processes, killed or starved of disk at every point where they touch it."""

import itertools
import os
import signal
import sys
import traceback

import pytest

from app.core.errors import StorageError, ToolError
from app.project.workspace import Watch, Workspace, edits, last_run, redo, undo
from tests.support.files import write
from tests.workspace.trees import tree

resource = pytest.importorskip("resource")
pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")]

WRITES = {"write", "truncate", "fsync", "replace", "unlink", "link", "symlink", "mkdir", "rmdir", "commit"}


def start(action):
    if pid := os.fork():
        return pid
    try:
        action()
    except BaseException:
        traceback.print_exc()
        os._exit(1)
    os._exit(0)


def wait(pid):
    return os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])


def die():
    os.kill(os.getpid(), signal.SIGKILL)


def at_write(number, fault, action):
    """`action`, with `fault` striking just before its nth call that writes."""
    count = itertools.count()

    def watch(frame, event, function):
        is_write = event == "c_call" and function.__name__ in WRITES
        if is_write and not isinstance(function.__self__, str) and next(count) == number:
            fault()

    def watched():
        sys.setprofile(watch)
        action()

    return watched


def project(root):
    write(
        root, {"a.txt": "one\n", "gone.txt": "two\n", "moved.txt": "three\n", "linked.txt": "a long line\n"}
    )
    (root / "twin.txt").hardlink_to(root / "linked.txt")
    run = Workspace(root, "run")
    with run.lock():
        return run, [
            *edits.write(run, "a.txt", "1\n"),
            *edits.write(run, "linked.txt", "short\n"),
            *edits.write(run, "new/deep/b.txt", "2\n"),
            *edits.delete(run, "gone.txt"),
            *edits.move(run, "moved.txt", "new/moved.txt"),
        ]


@pytest.mark.parametrize("operation", ["apply", "rewind", "undo", "redo"])
def test_kill_9_at_any_point_leaves_all_or_nothing(in_memory, operation):
    model, changes = project(in_memory / "model")
    before = tree(model.root)
    model.apply(changes)
    after, outcomes = tree(model.root), set()
    for number in itertools.count():
        run, changes = project(in_memory / str(number))
        if operation != "apply":
            run.apply(changes, "step")
        if operation == "redo":
            undo(run.root)
        action = {
            "apply": lambda run=run, changes=changes: run.apply(changes, "step"),
            "rewind": lambda run=run: run.rewind(0),
            "undo": lambda run=run: undo(run.root),
            "redo": lambda run=run: redo(run.root),
        }[operation]
        if (code := wait(start(at_write(number, die, action)))) == 0:
            break
        assert code == -signal.SIGKILL
        is_applied = last_run(run.root) == "run"
        outcomes.add(is_applied)
        assert tree(run.root) == (after if is_applied else before), number
        if operation == "apply":
            assert (run.outcome("step") or "").startswith("Edited a.txt") == is_applied
        undo(run.root)
        assert tree(run.root) == before, number
    assert outcomes == {True, False}


def test_an_error_at_any_point_leaves_the_files_as_before(in_memory):
    def fail():
        raise OSError(28, "No space left on device")

    for number in range(45):
        run, changes = project(in_memory / str(number))
        before = tree(run.root)
        try:
            at_write(number, fail, lambda run=run, changes=changes: run.apply(changes, "step"))()
        except StorageError as error:
            assert "No space left" in str(error)
            assert (tree(run.root), run.outcome("step")) == (before, None), number
        else:
            assert run.read_text("a.txt") == "1\n"
        finally:
            sys.setprofile(None)


def test_an_edit_made_after_the_crash_survives_recovery(workspace):
    run, changes = project(workspace)

    def killed_after_first_removal():
        sys.addaudithook(lambda event, _: event == "os.rename" and die())
        run.apply(changes, "step")

    assert wait(start(killed_after_first_removal)) == -signal.SIGKILL
    write(workspace, {"a.txt": "mine\n"})
    assert run.outcome("step") == "unknown"
    assert undo(workspace, partial=True).conflicts == ["a.txt"]
    assert (run.read_text("a.txt"), run.read_text("gone.txt")) == ("mine\n", "two\n")


@pytest.mark.parametrize("text", ["x" * 500_000, os.urandom(250_000).hex()], ids=["workspace", "journal"])
def test_a_full_disk_is_a_clear_error_with_the_files_as_before(workspace, text):
    run, changes = project(workspace)
    before = tree(workspace)

    def starved():
        resource.setrlimit(resource.RLIMIT_FSIZE, (200_000, 200_000))
        with pytest.raises(StorageError, match=r"File too large|disk"):
            run.apply([*changes, *edits.write(run, "big.txt", text)], "step")

    assert wait(start(starved)) == 0
    assert (tree(workspace), run.outcome("step")) == (before, None)


def test_a_killed_command_is_unknown_and_only_its_own_changes_are_undone(run):
    write(run.root, {"a.txt": "1\n", "b.txt": "1\n"})

    def command():
        with run.command_step("step", Watch()) as step:
            step.started(os.getppid())
            write(run.root, {"a.txt": "2\n"})
            die()

    assert wait(start(command)) == -signal.SIGKILL
    write(run.root, {"b.txt": "mine\n"})
    an_hour_later = (run.root / "b.txt").stat().st_mtime + 3600
    os.utime(run.root / "b.txt", (an_hour_later, an_hour_later))
    assert run.outcome("step") == "unknown"
    assert [pid for pid, _ in run.orphans("step")] == [os.getpid()]
    assert undo(run.root).conflicts == ["a.txt"]
    assert run.restore_file("a.txt").files == ["a.txt"]
    assert (run.read_text("a.txt"), run.read_text("b.txt")) == ("1\n", "mine\n")


def test_two_processes_lose_none_of_each_others_edits(workspace):
    write(workspace, {"a.txt": "end\n"})

    def add_lines(name):
        run, left = Workspace(workspace, name), list(range(15))
        while left:
            try:
                run.apply(edits.replace_texts(run, "a.txt", [("end", f"{name}{left[-1]}\nend")]))
                left.pop()
            except ToolError as error:
                assert "someone else" in str(error)

    assert [wait(pid) for pid in [start(lambda: add_lines("a")), start(lambda: add_lines("b"))]] == [0, 0]
    lines = (workspace / "a.txt").read_text().split()
    assert len(lines) == len(set(lines)) == 31
