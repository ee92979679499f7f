"""A task over HTTP, from `POST /chat` to undo."""

import time

import pytest

from app.frontends.web.turns import Turns
from app.history.conversation import Conversation
from app.session import Session
from tests.support.model_server import Reply
from tests.support.script import ACCEPT, DONE, plan, replace, route, shell
from tests.support.stages import at
from tests.web.support import EDIT, PATIENCE, Held, joined

pytestmark = pytest.mark.slow


def test_a_question_streams_with_no_token_and_the_conversation_goes_on(server, model):
    model.replies(Reply("It is one.", thinking="Let me see."), route("analysis"), "Because a.py:1 says so.")
    first = server.chat("What is x in a.py?", system_prompt="Answer in Welsh.")
    assert first.rest()[-1]["status"] == "answered"
    assert first.kinds() == ["start", "route", "thinking", "message", "done"]
    assert first.events[0]["conversation_id"] == first.conversation
    second = server.chat("Why is that in a.py?", conversation_id=first.conversation)
    assert [event["task"] for event in second if event["type"] == "start"] == ["Why is that in a.py?"]
    assert "Answer in Welsh." in model.prompt("answer") and "Answer in Welsh." not in model.prompt(
        "answer", 1
    )
    stored = server.get(f"/conversations/{first.conversation}").json()
    assert joined(stored["events"]) == joined(first.events + second.events)
    assert (stored["state"], stored["last_event_id"]) == ("idle", second.last_id)


def test_a_change_waits_for_approval_and_can_be_undone_and_redone(server, model, project):
    model.replies(*EDIT)
    stream = server.chat("set x to 2")
    question = stream.until("approval")
    assert (server.state(stream.conversation), (project / "a.py").read_text()) == ("waiting", "x = 1\n")
    assert (
        server.post("/chat", json={"query": "hi", "conversation_id": stream.conversation}).status_code == 409
    )
    assert server.answer(question | {"id": "another"}, "yes").status_code == 409
    assert server.answer(question, "yes").status_code == 202
    assert stream.rest()[-1]["changed_files"] == ["a.py"]
    assert server.answer(question, "yes").status_code == 409
    path = f"/conversations/{stream.conversation}/runs/{stream.events[0]['run_id']}/changes"
    changes = server.get(path).json()
    assert changes["can_undo"] and "+x = 2" in changes["files"][0]["diff"]
    assert server.post("/undo?run_id=another").status_code == 409
    assert server.post("/undo").json()["files"] == ["a.py"]
    assert (project / "a.py").read_text() == "x = 1\n"
    undone = server.get(path).json()
    assert (undone["files"], undone["can_undo"], undone["can_redo"]) == ([], False, True)
    assert server.post("/undo").json() == {"detail": "There is nothing to undo."}
    server.post("/redo")
    assert (project / "a.py").read_text() == "x = 2\n"


def test_a_dropped_connection_loses_nothing_wherever_it_drops(server, model):
    held = Held(replace("a.py", "1", "2"))
    long_reply = Reply(" ".join(f"Part {number} is done." for number in range(150)), thinking="So it is.")
    model.replies(plan("a.py"), held, long_reply, ACCEPT)
    first = server.chat("set x to 2")
    server.answer(first.until("approval"), "yes")
    assert held.reached.wait(PATIENCE)
    first.close()
    second = server.follow(first.conversation, first.last_id)
    second.until("answer")
    held.release.set()
    cuts = [(len(second.events), second.last_id) for _ in second]
    whole = joined(server.follow(first.conversation).rest())
    assert joined(first.events + second.events) == whole and whole[-1]["status"] == "unchecked"
    for size, last_id in cuts[:15] + cuts[15::20]:
        rest = server.follow(first.conversation, last_id).rest()
        assert joined(first.events + second.events[:size] + rest) == whole


def test_cancel_stops_a_task_at_work_or_at_a_question_and_it_resumes(server, model, project):
    held = Held(plan("a.py"))
    model.replies(at("plan", held), *EDIT)
    stream = server.chat("set x to 2")
    path = f"/conversations/{stream.conversation}"
    assert held.reached.wait(PATIENCE)
    assert (
        server.post("/chat", json={"query": "hi", "conversation_id": stream.conversation}).status_code == 409
    )
    assert server.post(f"{path}/cancel").status_code == 204
    held.release.set()
    assert (stream.rest()[-1]["status"], server.state(stream.conversation)) == ("cancelled", "stopped")

    def resumed():
        after = server.post(f"{path}/resume").json()["last_event_id"]
        return server.follow(stream.conversation, after)

    (stream := resumed()).until("approval")
    server.post(f"{path}/cancel")
    assert [event["status"] for event in stream.rest()] == ["cancelled"]
    assert server.post(f"{path}/cancel").status_code == 409
    server.answer((stream := resumed()).until("approval"), "yes")
    assert (stream.rest()[-1]["status"], (project / "a.py").read_text()) == ("unchecked", "x = 2\n")


def test_writers_take_turns_while_questions_go_ahead(server, model, project):
    model.replies(plan("b.py"), plan("a.py"), replace("a.py", "1", "2"), shell("touch made"))
    second = server.chat("set y to 2")
    its_plan = second.until("approval")
    first = server.chat("set x to 2")
    server.answer(first.until("approval"), "yes")
    half_way = first.until("approval")
    server.answer(its_plan, "yes")
    assert second.until("notice")["content"].endswith("to end: set x to 2")
    assert server.post("/undo").status_code == 409
    model.replies(route("editing"))
    third = server.chat("set y to 3")
    third.until("notice")
    server.post(f"/conversations/{third.conversation}/cancel")
    assert third.rest()[-1]["status"] == "cancelled"
    model.replies("Hello.")
    assert server.chat("hi").rest()[-1]["status"] == "answered"
    assert (project / "b.py").read_text() == "y = 1\n"
    model.replies(DONE, ACCEPT, replace("b.py", "1", "2"), DONE, ACCEPT)
    server.answer(half_way, "no")
    assert [each.rest()[-1]["changed_files"] for each in (first, second)] == [["a.py"], ["b.py"]]


def test_a_question_put_in_the_terminal_is_listed_and_answered_here(server, model, project):
    model.replies(*EDIT)
    conversation = Conversation.new(project)
    Session(conversation, lambda event: None).send("set x to 2")
    [listed] = server.get("/conversations").json()
    assert (listed["id"], listed["title"], listed["state"]) == (conversation.id, "set x to 2", "waiting")
    stream = server.follow(conversation.id)
    server.answer(stream.until("approval"), "yes")
    assert stream.rest()[-1]["changed_files"] == ["a.py"]


def test_a_task_keeps_its_system_prompt_through_a_restart(server, serve, model):
    model.replies(*EDIT)
    first = server.chat("set x to 2", system_prompt="Answer in Welsh.")
    question = first.until("approval")
    server.stop()
    again = serve()
    stream = again.follow(first.conversation, first.last_id)
    again.answer(question, "yes")
    assert stream.rest()[-1]["changed_files"] == ["a.py"]
    assert "Answer in Welsh." in model.prompt("edit")


def test_a_missing_model_ends_the_stream_with_its_cause(server, model):
    model.models.clear()
    stream = server.chat("hi")
    assert stream.rest()[-1]["status"] == "failed"
    assert stream.kinds() == ["start", "error", "done"] and "no model" in stream.events[-1]["summary"]


def test_undo_straight_after_the_receipt_waits_for_the_task_to_tidy_up(server, model, project, monkeypatch):
    def leave_late(turns, name, leave=Turns.leave):
        time.sleep(0.2)
        leave(turns, name)

    monkeypatch.setattr(Turns, "leave", leave_late)
    model.replies(*EDIT)
    stream = server.chat("set x to 2")
    server.answer(stream.until("approval"), "yes")
    stream.until("done")
    assert server.post("/undo").json()["files"] == ["a.py"]


def test_reading_ahead_before_the_first_task_stores_no_conversation(server, model):
    assert server.post("/read-ahead", params={"conversation_id": "unknown"}).status_code == 404
    assert server.post("/read-ahead").status_code == 202
    assert "a.py" in model.wait_for_reading(1)
    assert (server.get("/conversations").json(), model.requests) == ([], [])
