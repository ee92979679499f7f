"""Ctrl+V. The clipboard is the one thing that is not real."""

from pathlib import Path

import pytest
from prompt_toolkit.application import create_app_session
from prompt_toolkit.input import create_pipe_input

from app.core.errors import SetupError
from app.frontends.cli.prompt import TaskPrompt
from app.frontends.cli.typeahead import Typeahead

SHOT, NO_IMAGE = Path("pasted", "shot.png"), "The clipboard holds no image."


@pytest.fixture
def clipboard(monkeypatch):
    """It has no image the first time."""
    images = [SHOT, None]

    def save():
        if image := images.pop():
            return image
        raise SetupError(NO_IMAGE)

    monkeypatch.setattr("app.core.images.save_clipboard_image", save)


def test_ctrl_v_at_the_prompt_inserts_the_path_or_says_why_not(workspace, clipboard, capsys):
    with create_pipe_input() as keys, create_app_session(input=keys):
        keys.send_text("see\x16\x16this\r")
        assert TaskPrompt(workspace, {}).read() == f"see {SHOT} this"
    assert NO_IMAGE in capsys.readouterr().out


def test_ctrl_v_during_a_task_does_the_same(clipboard):
    keys = Typeahead(lambda line, steers: line)
    keys.press("see\x16\x16this\r")
    assert [row.plain for row in keys.poll()] == [NO_IMAGE, f"see {SHOT} this"]
