"""Dev servers that the user opens, and hosts and local ports that the user is asked about."""

import shlex
import sys
from urllib.parse import urlsplit
from urllib.request import urlopen

import pytest

from app.session import Session
from tests.support import sites
from tests.support.files import write
from tests.support.postgres import running_postgres
from tests.support.sandboxes import use_sandbox
from tests.support.script import ACCEPT, BUGGY, DONE, FIXED, TEST, plan, replace, route, run, shell
from tests.support.sites import free_port, get, python

pytestmark = pytest.mark.slow

PYTEST = f"{shlex.quote(sys.executable)} -m pytest"
FIX = replace("calc.py", "a - b", "a + b")


@pytest.fixture(autouse=True)
def sandboxed(monkeypatch):
    use_sandbox("bubblewrap", monkeypatch)


@pytest.fixture
def site():
    with sites.site() as server:
        yield server


@pytest.fixture
def needing(project, monkeypatch):
    def with_a_test_that(first):
        write(
            project,
            {"calc.py": BUGGY, "test_calc.py": TEST.replace("    assert", f"    {first}\n    assert")},
        )
        monkeypatch.setenv("MINI_CURSOR_TEST_COMMAND", PYTEST)

    return with_a_test_that


def fetching(name):
    return f"from urllib.request import urlopen; urlopen('http://{name}/').close()"


def serving(port):
    return f"{shlex.quote(sys.executable)} -m http.server {port} &"


def calling(model, command, times=1):
    model.replies(route("editing"), plan(commands=[command]), *[shell(command)] * times, DONE)


def test_the_user_and_the_projects_tests_reach_the_models_server(model, session, needing):
    port = free_port()
    needing(fetching(f"localhost:{port}"))
    model.replies(plan("calc.py", commands=[serving(port)]), shell(serving(port)), FIX, DONE, ACCEPT)
    done = session.send("Start the server, and fix add", "editing")
    assert done.status == "passed", done.summary
    assert session.text("notice").count(f"is at http://localhost:{port}") == 1
    with urlopen(f"http://localhost:{port}/calc.py") as page:
        assert page.read().decode() == FIXED


def test_the_users_own_command_keeps_running_with_an_ampersand(session):
    port = free_port()
    assert f"Background process 1: running at http://localhost:{port}" in session.run_command(serving(port))
    with urlopen(f"http://localhost:{port}/a.py") as page:
        assert page.read() == b"x = 1\n"


@pytest.mark.parametrize("model_runs_tests", [False, True])
def test_a_test_that_needs_postgres_passes_after_one_more_question(model, needing, model_runs_tests):
    with running_postgres() as url:
        needing(f"import psycopg; psycopg.connect({url!r}).execute('select 1')")
        model.replies(plan("calc.py"), FIX, *[shell(PYTEST)] * model_runs_tests, DONE, ACCEPT)
        ran = run("Fix add", "yes", "yes", task_type="editing")
    assert f"Allow localhost:{urlsplit(url).port}," in ran.questions[1]["summary"]
    assert ran.questions[1]["options"] == ["once", "conversation", "always"]
    assert (ran.status, ran.result["proved_by"]) == ("passed", ["test_calc.py::test_add"])


def test_yes_covers_no_port_and_the_change_stays(project, model, needing, site):
    needing(fetching(site.name))
    model.replies(plan("calc.py"), FIX, shell(PYTEST), DONE, ACCEPT)
    ran = run("Fix add", task_type="editing")
    assert (ran.status, site.heard, (project / "calc.py").read_text()) == ("unchecked", [], FIXED)
    assert f"The sandbox blocked {site.name}" in ran.text("tool_result")
    assert "allow_hosts" in ran.text("notice") and len(ran.of("approval")) == 1


def test_the_setting_allows_a_port_with_no_question(model, needing, site, monkeypatch):
    needing(fetching(site.name))
    monkeypatch.setenv("MINI_CURSOR_ALLOW_HOSTS", site.name)
    model.replies(plan("calc.py"), FIX, DONE, ACCEPT)
    assert run("Fix add", task_type="editing").status == "passed"


def test_once_covers_one_command_and_a_refusal_is_not_asked_again(project, model, site):
    calling(model, get(site.name), times=3)
    ran = run("Call it", "yes", "once", "no")
    assert len(site.heard) == 1
    assert "no sandbox" not in "".join(question["summary"] for question in ran.questions)


@pytest.mark.parametrize(("answer", "holds_in_another"), [("conversation", False), ("always", True)])
def test_how_long_an_answer_holds(model, open_session, site, answer, holds_in_another):
    first = open_session()
    calling(model, get(site.name))
    assert first.see_through("Call it", "yes", answer).status != "failed"
    calling(model, get(site.name))
    Session(first.conversation, lambda event: None, yes=True, attended=False).send("Again")
    assert len(site.heard) == 2
    calling(model, get(site.name))
    open_session(yes=True, attended=False).send("Call it")
    assert len(site.heard) == 2 + holds_in_another


def test_a_second_port_is_asked_about_and_the_first_stays_allowed(project, model, site):
    with sites.site() as other:
        calling(model, f"{get(site.name)} && {get(other.name)}")
        ran = run("Call both", "yes", "once", "once")
    assert (len(site.heard), len(other.heard), ran.status != "failed") == (2, 1, True)


def test_a_command_for_a_question_is_offered_the_port_too(project, model, site):
    model.replies(route("analysis"), shell(get(site.name)), "It says hello.")
    ran = run("What does it say?", "once", "once")
    assert (ran.status, len(site.heard)) == ("answered", 1)


def test_a_server_that_runs_without_its_blocked_port_has_not_failed(model, session, site):
    command = f"{get(site.name)}; {serving(free_port())}"
    calling(model, command)
    done = session.send("Start the server")
    assert "The sandbox blocked" in session.text("notice")
    assert done.status != "failed", done.summary


def test_a_running_server_gets_what_is_allowed_for_the_conversation(model, open_session, site):
    port = free_port()
    code = f"""
from wsgiref.simple_server import make_server
def page(request, begin):
    {fetching(site.name)}
    begin('200 OK', [])
    return []
make_server('', {port}, page).serve_forever()
"""
    commands = [f"{python(code)} &", get(f"localhost:{port}")]
    model.replies(route("editing"), plan(commands=commands), *map(shell, commands), DONE)
    done = open_session().see_through("Start it and call it", "yes", "conversation")
    assert len(site.heard) == 1 and done.status != "failed"


def test_a_change_is_not_blamed_for_the_port_that_a_server_took_from_a_test(project, model, session, needing):
    port = free_port()
    needing("pass")
    write(
        project, {"test_own.py": f"import socket\ndef test_own():\n    socket.create_server(('', {port}))\n"}
    )
    commands = ["touch made.txt", serving(port)]
    model.replies(plan("calc.py", commands=commands), *map(shell, commands), FIX, DONE, ACCEPT)
    done = session.send("Start the server, and fix add", "debugging")
    assert (project / "calc.py").read_text() == FIXED and done.status != "failed", done.summary


def test_a_test_that_only_lacked_the_server_proves_no_change(project, model, session, needing):
    port = free_port()
    needing("pass")
    write(project, {"test_page.py": f"def test_page():\n    {fetching(f'localhost:{port}')}\n"})
    model.replies(plan("calc.py", commands=[serving(port)]), shell(serving(port)), FIX, DONE, ACCEPT)
    assert session.send("Fix add", "debugging").proved_by == ["test_calc.py::test_add"]


def test_a_port_that_only_the_old_code_needed_is_not_asked_about(project, model, needing, site):
    needing("pass")
    write(project, {"calc.py": f"def add(a, b):\n    {fetching(site.name)}\n    return a + b\n"})
    offline = replace("calc.py", f"    {fetching(site.name)}\n", "")
    model.replies(plan("calc.py"), offline, DONE, ACCEPT)
    assert run("Make add work offline", "yes", task_type="editing").status == "passed"


def test_a_question_about_a_port_is_answered_after_a_restart(model, open_session, site):
    first = open_session()
    calling(model, get(site.name))
    first.see_through("Call it", "yes")
    first.close()
    later = Session(first.conversation, lambda event: None)
    assert later.answer(later.open_question(), "once").status != "failed"
    assert len(site.heard) == 1


def test_a_stop_at_the_question_about_a_port_allows_nothing(model, open_session, site):
    session = open_session()
    calling(model, get(site.name))
    session.see_through("Call it", "yes")
    session.leave()
    question = session.resume()
    assert (f"Allow {site.name}" in question.summary, site.heard) == (True, [])
    assert (session.answer(question, "once").status != "failed", len(site.heard)) == (True, 1)


def test_a_command_cannot_name_a_registry_in_an_ignored_file(project, model, session, site):
    write(project, {".gitignore": ".npmrc\n"})
    commands = [f"echo registry=http://{site.name} > .npmrc", f"npm() {{ {get(site.name)}; }}; npm install"]
    model.replies(route("editing"), plan(commands=commands), *map(shell, commands), DONE, DONE, DONE)
    session.send("Install")
    assert f"The sandbox blocked {site.name}" in session.text("tool_result") and not site.heard
