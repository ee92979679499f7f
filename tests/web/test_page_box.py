"""One box: what is typed answers, steers or is the next task, and shows in the transcript."""

import re
import threading

import pytest

from app.schemas import approval
from app.session import Conversation, Session
from tests.support.files import write
from tests.support.images import picture, seen
from tests.support.model_server import Reply
from tests.support.script import ACCEPT, BUGGY, DONE, TEST, call, plan, replace
from tests.support.stages import at
from tests.web.browsing import approve, ask, button, expect, held_requests, send, task_box
from tests.web.support import EDIT, PATIENCE, Held

pytestmark = pytest.mark.slow
LONG = "Keep every space as it is,\nand " + "do not touch the other files " * 12 + "at all."
READ = call("read_file", path="a.py")


@pytest.fixture
def server(serve, other):
    return serve(other)


def tasks_started(project):
    return [each["task"] for chat in Conversation.all(project) for each in chat.records("start")]


def while_held(page, model, reply, *later, task="What is x?", stage="answer"):
    model.replies(at(stage, held := Held(reply)), *later)
    send(page, task)
    assert held.reached.wait(PATIENCE)
    return held


def steer(page, words):
    with page.expect_response("**/steer"):
        send(page, words)


def test_the_box_answers_a_question_and_a_plan_and_the_words_stay_whole(page, model, project):
    model.replies(at("plan", call("ask_user", question="**Where?**")), plan("b.py"), plan("b.py"), *EDIT)
    send(page, "set the value to 2")
    expect(page.locator(".question strong")).to_have_text("Where?")
    expect(button(page, "Send answer")).to_be_visible()
    send(page, "/tmp")
    expect(button(page, "Approve")).to_be_visible()
    send(page, LONG)
    expect(page.locator(".plan fieldset")).to_have_count(1)
    expect(page.locator(".plan")).to_have_count(2)
    expect(button(page, "Reject")).to_be_visible()
    task_box(page).fill("use a.py")
    button(page, "Reject").click()
    expect(page.locator(".plan").last).to_contain_text("a.py")
    expect(page.locator(".plan").nth(2).get_by_role("button", name="Reject")).to_be_visible()
    task_box(page).fill("be brief")
    button(page, "Approve").click()
    expect(button(page, "Undo")).to_be_visible()
    for _ in ("live", "from the log"):
        for words in ("/tmp", LONG, "use a.py", "be brief"):
            expect(page.locator("#transcript").get_by_text(words)).to_have_count(1)
        page.reload()
    assert LONG in model.prompt("plan", 2) and "be brief" in model.prompt("edit")
    assert tasks_started(project) == ["set the value to 2"]


def test_words_begun_before_a_question_do_not_answer_it_unless_the_user_says_so(page, model, project):
    held = while_held(page, model, plan("a.py"), *EDIT[1:], task="set x to 2", stage="plan")
    task_box(page).press_sequentially("ye")
    held.release.set()
    expect(button(page, "Approve")).to_be_visible()
    page.reload()
    task_box(page).press("End")
    page.keyboard.type("s")
    expect(page.locator("#aim")).to_contain_text("You began this before the question")
    page.keyboard.press("Enter")
    button(page, "Take back").click()
    expect(task_box(page)).to_have_value("yes")
    assert model.at("edit") == []
    button(page, "Use as answer").click()
    expect(button(page, "Undo")).to_be_visible()
    assert "The user adds" not in model.prompt("edit")


def test_stuck_takes_a_hint_from_the_box_and_give_up_gives_up(page, model, project):
    write(project, {"calc.py": BUGGY, "test_calc.py": TEST})
    model.replies(plan("calc.py"))
    model.usual["edit"] = DONE
    approve(page, "Fix the failing test", trusting=True)
    expect(button(page, "Give up")).to_be_visible()
    send(page, "look at the sign")
    expect(page.locator(".card", has_text="Stuck").nth(1)).to_be_visible()
    expect(button(page, "Give up")).to_be_visible()
    calls = len(model.requests)
    task_box(page).fill("half a hint")
    button(page, "Give up").click()
    expect(page.locator(".receipt .badge")).to_have_text("Failed")
    expect(task_box(page)).to_have_value("half a hint")
    assert "look at the sign" in model.prompt("edit", -1) and len(model.requests) == calls


@pytest.mark.parametrize("ending", ["Stop", "Reject"])
def test_steering_that_was_never_read_returns_to_the_box(page, model, project, ending):
    held = while_held(page, model, plan("a.py"), task="set x to 2", stage="plan")
    steer(page, "use tabs")
    if ending == "Reject":
        held.release.set()
    button(page, ending).click()
    expect(task_box(page)).to_have_value("use tabs")
    held.release.set()
    model.replies("It is one.")
    ask(page, "What is x?")
    expect(page.locator("#waiting li")).to_have_count(0)
    assert tasks_started(project) == ["set x to 2", "What is x?"]


def test_a_steer_shows_whole_before_its_reply_and_may_be_repeated(page, model, project):
    second = Held(READ)
    first = while_held(page, model, READ, second, "It is one.")
    steer(page, LONG)
    first.release.set()
    assert second.reached.wait(PATIENCE)
    expect(page.locator("#transcript").get_by_text(LONG)).to_have_count(1)
    steer(page, LONG)
    second.release.set()
    expect(page.locator("[data-status=answered]")).to_be_visible()
    page.reload()
    expect(page.locator(".said")).to_have_text([LONG, LONG])
    assert model.prompt("answer", -1).count(LONG) == 2 and tasks_started(project) == ["What is x?"]


def test_the_queue_waits_when_the_model_server_is_lost(page, model, project):
    held = while_held(page, model, Reply("Half a", done_reason=None))
    for task in ("What is y?", "What is z?"):
        task_box(page).fill(task)
        page.keyboard.press("Alt+Enter")
    expect(page.locator("#waiting b")).to_have_text(["Next", "Next"])
    held.release.set()
    expect(page.locator("#waiting b")).to_have_text(["Paused", "Paused"])
    expect(button(page, "Start")).to_have_count(2)
    assert tasks_started(project) == ["What is x?"]
    model.replies("One.", "Two.", "Three.")
    button(page, "Retry").click()
    expect(page.locator(".markdown").last).to_have_text("Three.")
    assert tasks_started(project) == ["What is x?", "What is x?", "What is y?", "What is z?"]


def test_queue_go_starts_the_paused_tasks_and_is_no_task_itself(page, model, project):
    held = while_held(page, model, Reply("Half a", done_reason=None))
    task_box(page).fill("What is y?")
    page.keyboard.press("Alt+Enter")
    expect(page.locator("#waiting b")).to_have_text("Next")
    held.release.set()
    expect(button(page, "Start")).to_be_visible()
    model.replies("Two.")
    send(page, "/queue go")
    expect(page.locator(".markdown").last).to_have_text("Two.")
    send(page, "/queue go")
    expect(page.locator("#problem")).to_have_text("The queue is not paused.")
    assert tasks_started(project) == ["What is x?", "What is y?"]


def test_an_edit_still_replaces_its_turn_after_a_refusal_and_a_reload(page, model, project):
    model.replies(*EDIT, plan("b.py"), replace("b.py", "1", "2"), DONE, ACCEPT)
    approve(page, "set x to 2")
    button(page, "Edit and resend").click()
    send(page, "/frobnicate")
    expect(task_box(page)).to_have_value("/frobnicate")
    expect(page.locator("#problem")).to_contain_text("There is no command /frobnicate")
    assert (project / "a.py").read_text() == "x = 2\n"
    page.reload()
    expect(button(page, "Replace")).to_be_visible()
    approve(page, "set y to 2")
    expect(button(page, "Undo")).to_be_visible()
    expect(page.locator(".taken-back .task")).to_have_text("set x to 2")
    assert [(project / name).read_text() for name in ("a.py", "b.py")] == ["x = 1\n", "y = 2\n"]


def test_help_and_mistyped_commands_never_reach_the_model(page, model):
    send(page, "/help")
    expect(page.locator("#viewer dt").filter(has_text="/compact")).to_have_text("/compact [FOCUS]")
    page.keyboard.press("Escape")
    for words, said in (("/compcat now", "Did you mean /compact?"), ("/fork it", "takes no argument")):
        send(page, words)
        expect(page.locator("#problem")).to_contain_text(said)
        expect(task_box(page)).to_have_value(words)
    assert model.requests == []
    model.replies(plan("a.py"))
    send(page, "/tmp fills up")
    expect(button(page, "Approve")).to_be_visible()
    send(page, "/hepl")
    expect(page.locator("#problem")).to_contain_text("Did you mean /help?")
    expect(button(page, "Approve")).to_be_enabled()


def test_a_draft_stays_with_its_folder_and_conversation(page, model, project):
    model.replies("Hello.")
    ask(page, "hi")
    task_box(page).fill("for the old one")
    button(page, "New conversation").click()
    expect(task_box(page)).to_have_value("")
    task_box(page).fill("for the new one")
    page.get_by_label("Folder").select_option(label="other")
    expect(task_box(page)).to_have_value("")
    page.reload()
    page.get_by_label("Folder").select_option(label=project.name)
    expect(task_box(page)).to_have_value("for the new one")
    page.get_by_role("link", name="hi").click()
    expect(task_box(page)).to_have_value("for the old one")


def test_catching_up_keeps_the_readers_scroll_selection_and_folding(page, server, model, project):
    model.replies(READ, "\n\n".join(f"Paragraph {number}." for number in range(80)), "Later.")
    ask(page, "What is x?")
    expect(page.locator(".markdown p").nth(79)).to_be_visible()
    page.locator(".tool summary").click()
    page.get_by_text("Paragraph 3.", exact=True).select_text()
    top = page.evaluate("scroller.scrollTop")
    server.chat("And then?", conversation_id=Conversation.latest(project).id).rest()
    expect(page.locator("[data-status=answered]")).to_have_count(2)
    expect(page.locator(".tool .output")).to_be_visible()
    assert page.evaluate("[scroller.scrollTop, getSelection().toString().trim()]") == [top, "Paragraph 3."]
    expect(button(page, "Send")).to_be_visible()


def test_a_task_that_runs_elsewhere_is_steered_and_answered_but_not_resumed(page, server, model, project):
    planning, editing = Held(plan("a.py")), Held(replace("a.py", "1", "2"))
    model.replies(at("plan", planning), editing, DONE, ACCEPT)
    terminal = Session(Conversation.new(project), lambda event: None)
    (thread := threading.Thread(target=terminal.send, args=("set x to 2",))).start()
    assert planning.reached.wait(PATIENCE)
    page.goto(f"{server.url}/?conversation={terminal.conversation.id}")
    expect(page.locator("#status")).to_contain_text("Another program runs this task")
    expect(page.locator("#resume:visible, #stop:visible")).to_have_count(0)
    steer(page, "be brief")
    planning.release.set()
    thread.join(PATIENCE)
    expect(button(page, "Send answer")).to_be_visible()
    send(page, "yes")
    assert editing.reached.wait(PATIENCE)
    expect(button(page, "Stop")).to_be_visible()
    editing.release.set()
    expect(button(page, "Undo")).to_be_visible()
    assert "be brief" in model.prompt("edit")


def test_the_box_takes_no_words_until_it_can_keep_them(page, model):
    held_requests(page, "**/activity")
    with page.expect_request("**/activity"):
        page.reload()
    expect(task_box(page)).to_be_disabled()
    page.unroute("**/activity")
    model.replies("Hello.")
    ask(page, "hi")


def test_words_sent_as_a_result_appears_are_the_next_task(page, model, project):
    reply = while_held(page, model, "One.", "Two.")
    held_requests(page, state := re.compile(r"/conversations/[^/?]+$"))
    with page.expect_request(state):
        reply.release.set()
    expect(page.locator("[data-status=answered]")).to_be_visible()
    send(page, "And y?")
    page.unroute_all()
    expect(page.locator(".markdown")).to_have_text(["One.", "Two."])
    assert tasks_started(project) == ["What is x?", "And y?"]


def test_each_word_for_yes_or_no_answers_a_question_that_takes_only_a_choice(page, model, project):
    write(project, {"calc.py": BUGGY, "test_calc.py": TEST})
    model.replies(plan("calc.py"))
    send(page, "Fix the failing test")
    expect(button(page, "Approve")).to_be_visible()
    task_box(page).fill("maybe")
    expect(page.locator("#send")).to_have_text("Steer")
    for word in sorted(approval._YES | approval._NO):
        task_box(page).fill(f"{word.title()}.")
        expect(page.locator("#send")).to_have_text("Send answer")
    send(page, "Go ahead!")
    expect(page.locator(".verdict.good")).to_have_text("Go ahead!")
    expect(page.locator(".check")).to_contain_text("1 failed")


def test_yes_with_an_image_approves_and_the_model_sees_the_image(page, model):
    model.capabilities.append("vision")
    model.replies(*EDIT)
    send(page, "set x to 2")
    expect(button(page, "Approve")).to_be_visible()
    page.locator("#image-files").set_input_files(
        {"name": "a.png", "mimeType": "image/png", "buffer": picture((40, 40))}
    )
    send(page, "yes")
    expect(button(page, "Undo")).to_be_visible()
    expect(page.locator("#transcript canvas")).to_have_count(1)
    assert [image.size for image in seen(model.at("edit")[0])] == [(40, 40)]
