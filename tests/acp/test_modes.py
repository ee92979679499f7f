"""Modes and limits in an editor."""

import asyncio

import pytest
from acp import RequestError

from tests.acp.editor import editor
from tests.support.script import DONE, plan, replace, shell

pytestmark = [pytest.mark.anyio, pytest.mark.slow]
EDIT = [plan("a.py"), replace("a.py", "1", "2"), DONE]


@pytest.fixture
def anyio_backend():
    return "asyncio"


def announced(zed):
    return [update.current_mode_id for update in zed.of("current_mode_update")]


async def test_the_editors_control_and_the_command_switch_the_same_mode(project, model):
    model.replies(plan("a.py"), *EDIT)
    async with editor() as zed:
        opened = await zed.agent.new_session(cwd=str(project))
        zed.session = opened.session_id
        assert opened.modes.current_mode_id == "ask"
        assert [mode.id for mode in opened.modes.available_modes] == ["plan", "ask", "auto"]
        await zed.agent.set_session_mode(session_id=zed.session, mode_id="plan")
        assert await zed.say("set x to 2") == ("end_turn", "answered")
        assert "It would change a.py" in zed.text() and zed.of("plan")[-1].entries[0].status == "pending"
        await zed.say("/mode auto")
        loaded = await zed.agent.load_session(cwd=str(project), session_id=zed.session)
        assert loaded.modes.current_mode_id == "auto"
        assert await zed.say("do it") == ("end_turn", "unchecked")
        await zed.say("/permissions")
    assert (announced(zed), zed.questions) == (["plan", "auto"], [])
    assert zed.text().count("The mode is auto.") == 2


async def test_a_switch_during_a_task_counts_from_the_next_question(project, model):
    async def switch_and_refuse():
        await zed.say("/permissions auto")
        return "no"

    model.replies(plan("a.py"), shell("touch one"), shell("touch two"), *EDIT[1:])
    async with editor("yes", switch_and_refuse, folder=project) as zed:
        assert await zed.say("set x to 2") == ("end_turn", "unchecked")
    assert [(project / name).exists() for name in ("one", "two")] == [False, True]
    assert announced(zed) == ["auto"]


async def test_a_bad_mode_or_session_is_refused(project):
    async with editor(folder=project) as zed:
        for cause, request in [
            ("plan, ask or auto", zed.agent.set_session_mode(session_id=zed.session, mode_id="fast")),
            ("plan, ask or auto", zed.say("/permissions fast")),
            ("not open", zed.agent.set_session_mode(session_id="x", mode_id="ask")),
        ]:
            with pytest.raises(RequestError, match=cause):
                await request


async def test_a_no_at_a_limit_keeps_the_work_and_resume_goes_on(project, model, monkeypatch):
    monkeypatch.setenv("MINI_CURSOR_MAX_STEPS", "3")
    model.replies(*EDIT)
    async with editor("yes", "no", folder=project) as zed:
        assert await zed.say("set x to 2") == ("end_turn", "cancelled")
        assert (project / "a.py").read_text() == "x = 2\n" and "`/resume` resumes it" in zed.text()
        assert await zed.say("/resume") == ("end_turn", "unchecked")
    asked, options = zed.questions[1]
    assert "max_steps" in asked.title and options == {"yes": "allow_once", "no": "reject_once"}


async def test_think_switches_thinking_in_an_editor(project, model):
    model.capabilities.append("thinking")
    model.replies("It is 1.")
    async with editor(folder=project) as zed:
        await zed.say("/think off")
        await zed.say("what is x?")
        with pytest.raises(RequestError, match="on or off"):
            await zed.say("/think hard")
    assert "Thinking is off." in zed.text() and model.requests[-1]["think"] is False


async def test_a_new_session_and_each_turn_have_the_conversation_read_ahead(project, model):
    model.replies("It is 1.")
    async with editor() as zed:
        zed.session = (await zed.agent.new_session(cwd=str(project))).session_id
        assert "a.py" in await asyncio.to_thread(model.wait_for_reading, 1)
        assert await zed.say("What is x?") == ("end_turn", "answered")
        assert "It is 1." in await asyncio.to_thread(model.wait_for_reading, 2)
