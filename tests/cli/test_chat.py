import threading

from tests.support.script import ACCEPT, DONE, plan, replace, route, shell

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
    model.replies(route("editing", "Set x to 3"), plan("a.py"), shell("touch two"), DONE, ACCEPT)
    invoke("--continue", typed="now the same with 3\nyes\n")
    assert "+x = 2" in model.prompt(6) and (project / "two").exists()


def test_in_a_terminal_a_paste_is_one_message_and_text_typed_ahead_never_approves(project, model, terminal):
    asked, typed = threading.Event(), threading.Event()
    model.replies(lambda request: asked.set() or (typed.wait(60) and plan("a.py")))
    chat = terminal()
    chat.expect_exact(PROMPT)
    chat.send("\x1b[200~set x to 2\ny\x1b[201~\r")
    assert asked.wait(90)
    chat.sendline("yes")
    typed.set()
    chat.expect("say what to change")
    chat.sendline("no")
    chat.expect("rejected")
    assert "set x to 2\ny" in model.prompt(0)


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
