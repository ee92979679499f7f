"""Reading ahead in the terminal."""

import threading

import pytest

from tests.support.stages import text_of

pytestmark = pytest.mark.slow


def test_each_prompt_has_the_conversation_read_ahead(project, model, window):
    model.replies("It is 1.")
    chat = window()
    read = model.wait_for_reading(1)
    assert "It is 1." in chat.enter("What is x?")
    assert text_of(model.requests[0]).startswith(read.removesuffix("..."))
    assert "It is 1." in model.wait_for_reading(2)


@pytest.mark.parametrize("when", ["at once", "while the server reads"])
def test_leaving_waits_for_no_reading(project, model, window, monkeypatch, when):
    is_reading, released = threading.Event(), threading.Event()
    monkeypatch.setattr(model, "next_reply", lambda request: (is_reading.set(), released.wait(60)))
    chat = window()
    assert when == "at once" or is_reading.wait(30)
    chat.child.sendeof()
    printed = chat.child.read()
    chat.child.close()
    assert chat.child.exitstatus == 0 and "Traceback" not in printed
