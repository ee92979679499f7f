"""An answer belongs to one question, and is used once."""

import asyncio

import pytest
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.types import Command

from app.core.errors import Cancelled, SetupError
from app.graph.agent import build_graph
from app.schemas.approval import Answer, Question
from app.session import Conversation, Session
from tests.support.files import write
from tests.support.model_server import Reply
from tests.support.script import ACCEPT, DONE, plan, replace, shell

THREAD = {"configurable": {"thread_id": "one"}}
SET_X = replace("a.py", "1", "2")
REMOVE = shell("rm scratch.txt")


@pytest.fixture
def scratch(untested):
    write(untested, {"scratch.txt": "mine"})
    return untested / "scratch.txt"


@pytest.fixture
def session(untested):
    return Session(Conversation.new(untested), lambda event: None)


def asked(result):
    return result["__interrupt__"][0].value


def test_a_yes_from_before_a_stop_answers_nothing_after_it(session, model, scratch):
    model.replies(plan("a.py"), lambda request: session.cancel() or "", REMOVE, SET_X, DONE, ACCEPT)
    assert session.answer(session.send("set x to 2"), "yes").status == "cancelled"
    question = session.resume()
    assert question.kind == "command" and scratch.exists()
    assert session.answer(question, "no").changed_files == ["a.py"]


def test_nor_does_it_refuse_a_later_edit(session, model, scratch):
    beyond = replace("b.py", "1", "2")
    model.replies(plan("a.py"), REMOVE, lambda request: session.cancel() or "", beyond, SET_X, DONE, ACCEPT)
    question = session.answer(session.send("set x to 2"), "yes")
    assert session.answer(question, "once").status == "cancelled"
    assert session.resume().kind == "write"


def test_the_same_command_twice_is_two_questions(session, model):
    twice = Reply(calls=[("run_terminal_command", {"command": "echo a >> log"})] * 2)
    model.replies(plan("a.py"), twice)
    first = session.answer(session.send("set x to 2"), "yes")
    second = session.answer(first, "yes")
    assert first.summary == second.summary and first.id != second.id
    with pytest.raises(SetupError, match="not open"):
        session.answer(first, "yes")
    assert (session.root / "log").read_text() == "a\n"


def test_a_question_that_changed_while_it_waited_is_asked_again(session, model, untested):
    model.replies(plan("a.py"), replace("b.py", "1", "2"))
    question = session.answer(session.send("set x to 2"), "yes")
    write(untested, {"b.py": "z = 1\n"})
    again = session.answer(question, "yes")
    assert "+z = 2" in again.diff and (untested / "b.py").read_text() == "z = 1\n"


@pytest.mark.parametrize("is_async", [False, True])
@pytest.mark.parametrize("then", [None, Command(resume="yes")], ids=["goes on", "says yes again"])
def test_a_programs_bare_yes_is_used_once(model, scratch, then, is_async):
    agent, stops = build_graph(InMemorySaver()), [Cancelled()]

    def stop_once(event):
        if event.type == "message" and stops:
            raise stops.pop()

    def invoke(graph_input, **options):
        if is_async:
            return asyncio.run(agent.ainvoke(graph_input, THREAD, **options))
        return agent.invoke(graph_input, THREAD, **options)

    model.replies(plan("a.py"), "Let me see.", REMOVE, SET_X, DONE, ACCEPT)
    invoke({"messages": "set x to 2"})
    with pytest.raises(Cancelled):
        invoke(Command(resume="yes"), context={"emit": stop_once})
    question = asked(invoke(then))
    assert question["kind"] == "command"
    assert asked(invoke(None))["id"] == question["id"] and scratch.exists()
    assert invoke(Command(resume="yes"))["changed_files"] == ["a.py", "scratch.txt"]


def test_a_program_can_name_the_question_that_it_answers(untested, model):
    agent = build_graph(InMemorySaver())
    model.replies(plan("a.py"), SET_X, DONE, ACCEPT)
    question = asked(agent.invoke({"messages": "set x to 2"}, THREAD))
    paused = agent.invoke(Command(resume={"id": "another", "answer": "yes"}), THREAD)
    assert asked(paused) == question
    keyed = Command(resume={paused["__interrupt__"][0].id: "yes"})
    assert agent.invoke(keyed, THREAD)["changed_files"] == ["a.py"]


@pytest.mark.parametrize("reply", ["Go ahead", "ok", "sure!", "approve"])
def test_only_an_explicit_choice_keeps_a_failed_attempt(reply):
    stuck = Question(id="1", kind="stuck", summary="Keep it?", options=["keep", "restore"])
    assert Answer.parse(reply, stuck) == Answer(approved=False, note=reply)
    assert Answer.parse("keep", stuck).approved and Answer.parse("yes", stuck).approved


def test_words_beside_a_choice_reach_the_model(session, model):
    model.replies(plan("b.py"), plan("a.py"), SET_X, DONE, ACCEPT)
    question = session.answer(session.send("set the number to 2"), "no", "in a.py")
    assert "in a.py" in model.prompt("plan", -1)
    assert session.answer(question, "yes", "keep the spaces").changed_files == ["a.py"]
    assert model.prompt("edit").count("keep the spaces") == 1
