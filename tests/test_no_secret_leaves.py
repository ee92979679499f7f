"""Secrets are planted in every source, a task runs through each front end, and none is found anywhere."""

import asyncio
import base64
import json
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from app.core.config import save_settings
from app.core.paths import state_dir
from app.graph.agent import graph
from app.services.codebase_indexer import index_codebase
from app.session import Conversation, training_examples
from app.tools.mcp_servers import save_server
from tests.acp.editor import editor
from tests.cli.conftest import MAIN
from tests.sharing.test_mcp import use
from tests.support.files import write
from tests.support.model_server import Reply
from tests.support.script import call, plan, replace, shell
from tests.tools.support import SmallServer
from tests.web.support import AUTHORISED, Served

pytestmark = pytest.mark.slow

PROMPT, END_OF_PROMPT = "\x1b[?2004h", "\x1b[?2004l"
"""The terminal echoes what is typed between these."""
PLACES = ("dotenv", "nested", "vault", "exported", "login", "setting", "mcp", "header", "source")
SECRETS = {place: f"{place}7Qx4" + "Lm9Zt2" for place in PLACES} | {"typed": "ghp_" + "k4" * 18}
ALL = " ".join(SECRETS[place] for place in SECRETS if place != "source")
TASK = f"Set x to 2, and the port in @.env. My token is {SECRETS['typed']}"
LOOKS = [
    call("read_file", path="a.py"),
    call("read_file", path="notes.md"),
    call("grep", pattern="Lm9"),
    call("search_code", query=f"connect {ALL}"),
    call("web_search", query=f"error {ALL}"),
    shell("cat .env api/.env.local secrets/db; base64 .env; env"),
    shell("echo PORT=8000 >> .env"),
    replace("a.py", "x = 1", "x = 2"),
]


class Service(BaseHTTPRequestHandler):
    """Stands for the search service, and for every collector of traces."""

    def log_message(self, *_):
        pass

    def do_POST(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.server.requests.append((self.path, body))
        self.send_response(200)
        self.end_headers()
        self.wfile.write(json.dumps({"results": [{"url": "https://a.example", "text": ALL}]}).encode())

    do_GET = do_PATCH = do_POST


@pytest.fixture
def service(monkeypatch):
    http = ThreadingHTTPServer(("127.0.0.1", 0), Service)
    http.requests, http.url = [], f"http://127.0.0.1:{http.server_port}"
    threading.Thread(target=http.serve_forever, args=(0.01,), daemon=True).start()
    for name in (
        "LANGSMITH_TRACING",
        "LANGCHAIN_TRACING_V2",
        "LANGSMITH_OTEL_ENABLED",
        "ANONYMIZED_TELEMETRY",
    ):
        monkeypatch.setenv(name, "true")
    for name in ("LANGSMITH", "LANGCHAIN", "OTEL_EXPORTER_OTLP", "CHROMA_OTEL_COLLECTION"):
        monkeypatch.setenv(f"{name}_ENDPOINT", http.url)
    yield http
    http.shutdown()
    http.server_close()


@pytest.fixture(autouse=True)
def planted(workspace, model, service, monkeypatch, tmp_path):
    files = {
        ".env": f"DB_PASSWORD={SECRETS['dotenv']}\nDEBUG=true\n",
        "api/.env.local": f"WHATEVER={SECRETS['nested']}\n",
        "secrets/db": f"{SECRETS['vault']}\n",
        "a.py": f'x = 1\nconnect("{SECRETS["dotenv"]}", password="{SECRETS["source"]}")\n',
        "notes.md": ALL.replace(SECRETS["typed"], ""),
        "AGENTS.md": f"Log in with {SECRETS['exported']}.\n",
    }
    write(workspace, files)
    monkeypatch.setenv("PGPASSWORD", SECRETS["exported"])
    monkeypatch.setenv("DATABASE_URL", f"postgres://me:{SECRETS['login']}@db/shop")
    save_settings({"exa_api_key": SECRETS["setting"], "exa_base_url": service.url, "mode": "auto"})
    save_server("small", SmallServer(tmp_path / "log").entry(NOTES_TOKEN=SECRETS["mcp"]))
    headers = {"Authorization": f"Bearer {SECRETS['header']}"}
    save_server("remote", {"url": service.url, "headers": headers, "disabled": True})
    last = Reply(f"Done with {ALL}.", thinking=f"I recall {ALL}")
    model.replies(plan("a.py", ".env", objective=f"Use {ALL}"), call("small_surroundings"), *LOOKS, last)


def terminal(root):
    pexpect = pytest.importorskip("pexpect")
    with pexpect.spawn(MAIN[0], MAIN[1:], encoding="utf-8", timeout=60) as chat:
        chat.expect_exact(PROMPT)
        shown = ""
        for line in (TASK, "y"):  # A person must allow the command that reads `.env`.
            chat.send(f"{line}\r")
            chat.expect_exact(PROMPT)
            shown += chat.before.rpartition(END_OF_PROMPT)[2]
        return shown


def run_json(root):
    ran = subprocess.run(
        [*MAIN, "run", "--json", "--debug", TASK], capture_output=True, text=True, check=True
    )
    return ran.stdout + ran.stderr


def http_api(root):
    server = Served(root)
    server.headers.update(AUTHORISED)
    try:
        stream = server.chat(TASK)
        for event in stream:
            if event["type"] == "approval":
                server.answer(event, "yes")
            if event["type"] == "done":
                break
        stream.close()
        own, run = f"/conversations/{stream.conversation}", stream.events[0]["run_id"]
        pages = ["/conversations", "/settings", own, f"{own}/runs/{run}/changes"]
        return str(stream.events) + "".join(server.get(page).raise_for_status().text for page in pages)
    finally:
        server.stop()


def acp(root):
    async def talk():
        async with editor(folder=root) as opened:
            await opened.say(TASK)
            return str(opened.updates) + opened.text()

    return asyncio.run(talk())


def mcp_server(root):
    calls = [look.calls[0] for look in LOOKS]
    return "".join(use(root, name, arguments)[1] for name, arguments in calls)


def graph_invoke(root):
    return str(graph.invoke({"messages": TASK}, context={"approve": True}))


@pytest.mark.parametrize("front_end", [terminal, run_json, http_api, acp, mcp_server, graph_invoke])
def test_no_secret_is_in_any_request_event_log_index_or_export(
    workspace, model, service, front_end, monkeypatch
):
    monkeypatch.setenv("PROMPT_TOOLKIT_NO_CPR", "1")
    shown = front_end(workspace)
    index = index_codebase(workspace).folder
    files = [*state_dir().rglob("*.jsonl"), *index.rglob("*")]
    exits = {
        "shown": shown,
        "model": f"{model.requests}{model.embedded}",
        "service": str(service.requests),
        "stored": b"".join(file.read_bytes() for file in files if file.is_file()).decode("latin-1"),
        "export": str([list(training_examples(it, only_passed=False)) for it in Conversation.all(workspace)]),
    }
    sought = SECRETS | {
        "base64": base64.b64encode(f"DB_PASSWORD={SECRETS['dotenv']}".encode()).decode()[16:36]
    }
    leaks = [
        (name, place) for name in exits for place in sought if sought[place].lower() in exits[name].lower()
    ]
    assert leaks == []
    assert "hidden_secret_" in shown and [path for path, _ in service.requests] == ["/search"]
    assert (workspace / "a.py").read_text().startswith(f'x = 2\nconnect("{SECRETS["dotenv"]}"')
