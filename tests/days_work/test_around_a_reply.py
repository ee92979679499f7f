"""What the terminal and an editor show around a reply: cut code, late words, a paused queue and errors."""

import asyncio
import re

import pytest
from acp import RequestError
from markdown_it import MarkdownIt

from app.core.fences import missing_fence
from tests.acp.editor import editor
from tests.cli.conftest import slow_model, terminal, window  # noqa: F401
from tests.days_work.test_diagnostics import install, switched_on  # noqa: F401
from tests.support.files import write
from tests.support.model_server import Reply
from tests.support.script import ACCEPT, DONE, plan, replace
from tests.support.stages import at
from tests.web.support import PATIENCE, Held

pytestmark = [pytest.mark.anyio, pytest.mark.slow]
CUT = Reply("It is in a.py:\n\n```python\nif x:\n    pass", done_reason="length")
REFUSED = Reply("The model is broken.", status=400)


@pytest.fixture
def anyio_backend():
    return "asyncio"


def code_in(markdown):
    return [token.content for token in MarkdownIt().parse(markdown) if token.type == "fence"]


@pytest.mark.parametrize(
    ("text", "fence"),
    [
        ("a\n~~~~\ncut\n~~~", "\n~~~~"),
        ("```py\ncut\n", "```"),
        ("1. a\r\n   - ```py\r\n     cut", "\n     ```"),
        ("> ```\n> cut", "\n> ```"),
        ("```\nwhole\n```", ""),
        ("1. a\n\n    ```\n    whole\n    ```\n\nwords", ""),
        ("- ```\n  left\n\nwords", ""),
        ("a ``` in words", ""),
    ],
)
def test_only_an_open_code_block_is_closed(text, fence):
    assert missing_fence(text) == fence


def test_the_terminal_shows_the_sources_of_a_cut_reply_as_words(project, model, window):  # noqa: F811
    model.capabilities = ["completion"]
    model.replies(CUT)
    chat = window()
    chat.enter("What is x in @a.py ?")
    assert "    if x:" in chat.rows() and "Sources: a.py:1-1" in chat.rows()


@pytest.mark.parametrize("capabilities", [["completion"], ["completion", "tools"]])
async def test_an_editor_gets_a_cut_replys_code_closed_before_what_follows(project, model, capabilities):
    model.capabilities = capabilities
    model.replies(CUT, *["It is in a.py."] * ("tools" in capabilities))
    async with editor(folder=project) as zed:
        await zed.say("What is x in @a.py ?")
    assert "cut off" in zed.text() and "Sources:" in zed.text()
    assert code_in(zed.text()) == ["if x:\n    pass\n"]


async def test_a_reply_that_breaks_inside_code_leaves_its_receipt_outside(project, model):
    model.usual["answer"] = Reply("It is here:\n\n```python\n" + "x = 1\n" * 9, error="out of memory")
    async with editor(folder=project) as zed:
        await zed.say("What is x?")
    assert "**failed**" in zed.text() and "x = 1" in code_in(zed.text())[0]
    assert "failed" not in "".join(code_in(zed.text()))


def test_the_terminal_gives_back_late_words_and_says_how_a_paused_queue_goes_on(project, model, window):  # noqa: F811
    held = Held(REFUSED)
    model.replies(held, "Second answer.")
    chat = window()
    chat.child.send("Where is x set?\r")
    assert held.reached.wait(PATIENCE)
    for keys, said in (("only in a.py\r", "next step:"), ("Where is y set?\t", "After this task:")):
        chat.child.send(keys)
        chat.see(said)
    held.release.set()
    shown = chat.prompt()
    assert "back at the prompt" in shown and "The queue is paused" in shown and "/queue go" in shown
    chat.see("> only in a.py")
    assert "Paused: Where is y set?" in chat.enter("\x15/queue")
    assert "Second answer." in chat.enter("/queue go")
    assert "only in a.py" not in model.prompt("answer", 1)


async def test_an_editor_is_told_of_late_words_and_of_how_a_paused_queue_goes_on(project, model):
    held = Held(REFUSED)
    model.replies(held, "Second answer.", "Third answer.")
    async with editor(folder=project) as zed:
        turn = asyncio.create_task(zed.say("Where is x set?"))
        assert await asyncio.to_thread(held.reached.wait, PATIENCE)
        for line in ("/steer only in a.py", "/queue Where is y set?", "/queue And z?"):
            await zed.say(line)
        held.release.set()
        assert await turn == ("end_turn", "failed")
        assert "before the model read this: only in a.py" in zed.text()
        assert "The queue is paused" in zed.text() and "Second answer." not in zed.text()
        assert await zed.say("/queue go") == ("end_turn", "answered")
    assert re.findall(r"\w+ answer", zed.text()) == ["Second answer", "Third answer"]


async def test_a_queue_behind_a_stopped_task_goes_on_once_that_is_resumed(project, model):
    async def queue_and_stop():
        await zed.say("/queue Where is y set?")

    model.replies(plan("a.py"), replace("a.py", "1", "2"), DONE, at("answer", "Second answer."))
    model.usual["review"] = ACCEPT
    async with editor(queue_and_stop, "yes", folder=project) as zed:
        assert await zed.say("set x to 2") == ("cancelled", "cancelled")
        assert "The queue is paused" in zed.text()
        with pytest.raises(RequestError, match="/resume"):
            await zed.say("/queue go")
        assert await zed.say("/resume") == ("end_turn", "answered")


def test_words_typed_just_after_a_tasks_end_come_back_too(model, session):
    model.replies("First answer.")
    session.send("Where is x set?")
    session.steer("only in a.py")
    assert (session.take_unread(), session.queued()) == (["only in a.py"], [])


def break_a_file(project, model):
    install(project)
    write(project, {"__init__.py": "x = 1\n"})
    model.replies(plan("__init__.py"), replace("__init__.py", "1", "'BAD'\ny = 'BAD'"), DONE)
    model.usual["review"] = ACCEPT


def test_the_terminal_shows_a_language_servers_errors_below_their_edit(project, model, window):  # noqa: F811
    break_a_file(project, model)
    chat = window("--yes")
    chat.enter("set x to 2")
    rows = chat.rows()
    last_added = max(index for index, row in enumerate(rows) if "y = 'BAD'" in row)
    assert rows.index("__init__.py:1: Bad on line 1") > last_added


async def test_an_editor_gets_a_language_servers_errors_line_by_line(project, model):
    break_a_file(project, model)
    async with editor("yes", "yes", folder=project) as zed:
        await zed.say("set x to 2")
    assert code_in(zed.text()) == ["__init__.py:1: Bad on line 1\n__init__.py:2: Bad on line 2\n"]
