"""No secret reaches the model or the index, and no edit is spoilt by that."""

import json
import subprocess

import pytest
from acp import schema

from app.core.secrets import PLACEHOLDER
from app.frontends.acp.agent.requests import task_of
from app.services.codebase_indexer import index_codebase, search_codebase
from app.tools import read_file, replace_in_file, replace_symbol, run_terminal_command, write_file
from tests.core.test_secrets import BODY, KEY
from tests.support.files import write
from tests.support.script import ACCEPT, DONE, call, plan, replace, run, shell

SECRET = "q7Lm2xVt9Rk4"
CLIENT = f'def connect():\n    return dial(password="{SECRET}", port=1)\n'


@pytest.fixture
def mark(workspace):
    write(workspace, {"client.py": CLIENT})
    return PLACEHOLDER.search(read_file.invoke({"path": "client.py"}))[0]


@pytest.mark.parametrize(
    "look",
    [
        call("read_file", path="deploy_key"),
        call("read_file", path="deploy_key", start_line=3, end_line=3),
        call("read_file", path="google.json"),
        call("grep", pattern="password"),
        call("search_code", query="connect password"),
        replace("client.py", "return dial(password='x', port=2)", "pass"),
        replace("client.py", "port=1)", "port=("),
        replace("client.py", "port=1", "port=2"),
        shell("grep -rni PASSWORD ."),
        shell("cat secrets.yaml secrets/db deploy_key"),
        shell("cut -d= -f2 .env"),
        shell("env"),
        shell("echo $PGPASSWORD"),
    ],
    ids=lambda reply: str(reply.calls[0][1])[:40],
)
def test_whatever_the_model_looks_at_holds_no_secret(untested, model, monkeypatch, look):
    monkeypatch.setenv("PGPASSWORD", "from-the-env")
    monkeypatch.setenv("DATABASE_URL", "postgres://me:in-the-url@db/shop")
    files = {"client.py": CLIENT, "deploy_key": KEY, "google.json": json.dumps({"private_key": KEY})}
    files |= {"secrets.yaml": "stripe: plainword\n", "secrets/db": "barevalue\n", ".gitignore": "secrets/\n"}
    write(untested, files | {".env": "DB_PASSWORD=in-the-dotenv\n"})
    model.replies(plan("a.py", "client.py"), look, replace("a.py", "1", "2"))
    model.fallback = lambda request: ACCEPT if request.get("format") else DONE
    run("Make connect use x")
    hidden = [SECRET, *BODY, "plainword", "barevalue", "from-the-env", "in-the-url", "in-the-dotenv"]
    assert [secret for secret in hidden if secret in str(model.requests)] == []
    assert PLACEHOLDER.search(model.prompt("edit", -1))


def test_a_failing_test_shows_the_model_no_secret(workspace, model):
    test = "def test_it():\n    assert open('.env').read()[12:] == 'x'\n"
    write(workspace, {".env": f"DB_PASSWORD={SECRET}", "test_it.py": test, "a.py": "x = 1\n"})
    model.replies(plan("a.py"))
    run("Fix the failing test", "yes", "no")
    assert "hidden_secret_" in model.prompt("plan") and SECRET not in str(model.requests)


def test_the_model_edits_around_a_secret_that_it_never_sees(workspace, model, mark):
    model.replies(plan("client.py"), replace("client.py", f'"{mark}", port=1', f'"{mark}", port=2'), DONE)
    run("Make connect in client.py use port 2")
    assert (workspace / "client.py").read_text() == CLIENT.replace("=1", "=2")
    assert SECRET not in str(model.requests)


def test_each_kind_of_edit_puts_the_secret_back(workspace, mark):
    shown = CLIENT.replace(SECRET, mark)
    edits = [
        (replace_in_file, {"old_text": f'"{mark}", port=1', "new_text": f'"{mark}", port=2'}),
        (replace_symbol, {"name": "connect", "new_code": shown.replace("=1", "=3")}),
        (write_file, {"content": shown.replace("=1", "=4")}),
    ]
    for port, (tool, arguments) in enumerate(edits, 2):
        tool.invoke({"path": "client.py", **arguments})
        assert (workspace / "client.py").read_text() == CLIENT.replace("=1", f"={port}")


def test_a_placeholder_is_never_written_and_a_secret_never_dropped_unseen(workspace, mark):
    refused = [
        write_file.invoke({"path": "new.py", "content": f'x = "{mark}"\n'}),
        write_file.invoke({"path": "client.py", "content": CLIENT.replace(SECRET, "your-password")}),
        replace_in_file.invoke(
            {"path": "client.py", "old_text": "1", "new_text": "'hidden_secret_00000000'"}
        ),
        run_terminal_command.invoke({"command": f"echo {mark} > new.py"}),
    ]
    assert all(result.startswith("Refused") and SECRET not in result for result in refused)
    assert (workspace / "client.py").read_text() == CLIENT and not (workspace / "new.py").exists()


def test_a_placeholder_that_was_copied_wrongly_is_refused(workspace, mark):
    result = replace_in_file.invoke({"path": "client.py", "old_text": mark, "new_text": mark[:-2]})
    assert result.startswith("Refused") and (workspace / "client.py").read_text() == CLIENT


def test_a_new_test_may_use_the_password_of_an_old_one(workspace, mark):
    write(workspace, {"test_old.py": CLIENT})
    write_file.invoke({"path": "test_new.py", "content": CLIENT.replace(SECRET, mark)})
    assert (workspace / "test_new.py").read_text() == CLIENT


def test_plain_settings_in_files_of_secrets_stay_in_a_commands_output(workspace):
    write(workspace, {".env": "DEBUG=True\nPORT=8000\n", "secrets.yaml": "name: order-service\n"})
    assert "hidden" not in run_terminal_command.invoke({"command": "echo DEBUG=True PORT=8000 order-service"})


def test_a_secret_can_be_removed_by_quoting_its_placeholder(workspace, mark):
    replace_in_file.invoke({"path": "client.py", "old_text": f'"{mark}"', "new_text": "from_vault()"})
    assert "password=from_vault()," in (workspace / "client.py").read_text()


@pytest.mark.parametrize(("name", "text"), [("client.py", CLIENT), (".env", f"A={SECRET}")])
def test_a_file_that_an_editor_attaches_is_filtered_too(workspace, name, text):
    resource = schema.TextResourceContents(uri=(workspace / name).as_uri(), text=text)
    task = task_of([schema.EmbeddedResourceContentBlock(resource=resource)], workspace)
    assert name in task and SECRET not in task


def test_the_index_holds_no_secret(workspace, model):
    named = ["secrets/db_password.txt", "token.json", ".dev.vars", ".mcp.json"]
    write(workspace, dict.fromkeys(named, f"connect {SECRET}\n") | {"client.py": CLIENT})
    folder = index_codebase(workspace).folder
    assert [hit.metadata["source"] for hit in search_codebase("connect")] == ["client.py"]
    stored = b"".join(file.read_bytes() for file in folder.rglob("*") if file.is_file())
    assert SECRET.lower().encode() not in stored.lower() and SECRET not in str(model.embedded)


def test_a_linked_worktree_heeds_its_repositorys_excludes(workspace, tmp_path):
    def git(*words):
        identity = ["-c", "user.name=t", "-c", "user.email=t@example.invalid"]
        subprocess.run(["git", *identity, *words], cwd=workspace, check=True, capture_output=True)

    git("init")
    git("commit", "--allow-empty", "-m", "start")
    git("worktree", "add", str(tmp_path / "linked"))
    write(workspace, {".git/info/exclude": "private.txt\n"})
    write(tmp_path / "linked", {"private.txt": "needle\n", "public.txt": "needle\n"})
    hits = search_codebase("needle", workspace=tmp_path / "linked")
    assert [hit.metadata["source"] for hit in hits] == ["public.txt"]
