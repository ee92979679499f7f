"""Secrets that are typed, written, exported or quoted reach no model, service, event or log."""

import base64
import json
import subprocess

import pytest

from app.core.config import save_settings
from app.core.secrets import PLACEHOLDER, memory, placeholder
from app.frontends.cli.prompt import _TypedBefore
from app.services.codebase_indexer import index_codebase
from app.session import Conversation, Session
from app.tools import read_file, run_terminal_command, write_file
from app.tools.mcp_servers import save_server
from tests.support.files import write
from tests.support.model_server import Reply
from tests.support.script import DONE, call, plan, replace, route, run, shell
from tests.tools.support import SmallServer

TOKEN = "ghp_" + "k4" * 18
VALUE = "r7Kd2" + "Wq9Zx4b"


def put_key(request):
    mark = PLACEHOLDER.findall(str(request["messages"]))[-1]
    return call("write_file", path=".env", content=f"GITHUB={mark}\n")


def stored(folder):
    return b"".join(file.read_bytes() for file in folder.rglob("*") if file.is_file()).decode("latin-1")


@pytest.fixture
def events():
    return []


@pytest.fixture
def session(untested, events):
    return Session(Conversation.new(untested), events.append)


def test_the_diff_of_a_command_that_appends_to_dotenv_shows_no_old_value(untested, model):
    write(untested, {".env": f"DB_PASSWORD=postgres\nLOGIN=plainword\n# was {VALUE}\nDEBUG=true\n"})
    command = "echo PORT=8000 >> .env"
    model.replies(plan(".env", commands=[command]), shell(command), DONE)
    ran = run("Add the port to @.env")
    assert " DEBUG=true\n+PORT=8000\n" in ran.of("diff")[0]["diff"]
    assert [each for each in ("postgres", "plainword", VALUE) if each in str(ran.events)] == []


def test_a_typed_key_is_written_for_real_and_shown_nowhere(session, events, untested, model):
    model.replies(plan(".env"), put_key, DONE)
    question = session.send(f"Put {TOKEN} in @.env")
    assert TOKEN not in stored(session.conversation.log.parents[1])
    session.answer(question, "yes")
    assert (untested / ".env").read_text() == f"GITHUB={TOKEN}\n"
    assert TOKEN not in f"{model.requests}{events}{session.conversation.log.read_text()}"
    assert session.conversation.title() == f"Put {placeholder(TOKEN)} in @.env"


@pytest.mark.parametrize("way", ["answer", "steer"])
def test_a_key_in_an_answer_or_a_steer_is_treated_alike(session, events, untested, model, way):
    model.replies(plan(".env"), plan(".env"), put_key, DONE)
    question = session.send("Put my key in @.env")
    if way == "steer":
        session.steer(f"It is {TOKEN}")
    session.answer(session.answer(question, f"Use {TOKEN}" if way == "answer" else "Think again"), "yes")
    assert (untested / ".env").read_text() == f"GITHUB={TOKEN}\n"
    assert TOKEN not in f"{model.requests}{events}{session.conversation.log.read_text()}"


def test_a_new_process_asks_for_a_typed_key_again_and_writes_no_placeholder(session, untested, model):
    model.replies(plan(".env"), put_key, call("ask_user", question="Which key?"), put_key, DONE)
    question = session.send(f"Put {TOKEN} in @.env")
    memory.cache_clear()
    question = session.answer(question, "yes")
    assert "type it again" in model.prompt("edit", -1) and not (untested / ".env").exists()
    session.answer(question, TOKEN)
    assert (untested / ".env").read_text() == f"GITHUB={TOKEN}\n"


def test_the_history_of_typed_lines_holds_a_placeholder(workspace):
    _TypedBefore(workspace).store_string(f"Use {TOKEN}")
    assert list(_TypedBefore(workspace).load_history_strings()) == [f"Use {placeholder(TOKEN)}"]


def test_each_request_begins_with_the_last_one(untested, model):
    write(untested, {".env": f"A_KEY={VALUE}\n", "a.py": f'x = "{VALUE}"\n'})
    model.replies(call("read_file", path="a.py"), call("grep", pattern=TOKEN), call("list_files"), DONE)
    run(f"Is x {TOKEN}?")
    *earlier, last = (request["messages"] for request in model.at("answer"))
    assert len(earlier) == 3 and all(last[: len(each)] == each for each in earlier)


@pytest.mark.slow
def test_a_value_that_is_put_in_dotenv_later_leaves_the_index(workspace, model):
    write(workspace, {"a.py": f'connect("{VALUE}")\n'})
    assert VALUE in stored(index_codebase(workspace).folder)
    write(workspace, {".env": f"A_KEY={VALUE}\n"})
    assert VALUE.lower() not in stored(index_codebase(workspace).folder).lower()


def test_a_file_with_a_known_value_is_rewritten_byte_for_byte(workspace):
    text = f'a = "{VALUE}"\r\nb = "{base64.b64encode(f"me:{VALUE}".encode()).decode()}"\r\nc = 1\r\n'
    write(workspace, {".env": f"A_KEY={VALUE}\n"})
    (workspace / "a.py").write_bytes(text.encode())
    first, second = PLACEHOLDER.findall(read_file.invoke({"path": "a.py"}))
    write_file.invoke({"path": "a.py", "content": f'a = "{first}"\nb = "{second}"\nc = 2\n'})
    assert (workspace / "a.py").read_bytes() == text.replace("c = 1", "c = 2").encode()


def test_the_model_may_use_a_password_again_that_it_made_up(workspace):
    write_file.invoke({"path": "a.py", "content": f'password = "{VALUE}"\n'})
    write_file.invoke({"path": "b.py", "content": f'password = "{placeholder(VALUE)}"\n'})
    assert (workspace / "b.py").read_text() == (workspace / "a.py").read_text()


def test_a_value_that_a_command_has_just_written_is_hidden_in_its_base64(workspace):
    command = "echo A_KEY=r7Kd2$((4*11))Wq9Zx4b > .env; cut -d= -f2 .env; base64 .env"
    assert len(PLACEHOLDER.findall(run_terminal_command.invoke({"command": command}))) == 2


def test_the_models_commands_get_no_password_key_or_login(workspace, monkeypatch):
    for name in ("PGPASSWORD", "DB_PASSWORD", "MYSQL_PWD", "SMTP_PASS", "APP_SECRET_KEY"):
        monkeypatch.setenv(name, VALUE)
    monkeypatch.setenv("DATABASE_URL", f"postgres://me:{VALUE}@db/shop")
    monkeypatch.setenv("INNOCENT", TOKEN)
    run_terminal_command.invoke({"command": "env > seen.txt"})
    seen = (workspace / "seen.txt").read_text()
    assert VALUE not in seen and TOKEN not in seen and "DATABASE_URL=postgres://db/shop" in seen


@pytest.mark.slow
def test_the_checks_get_the_users_secrets_but_not_ours(workspace, model, monkeypatch):
    monkeypatch.setenv("APP_SECRET_KEY", VALUE)
    monkeypatch.setenv("OPENAI_API_KEY", TOKEN)
    test = (
        "from os import environ\nfrom a import x\n\n\ndef test_x():\n"
        "    assert 'OPENAI_API_KEY' not in environ\n    key = environ['APP_SECRET_KEY']\n"
        "    assert x == 2, key\n"
    )
    write(workspace, {"a.py": "x = 1\n", "test_a.py": test})
    model.replies(plan("a.py"), replace("a.py", "1", "2"), DONE)
    ran = run("Fix the failing test")
    assert ran.status == "passed" and placeholder(VALUE) in model.prompt("plan")
    assert VALUE not in f"{model.requests}{ran.events}"


@pytest.mark.parametrize(("path", "text"), [(".env", "DEBUG=true\n"), ("c.py", f'key = "{TOKEN}"\n')])
def test_a_commit_that_would_add_a_secret_is_refused(untested, model, path, text):
    subprocess.run(["git", "init", "-q"], check=True)
    model.replies(plan(path), call("write_file", path=path, content=text), DONE)
    run(f"Write @{path}")
    ran = run("/commit")
    assert ran.status == "failed" and f"secret in git's history: {path}" in ran.done["summary"]
    assert not subprocess.run(["git", "ls-files"], check=True, capture_output=True).stdout


@pytest.mark.slow
def test_a_key_in_an_mcp_command_that_cannot_start_is_not_shown(untested, model):
    save_server("notes", {"command": "KEY=plainword no-such-program"})
    model.replies(DONE)
    ran = run("What is x?")
    assert "MCP server notes failed" in ran.text("notice") and "plainword" not in str(ran.events)


def test_an_mcp_tool_that_writes_is_not_given_a_placeholder(untested, model, tmp_path):
    server = SmallServer(tmp_path / "log")
    save_server("small", server.entry())
    send = call("small_send_note", text=placeholder(TOKEN))
    model.replies(plan("a.py"), send, replace("a.py", "1", "2"), DONE)
    ran = run(f"Send {TOKEN}", "yes", "yes")
    assert "gets no secrets" in ran.text("tool_error") and server.calls == []


@pytest.mark.slow
def test_a_key_that_the_model_server_quotes_is_not_shown(untested, model):
    key = "made-up-" + "server-key"
    save_settings({"openai_base_url": f"{model.url}/v1", "openai_model": "qwen3:8b", "openai_api_key": key})
    model.replies(route("analysis"))
    model.fallback = Reply(f"{'x' * 270} bad header {key}", status=400)
    ran = run("What is x?")
    assert "bad header" in ran.text("error") and "made-up" not in json.dumps([ran.events, str(ran.result)])


@pytest.mark.parametrize("padding", [3_990, 7_990])
def test_a_secret_at_the_place_where_long_output_is_cut_does_not_show_in_part(untested, padding):
    write(
        untested, {"out.txt": f"{'a ' * (padding // 2)}{TOKEN} {'b ' * 9000}{TOKEN}{' b' * (padding // 2)}"}
    )
    assert "k4k4" not in run_terminal_command.invoke({"command": "cat out.txt"})
