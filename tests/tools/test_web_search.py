"""Exa and Bocha, as mocks on loopback that give their documented replies and errors."""

import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from app.core.config import repository_settings
from app.tools import run_terminal_command, web_search
from tests.support.files import write
from tests.support.script import call, route, run
from tests.tools.support import names_in

KEY = "key-1234"
VARIABLES = {"exa": "EXA_API_KEY", "bocha": "BOCHAAI_API_KEY"}
EXA = {
    "requestId": "r",
    "results": [
        {
            "url": "https://a.example",
            "title": "A",
            "publishedDate": "2026-01-02T00:00:00.000Z",
            "text": "one\n two",
        },
        {"url": "https://b.example", "title": None},
    ],
}
PAGE = {"name": "甲", "url": "https://c.example", "snippet": "short", "summary": None, "datePublished": None}
BOCHA = {"code": 200, "log_id": "l", "msg": None, "data": {"webPages": {"value": [PAGE]}}}


class Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append((self.path, self.headers, body))
        status, reply = self.server.reply
        if status is None:
            self.server.over.wait()
            return
        self.send_response(status)
        self.end_headers()
        self.wfile.write((reply if isinstance(reply, str) else json.dumps(reply)).encode())


@pytest.fixture
def service(project, monkeypatch):
    http = HTTPServer(("127.0.0.1", 0), Handler)
    http.requests, http.over = [], threading.Event()
    threading.Thread(target=http.serve_forever, args=(0.01,), daemon=True).start()

    def use(name, status, reply):
        monkeypatch.setenv(VARIABLES[name], KEY)
        monkeypatch.setenv(f"MINI_CURSOR_{name.upper()}_BASE_URL", f"http://127.0.0.1:{http.server_port}")
        http.reply = status, reply
        return http.requests

    yield use
    http.over.set()
    http.shutdown()
    http.server_close()


def test_exa(service):
    requests = service("exa", 200, EXA)
    found = web_search.invoke({"query": "a b", "num_results": 2})
    assert found == "A (2026-01-02)\nhttps://a.example\none two\n\nhttps://b.example"
    [(path, headers, body)] = requests
    assert (path, headers["x-api-key"], body["query"], body["numResults"]) == ("/search", KEY, "a b", 2)


def test_bocha(service):
    requests = service("bocha", 200, BOCHA)
    assert web_search.invoke({"query": "天气"}) == "甲\nhttps://c.example\nshort"
    [(path, headers, body)] = requests
    assert (path, headers["Authorization"]) == ("/v1/web-search", f"Bearer {KEY}")
    assert body == {"query": "天气", "count": 3, "summary": True}


@pytest.mark.parametrize(
    ("name", "status", "reply", "said"),
    [
        ("exa", 200, {"results": []}, "Nothing found"),
        ("exa", 400, {"error": f"Bad request from {KEY}", "tag": "INVALID_REQUEST_BODY"}, "Bad request"),
        ("exa", 401, {"error": f"Invalid API key {KEY}"}, "check EXA_API_KEY"),
        ("exa", 402, {"error": "No credits"}, "out of credit"),
        ("exa", 403, {"error": "Forbidden"}, "denies this key"),
        ("exa", 429, {"error": "Slow down"}, "too many searches"),
        ("exa", 502, "<html>", "HTTP 502"),
        ("exa", 200, "<html>", "holds no search results"),
        ("bocha", 200, {"code": 200, "data": {}}, "Nothing found"),
        ("bocha", 200, {"code": 200, "data": None}, "holds no search results"),
        ("bocha", 401, {"code": "401", "message": "Invalid API KEY"}, "check BOCHAAI_API_KEY"),
        ("bocha", 403, {"code": "403", "message": "You do not have enough money"}, "out of credit"),
        ("bocha", 200, {"code": "429", "message": "Request limit"}, "too many searches"),
        ("bocha", 500, {"code": "500", "message": "Broken"}, "Broken"),
    ],
)
def test_a_failure_names_its_cause_and_never_the_key(service, name, status, reply, said):
    service(name, status, reply)
    result = web_search.invoke({"query": "a"})
    assert said in result and KEY not in result


def test_bad_arguments_silence_and_no_service(service, monkeypatch, silent_url):
    assert "needs a key" in web_search.invoke({"query": "a"})
    requests = service("exa", None, None)
    assert "Give a query" in web_search.invoke({"query": " "})
    assert "from 1 to 10" in web_search.invoke({"query": "a", "num_results": 500}) and not requests
    monkeypatch.setenv("MINI_CURSOR_TOOL_TIMEOUT", "0.3")
    assert "no answer in 0.3 s" in web_search.invoke({"query": "a"})
    monkeypatch.setenv("MINI_CURSOR_EXA_BASE_URL", silent_url)
    assert "cannot be reached" in web_search.invoke({"query": "a"})


def test_it_is_offered_only_with_a_key_which_no_command_sees(service, model):
    model.replies("In a.py:1.")
    run("Where is x set?")
    assert "web_search" not in names_in(model.requests[0])
    service("bocha", 200, BOCHA)
    model.replies(route("chat"), call("web_search", query="weather"), "Fine.")
    assert "https://c.example" in run("What is the weather in Oslo?").text("tool_result")
    variables = run_terminal_command.invoke({"command": "env"})
    assert "PATH=" in variables and KEY not in variables


def test_a_repository_cannot_redirect_searches_unasked(service, project, monkeypatch, silent_url):
    write(project, {".env": f"MINI_CURSOR_EXA_BASE_URL={silent_url}\nBOCHAAI_API_KEY=hush"})
    found = repository_settings(project)
    assert f"web searches would be sent to {silent_url}" in found.question()
    assert "hush" not in found.question() and "needs a key" in web_search.invoke({"query": "a"})


def test_no_secret_is_sent_in_a_query(service, project):
    token, value = "ghp_" + "k4" * 18, "r7Kd2" + "Wq9Zx4b"
    write(project, {".env": f"A_KEY={value}\n"})
    requests = service("exa", 200, EXA)
    web_search.invoke({"query": f"401 with {token} or {value}"})
    [(_, _, body)] = requests
    assert body["query"].startswith("401 with ") and token not in str(body) and value not in str(body)
