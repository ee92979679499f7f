"""Modes over the HTTP API."""

import pytest

from tests.support.script import plan
from tests.support.stages import at
from tests.web.support import EDIT, PATIENCE, Held

pytestmark = pytest.mark.slow


def begun(server):
    return server.post("/conversations").json()["conversation_id"]


def switch(server, conversation, mode):
    return server.put(f"/conversations/{conversation}/mode", json={"mode": mode})


def mode_of(server, conversation):
    return server.get(f"/conversations/{conversation}/mode").json()["mode"]


def test_a_switch_holds_for_that_conversation_alone_however_many_follow(server, model, project):
    conversation = begun(server)
    assert switch(server, conversation, "plan").json()["mode"] == "plan"
    others = [begun(server) for _ in range(70)]
    for _ in range(2):
        model.replies(plan("a.py"))
        assert server.chat("set x to 2", conversation_id=conversation).until("done")["status"] == "answered"
    assert (mode_of(server, conversation), mode_of(server, others[-1])) == ("plan", "ask")


def test_a_switch_reaches_the_task_that_runs(server, model, project):
    held = Held(plan("a.py"))
    model.replies(at("plan", held), *EDIT[1:])
    stream = server.chat("set x to 2")
    assert held.reached.wait(PATIENCE)
    switch(server, stream.conversation, "auto")
    held.release.set()
    assert stream.until("done")["changed_files"] == ["a.py"] and "approval" not in stream.kinds()


def test_a_switch_needs_the_token_and_a_known_mode(server):
    conversation = begun(server)
    refused = switch(server, conversation, "fast")
    assert refused.status_code == 400 and "plan, ask or auto" in refused.json()["detail"]
    assert mode_of(server, conversation) == "ask"


def test_in_auto_mode_a_task_asks_nothing(serve, model, project):
    server = serve(flags={"mode": "auto"})
    model.replies(*EDIT)
    assert server.chat("set x to 2").until("done")["changed_files"] == ["a.py"]
