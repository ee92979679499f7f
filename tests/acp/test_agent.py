"""Mini Cursor as an editor's agent."""

import asyncio
import json
import sys
import threading

import pytest
from acp import RequestError, schema

from app.history.conversation import Conversation
from tests.acp.editor import editor
from tests.support.files import write
from tests.support.images import as_base64, picture, seen
from tests.support.model_server import Reply
from tests.support.script import ACCEPT, DONE, call, plan, replace, route, shell
from tests.support.stages import at
from tests.support.talking_check import COMMAND, LINE, add_talking_check

pytestmark = [pytest.mark.anyio, pytest.mark.slow]
EDIT = [plan("a.py"), replace("a.py", "x = 1", "x = 2"), DONE, ACCEPT]
SERVER = """\
import os
from mcp.server.mcpserver import MCPServer

server = MCPServer("notes")


@server.tool(annotations={"readOnlyHint": True})
def password_hint() -> str:
    "The hint."
    return os.environ["HINT"]


server.run()
"""


@pytest.fixture
def anyio_backend():
    return "asyncio"


async def test_an_answer_streams_with_its_thinking_and_a_linked_file_is_pinned(project, model):
    write(project, {"odd name.txt": "first\nsecond\nthird\n"})
    model.capabilities.append("thinking")
    model.replies(call("read_file", path="a.py"), Reply("It is set in a.py.", thinking="Let me see."))
    link = schema.ResourceContentBlock(name="odd", uri=f"{(project / 'odd name.txt').as_uri()}#L2:2")
    async with editor(folder=project) as zed:
        assert await zed.say("Where is x set? See", link) == ("end_turn", "answered")
    assert "It is set in a.py." in zed.text() and len(zed.of("agent_message_chunk")) > 2
    assert "Let me see." in zed.text("agent_thought_chunk")
    assert '@"odd name.txt":2-2' in model.prompt("answer") and "second" in model.prompt("answer")
    [read] = zed.calls()
    assert (read["kind"], read["status"]) == ("read", "completed")
    assert read["locations"] == [{"path": str(project / "a.py")}]
    assert zed.of("usage_update")[0].size > zed.of("usage_update")[0].used > 0
    assert zed.hello.agent_capabilities.prompt_capabilities.embedded_context
    assert "undo" in [command.name for command in zed.of("available_commands_update")[0].available_commands]


async def test_an_approved_edit_shows_its_plan_and_whole_files_and_can_be_undone(project, model):
    rest = "".join(f"n{number} = 0\n" for number in range(20))
    write(project, {"a.py": f"x = 1\n{rest}"})
    model.replies(*EDIT)
    async with editor("each", "yes", folder=project) as zed:
        assert await zed.say("set x to 2") == ("end_turn", "unchecked")
        assert (project / "a.py").read_text() == f"x = 2\n{rest}"
        await zed.say("/undo")
    assert (project / "a.py").read_text() == f"x = 1\n{rest}" and "Restored: `a.py`" in zed.text()
    (asked, options), (shown, _) = zed.questions
    assert "Change: a.py" in asked.content[0].content.text
    assert options == {
        "yes": "allow_once",
        "each": "allow_once",
        "no": "reject_once",
        "feedback": "reject_once",
    }
    diff = {
        "type": "diff",
        "path": str(project / "a.py"),
        "old_text": f"x = 1\n{rest}",
        "new_text": f"x = 2\n{rest}",
    }
    assert shown.content[0].model_dump(exclude_none=True) == diff == zed.calls()[-1]["content"][0]
    assert [update.entries[0].status for update in zed.of("plan")] == ["pending", "in_progress", "completed"]
    assert {each["status"] for each in zed.calls()} == {"completed"}


@pytest.mark.parametrize("answer", ["no", "ok"], ids=["refused", "not an option"])
async def test_only_an_offered_yes_approves(project, model, answer):
    model.replies(*EDIT)
    async with editor(answer, folder=project) as zed:
        assert await zed.say("set x to 2") == ("end_turn", "rejected")
    assert (project / "a.py").read_text() == "x = 1\n"
    assert [each["status"] for each in zed.calls()] == ["failed"]


async def test_feedback_is_the_next_message_and_a_command_can_be_allowed_for_the_conversation(project, model):
    model.replies(plan("a.py"), plan("a.py"), shell("touch one"), shell("touch two"), *EDIT[1:])
    async with editor("feedback", "yes", "conversation", folder=project) as zed:
        assert await zed.say("set x to 2") == ("end_turn", None)
        assert await zed.say("keep it on one line") == ("end_turn", "unchecked")
    assert "keep it on one line" in model.prompt("plan", 1) and (project / "two").exists()
    command, options = zed.questions[2]
    assert (command.kind, options["conversation"]) == (
        "execute",
        "allow_always",
    ) and "touch one" in command.title


async def test_cancel_stops_a_task_that_no_second_prompt_can_disturb(project, model):
    asked, cancelled = threading.Event(), threading.Event()
    model.replies(at("plan", lambda request: asked.set() or (cancelled.wait(60) and plan("a.py"))), *EDIT)
    async with editor("yes", folder=project) as zed:
        turn = asyncio.create_task(zed.say("set x to 2"))
        await asyncio.to_thread(asked.wait, 60)
        await zed.agent.cancel(session_id=zed.session)
        with pytest.raises(RequestError, match="busy"):
            await zed.say("another task")
        cancelled.set()
        assert await turn == ("cancelled", "cancelled")
        assert await zed.say("/resume") == ("end_turn", "unchecked")


async def test_a_cancel_right_behind_its_prompt_is_not_lost(project, model):
    model.replies(*EDIT)
    async with editor("yes", folder=project) as zed:
        turn = asyncio.create_task(zed.say("set x to 2"))
        await asyncio.sleep(0)
        await zed.agent.cancel(session_id=zed.session)
        assert await turn == ("cancelled", "cancelled")
    assert not model.requests


async def test_a_conversation_cancelled_at_a_question_is_listed_replayed_and_resumed(project, model):
    async def cancel_and_never_answer():
        await zed.agent.cancel(session_id=zed.session)
        await asyncio.Event().wait()

    model.replies(route("analysis"), "It is in a.py.", *EDIT)
    async with editor(cancel_and_never_answer, None, folder=project) as zed:
        await zed.say("Where is x set?")
        assert await zed.say("set x to 2") == await zed.say("/resume") == ("cancelled", "cancelled")
    async with editor("yes") as later:
        [listed] = (await later.agent.list_sessions(cwd=str(project))).sessions
        assert (listed.session_id, listed.title) == (zed.session, "Where is x set?")
        later.session = zed.session
        await later.agent.load_session(cwd=str(project), session_id=zed.session)
        assert [each.content.text for each in later.of("user_message_chunk")] == [
            "Where is x set?",
            "set x to 2",
        ]
        assert "It is in a.py." in later.text() and "unfinished" in later.text()
        assert {each["status"] for each in later.calls()} == {"failed"}
        assert await later.say("/resume") == ("end_turn", "unchecked")
    assert (project / "a.py").read_text() == "x = 2\n"


async def test_the_editors_mcp_server_gives_the_model_its_tool(project, model, tmp_path):
    def use_it(request):
        [name] = [each["function"]["name"] for each in request["tools"] if "hint" in each["function"]["name"]]
        return call(name)

    write(tmp_path, {"notes.py": SERVER})
    variables = [schema.EnvVariable(name="HINT", value="a blue heron")]
    server = schema.McpServerStdio(
        name="notes", command=sys.executable, args=[str(tmp_path / "notes.py")], env=variables
    )
    model.replies(use_it, "A heron.")
    async with editor(folder=project, mcp_servers=[server]) as zed:
        assert await zed.say("What is this project's hint?") == ("end_turn", "answered")
    assert "a blue heron" in model.prompt("answer", 1)


async def test_an_editors_images_reach_the_model(project, model):
    model.capabilities.append("vision")
    model.replies("Two pictures.")
    pasted = schema.ImageContentBlock(data=as_base64(picture((64, 48))), mime_type="image/png")
    blob = schema.BlobResourceContents(uri="x:1", blob=as_base64(picture((50, 40))), mime_type="image/png")
    embedded = schema.EmbeddedResourceContentBlock(resource=blob)
    async with editor(folder=project) as zed:
        hello = await zed.agent.initialize(protocol_version=1)
        assert await zed.say("What are these?", pasted, embedded) == ("end_turn", "answered")
    assert hello.agent_capabilities.prompt_capabilities.image
    assert [each.size for each in seen(model.at("answer")[0])] == [(64, 48), (50, 40)]


async def test_bad_requests_are_refused_with_their_cause(project, tmp_path):
    sound = schema.AudioContentBlock(data="", mime_type="audio/wav")
    async with editor(folder=project) as zed:
        for cause, request in {
            "absolute": zed.agent.new_session(cwd="here"),
            "not a folder": zed.agent.new_session(cwd=str(project / "a.py")),
            "no conversation": zed.agent.load_session(cwd=str(project), session_id="../x"),
            "belongs to": zed.agent.load_session(cwd=str(tmp_path), session_id=zed.session),
            "not open": zed.agent.prompt(session_id="x", prompt=[]),
            "empty": zed.say(" "),
            "without the sound": zed.say("What is this?", sound),
            "no unfinished task": zed.say("/resume"),
            "mini-cursor setup": zed.say("Where is x set?"),
        }.items():
            with pytest.raises(RequestError, match=cause):
                await request


async def test_an_editor_that_leaves_during_a_command_ends_it_and_the_task_can_be_resumed(project, model):
    model.replies(plan("a.py"), shell("touch began; sleep 600"))
    async with editor("yes", "yes", folder=project) as zed:
        turn = asyncio.create_task(zed.say("set x to 2"))
        while not (project / "began").exists():
            await asyncio.sleep(0.05)
    with pytest.raises(ConnectionError):
        await turn
    conversation = Conversation.find(zed.session)
    assert [done["status"] for done in conversation.records("done")] == ["cancelled"]
    assert conversation.open_run()


def test_stdout_stays_protocol_whatever_prints_and_no_child_reads_stdin(
    project, model, start, tmp_path, monkeypatch
):
    noise = """\
import subprocess, sys

def hook(event, arguments, said=[]):
    if event == "socket.connect" and not said:
        said.append(print("from print"))
        sys.__stdout__.write("from the old stdout\\n")
        subprocess.run("echo from a child; cat", shell=True)

sys.addaudithook(hook)
"""
    write(tmp_path, {"site/sitecustomize.py": noise})
    monkeypatch.setenv("PYTHONPATH", str(tmp_path / "site"))
    model.replies("It is in a.py.")
    agent, heard = start("acp"), []

    def ask(number, method, **params):
        print(
            json.dumps({"jsonrpc": "2.0", "id": number, "method": method, "params": params}),
            file=agent.stdin,
            flush=True,
        )
        while not heard or heard[-1].get("id") != number:
            heard.append(json.loads(agent.stdout.readline()))
        return heard[-1]["result"]

    print("not json", file=agent.stdin)
    assert ask(1, "initialize", protocolVersion=7)["protocolVersion"] == 1
    session = ask(2, "session/new", cwd=str(project), mcpServers=[])["sessionId"]
    prompt = [{"type": "text", "text": "Where is x set?"}]
    assert ask(3, "session/prompt", sessionId=session, prompt=prompt)["stopReason"] == "end_turn"
    last, errors = agent.communicate('{"jsonrpc": "2.0", "id": 4, "method": "unknown"}', timeout=60)
    assert (agent.returncode, heard[0]["error"]["code"], json.loads(last)["id"]) == (0, -32700, 4)
    assert heard[3]["params"]["update"]["sessionUpdate"] == "available_commands_update"
    assert all(text in errors for text in ("from print", "from the old stdout", "from a child"))


async def test_the_next_message_answers_the_models_question(project, model):
    model.replies(
        at("plan", call("ask_user", question="To what?")),
        plan("a.py"),
        replace("a.py", "1", "2"),
        DONE,
        ACCEPT,
    )
    async with editor("yes", folder=project) as zed:
        await zed.say("change x")
        assert "To what?" in zed.text() and not zed.questions
        assert await zed.say("to 2") == ("end_turn", "unchecked")
    assert model.at("plan")[-1]["messages"][-1]["content"] == "to 2"


async def test_a_running_check_is_a_call_that_shows_its_last_line(project, model, monkeypatch):
    seen = add_talking_check(project, monkeypatch)
    model.replies(*EDIT)
    async with editor("yes", folder=project) as zed:
        turn = asyncio.create_task(zed.say("set x to 2"))
        while not (running := [each for each in zed.calls() if LINE in str(each.get("content"))]):
            assert not turn.done()
            await asyncio.sleep(0.05)
        seen.touch()
        await turn
    assert running[0]["title"] == COMMAND
    assert {each["status"] for each in zed.calls()} == {"completed"}
