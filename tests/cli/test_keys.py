"""The keys, the badge, wrapping and the bell."""

import io
import sys
import time
from contextlib import redirect_stdout

import pytest

from app.frontends.cli.badge import Badge
from app.frontends.cli.bell import LONG_SECONDS
from app.frontends.cli.render import Renderer
from app.frontends.cli.typeahead import Typeahead
from app.schemas import events
from app.session import Conversation, Session
from tests.support.script import DONE, plan, replace
from tests.support.stages import at
from tests.web.support import PATIENCE, Held

ESC, SHIFT_TAB, UP, ALT_ENTER, CTRL_G, CTRL_J = "\x1b", "\x1b[Z", "\x1b[A", "\x1b\r", "\x07", "\n"


def press(chat, keys, shown):
    chat.child.send(keys)
    chat.see(shown)


@pytest.mark.slow
def test_esc_stops_a_task_and_other_keys_with_its_code_do_not(project, slow_model, window):
    slow_model.replies("ENDLESS")
    chat = window()
    press(chat, "Where is x set?\r", "tokens/s")
    press(chat, f"one{UP}{ALT_ENTER}two", "  two")
    press(chat, f"{CTRL_J}three", "  three")
    press(chat, SHIFT_TAB, "auto mode")
    assert not slow_model.hung_up.is_set()
    assert "cancelled" in chat.press(ESC) and slow_model.hung_up.wait(PATIENCE)
    chat.see("Shift+Tab")
    assert chat.rows()[chat.rows().index("> one") :][:3] == ["> one", "  two", "  three"]


@pytest.mark.slow
def test_shift_tab_switches_everywhere_and_esc_stops_at_a_question(project, model, window):
    held = Held(plan("a.py"))
    model.replies(at("plan", held), replace("a.py", "1", "2"), DONE)
    chat = window()
    press(chat, SHIFT_TAB, "auto mode · qwen3:8b")
    chat.child.send("set x to 2\r")
    assert held.reached.wait(PATIENCE)
    press(chat, SHIFT_TAB * 2, "ask mode · qwen3:8b · Esc stops")
    held.release.set()
    assert "Go ahead?" in chat.prompt()
    press(chat, f"why{UP}{ALT_ENTER}so", "  so")
    press(chat, SHIFT_TAB, "auto mode")
    assert "cancelled" in chat.press(ESC) and (project / "a.py").read_text() == "x = 1\n"


def test_passing_through_auto_during_a_task_approves_nothing(workspace, monkeypatch):
    session = Session(Conversation.new(workspace), lambda event: None)
    keys, modes = Typeahead(badge=Badge(lambda: session)), []
    for _ in range(4):
        keys.press(SHIFT_TAB)
        keys.poll()
        modes.append(session.mode)
    later = time.monotonic() + 1
    monkeypatch.setattr(time, "monotonic", lambda: later)
    keys.poll()
    assert [*modes, session.mode] == ["ask", "plan", "ask", "ask", "auto"]


@pytest.mark.slow
def test_input_wraps_at_words_and_ctrl_g_opens_the_editor(project, model, window, monkeypatch, tmp_path):
    editor = tmp_path / "editor.py"
    editor.write_text("import sys\nwith open(sys.argv[1], 'a') as file: file.write('\\nedited')\n")
    monkeypatch.setenv("VISUAL", f"{sys.executable} {editor}")
    model.replies("In a.py:1.")
    chat = window(columns=40)
    english, chinese = "Where in this project does anybody initialise x?", "a" + "变量" * 9 + "里。好"
    press(chat, english, "x?")
    press(chat, CTRL_J + chinese, "好")
    press(chat, CTRL_G, "edited")
    chat.enter("")
    rows = ["> Where in this project does anybody", "  initialise x?", f"  {chinese[:19]}", "  里。好"]
    assert chat.rows()[chat.rows().index(rows[0]) :][:5] == [*rows, "  edited"]
    assert f"{english}\n{chinese}\nedited" in model.prompt("answer", -1)


class Terminal(io.StringIO):
    def isatty(self):
        return True


ASKS, ENDS = events.Approval(id="1", kind="plan", summary="Go ahead?"), events.Done(status="answered")


@pytest.mark.parametrize(
    ("output", "seconds", "event", "setting", "rings"),
    [
        (Terminal, LONG_SECONDS, ASKS, "true", 1),
        (Terminal, LONG_SECONDS, ENDS, "true", 1),
        (Terminal, 0, ENDS, "true", 0),
        (Terminal, LONG_SECONDS, events.Done(status="cancelled"), "true", 0),
        (Terminal, LONG_SECONDS, ENDS, "false", 0),
        (io.StringIO, LONG_SECONDS, ENDS, "true", 0),
    ],
)
def test_it_rings_when_long_work_ends_or_asks(workspace, monkeypatch, output, seconds, event, setting, rings):
    monkeypatch.setenv("MINI_CURSOR_BELL", setting)
    with redirect_stdout(output()) as shown:
        screen = Renderer(workspace)
        screen.wait()
        later = time.monotonic() + seconds
        monkeypatch.setattr(time, "monotonic", lambda: later)
        screen(event)
    assert shown.getvalue().count("\a") == rings
