"""What an API client types beside a task."""

import pytest

from tests.support.files import write
from tests.support.script import BUGGY, DONE, TEST, plan
from tests.web.support import EDIT

pytestmark = pytest.mark.slow


def test_a_steer_starts_no_task_and_can_be_taken_back_once(server, model):
    model.replies(*EDIT)
    stream = server.chat("set x to 2")
    one, question = f"/conversations/{stream.conversation}", stream.until("approval")
    server.post(f"{one}/steer", json={"text": "use tabs"})
    server.answer(question, "no")
    stream.rest()
    assert server.state(stream.conversation) == "idle"
    [entry] = server.get(f"{one}/waiting").json()
    assert (entry["text"], entry["kind"]) == ("use tabs", "unread")
    assert [server.delete(f"{one}/waiting/{entry['id']}").status_code for _ in range(2)] == [200, 404]
    assert server.post(f"{one}/steer", json={"text": "too late"}).status_code == 409


def test_no_with_a_note_gives_up_at_stuck(server, model, project):
    write(project, {"calc.py": BUGGY, "test_calc.py": TEST})
    model.replies(plan("calc.py"))
    model.usual["edit"] = DONE
    stream = server.chat("Fix the failing test")
    while (question := stream.until("approval"))["kind"] != "stuck":
        server.answer(question, "yes")
    calls, reply = len(model.requests), {"id": question["id"], "answer": "no", "note": "enough"}
    server.post(f"/conversations/{stream.conversation}/answer", json=reply)
    assert (stream.until("done")["status"], len(model.requests)) == ("failed", calls)
    assert [event["said"] for event in stream.events if "said" in event] == ["enough"]


@pytest.mark.parametrize("query", ["/help", "/undo a.py", "/reveiw main", "/nothing"])
def test_a_command_that_is_no_task_is_refused(server, model, query):
    assert (server.post("/chat", json={"query": query}).status_code, model.requests) == (400, [])
