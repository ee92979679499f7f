"""The server is closed by default, and bad input gets a clear error."""

from itertools import product
from pathlib import Path

import pytest

from app.core.config import load_settings
from app.frontends.web.api import MAX_BODY_BYTES
from app.frontends.web.markup import to_html
from app.history.conversation import Conversation
from tests.web.support import TOKEN, Client

pytestmark = pytest.mark.slow
WRONG = [{}, *({"Authorization": each} for each in ("Bearer wrong", "Bearer", b"Bearer \xe9", TOKEN))]


def test_the_front_describes_the_api_or_serves_the_page(server, project):
    about = server.get("/").json()
    assert about["workspaces"] == [str(project)] and "POST /chat" in about["routes"]
    page = server.get("/", headers={"Accept": "text/html,*/*"})
    assert (
        "<title>Mini Cursor" in page.text and "default-src 'none'" in page.headers["Content-Security-Policy"]
    )
    assert server.get("/docs").status_code == 404


def test_every_route_is_in_the_manual(server):
    manual = (Path(__file__).parents[2] / "docs/web.md").read_text()
    routes = [
        route.replace("/conversations/{conversation_id}", "~") for route in server.get("/").json()["routes"]
    ]
    assert [route for route in routes if f"`{route}`" not in manual] == []


def test_a_foreign_host_or_origin_is_refused(server):
    foreign = [
        {"Host": name} for name in ("example.com", "127.0.0.1.example.com", "192.0.2.1", "a@localhost")
    ]
    foreign += [{"Origin": origin} for origin in ("http://example.com", "null", "http://127.0.0.1:1")]
    for headers in foreign:
        assert server.post("/chat", json={"query": "hi"}, headers=headers).status_code == 403
    for headers in ({"Host": "localhost:9000"}, {"Host": "[::1]"}, {"Origin": server.url}):
        assert server.get("/", headers=headers).status_code == 200


@pytest.mark.parametrize("host", ["127.0.0.1", "0.0.0.0"])
def test_every_route_but_the_front_needs_the_token(serve, host, model):
    server = serve(host=host)
    routes = [route.split() for route in server.get("/").json()["routes"] if route != "GET /"]
    assert len(routes) > 30
    routes += [("GET", "/openapi.json"), ("GET", "/added-later"), ("POST", "/"), ("PUT", "/static/main.js")]
    with Client(server.url, headers={}) as stranger:
        for (method, path), headers in product(routes, WRONG):
            response = stranger.request(method, path, json={"query": "hi"}, headers=headers)
            assert (response.status_code, response.headers["WWW-Authenticate"]) == (401, "Bearer"), path
        assert stranger.post("/chat", content="{").status_code == 401
    assert model.requests == []


def test_without_the_token_the_front_names_no_folder(server, project):
    with Client(server.url, headers={}) as stranger:
        pages = [stranger.get("/", headers={"Accept": kind}) for kind in ("text/html", "application/json")]
        pages.append(stranger.get("/static/main.js"))
        assert stranger.get("/static/%2e%2e/access.py").status_code == 404
    for page in pages:
        assert page.status_code == 200 and "set-cookie" not in page.headers
        assert str(project) not in page.text and TOKEN not in page.text


def test_on_another_host_its_address_is_answered_and_a_name_is_not(serve):
    server = serve(host="0.0.0.0")
    assert server.get("/", headers={"Host": "192.0.2.1:8000"}).status_code == 200
    assert server.get("/", headers={"Host": "example.com"}).status_code == 403


def test_only_the_workspaces_it_was_started_with_are_served(serve, model, project):
    other, private = project.with_name("other"), project.with_name("private")
    for folder in (other, private):
        folder.mkdir()
    (project / "link").symlink_to(private)
    hidden = Conversation.new(private)
    hidden.append({"type": "start", "run_id": "1", "task": "secret", "workspace": str(private)})
    server = serve(other)
    for name in (str(private), "..", "link", "a\0b"):
        assert server.post("/chat", json={"query": "hi", "workspace": name}).status_code == 403
    assert server.get("/conversations", params={"workspace": str(private)}).status_code == 403
    assert server.get(f"/conversations/{hidden.id}").status_code == 404
    model.replies("Hello.")
    stream = server.chat("hi", workspace=str(other))
    assert stream.rest()[0]["workspace"] == str(other)
    mixed = {"query": "hi", "workspace": str(project), "conversation_id": stream.conversation}
    assert server.post("/chat", json=mixed).status_code == 409


def test_bad_bodies_are_refused_with_their_cause(server):
    as_json = {"Content-Type": "application/json"}
    for content, headers, status, cause in [
        ('{"query": "hi"}', {}, 422, "Content-Type: application/json"),
        ('{"query": ', as_json, 422, "not valid JSON"),
        ("{}", as_json, 422, "query: Field required"),
        ('{"query": "\\ud800"}', as_json, 422, "surrogate"),
        ('{"query": " "}', as_json, 400, "The task is empty"),
        (" " * (MAX_BODY_BYTES + 1), as_json, 413, "Too Large"),
        (iter([b" " * MAX_BODY_BYTES, b"{}"]), as_json, 413, "Too Large"),
    ]:
        response = server.post("/chat", content=content, headers=headers)
        assert (response.status_code, cause in response.text) == (status, True), response.text
    assert server.get("/conversations").json() == []


def test_a_key_is_saved_but_never_returned_or_overwritten_by_its_mask(server, project, silent_url):
    address = silent_url.replace("//", "//me:hush-login@")
    saved = server.patch("/settings", json={"openai_api_key": "hush-key", "openai_base_url": address})
    entry = {"url": silent_url, "headers": {"Authorization": "Bearer hush-header"}, "disabled": True}
    assert server.put("/mcp-servers/mine", json=entry).status_code == 204
    replies = [
        saved,
        server.patch("/settings", json=saved.json()["values"]),
        server.patch("/settings", json={"openai_api_key": ["hush-bad"]}),
        server.patch("/settings", json=["hush-bad"]),
        server.get("/mcp-servers"),
    ]
    assert [each.status_code for each in replies] == [200, 200, 400, 422, 200]
    assert not any("hush" in each.text for each in replies)
    settings = load_settings(project)
    assert (settings.openai_api_key.get_secret_value(), settings.openai_base_url) == ("hush-key", address)
    assert saved.json()["overridden"]["base_url"] == "OLLAMA_HOST"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("<script>x</script>", "<p>&lt;script&gt;x&lt;/script&gt;</p>"),
        (
            "[a](javascript:x) [b](/undo)",
            '<p>[a](javascript:x) <span title="Not in this project: /undo">b</span></p>',
        ),
        ("![a](https://example.com/a.png)", '<p>!<a href="https://example.com/a.png" target="_blank"'),
        ('```"><b>\n<i>\n```', '<pre><code class="language-&quot;&gt;&lt;b&gt;">&lt;i&gt;'),
        ("```python\nreturn\n```", '<span class="k">return</span>'),
        ("|a|\n|-:|", '<th class="right">'),
        ("pkg/__init__.py is **new**", "pkg/__init__.py is <strong>new</strong>"),
    ],
)
def test_markdown_gives_no_script_image_or_style(text, expected, project):
    assert expected in to_html(text, project)
