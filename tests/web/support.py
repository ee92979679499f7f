"""The real server in a thread, and a client that reads its streams."""

import json
import threading

import httpx

from app.frontends.web.access import Access
from app.frontends.web.hub import Hub
from app.frontends.web.server import Server, address_of, listen
from tests.support.script import ACCEPT, DONE, plan, replace

TOKEN = "a-token-for-the-tests"
AUTHORISED = {"Authorization": f"Bearer {TOKEN}"}
EDIT = [plan("a.py"), replace("a.py", "1", "2"), DONE, ACCEPT]
PATIENCE = 60


class Stream:
    def __init__(self, response):
        assert response.status_code == 200, response.read()
        self.conversation = response.headers["X-Conversation-Id"]
        self.events, self.last_id = [], None
        self._response, self._lines = response, response.iter_lines()

    def __iter__(self):
        fields, silences = {}, 0
        for line in self._lines:
            name, _, value = line.partition(": ")
            silences += line.startswith(":")
            assert silences < 4, f"nothing came after {self.events[-3:]}"
            if line:
                fields[name] = value
            elif "data" in fields:
                event = json.loads(fields.pop("data"))
                assert fields["event"] == event["type"]
                self.events.append(event)
                self.last_id = fields["id"]
                yield event

    def until(self, kind):
        found = next((event for event in self if event["type"] == kind), None)
        assert found, f"no {kind} in {self.events}"
        return found

    def rest(self):
        return list(self)

    def kinds(self):
        return [event["type"] for event in joined(self.events)]

    def close(self):
        self._response.close()


def joined(events):
    """Without what a log leaves out, and with streamed text in one piece."""
    found = []
    for event in events:
        if found and event["type"] in ("message", "thinking") and found[-1]["type"] == event["type"]:
            found[-1] = found[-1] | {"content": found[-1]["content"] + event["content"]}
        elif event["type"] != "progress":
            found.append(event)
    return found


class Client(httpx.Client):
    def __init__(self, url, headers=AUTHORISED):
        super().__init__(base_url=url, headers=headers, trust_env=False, timeout=PATIENCE)
        self.url = url

    def chat(self, query, **more):
        return Stream(
            self.send(self.build_request("POST", "/chat", json={"query": query} | more), stream=True)
        )

    def follow(self, conversation, after=None):
        headers = {"Last-Event-ID": after} if after else {}
        request = self.build_request("GET", f"/conversations/{conversation}/events", headers=headers)
        return Stream(self.send(request, stream=True))

    def answer(self, question, answer):
        path = f"/conversations/{question['conversation_id']}/answer"
        return self.post(path, json={"id": question["id"], "answer": answer})

    def state(self, conversation):
        return self.get(f"/conversations/{conversation}").json()["state"]


class Served(Client):
    """It listens on loopback, whichever `host` it is told that it has."""

    def __init__(self, *roots, host="127.0.0.1", port=0, flags=None):
        listener = listen("127.0.0.1", port)
        super().__init__(address_of(listener))
        self._server = Server(Hub(roots, flags or {}), Access(host, TOKEN))
        self._thread = threading.Thread(target=self._server.run, args=([listener],), daemon=True)
        self._thread.start()

    def stop(self):
        self._server.should_exit = True
        self._thread.join(PATIENCE)
        self.close()


class Held:
    """A reply that the model keeps back until it is released."""

    def __init__(self, reply):
        self.reached, self.release, self._reply = threading.Event(), threading.Event(), reply

    def __call__(self, request):
        self.reached.set()
        self.release.wait(PATIENCE)
        return self._reply
