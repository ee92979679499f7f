"""Undoing one file, and going back to a turn."""

import pytest
from typer.testing import CliRunner

from app.core.errors import ToolError
from app.frontends.cli.main import cli
from tests.support.files import write
from tests.support.script import ACCEPT, DONE, plan, replace

pytestmark = pytest.mark.slow


def texts(project):
    return "".join((project / name).read_text() for name in ("a.py", "b.py")).split("\n")[:-1]


def asked(model, session):
    model.replies("In a.py:1.")
    session.send("Where is x set?")
    return model.prompt("answer", -1)


@pytest.fixture
def both(project, model, session):
    model.replies(plan("a.py", "b.py"), replace("a.py", "1", "2"), replace("b.py", "1", "2"), DONE, ACCEPT)
    session.send("set both to 2")


@pytest.fixture
def three_turns(project, model, session):
    for task, path, old, new in (("set x to 2", "a.py", "1", "2"), ("set x to 3", "a.py", "2", "3")):
        model.replies(plan(path), replace(path, old, new), DONE, ACCEPT)
        session.send(task)
    model.replies(plan("b.py"), replace("b.py", "1", "4"), DONE, ACCEPT)
    session.send("set y to 4")
    return list(session.conversation.turns())


def test_one_file_is_undone_and_redone_and_the_model_is_told(project, model, session, both):
    assert (session.undo_file("./a.py").files, texts(project)) == (["a.py"], ["x = 1", "y = 2"])
    assert "out of the changes for: set both to 2\na.py" in asked(model, session)
    assert (session.redo().files, texts(project), session.redo()) == (["a.py"], ["x = 2", "y = 2"], None)
    assert (session.undo().files, texts(project)) == (["a.py", "b.py"], ["x = 1", "y = 1"])


def test_redo_retraces_a_files_undo_and_then_the_runs(project, session, both):
    session.undo_file("a.py")
    session.undo()
    assert [session.redo().files for _ in range(2)] == [["b.py"], ["a.py"]]
    assert texts(project) == ["x = 2", "y = 2"]


def test_a_file_that_the_user_has_edited_or_the_run_has_not_is_left(project, session, both):
    write(project, {"a.py": "x = 7\n"})
    assert (session.undo_file("a.py").is_held, texts(project)) == (True, ["x = 7", "y = 2"])
    with pytest.raises(ToolError, match=r"did not change c\.py\. It changed: a\.py, b\.py"):
        session.undo_file("c.py")


def test_going_back_takes_the_files_and_the_conversation(project, model, session, three_turns):
    assert (session.rewind(three_turns[1]).files, texts(project)) == (["a.py", "b.py"], ["x = 2", "y = 1"])
    prompt = asked(model, session)
    assert ("set x to 2" in prompt, "set x to 3" in prompt, "set y" in prompt) == (True, False, False)
    assert list(session.conversation.turns().values()) == ["set x to 2", "Where is x set?"]
    assert "set y" not in asked(model, session)


def test_redo_brings_both_back_step_by_step(project, model, session, three_turns):
    session.rewind(three_turns[2])
    session.rewind(three_turns[0])
    session.redo()
    assert (texts(project), len(session.conversation.turns())) == (["x = 3", "y = 1"], 2)
    session.redo()
    assert (texts(project), "set y to 4" in asked(model, session)) == (["x = 3", "y = 4"], True)


def test_going_back_is_whole_or_nothing(project, session, three_turns):
    write(project, {"a.py": "x = 7\n"})
    assert (session.rewind(three_turns[0]).conflicts, texts(project)) == (["a.py"], ["x = 7", "y = 4"])
    assert len(session.conversation.turns()) == 3


def test_the_command_line_does_both(project, session, three_turns):
    for arguments, expected in (
        (["undo", "b.py"], ["x = 3", "y = 1"]),
        (["redo"], ["x = 3", "y = 4"]),
        (["undo", "--before", "1"], ["x = 1", "y = 1"]),
        (["redo"], ["x = 3", "y = 4"]),
    ):
        assert (CliRunner().invoke(cli, arguments).exit_code, texts(project)) == (0, expected)
    assert "no turn 9" in CliRunner().invoke(cli, ["undo", "--before", "9"]).output
