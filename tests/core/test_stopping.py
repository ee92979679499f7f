"""Stop, while the server is silent."""

import threading

import pytest
from langchain_core.messages import HumanMessage

from app.core.chat import Request, complete
from app.core.errors import Cancelled
from app.core.scope import Scope, entered
from tests.support.model_server import Handler, ModelServer, Reply


class Silent(Handler):
    """Presses Stop itself, and then says nothing until the client has hung up."""

    def _send(self, body, *arguments, **options):
        owner = self.server.owner
        if not self.path.endswith(("/chat", "/completions")):
            return super()._send(body, *arguments, **options)
        if owner.begins:
            super()._send(body.partition("\n")[0] + "\n\n", *arguments, **options)
        owner.cancel.set()
        self.connection.settimeout(60)
        if self.connection.recv(1) == b"":
            owner.hung_up.set()
        return None


@pytest.mark.parametrize("begins", [False, True], ids=["reading", "writing"])
@pytest.mark.parametrize("kind", ["ollama", "openai"])
def test_stop_hangs_up_on_a_silent_server(workspace, kind, begins):
    server = ModelServer(Silent)
    server.begins, server.cancel, server.hung_up = begins, threading.Event(), threading.Event()
    server.replies("Let me see.")
    flags = {"base_url": server.url}
    if kind == "openai":
        flags = {"openai_base_url": f"{server.url}/v1", "openai_model": "qwen3:8b"}
    with entered(Scope(workspace, flags, cancel=server.cancel)), pytest.raises(Cancelled):
        complete([HumanMessage("hi")], Request(100))
    assert server.hung_up.wait(30)
    server.close()


def test_stop_ends_the_wait_for_a_busy_server(model, workspace):
    model.replies(Reply("slow down", status=429, headers={"Retry-After": "100"}))
    scope = Scope(workspace, emit=lambda event: scope.cancel.set())
    with entered(scope), pytest.raises(Cancelled):
        complete([HumanMessage("hi")], Request(100))
    assert len(model.requests) == 1
