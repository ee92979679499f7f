import os
import sqlite3
import subprocess
import sys
import threading
from contextlib import closing

import pytest

from app.core.errors import Cancelled, SetupError, StorageError, ToolError
from app.core.scope import Scope, entered
from app.project.workspace import Watch, Workspace, edits, journal, last_run, redo, snapshots, undo
from tests.support.files import write
from tests.workspace.trees import tree

posix = pytest.mark.skipif(os.name != "posix", reason="needs POSIX links and modes")


def put(run, path, text):
    run.apply(edits.write(run, path, text))


def sql(run, statement):
    with closing(sqlite3.connect(journal.journal_file(run.root))) as database, database:
        return database.execute(statement).fetchall()


def test_nothing_to_undo_creates_nothing(run, home):
    assert (undo(run.root), redo(run.root), last_run(run.root)) == (None, None, None)
    assert (run.restore().files, run.changes(), run.outcome("s"), run.position()) == ([], [], None, 0)
    assert list(home.iterdir()) == []


def test_undo_needs_no_git_and_touches_none(run):
    write(run.root, {"nested/.git/HEAD": "ref\n", "nested/a.txt": "1\n", "b.txt": "1\n"})
    before = tree(run.root)
    put(run, "nested/a.txt", "2\n")
    run.apply(edits.move(run, "b.txt", "new/deep/"))
    after = tree(run.root)
    assert undo(run.root).files == ["b.txt", "nested/a.txt", "new/deep/b.txt"]
    assert tree(run.root) == before
    redo(run.root)
    assert tree(run.root) == after


def test_no_write_happens_without_a_backup(run, home):
    write(run.root, {"a.txt": "1\n"})
    write(home, {"state": "a file where the folder should be"})
    with pytest.raises(StorageError, match="undo journal"):
        put(run, "a.txt", "2\n")
    assert run.read_text("a.txt") == "1\n"


@pytest.mark.parametrize("damage", ["DELETE FROM blobs", "UPDATE blobs SET data = x'00'"])
def test_a_lost_backup_is_an_error_and_nothing_is_deleted(run, damage):
    write(run.root, {"old.txt": "1\n"})
    put(run, "old.txt", "2\n")
    put(run, "new.txt", "2\n")
    before = tree(run.root)
    sql(run, damage)
    with pytest.raises(StorageError, match="backup is missing"):
        undo(run.root)
    assert tree(run.root) == before


def test_a_journal_that_is_newer_or_damaged_is_refused_with_the_next_step(run):
    put(run, "a.txt", "1\n")
    sql(run, "PRAGMA user_version = 99")
    with pytest.raises(StorageError, match="format 99"):
        undo(run.root)
    journal.journal_file(run.root).write_bytes(b"junk" * 100)
    with pytest.raises(StorageError, match="Delete it"):
        undo(run.root)


def test_only_our_changes_revert_and_a_later_edit_is_a_conflict(run):
    write(run.root, {"a.txt": "1\n", "b.txt": "1\n", "other.log": "1\n"})
    for path in ("a.txt", "b.txt", "new/c.txt"):
        put(run, path, "2\n")
    write(run.root, {"b.txt": "mine\n", "other.log": "mine\n", "new/mine.txt": "mine\n"})
    result = undo(run.root, partial=True)
    assert (result.files, result.conflicts) == (["a.txt", "new/c.txt"], ["b.txt"])
    assert [run.read_text(path) for path in ("b.txt", "other.log", "new/mine.txt")] == ["mine\n"] * 3
    write(run.root, {"a.txt": "mine\n"})
    assert redo(run.root).conflicts == ["a.txt", "b.txt"]


def test_an_edit_of_the_users_between_two_of_ours_survives(run):
    write(run.root, {"a.txt": "a\nb\n"})
    run.apply(edits.replace_texts(run, "a.txt", [("a", "A")]))
    write(run.root, {"a.txt": "A\nb\nmine\n"})
    run.apply(edits.replace_texts(run, "a.txt", [("b", "B")]))
    assert undo(run.root).conflicts == []
    assert run.read_text("a.txt") == "a\nb\nmine\n"


@posix
def test_undo_does_not_write_through_a_folder_that_became_a_link(run, tmp_path):
    write(run.root, {"d/a.txt": "1\n"})
    run.apply(edits.delete(run, "d/a.txt"))
    (run.root / "d").rename(tmp_path / "elsewhere")
    (run.root / "d").symlink_to(tmp_path / "elsewhere")
    assert undo(run.root).conflicts == ["d/a.txt"]
    assert list((tmp_path / "elsewhere").iterdir()) == []


def test_a_file_can_become_a_folder_and_back(run):
    write(run.root, {"a": "1\n"})
    before = tree(run.root)
    run.apply(edits.delete(run, "a"))
    put(run, "a/b", "2\n")
    assert (undo(run.root).conflicts, tree(run.root)) == ([], before)
    assert (redo(run.root).conflicts, run.read_text("a/b")) == ([], "2\n")


def test_a_folder_that_was_there_before_stays(run):
    (run.root / "empty").mkdir()
    put(run, "empty/a.txt", "1\n")
    undo(run.root)
    assert (run.root / "empty").is_dir()


@posix
def test_hard_links_stay_one_file_through_edits_moves_and_undo(run):
    write(run.root, {"a.txt": "1\n"})
    (run.root / "b.txt").hardlink_to(run.root / "a.txt")
    put(run, "a.txt", "22\n")
    put(run, "b.txt", "333\n")
    assert run.read_text("a.txt") == "333\n"
    assert (undo(run.root).conflicts, run.read_text("b.txt")) == ([], "1\n")
    other = Workspace(run.root, "run-2")
    other.apply(edits.move(other, "a.txt", "c.txt"))
    undo(run.root)
    assert (run.root / "a.txt").samefile(run.root / "b.txt")


@posix
def test_deleted_links_binaries_and_modes_come_back(run):
    write(run.root, {"tool": b"\0\1\2", "odd\udcff": "1\n"} if sys.platform == "linux" else {"tool": b"\0"})
    (run.root / "tool").chmod(0o750)
    (run.root / "link").symlink_to("./tool")
    before = tree(run.root)
    for path in sorted(before):
        run.apply(edits.delete(run, path))
    assert tree(run.root) == {}
    undo(run.root)
    assert tree(run.root) == before


def test_rewind_takes_back_a_candidate_but_not_the_users_edit(run):
    write(run.root, {"a.txt": "1\n", "b.txt": "1\n"})
    put(run, "a.txt", "kept\n")
    position = run.position()
    put(run, "a.txt", "candidate\n")
    put(run, "b.txt", "candidate\n")
    write(run.root, {"b.txt": "mine\n"})
    assert run.rewind(position) == run.rewind(position) == ["b.txt"]
    assert (run.read_text("a.txt"), run.read_text("b.txt")) == ("kept\n", "mine\n")
    put(run, "a.txt", "next candidate\n")


def test_restore_is_safe_twice_and_redo_applies_the_attempt(run):
    put(Workspace(run.root, "earlier"), "a.txt", "1\n")
    put(run, "a.txt", "2\n")
    assert run.restore() == run.restore()
    assert (run.read_text("a.txt"), run.changes(), last_run(run.root)) == ("1\n", [], "earlier")
    assert (redo(run.root).run_id, run.read_text("a.txt")) == ("run-1", "2\n")


def test_a_run_that_goes_on_after_an_undo(run):
    put(run, "a.txt", "1\n")
    undo(run.root)
    put(run, "b.txt", "1\n")
    assert undo(run.root).files == redo(run.root).files == ["b.txt"]


def test_stale_bytecode_does_not_shadow_an_edit_or_an_undo(run, monkeypatch):
    monkeypatch.delenv("PYTHONDONTWRITEBYTECODE", raising=False)

    def value():
        os.utime("pkg/m.py", (1e9, 1e9))
        return int(subprocess.check_output([sys.executable, "-c", "import pkg.m; print(pkg.m.x)"]))

    put(Workspace(run.root, "earlier"), "pkg/m.py", "x = 3 + 4\n")
    assert value() == 7
    put(run, "pkg/m.py", "x = 3 * 4\n")
    assert value() == 12
    undo(run.root)
    assert value() == 7
    undo(run.root)
    assert tree(run.root) == {}


def test_a_commands_changes_are_in_the_diff_and_are_undone(run):
    write(run.root, {"a.txt": "1\n", "gone.txt": "1\n", ".gitignore": "*.log\n"})
    (run.root / "empty").mkdir()
    before, events = tree(run.root), []
    with (
        entered(Scope(run.root, emit=events.append)),
        run.command_step("s", Watch("a.txt b.txt c.txt x.log")) as step,
    ):
        write(run.root, {"a.txt": "2\n", "new/b.txt": "2\n", "empty/c.txt": "2\n", "x.log": "2\n"})
        (run.root / "gone.txt").unlink()
        step.finished("ok")
    changed = ["a.txt", "empty/c.txt", "gone.txt", "new/b.txt"]
    assert [change.path for change in run.changes()] == [event.path for event in events] == changed
    assert "-1\n+2\n" in events[0].diff
    assert run.outcome("s") == "ok"
    undo(run.root)
    assert tree(run.root) == before


def test_undo_does_not_delete_a_file_that_a_command_only_revealed(run):
    write(run.root, {".gitignore": "notes.txt\n", "notes.txt": "mine\n"})
    with run.command_step("s", Watch("a.txt b.txt c.txt x.log")):
        (run.root / ".gitignore").unlink()
    assert undo(run.root).files == [".gitignore"]
    assert (run.root / "notes.txt").read_text() == "mine\n"


def test_a_change_to_a_file_beyond_the_copying_limit_is_still_seen(run, monkeypatch):
    write(run.root, {"a.txt": "1\n", "b.txt": "1\n"})
    assert not run.beyond_snapshot()
    monkeypatch.setattr(snapshots, "MAX_FILES", 1)
    assert run.beyond_snapshot()
    with run.command_step("s", Watch("a.txt b.txt c.txt x.log")) as step:
        write(run.root, {"a.txt": "2\n", "b.txt": "2\n"})
        step.finished("ok")
    assert ([change.path for change in run.changes()], run.untracked()) == (["a.txt"], ["b.txt"])


def test_a_read_only_file_or_folder_is_refused_even_for_root(run):
    write(run.root, {"a.txt": "1\n", "b.txt": "1\n"})
    changes = [*edits.write(run, "a.txt", "2\n"), *edits.write(run, "b.txt", "2\n")]
    (run.root / "b.txt").chmod(0o444)
    before = tree(run.root)
    with pytest.raises(ToolError, match="read-only"):
        edits.write(run, "b.txt", "2\n")
    with pytest.raises(StorageError, match=r"b\.txt: it is read-only"):
        run.apply(changes)
    run.root.chmod(0o555)
    with pytest.raises(StorageError, match="folder is read-only"):
        put(run, "c.txt", "1\n")
    with pytest.raises(SetupError, match="read-only"):
        run.require_writable()
    assert (tree(run.root), last_run(run.root)) == (before, None)


def test_a_cancelled_run_writes_nothing_but_can_take_its_changes_back(run):
    put(run, "a.txt", "1\n")
    with entered(Scope(run.root)) as scope:
        scope.cancel.set()
        with pytest.raises(Cancelled):
            put(run, "b.txt", "1\n")
        run.rewind(0)
    assert tree(run.root) == {}


def test_a_second_writer_says_that_it_waits_and_can_be_cancelled(run):
    scope, outcome = Scope(run.root), []
    scope.emit = lambda notice: (outcome.append(notice.content), scope.cancel.set())

    def second():
        with entered(scope), pytest.raises(Cancelled):
            put(Workspace(run.root, "run-2"), "b.txt", "1\n")
        outcome.append("cancelled")

    with run.lock():
        put(run, "a.txt", "1\n")
        thread = threading.Thread(target=second)
        thread.start()
        thread.join()
    assert outcome == ["Another Mini Cursor task is changing this folder. Waiting for it.", "cancelled"]


def test_the_journal_grows_linearly(run):
    sizes = []
    for number in range(1, 61):
        put(run, "a.txt", os.urandom(10_000).hex())
        if number % 30 == 0:
            sizes.append(journal.journal_file(run.root).stat().st_size)
    assert sizes[1] <= 2.05 * sizes[0]


def test_old_runs_and_their_backups_are_pruned(workspace, monkeypatch):
    monkeypatch.setattr(journal, "KEPT_RUNS", 3)
    direct = Workspace(workspace)
    for number in range(20):
        put(direct, "a.txt", f"{number}\n")
    undone = len(list(iter(lambda: undo(workspace), None)))
    assert 3 <= undone <= 6
    assert direct.read_text("a.txt") == f"{19 - undone}\n"
    assert sql(direct, "SELECT count(*) FROM blobs") == [(undone + 1,)]
