"""The Python names that outside programs use."""

import asyncio

import pytest
from langchain_core.messages import AIMessage, HumanMessage
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.types import Command

from app.core.errors import SetupError
from app.graph.agent import build_graph, graph
from app.graph.state import AgentState
from app.services.planner import create_plan
from app.services.retrieval import retrieve_context
from app.services.supervisor import classify_task
from tests.support.script import ACCEPT, DONE, plan, replace, route

THREAD = {"configurable": {"thread_id": "one"}}


def test_bare_invoke_answers_with_every_documented_key(untested, model):
    model.replies("In a.py:1.")
    result = graph.invoke({"messages": "Where is x set?"})
    assert result.pop("messages")[-1].content == "In a.py:1."
    assert result == {
        "proved_by": [],
        "task_type": "analysis",
        "current_plan": None,
        "approved": False,
        "review_feedback": "",
        "requires_changes": False,
        "retry_count": 0,
        "status": "answered",
        "changed_files": [],
    }


def test_ainvoke_edits_the_workspace_that_the_context_names(untested, model, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    model.replies(plan("a.py"), replace("a.py", "1", "2"), DONE, ACCEPT)
    context = {"approve": True, "workspace": str(untested)}
    result = asyncio.run(graph.ainvoke({"messages": [HumanMessage("set x to 2")]}, context=context))
    assert (result["status"], result["changed_files"]) == ("unchecked", ["a.py"])
    assert (untested / "a.py").read_text() == "x = 2\n"


def test_without_approve_the_run_stops_at_the_plan(untested, model):
    model.replies(plan("a.py"))
    question = graph.invoke({"messages": "set x to 2"})["__interrupt__"][0].value
    assert (question["kind"], question["plan"]["files_to_change"]) == ("plan", ["a.py"])
    assert question["id"] and "a.py" in question["summary"]
    assert (untested / "a.py").read_text() == "x = 1\n"


def test_resume_keeps_the_first_workspace_and_a_second_task_inherits_nothing(
    untested, model, tmp_path, monkeypatch
):
    agent = build_graph(checkpointer=InMemorySaver())
    objection = {"requires_changes": True, "feedback": "Make it 2."}
    model.replies(
        plan("a.py"), replace("a.py", "1", "3"), DONE, objection, replace("a.py", "3", "2"), DONE, ACCEPT
    )
    agent.invoke({"messages": "set x to 2"}, THREAD)
    monkeypatch.chdir(tmp_path)
    first = agent.invoke(Command(resume="yes"), THREAD)
    assert (first["retry_count"], (untested / "a.py").read_text()) == (1, "x = 2\n")

    model.replies(plan("b.py"))
    paused = agent.invoke({"messages": "set y to 2"}, THREAD, context={"workspace": untested})
    assert paused["__interrupt__"][0].value["kind"] == "plan"
    second = agent.invoke(Command(resume="no"), THREAD)
    assert (second["status"], second["approved"], second["retry_count"]) == ("rejected", False, 0)
    assert second["changed_files"] == []
    assert [type(message) for message in second["messages"]] == [HumanMessage, AIMessage] * 2


def test_the_four_routes_are_subgraphs_and_two_embed_the_change():
    names = {name for name, _ in graph.get_subgraphs(recurse=True)}
    assert {name for name in names if "|" not in name} == {"analysis", "editing", "debugging", "refactoring"}
    assert {"debugging|change", "refactoring|change"} <= names


def test_the_graphs_share_only_the_public_keys_the_transcript_and_six_records():
    assert len(AgentState.__annotations__) == 17


def test_the_services_work_outside_a_run(untested, model):
    model.replies(route("refactoring"), plan("a.py:1"))
    assert classify_task("this module is a mess").task_type == "refactoring"
    assert create_plan("set x to 2", retrieve_context("x")).files_to_change == ["a.py"]


@pytest.mark.parametrize(
    ("task", "cause"), [(" \n", "empty"), ("x" * 200_001, "over 200,000")], ids=["empty", "long"]
)
def test_an_unusable_task_is_refused(workspace, model, task, cause):
    with pytest.raises(SetupError, match=cause):
        graph.invoke({"messages": task})
