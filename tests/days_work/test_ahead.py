"""Reading ahead while the user types, and working ahead while the user reads the plan."""

import threading
import time
from dataclasses import replace as changed

import pytest

from app.core import ahead, llm
from app.project.workspace import Workspace, giving_way
from tests.support.files import write
from tests.support.model_server import Reply
from tests.support.script import ACCEPT, DONE, SMALL, call, code, plan, replace, run
from tests.support.stages import at, text_of

EDIT = replace("a.py", "1", "2")


@pytest.fixture(autouse=True)
def eager(monkeypatch):
    monkeypatch.delenv("MINI_CURSOR_WORK_AHEAD")
    monkeypatch.setattr(ahead, "GRACE_SECONDS", 0)


def rehearsed():
    for each in list(ahead._by_name.values()):
        each.thread.join(30)


def until(condition):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def test_what_is_read_ahead_is_the_start_of_the_next_request(project, model, session):
    write(project, {"AGENTS.md": "Use tabs."})
    for task in ("What is x?", "And y?"):
        session.read_ahead()
        rehearsed()
        read, events, asked = model.read_ahead.pop(), len(session.events), len(model.requests)
        model.replies("It is 1.")
        session.send(task)
        first = model.requests[asked]
        assert (
            text_of(first).startswith(text_of(read).removesuffix("...")) and first["tools"] == read["tools"]
        )
        assert read["options"]["num_ctx"] == first["options"]["num_ctx"]
        assert session.events[events].type == "start"
    assert "Use tabs." in text_of(read) and "It is 1." in text_of(read)


@pytest.mark.parametrize(
    ("name", "can"),
    [("gemma4:26b", "tools"), ("glm-4.6", "tools"), ("gpt-oss:20b", "tools"), ("smollm3", "")],
)
def test_an_early_thinking_switch_is_read_ahead_as_the_task_will_set_it(
    model, session, monkeypatch, name, can
):
    monkeypatch.setenv("OLLAMA_MODEL", name)
    model.models, model.capabilities = [name], ["completion", "thinking", can]
    session.read_ahead()
    rehearsed()
    model.replies("It is 1.")
    session.send("What is x?")
    read = {each["messages"][0]["content"]: each["think"] for each in model.read_ahead}
    asked = [(each["messages"][0]["content"], each["think"]) for each in model.requests]
    assert len(asked) == 2 and set(asked) == set(read.items())


def test_a_server_elsewhere_is_not_made_to_load_its_model(lm_studio, session, monkeypatch):
    for module in ("app.core.models.compatible_facts", "app.graph.reading_ahead"):
        monkeypatch.setattr(f"{module}.is_loopback", lambda url: False)
    monkeypatch.setenv("OPENAI_BASE_URL", f"{lm_studio.url}/v1")
    monkeypatch.setenv("OPENAI_MODEL", "google/gemma-3-4b")
    session.read_ahead()
    rehearsed()
    assert (lm_studio.read_ahead, lm_studio.requests) == ([], [])


@pytest.mark.parametrize("why", ["setting", "remote"])
def test_nothing_is_sent_ahead_if_it_is_off_or_the_server_is_elsewhere(model, open_session, monkeypatch, why):
    if why == "setting":
        monkeypatch.setenv("MINI_CURSOR_READ_AHEAD", "false")
        monkeypatch.setenv("MINI_CURSOR_WORK_AHEAD", "false")
    else:
        profile = llm.model_profile
        monkeypatch.setattr(llm, "model_profile", lambda settings: changed(profile(settings), remote=True))
    session = open_session()
    session.read_ahead()
    rehearsed()
    model.replies(plan("a.py"), EDIT)
    session.send("Set x to 2")
    rehearsed()
    assert (model.read_ahead, model.at("edit")) == ([], [])


@pytest.mark.slow
def test_a_task_does_not_wait_for_a_server_that_is_still_reading_ahead(model, session, monkeypatch):
    is_reading, released, answer = threading.Event(), threading.Event(), model.next_reply

    def slowly(request):
        if request["options"]["num_predict"] == 1:
            is_reading.set()
            released.wait(60)
        return answer(request)

    monkeypatch.setattr(model, "next_reply", slowly)
    session.read_ahead()
    assert is_reading.wait(30)
    model.replies("It is 1.")
    assert (session.send("What is x?").status, model.read_ahead) == ("answered", [])
    released.set()


def test_the_first_step_is_held_until_the_yes_and_is_not_asked_for_again(project, model, open_session):
    session = open_session(progress=True)
    model.replies(plan("a.py"), changed(EDIT, thinking="Easy."), DONE, ACCEPT)
    question = session.send("Set x to 2")
    rehearsed()
    assert (len(model.at("edit")), (project / "a.py").read_text()) == (1, "x = 1\n")
    assert session.events[-1] == question
    done = session.answer(question, "yes")
    assert (done.changed_files, len(model.at("edit")), session.text("thinking")) == (["a.py"], 2, "Easy.")
    assert done.usage.calls == len(model.requests)


def test_a_yes_in_the_middle_of_the_reply_takes_it_over(project, model):
    answered = threading.Event()

    def yes(question):
        until(lambda: model.at("edit"))
        threading.Timer(0.3, answered.set).start()
        return "yes"

    model.replies(plan("a.py"), lambda request: answered.wait(30) and EDIT, DONE, ACCEPT)
    assert run("Set x to 2", yes).result["changed_files"] == ["a.py"]
    assert len(model.at("edit")) == 2


@pytest.mark.parametrize(("reply", "note"), [("make it 3", ""), ("yes", "make it 3")])
def test_any_other_answer_drops_the_step(project, model, open_session, reply, note):
    session = open_session()
    model.replies(plan("a.py"), EDIT, plan("a.py"), *[replace("a.py", "1", "3")], DONE, ACCEPT)
    question = session.send("Set x to 2")
    rehearsed()
    outcome = session.answer(question, reply, note)
    if not note:
        rehearsed()
        session.answer(outcome, "yes")
    assert (project / "a.py").read_text() == "x = 3\n"


def test_a_no_leaves_the_files_alone_and_nothing_held(project, model, open_session):
    session = open_session()
    model.replies(plan("a.py"), EDIT)
    question = session.send("Set x to 2")
    rehearsed()
    assert session.answer(question, "no").status == "rejected"
    assert ((project / "a.py").read_text(), ahead._by_name) == ("x = 1\n", {})


def test_a_save_made_while_the_step_is_held_survives(project, model, open_session):
    session = open_session()
    model.replies(plan("a.py"), EDIT, DONE, ACCEPT)
    question = session.send("Set x to 2")
    rehearsed()
    write(project, {"a.py": "x = 1\nmine = True\n"})
    model.fallback = DONE
    session.answer(question, "yes")
    assert "mine = True" in (project / "a.py").read_text()


def test_a_step_that_failed_ahead_is_asked_for_afresh(project, model, open_session):
    session = open_session()
    model.replies(plan("a.py"), changed(EDIT, error="out of memory"), EDIT, DONE, ACCEPT)
    question = session.send("Set x to 2")
    rehearsed()
    assert session.answer(question, "yes").changed_files == ["a.py"]


def test_a_step_that_had_to_wait_for_a_busy_server_is_held_too(project, model, open_session):
    session = open_session()
    model.replies(plan("a.py"), Reply("busy", status=503), EDIT, DONE, ACCEPT)
    question = session.send("Set x to 2")
    rehearsed()
    assert session.answer(question, "yes").changed_files == ["a.py"]


def test_a_step_that_shortens_the_transcript_records_nothing_before_the_yes(
    project, model, open_session, monkeypatch
):
    session, unread = open_session(), []
    monkeypatch.setattr(Workspace, "mark_unread", lambda self, path: unread.append(path))

    def plan_that_fills_the_window(request):
        monkeypatch.setattr("app.prompts.fork.estimated_window", lambda settings, window: 4096)
        return plan("a.py")

    write(project, {"a.py": "x = 1\n" + "".join(f"v{number} = 0\n" for number in range(400))})
    model.replies(at("plan", call("read_file", path="a.py")), at("plan", plan_that_fills_the_window), EDIT)
    model.fallback = DONE
    question = session.send("Set x to 2")
    rehearsed()
    assert (len(model.at("edit")), unread) == (1, [])
    session.answer(question, "yes")
    assert "a.py" in unread


def test_a_small_models_draft_is_held_too(project, model, open_session):
    model.show, session = SMALL, open_session(progress=True)
    model.replies(at("route", {"task_type": "editing"}), code("x = 2\n"))
    question = session.send("In a.py set x to 2")
    rehearsed()
    assert (len(model.at("rewrite")), session.events[-1]) == (1, question)
    session.answer(question, "yes")
    assert (len(model.at("rewrite")), (project / "a.py").read_text()) == (1, "x = 2\n")


@pytest.mark.slow
def test_the_code_is_embedded_while_the_user_types(project, model, session, monkeypatch):
    monkeypatch.setenv("MINI_CURSOR_EMBED_SECONDS", "30")
    session.read_ahead()
    until(lambda: any("x = 1" in text for text in model.embedded))
    model.replies("It is 1.")
    assert session.send("What is x?").status == "answered"


@pytest.mark.slow
def test_no_code_is_embedded_ahead_by_a_model_that_ollama_runs_in_its_cloud(model, session, monkeypatch):
    monkeypatch.setenv("MINI_CURSOR_EMBED_SECONDS", "30")
    monkeypatch.setattr("app.services.indexing_ahead.GRACE_SECONDS", 0)
    model.show = {"remote_host": "https://models.example"}
    session.read_ahead()
    rehearsed()
    until(lambda: not any(isinstance(each, giving_way.YieldingThread) for each in threading.enumerate()))
    assert (model.embedded, model.read_ahead) == ([], [])
