"""The new errors of a language server come with an edit's result."""

import os
import re
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import psutil
import pytest

from app.extensions.diagnostics import client, watch, worker
from app.project.language_servers import LANGUAGES, _servers, servers_for
from tests.support.files import write
from tests.support.model_server import Reply
from tests.support.sandboxes import use_sandbox
from tests.support.script import ACCEPT, DONE, call, plan, replace
from tests.support.stages import text_of

REPOSITORY = Path(__file__).parents[2]
FAKE = (
    f"#!{os.path.realpath(sys.executable)}\n{(REPOSITORY / 'tests/support/language_server.py').read_text()}"
)


@pytest.fixture(autouse=True)
def switched_on(home, monkeypatch):
    monkeypatch.delenv("MINI_CURSOR_DIAGNOSTICS")
    monkeypatch.setenv("MINI_CURSOR_TEST_COMMAND", "true")
    monkeypatch.setenv("MINI_CURSOR_AUTO_FORMAT", "false")
    monkeypatch.setattr(watch, "WAIT_SECONDS", 25)


def install(project, program=FAKE, name="pylsp"):
    write(project, {f"node_modules/.bin/{name}": program})
    (project / "node_modules/.bin" / name).chmod(0o755)


def together(*replies):
    return Reply(calls=[each for reply in replies for each in reply.calls])


def reported(session):
    """The places that each tool result names."""
    results = [event.content for event in session.events if event.type == "tool_result"]
    return [re.findall(r"(?m)^(\S+:\d+): ", result) for result in results]


def running(project):
    found = []
    for process in psutil.process_iter():
        with suppress(psutil.Error):
            found += [process.pid] * (f"{project}/node_modules/.bin/pylsp" in process.cmdline())
    return found


PYTHON = {
    "a.py": "def one():\n    return 1\n\n\nprint(older)\n",
    "edit": ("def one():\n    return 1", "def one():\n    x = 1\n    return missing + x"),
}
TYPESCRIPT = {
    "a.ts": "export function one() {\n  return 1;\n}\nolder();\n",
    "tsconfig.json": '{"compilerOptions": {"lib": ["es5"], "types": []}}',
    "edit": ("  return 1;", "  const x = 1;\n  return missing + x;"),
}
GO = {
    "a.go": "package a; func One() int {\n\treturn 1\n}\n\nvar Two = older\n",
    "go.mod": "module example.com/a\n\ngo 1.19\n",
    "edit": ("\treturn 1", "\tx := 1\n\treturn missing + x"),
}
RUST = {
    "src/lib.rs": "pub fn one() -> i32 {\n    1\n}\npub const TWO: i32 = older;\n",
    "Cargo.toml": '[package]\nname = "a"\nversion = "0.1.0"\nedition = "2021"\n',
    "Cargo.lock": 'version = 3\n\n[[package]]\nname = "a"\nversion = "0.1.0"\n',
    "edit": ("    1", "    let x = 1;\n    missing + x"),
}
REAL = {
    "pyright": PYTHON,
    "ty": PYTHON,
    "pylsp": PYTHON,
    "typescript-language-server": TYPESCRIPT,
    "gopls": GO,
    "rust-analyzer": RUST,
}


@pytest.mark.slow
@pytest.mark.parametrize("name", REAL)
def test_a_real_server_reports_the_new_error_and_not_the_old(
    name, project, model, session, monkeypatch, tmp_path
):
    found = (each for language in LANGUAGES for each in _servers(language, os.environ["PATH"], project))
    server = next((each for each in found if each.name == name), None) or pytest.skip(f"needs {name}")
    program = Path(server.command.split()[0])
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin" / program.name).symlink_to(program)
    monkeypatch.setenv("PATH", f"{tmp_path / 'bin'}{os.pathsep}{os.environ['PATH']}")
    files = dict(REAL[name])
    path, edit = next(iter(files)), files.pop("edit")
    write(project, files | {path: "\ufeff" + files[path].replace("\n", "\r\n")})
    before = set(project.rglob("*"))
    model.replies(plan(path), replace(path, *edit), replace(path, "missing", "1"), DONE, ACCEPT)
    session.send("Change one")
    assert reported(session) == [[f"{path}:3"], []], session.text("notice")
    assert re.search(r"New errors:\n.*missing", text_of(model.at("edit")[1]))
    assert {each for each in project.rglob("*") if "chroma_db" not in each.parts} == before


@pytest.mark.parametrize(
    ("edits", "expected"),
    [
        ([replace("a.py", "x = 1", "y = BAD\nx = 1")], [["a.py:1"]]),
        ([replace("a.py", "y = BAD", "z = 2\nrenamed = BAD")], [[]]),
        ([call("move_file", path="a.py", new_path="c.py")], [[]]),
        ([call("write_file", path="c.py", content="BAD\n"), replace("a.py", "1", "2")], [["c.py:1"], []]),
        ([replace("a.py", "1", "BAD.HIDES"), replace("a.py", "BAD.HIDES", "2")], [["a.py:1"], []]),
        ([together(replace("a.py", "1", "BAD + 1"), replace("a.py", "BAD + 1", "2"))], [[], []]),
        ([together(replace("a.py", "1", "BAD"), replace("b.py", "1", "2"))], [[], ["a.py:1"]]),
    ],
    ids=["like an old one", "edited", "moved", "once", "hidden", "half-made", "with the last edit"],
)
def test_only_new_errors_are_reported(project, model, session, edits, expected):
    install(project)
    write(project, {"a.py": "x = 1\ny = BAD\n"})
    model.replies(plan("a.py", "b.py", "c.py"), *edits, DONE, ACCEPT)
    session.send("Change x")
    assert reported(session) == expected


def test_errors_are_reported_when_the_last_edit_is_refused(project, model, session):
    install(project)
    edits = together(replace("a.py", "1", "BAD"), replace("a.py", "absent", "2"))
    model.replies(plan("a.py"), edits, DONE, ACCEPT)
    session.send("Change x")
    assert "New errors:\na.py:1: Bad" in text_of(model.at("edit")[-1])


def test_a_server_starts_after_approval_and_lasts_for_the_conversation(project, model, open_session):
    install(project)
    session = open_session()
    model.replies(plan("a.py"), replace("a.py", "1", "BAD"), DONE, ACCEPT)
    question = session.send("Change x")
    assert "pylsp checks each edit, and may run the project's code" in question.summary
    assert not running(project)
    session.answer(question, "yes")
    first = running(project)
    model.replies(plan("b.py"), replace("b.py", "1", "BAD"), DONE, ACCEPT)
    session.see_through("Change y", "yes")
    assert reported(session) == [["a.py:1"], ["b.py:1"]]
    assert running(project) == first != []
    session.close()
    assert not running(project)


@pytest.mark.slow
def test_an_idle_server_ends_and_the_next_task_starts_it_again(project, model, session, monkeypatch):
    monkeypatch.setattr(worker, "IDLE_SECONDS", 0.3)
    install(project)
    for path in ("a.py", "b.py"):
        model.replies(plan(path), replace(path, "1", "BAD"), DONE, ACCEPT)
        session.send("Change it")
        deadline = time.monotonic() + 20
        while running(project):
            assert time.monotonic() < deadline
            time.sleep(0.05)
    assert reported(session) == [["a.py:1"], ["b.py:1"]]


@pytest.mark.parametrize("why", ["the setting", "no sandbox"])
def test_no_server_starts_without_leave(project, model, session, monkeypatch, why):
    install(project)
    if why == "the setting":
        monkeypatch.setenv("MINI_CURSOR_DIAGNOSTICS", "false")
    else:
        use_sandbox("none", monkeypatch)
    model.replies(plan("a.py"), replace("a.py", "1", "BAD"), DONE, ACCEPT)
    session.send("Change x")
    assert (reported(session), running(project)) == ([[]], [])


@pytest.mark.parametrize("sandbox", ["bubblewrap", "landlock"])
def test_a_server_cannot_write_in_the_project_and_gets_no_secret(
    project, model, session, monkeypatch, sandbox
):
    use_sandbox(sandbox, monkeypatch)
    monkeypatch.setenv("DEPLOY_TOKEN", "-".join(["made", "up", "8f3a91c07d"]))
    install(project)
    model.replies(plan("a.py"), replace("a.py", "1", "SPY"), DONE, ACCEPT)
    session.send("Change x")
    assert "a.py:1: cannot write, token None" in session.text("tool_result")


@pytest.mark.parametrize(
    ("program", "reason"),
    [(FAKE, "It has exited. Out of memory."), ("#!/bin/sh\nexec sleep 60\n", "It gave no answer")],
    ids=["crashes", "hangs"],
)
def test_a_broken_server_is_named_once_and_the_task_goes_on(
    project, model, session, monkeypatch, program, reason
):
    monkeypatch.setattr(client, "START_SECONDS", 30 if program == FAKE else 0.1)
    install(project, program)
    model.replies(plan("a.py"), replace("a.py", "1", "CRASH"), replace("a.py", "CRASH", "2"), DONE, ACCEPT)
    assert session.send("Change x").changed_files == ["a.py"]
    assert session.text("notice").count(f"pylsp is broken, so it checks no edits: {reason}") == 1


@pytest.mark.slow
def test_what_a_slow_server_finds_comes_with_a_later_result(project, model, session, monkeypatch):
    def read_until_told(request):
        if "New errors:\na.py:1: Bad" in text_of(request):
            return DONE
        time.sleep(0.5)
        return call("grep", pattern=f"x{len(request['messages'])}")

    monkeypatch.setattr(watch, "WAIT_SECONDS", 0.05)
    install(project)
    model.replies(plan("a.py"), replace("a.py", "1", "BAD.SLEEP"), *[read_until_told] * 40, ACCEPT)
    session.send("Change x")
    assert reported(session)[0] == []
    assert text_of(model.at("edit")[-1]).count("New errors:") == 1


@pytest.mark.slow
def test_a_server_that_ignores_its_input_ends_after_kill_9(project, model):
    install(project, "#!/bin/sh\nwhile :; do sleep 1; done\n")
    model.replies(plan("a.py"), replace("a.py", "1", "2"), DONE, ACCEPT)
    command = [sys.executable, REPOSITORY / "main.py", "run", "--yes", "Change x"]
    variables = os.environ | {"MINI_CURSOR_SANDBOX": "off"}
    with subprocess.Popen(command, env=variables, stdin=subprocess.DEVNULL) as agent:
        while not running(project):
            assert agent.poll() is None
            time.sleep(0.05)
        agent.kill()
    deadline = time.monotonic() + 20
    while running(project):
        assert time.monotonic() < deadline
        time.sleep(0.05)


def test_rustups_stand_in_is_no_server(project, monkeypatch, tmp_path):
    install(project, "#!/bin/sh\n", "rustup")
    write(project, {"Cargo.toml": ""})
    (project / "node_modules/.bin/rust-analyzer").symlink_to("rustup")
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setenv("RUSTUP_HOME", str(tmp_path))
    assert not servers_for(project, ["src/lib.rs"])
    write(tmp_path, {"toolchains/stable/bin/rust-analyzer": ""})
    assert servers_for(project, ["src/lib.rs"])


@pytest.mark.parametrize(("version", "is_server"), [("5.9.3", False), ("7.1.2", True)])
def test_tsc_is_a_server_from_typescript_7(project, monkeypatch, tmp_path, version, is_server):
    install(project, "#!/bin/sh\n", "tsc")
    write(project, {"node_modules/typescript/package.json": f'{{"version": "{version}"}}'})
    monkeypatch.setenv("PATH", str(tmp_path))
    assert bool(servers_for(project, ["a.ts"])) == is_server
