import re
import threading

import pytest

from tests.support.files import write
from tests.support.script import ACCEPT, DONE, call, plan, replace, route, shell
from tests.support.stages import at

pytestmark = pytest.mark.slow
EDIT = [plan("a.py"), replace("a.py", "1", "2"), DONE, ACCEPT]
PROMPT = "\x1b[?2004h"
"""The task prompt switches bracketed paste on."""


def test_piped_lines_are_tasks_and_answers(project, model, invoke):
    model.replies(*EDIT)
    result = invoke(typed="help\n/nonsense\nset x to 2\n\nyes\nquit\nnever read\n")
    assert (result.exit_code, (project / "a.py").read_text()) == (0, "x = 2\n")
    assert all(
        part in result.stdout for part in ("/undo", "no command /nonsense", "Plan: Do the task.", "+x = 2")
    )


def test_the_end_of_input_never_approves(project, model, invoke):
    model.replies(plan("a.py"))
    assert "rejected" in invoke(typed="set x to 2\n").stdout
    assert (project / "a.py").read_text() == "x = 1\n"


def test_continue_remembers_the_task_before_and_the_commands_allowed(project, model, invoke):
    model.replies(plan("a.py"), shell("touch one"), *EDIT[1:])
    invoke(typed="set x to 2\nyes\nconversation\n")
    model.replies(route("editing"), plan("a.py"), shell("touch two"), DONE, ACCEPT)
    invoke("--continue", typed="now the same with 3\nyes\n")
    assert "+x = 2" in model.prompt("plan", -1) and (project / "two").exists()


def test_piped_commands_need_no_terminal_and_a_shell_command_leaves_the_pipe_alone(project, model, invoke):
    model.replies(plan("a.py"))
    result = invoke(typed="!cat; echo mine; exit 4\nset x to 2\n/diff\nquit\nnever read\n")
    assert all(part in result.stdout for part in ("mine\nexit code 4", "Answer the question", "cancelled"))
    assert (result.exit_code, len(model.at("plan")), "\x1b" in result.stdout) == (0, 1, False)


@pytest.mark.parametrize("marks", [("\x1b[200~", "\x1b[201~"), ("", "")], ids=["bracketed", "bare"])
def test_a_paste_is_one_message_and_text_typed_ahead_never_approves(project, model, window, marks):
    asked, typed = threading.Event(), threading.Event()
    model.replies(at("plan", lambda request: asked.set() or (typed.wait(60) and plan("a.py"))))
    chat = window()
    chat.child.send("set x to 2\ry".join(marks) + "\r")
    assert asked.wait(90)
    chat.child.sendline("yes")
    typed.set()
    assert "Go ahead?" in chat.prompt()
    assert "rejected" in chat.enter("no")
    assert "set x to 2\ny" in model.prompt("plan") and "yes" not in chat.rows()


def test_ctrl_c_while_streaming_closes_the_stream_and_the_next_message_is_answered(
    project, slow_model, window
):
    slow_model.replies("ENDLESS", "In a.py:1.")
    chat = window()
    chat.child.send("Where is x set?\r")
    chat.see("tokens/s")
    assert re.search(r"answering · \d+ s · [\d.]+ tokens/s · context \d+%", chat.raw)
    assert "cancelled" in chat.press("\x03") and slow_model.hung_up.wait(60)
    assert "In a.py:1." in chat.enter("Where is x defined?")
    assert not [row for row in chat.rows() if "Esc stops" in row]
    assert sum("word0 " in row for row in chat.rows()) == 1


def test_after_ctrl_c_in_a_command_a_correction_goes_on_from_there(project, model, window):
    model.replies(*EDIT[:2], shell("echo began > began.log; sleep 600"))
    chat = window("--yes")
    chat.child.send("set x to 2\r")
    while not (project / "began.log").exists():
        chat.child.expect(r"(?s).+")
    assert "Type a correction" in chat.press("\x03")
    model.replies(DONE, ACCEPT)
    assert "a correction to the stopped task" in chat.enter("do not wait for it")
    said = chat.enter("")
    said += chat.enter("no") if "Run it?" in said else ""
    assert "Resuming: set x to 2" in said and "Changed: " in said
    assert "do not wait for it" in model.prompt("edit", -1) and (project / "a.py").read_text() == "x = 2\n"


def test_after_ctrl_c_at_a_question_resume_corrects_it_or_a_new_task_replaces_it(project, model, window):
    model.replies(plan("a.py"), plan("a.py", objective="Use three."), "In a.py:1.")
    chat = window()
    chat.enter("set x to 2")
    assert "cancelled" in chat.press("\x03")
    assert "Go ahead?" in chat.enter("/resume")
    chat.press("\x03")
    assert "Plan: Use three." in chat.enter("/resume make it three")
    chat.press("\x03")
    chat.enter("Where is x set?")
    assert "answered" in chat.enter("new")
    assert "make it three" in model.prompt("plan", 1) and (project / "a.py").read_text() == "x = 1\n"


def test_each_edit_is_shown_once_and_asked_about(project, model, window):
    model.replies(*EDIT)
    chat = window()
    chat.enter("set x to 2")
    chat.see("yes, show each edit")
    assert "1 +x = 2 Allow this edit to a.py?" in chat.enter("e")
    assert (project / "a.py").read_text() == "x = 1\n"
    assert "unchecked" in chat.enter("y") and chat.rows().count("    1 +x = 2") == 1


def test_input_has_completion_new_lines_and_a_private_history(project, model, window, home):
    write(project, {"src/my notes.txt": "hi\n", "src/retry_policy.py": "LIMIT = 3\n", ".env": "A=1\n"})
    model.replies("In a.py:1.")
    chat = window()
    chat.child.send("/mes")
    chat.see("show its tasks and answers")
    chat.child.send("\t")
    chat.see("> /message history")
    assert "no messages yet" in chat.enter("")
    chat.child.send("What is @")
    chat.see("src/my notes.txt")
    assert not [row for row in chat.rows() if ".env" in row]
    for keys, shown in [("retry\t", "@src/retry_policy.py"), ("for,\\", "for,\\"), ("\r", "")]:
        chat.child.send(keys)
        chat.see(shown)
    chat.enter("and\x1b\rwhy?")
    assert "What is @src/retry_policy.py for,\nand\nwhy?" in model.prompt("answer", -1)
    chat.enter(" !true secret")
    chat.child.sendeof()
    chat.child.expect("--resume")
    again = window()
    again.see(">")
    again.child.send("\x1b[A")
    again.see("> What is @src/retry_policy.py for,")
    [stored] = home.rglob("typed.jsonl")
    assert (stored.stat().st_mode & 0o077, "secret" in stored.read_text()) == (0, False)


def test_ctrl_c_at_a_question_stops_the_task_and_continue_asks_again(project, model, terminal, invoke):
    model.replies(*EDIT)
    chat = terminal()
    chat.expect_exact(PROMPT)
    chat.send("set x to 2\r")
    chat.expect("say what to change")
    chat.sendintr()
    chat.expect("cancelled")
    chat.expect_exact(PROMPT)
    chat.send("quit\r")
    chat.expect("--resume")
    assert "Resuming: set x to 2" in invoke("--continue", typed="yes\n").stdout
    assert (project / "a.py").read_text() == "x = 2\n"


def test_with_no_model_the_first_run_offers_setup(project, terminal):
    chat = terminal()
    chat.expect("Set up a model now")
    chat.sendline("n")
    chat.expect("mini-cursor setup")
    assert chat.wait() == 2


def test_a_bad_setting_ends_the_chat_with_one_message(project, terminal, monkeypatch):
    monkeypatch.setenv("MINI_CURSOR_MAX_STEPS", "many")
    chat = terminal()
    chat.expect("Bad setting MINI_CURSOR_MAX_STEPS")
    assert chat.wait() == 2


def test_the_models_question_takes_the_next_line_as_it_is(project, model, invoke):
    model.replies(at("plan", call("ask_user", question="To what?")), plan("a.py"))
    shown = invoke("chat", typed="change x\nn\nno\n").stdout
    assert "To what?" in shown and model.at("plan")[-1]["messages"][-1]["content"] == "n"
