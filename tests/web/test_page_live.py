"""The page with a real Ollama and a real model, which setup downloads."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import psutil
import pytest

from app.frontends.cli.setup import setup
from app.setup.server import recorded, running
from tests.web.browsing import button, expect
from tests.web.support import TOKEN

pytestmark = pytest.mark.live

ANSWER_MILLISECONDS = 300_000


@pytest.fixture
def model(bare_machine, project, monkeypatch):
    """Setup calls `asyncio.run`, which needs a thread without Playwright's event loop."""
    with ThreadPoolExecutor() as thread:
        assert thread.submit(setup, project, {}, starter=True, yes=True).result() == 0
    monkeypatch.delenv("OLLAMA_HOST")
    # So small a model may repeat itself until the window is full.
    monkeypatch.setenv("MINI_CURSOR_CONTEXT_WINDOW", "1024")


def kill_ollama():
    ollama = running(recorded())
    for process in [ollama, *ollama.children(recursive=True)]:
        with suppress(psutil.NoSuchProcess):
            process.kill()


def test_a_server_that_is_killed_in_mid_reply_is_reported_and_retry_gets_the_answer(page, server):
    stream = server.chat("Explain at length what a.py and b.py do.", task_type="analysis")
    stream.until("message")
    kill_ollama()
    assert stream.until("done")["status"] == "failed"

    page.goto(f"{server.url}/?conversation={stream.conversation}#token={TOKEN}")
    expect(page.locator(".receipt .badge")).to_have_text("Failed")
    expect(page.locator(".receipt")).to_contain_text("was lost")
    button(page, "Retry").click()
    expect(page.locator("[data-status=answered]")).to_be_visible(timeout=ANSWER_MILLISECONDS)
    expect(page.locator("#transcript")).to_contain_text("Starting Ollama")
