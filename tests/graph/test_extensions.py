"""An extension joins the loop through its hooks, with no change to the graph."""

import pytest

from app.core.errors import ToolError
from app.extensions import EXTENSIONS, Extension
from app.tools.tool import tool
from tests.support.script import DONE, call, plan, replace, run
from tests.support.stages import text_of

SET_X = [plan("a.py"), replace("a.py", "1", "2"), DONE]


@pytest.fixture
def extend():
    before = list(EXTENSIONS)
    yield lambda **hooks: EXTENSIONS.append(Extension(**hooks))
    EXTENSIONS[:] = before


def test_its_tool_is_offered_and_runs(untested, model, extend):
    @tool("reads")
    def shout(context, word: str):
        """Say a word loudly."""
        return word.upper()

    extend(tools=lambda context: [shout])
    model.replies(call("shout", word="hello"), "It is loud.")
    assert run("Shout hello").text("tool_result") == "HELLO"
    assert shout.schema in model.at("answer")[0]["tools"]


def test_its_tool_is_asked_about_by_its_effect(untested, model, extend):
    @tool("runs")
    def deploy(context):
        """Deploy the project."""
        (context.workspace.root / "deployed").touch()
        return "Deployed."

    extend(tools=lambda context: [deploy])
    model.replies(call("deploy"), plan("a.py"), replace("a.py", "1", "2"), DONE)
    assert run("set x to 2 and deploy", "yes", "no").kinds == ["plan", "command"]
    assert not (untested / "deployed").exists()


def test_its_tool_that_acts_does_not_run_before_approval(untested, model, extend):
    @tool("runs")
    def deploy(context):
        """Deploy the project."""
        return "Deployed."

    extend(tools=lambda context: [deploy])
    model.replies(call("deploy"), "I cannot.")
    assert "needs an approved plan" in run("Is it deployed?").text("tool_error")


def test_before_model_tells_the_model_something(untested, model, extend):
    extend(before_model=lambda step: "It is late." if step.context.is_approved else None)
    model.replies(*SET_X)
    run("set x to 2")
    assert "It is late." in model.prompt("edit") and "It is late." not in model.prompt("plan")


def test_after_model_keeps_a_model_going(untested, model, extend):
    extend(after_model=lambda step, reply: "Say more." if reply["content"] == "Short." else None)
    model.replies("Short.", "At length.")
    assert run("What is x?").result["messages"][-1].text == "At length."


def test_before_tool_blocks_a_call(untested, model, extend):
    def block(step, call):
        if call["args"].get("path") == "b.py":
            raise ToolError("b.py is frozen.")

    extend(before_tool=block)
    model.replies(plan("a.py", "b.py"), replace("b.py", "1", "2"), *SET_X[1:])
    ran = run("set both to 2")
    assert (ran.result["changed_files"], ran.text("tool_error")) == (["a.py"], "b.py is frozen.")


def test_after_tool_adds_to_the_result(untested, model, extend):
    extend(after_tool=lambda step, call, result: "No new errors.")
    model.replies(*SET_X)
    run("set x to 2")
    assert "Edited a.py.\nNo new errors." in text_of(model.at("edit")[-1])
