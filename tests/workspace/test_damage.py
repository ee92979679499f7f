"""A journal that is damaged, full, or on a full disk."""

import json
import os
import resource
import sqlite3
from contextlib import closing, suppress

import pytest

from app.core.errors import StorageError
from app.core.scope import Scope, entered
from app.project.workspace import Workspace, edits, journal, undo
from app.session import Conversation, Session
from tests.support.files import write
from tests.support.script import DONE, plan, replace


def put(root, run, path, text):
    workspace = Workspace(root, run)
    workspace.apply(edits.write(workspace, path, text))


@pytest.mark.slow
@pytest.mark.parametrize("column", ["transitions", "folders", "conflicts", "result", "process", "kind"])
def test_a_wrong_byte_anywhere_in_a_row_leaves_the_other_runs_usable(workspace, column):
    put(workspace, "first", "a.txt", "1\n")
    put(workspace, "second", "new/b.txt", "2\n")
    file = journal.journal_file(workspace)
    sound, notices = file.read_bytes(), []
    with closing(sqlite3.connect(file)) as database:
        [(text,)] = database.execute(f"SELECT {column} FROM entries WHERE run = 'second'")
    for index in range(len(text)):
        for byte in (b"\xff", b"0", b'"'):
            file.write_bytes(sound)
            write(workspace, {"a.txt": "1\n", "new/b.txt": "2\n"})
            wrong = text[:index].encode() + byte + text[index + 1 :].encode()
            with closing(sqlite3.connect(file)) as database, database:
                database.execute("PRAGMA synchronous = OFF")
                database.execute(f"UPDATE entries SET {column} = CAST(? AS TEXT) WHERE id = 2", (wrong,))
            with entered(Scope(workspace, emit=notices.append)):
                for _ in range(2):
                    with suppress(StorageError):
                        undo(workspace, partial=True)
            assert not (workspace / "a.txt").exists(), wrong
    assert all(str(file) in notice.content for notice in notices)
    assert notices or column == "kind"


def test_the_user_is_told_when_old_runs_leave_the_history(workspace, monkeypatch):
    monkeypatch.setattr(journal, "KEPT_RUNS", 2)
    events = []
    with entered(Scope(workspace, emit=events.append)):
        for number in range(5):
            put(workspace, f"run-{number}", f"{number}.txt", "1\n")
    [notice] = [event for event in events if event.type == "notice"]
    assert "oldest 2 runs can no longer be undone" in notice.content


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
@pytest.mark.parametrize("full_from", ["diff", "tool_result"])
def test_a_broken_edit_is_restored_when_our_stores_can_grow_no_more(workspace, model, full_from):
    """A limit on the size of a file stands for the full disk. The project's small file is within it."""
    write(workspace, {"a.py": "x = 1\n"})
    model.replies(plan("a.py"), replace("a.py", "1", "2"), DONE)
    reading, writing = os.pipe()

    def listener(event):
        if event.type == full_from:
            resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))
        if event.type == "done":
            os.write(writing, event.model_dump_json().encode())

    if (child := os.fork()) == 0:
        try:
            Session(Conversation.new(workspace), listener, yes=True).send("set x to 2")
        finally:
            os._exit(0)
    os.close(writing)
    os.waitpid(child, 0)
    with os.fdopen(reading) as pipe:
        done = json.load(pipe)
    assert (workspace / "a.py").read_text() == "x = 1\n"
    assert done["status"] == "failed" and "were restored" in done["summary"]
