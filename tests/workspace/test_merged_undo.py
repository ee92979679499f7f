"""An undo is whole, around the user's edits where that is clean, or it does nothing."""

import pytest

from app.project.workspace import Workspace, edits, redo, undo
from tests.support.files import write

LIBRARY = "def old():\n    return 1\n\n\ndef other():\n    return 2\n"
CALLER = "from library import old\n"


def edit(root, run, *changes):
    space = Workspace(root, run)
    for change in changes:
        path, old, new = change
        space.apply(edits.replace_texts(space, path, [(old, new)]))


def texts(root):
    return (root / "library.py").read_text(), (root / "caller.py").read_text()


@pytest.fixture
def renamed(workspace):
    write(workspace, {"library.py": LIBRARY, "caller.py": CALLER})
    edit(workspace, "rename", ("library.py", "old", "new"), ("caller.py", "old", "new"))
    return workspace


def test_an_edit_elsewhere_in_the_file_stays_through_undo_and_redo(renamed):
    mine = LIBRARY.replace("return 2", "return 3")
    write(renamed, {"library.py": mine.replace("old", "new")})
    assert undo(renamed).conflicts == [] and texts(renamed) == (mine, CALLER)
    assert Workspace(renamed, "rename").changes() == []
    assert redo(renamed).conflicts == []
    assert texts(renamed) == (mine.replace("old", "new"), CALLER.replace("old", "new"))


def test_so_does_one_made_between_two_of_the_runs_own(renamed):
    write(renamed, {"library.py": LIBRARY.replace("old", "new") + "\n\nMINE = 1\n"})
    edit(renamed, "rename", ("library.py", "return 1", "return 0"))
    assert undo(renamed).conflicts == []
    assert texts(renamed) == (LIBRARY + "\n\nMINE = 1\n", CALLER)


def test_line_endings_and_bytes_of_any_encoding_survive_a_merge(workspace):
    file = workspace / "notes.txt"
    file.write_bytes(b"one\r\n\xe9t\xe9\r\nthree\nfour")
    edit(workspace, "run", ("notes.txt", "one", "ONE"))
    file.write_bytes(file.read_bytes().replace(b"four", b"\xe0 moi"))
    undo(workspace)
    assert file.read_bytes() == b"one\r\n\xe9t\xe9\r\nthree\n\xe0 moi"


def test_with_an_edit_in_the_way_nothing_moves_until_the_user_says_so(renamed):
    write(renamed, {"library.py": LIBRARY.replace("old()", "new(a)")})
    before, held = texts(renamed), undo(renamed)
    assert (held.is_held, held.files, held.conflicts, texts(renamed)) == (True, [], ["library.py"], before)
    assert undo(renamed, partial=True).files == ["caller.py"]
    assert texts(renamed) == (before[0], CALLER) and undo(renamed) is None


def test_an_undo_that_finds_the_changes_stashed_is_not_counted(renamed):
    edit(renamed, "second", ("library.py", "return 2", "return 3"))
    Workspace(renamed, "second").apply(edits.write(Workspace(renamed, "second"), "untracked.py", ""))
    stash = dict(zip(("library.py", "caller.py"), texts(renamed), strict=True))
    write(renamed, {"library.py": LIBRARY, "caller.py": CALLER})
    assert undo(renamed).is_held and texts(renamed) == (LIBRARY, CALLER)
    write(renamed, stash)
    assert undo(renamed).run_id == "second"
    assert texts(renamed) == (LIBRARY.replace("old", "new"), CALLER.replace("old", "new"))
