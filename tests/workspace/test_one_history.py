"""Undo, redo and going back are one history, and a result shows only what is on disk."""

import json
import random
from concurrent.futures import ThreadPoolExecutor
from itertools import count

import pytest

from app.frontends import commands
from app.project.workspace import Watch, Workspace, edits, is_applied
from app.schemas.events import Done
from app.session import Conversation, Session
from tests.support.files import write

LINES = "".join(f"line {number}\n" for number in range(7))


@pytest.fixture
def sessions(workspace):
    write(workspace, {"a.txt": LINES, "b.txt": LINES.upper()})
    return [Session(Conversation.new(workspace), lambda event: None) for _ in range(2)]


def begin(session, run):
    session.conversation.append({"type": "start", "run_id": run, "task": run, "workspace": str(session.root)})
    return Workspace(session.root, run)


def end(session, space):
    done = Done(status="unchecked", changed_files=[change.path for change in space.changes()])
    session.conversation.append(done.model_dump(mode="json"))


def task(session, run, *replacements):
    space = begin(session, run)
    for path, old, new in replacements:
        space.apply(edits.replace_texts(space, path, [(old, new)]))
    end(session, space)


def texts(root):
    return {file.name: file.read_text() for file in root.glob("*.txt")}


def user_edits(root, path, old, new):
    write(root, {path: (root / path).read_text().replace(old, new)})


def states(session, run):
    result = session.result(run)
    return {file.path: "applied" for file in result.files} | {file.path: file.state for file in result.absent}


def test_a_result_follows_later_edits_of_every_kind(workspace, sessions):
    session, _ = sessions
    task(session, "one", ("a.txt", "line 0", "ours"), ("b.txt", "LINE 0", "OURS"))
    user_edits(workspace, "a.txt", "line 3", "mine")
    assert "-line 0\n+ours\n line 1\n line 2\n mine\n" in session.result("one").files[0].diff
    user_edits(workspace, "b.txt", "OURS", "LINE 0")
    assert states(session, "one") == {"a.txt": "applied", "b.txt": "reverted"}
    assert [change.path for change in session.last_changes()] == ["a.txt"]
    task(session, "two", ("a.txt", "ours", "theirs"))
    assert states(session, "one") == {"a.txt": "changed", "b.txt": "reverted"}


def test_a_run_that_the_journal_has_lost_is_too_old(sessions):
    session, _ = sessions
    begin(session, "old")
    session.conversation.append(Done(status="passed", changed_files=["a.txt"]).model_dump(mode="json"))
    assert states(session, "old") == {"a.txt": "forgotten"}


def test_a_result_is_read_while_another_tasks_command_runs(workspace, sessions):
    session, other = sessions
    task(session, "one", ("a.txt", "line 0", "ours"))
    user_edits(workspace, "a.txt", "line 3", "mine")
    with ThreadPoolExecutor() as pool, begin(other, "two").command_step("step", Watch()):
        assert pool.submit(states, session, "one").result(timeout=30) == {"a.txt": "applied"}


@pytest.mark.parametrize("named", ["a.txt", "docs/c.txt"])
def test_a_move_is_undone_and_redone_in_one_step(workspace, sessions, named):
    session, _ = sessions
    space = begin(session, "one")
    space.apply(edits.move(space, "a.txt", "c.txt"))
    space.apply(edits.replace_texts(space, "c.txt", [("line 0", "ours")]))
    space.apply(edits.move(space, "c.txt", "docs/"))
    space.apply(edits.delete(space, "b.txt"))
    end(session, space)
    assert (session.undo_file(named).files, texts(workspace)) == (["a.txt", "docs/c.txt"], {"a.txt": LINES})
    assert (session.redo().files, texts(workspace), session.redo()) == (["a.txt", "docs/c.txt"], {}, None)


def test_bringing_back_names_the_undo_that_is_in_its_way_and_redo_clears_it(workspace, sessions):
    session, _ = sessions
    task(session, "one", ("a.txt", "line 0", "first"))
    task(session, "two", ("b.txt", "LINE 0", "SECOND"))
    task(session, "three", ("a.txt", "first", "third"))
    before = texts(workspace)
    session.rewind("two")
    session.undo()
    held = session.forward()
    assert (held.is_held_by_task, held.conflicts, texts(workspace)["b.txt"]) == (
        True,
        ["a.txt"],
        LINES.upper(),
    )
    assert [session.redo().run_id for _ in range(2)] == ["one", "two"]
    assert (texts(workspace), len(session.conversation.turns())) == (before, 3)


def test_redo_partial_brings_the_turn_back_around_the_users_edit(workspace, sessions):
    session, _ = sessions
    task(session, "one", ("a.txt", "line 0", "ours"), ("b.txt", "LINE 0", "OURS"))
    session.rewind("one")
    user_edits(workspace, "a.txt", "line 0", "mine")
    assert "your later edits in a.txt are in the way" in commands.redo(session, "", str)[0]
    assert "Kept your later edits in: a.txt" in commands.redo(session, "partial", str)
    assert list(session.conversation.turns()) == ["one"]
    assert states(session, "one") == {"a.txt": "kept", "b.txt": "applied"}


def test_a_rewind_that_an_older_release_recorded_is_redone_from_another_conversation(sessions):
    session, other = sessions
    task(session, "one", ("a.txt", "line 0", "ours"))
    session.rewind("one")
    records = [json.loads(line) for line in session.conversation.log.read_text().splitlines()]
    del records[-1]["position"]
    session.conversation.log.write_text("".join(f"{json.dumps(record)}\n" for record in records))
    task(other, "question")
    assert other.redo().files == ["a.txt"] and list(session.conversation.turns()) == ["one"]


def test_undo_takes_back_what_tests_left_without_listing_it(workspace, sessions):
    session, _ = sessions
    write(workspace, {".gitignore": ".coverage\n*.db\n", "dev.db": "old"})
    space, left = begin(session, "one"), [".coverage", ".pytest_cache/v/ids", "__pycache__/a.pyc"]
    with space.command_step("step", Watch(" ".join(["a.txt", "dev.db", left[1]]))):
        write(workspace, {"a.txt": "ours\n", "dev.db": "new", left[1]: "1"})
    with space.check_step(Watch(" ".join(left))):
        write(workspace, dict.fromkeys(left, "2"))
    end(session, space)
    write(workspace, {left[1]: "from the user's own run of the tests"})
    assert commands.undo(session, "", str) == ["Restored: a.txt, dev.db"]
    assert not (workspace / ".coverage").exists()


class Day:
    """Random work in two conversations. Each line that anyone writes is unique, and names its author."""

    def __init__(self, root, sessions, seed):
        self.root, self.sessions, self.random, self.numbers = root, sessions, random.Random(seed), count()
        self.runs = {}
        self.ways_back = []
        """What each undo since the last task or edit found, which redo must bring back exactly."""

    def state(self):
        return texts(self.root), [list(each.conversation.turns()) for each in self.sessions]

    def lines(self):
        return [(path, line) for path, text in sorted(texts(self.root).items()) for line in text.splitlines()]

    def mine(self):
        return {line for _, line in self.lines() if line.startswith("mine")}

    def run(self, session):
        run = f"run{next(self.numbers)}"
        space, self.runs[run] = begin(session, run), session
        for _ in range(self.random.choice([0, 1, 2, 2, 3])):
            path, line = self.random.choice([each for each in self.lines() if each[1] not in self.mine()])
            new = f"{run}-{next(self.numbers)}"
            if self.random.random() < 0.15:
                space.apply(edits.move(space, path, f"{new}.txt"))
            else:
                space.apply(edits.replace_texts(space, path, [(f"{line}\n", f"{new}\n")]))
        end(session, space)
        self.ways_back = []

    def edit(self, session):
        path, line = self.random.choice([each for each in self.lines() if each[1] not in self.mine()])
        kept = self.random.choice(["", f"{line}\n"])
        user_edits(self.root, path, f"{line}\n", f"{kept}mine {next(self.numbers)}\n")
        self.ways_back = []

    def undo(self, session):
        self.step_back(lambda: session.undo(partial=self.random.random() < 0.4))

    def undo_file(self, session):
        if changes := session.last_changes():
            self.step_back(lambda: session.undo_file(self.random.choice(changes).path))

    def go_back(self, session):
        if turns := list(session.conversation.turns()):
            self.step_back(lambda: session.rewind(self.random.choice(turns)))

    def redo(self, session):
        if self.ways_back:
            assert not session.redo().is_held
            assert self.state() == self.ways_back.pop()
        else:
            self.step(lambda: session.redo(partial=self.random.random() < 0.4))

    def bring_back(self, session):
        has_rewind = bool(session.conversation.open_rewinds())
        moved = self.step(session.forward)
        assert (moved is not None) == has_rewind
        if moved and not moved.is_held:
            self.ways_back = []

    def step_back(self, action):
        before = self.state()
        moved = self.step(action)
        if moved and not moved.is_held:
            # Two rewinds that moved no file may have one position, and the asking conversation's goes first.
            is_exact = moved.files and not moved.conflicts
            self.ways_back = [*self.ways_back, before] if is_exact else []

    def step(self, action):
        before, next_redo = self.state(), self.sessions[0].run_to_redo()
        moved = action()
        if not moved or moved.is_held:
            assert (self.state(), self.sessions[0].run_to_redo()) == (before, next_redo)
        return moved

    def check_results(self):
        on_disk = texts(self.root)
        for run, session in self.runs.items():
            result = session.result(run)
            for file in result.files:
                lines = on_disk.get(file.path, "").splitlines()
                rows = file.diff.splitlines()[2:]
                added, removed = ([row[1:] for row in rows if row[0] == sign] for sign in "+-")
                assert set(added) <= set(lines) and not set(removed) & set(lines)
                assert file.is_new or all(line.startswith(f"{run}-") for line in added)
        for session in self.sessions:
            taken_back = [run for each in session.conversation.open_rewinds() for run in each["runs"]]
            assert not any(is_applied(self.root, run) for run in taken_back)


@pytest.mark.parametrize("seed", range(8))
def test_random_steps_lose_nothing_and_each_undo_has_its_way_back(workspace, sessions, seed):
    day = Day(workspace, sessions, seed)
    steps = [day.run, day.edit, day.undo, day.undo_file, day.go_back, day.redo, day.bring_back]
    for step in day.random.choices(steps, weights=[4, 2, 3, 3, 3, 5, 1], k=30):
        mine = day.mine()
        step(day.random.choice(sessions))
        assert mine <= day.mine()
        day.check_results()
