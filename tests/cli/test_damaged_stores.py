"""One wrong byte in a store is never an unexpected error, and the rest stays usable."""

import json
from contextlib import suppress

import pytest

from app.core import trust
from app.core.config import load_settings, save_settings
from app.core.errors import MiniCursorError
from app.core.paths import config_file, servers_file, state_dir, workspace_state_dir
from app.frontends.web.positions import stored_items
from app.frontends.web.stored_state import stored_state
from app.history.conversation import Conversation
from app.history.export.runs import finished_runs
from app.history.runs import Run
from app.history.transcripts import read_transcript
from app.prompts.transcript import to_messages
from app.session import Session
from app.setup.server import Server, record_file, recorded
from app.tools.mcp_servers import save_server, typed_server
from tests.support.script import ACCEPT, DONE, call, plan, replace


def flips(file, mask=1):
    """Writes the file with each byte wrong in turn."""
    whole = file.read_bytes()
    for place, byte in enumerate(whole):
        file.write_bytes(whole[:place] + bytes([byte ^ mask]) + whole[place + 1 :])
        yield place
    file.write_bytes(whole)


@pytest.fixture
def conversation(project, model):
    """A question, then a change that was approved, taken back and brought back, and a task that waits."""
    session = Session(Conversation.new(project), lambda event: None)
    model.replies(call("read_file", path="a.py"), "In a.py:1.")
    session.send("Where is x set?")
    model.replies(plan("a.py"), replace("a.py", "1", "2"), DONE, ACCEPT)
    session.answer(session.send("set x to 2"), "yes")
    session.rewind(session.conversation.run_ids()[-1])
    session.forward()
    session.queue("one")
    session.clear_queue()
    session.steer("two")
    session.show_output("three")
    return session.conversation


def read_in_every_way(conversation):
    session = Session(conversation, lambda event: None)
    session.queued()
    to_messages(read_transcript(conversation), tools=True)
    for read in (stored_state, stored_items, finished_runs, Conversation.outputs, Conversation.open_rewinds):
        list(read(conversation))
    return conversation.exchanges()


@pytest.mark.slow
def test_with_any_byte_of_a_log_wrong_the_rest_is_read(conversation):
    in_format = conversation.log.read_bytes().index(b'"format": ') + len('"format": ')
    for place in flips(conversation.log):
        if place != in_format:  # That reads as a later release's log.
            assert read_in_every_way(Conversation.find(conversation.id)), place


@pytest.mark.parametrize("key", ["workspace", "run_id", "status", "entries", "calls", "changed_files", "to"])
def test_a_wrong_key_is_named_and_the_conversation_goes_on(conversation, model, invoke, key):
    log = conversation.log
    log.write_text(log.read_text().replace(f'"{key}":', f'"X{key[1:]}":', 1))
    assert str(log) in invoke("export").stderr
    model.replies("Still in a.py:1.")
    result = invoke("run", "--json", "--resume", conversation.id, "And now?")
    events = [json.loads(line) for line in result.stdout.splitlines()]
    assert f"{log} is damaged at line" in events[1]["content"]
    assert result.exit_code == 0 and "set x to 2" in model.prompt("answer", -1)


def test_a_sound_log_and_what_a_later_release_adds_are_not_damage(conversation):
    conversation.append({"type": "bookmark"})
    conversation.append({"type": "message", "content": "half \ud800", "language": "en"})
    assert conversation.damage() is None


@pytest.mark.slow
@pytest.mark.parametrize("mask", [1, 0x20, 0x80])
def test_a_wrong_byte_in_a_small_store_is_no_unexpected_error(project, mask):
    save_settings({"openai_base_url": "http://a.test/v1", "openai_api_key": "k", "deny_commands": ["curl"]})
    save_settings({"openai_base_url": "http://b.test/v1"})
    save_server("mine", {"command": "program", "args": ["-v"], "env": {"A": "b"}})
    trust.decide(project, "tests", "pytest", trusted=True)
    record_file().write_text(Server(url="http://a.test", program="ollama", private=True).model_dump_json())
    readers = {
        config_file(): lambda: load_settings(project),
        servers_file(): lambda: typed_server("mine"),
        workspace_state_dir(project) / "trust.jsonl": lambda: trust.decision(project, "tests", "pytest"),
        record_file(): recorded,
    }
    for file, read in readers.items():
        before = read()
        for _ in flips(file, mask):
            with suppress(MiniCursorError):
                read()
        assert read() == before


def test_a_damaged_refusal_does_not_bring_back_earlier_trust(project):
    trust.decide(project, "tests", "pytest", trusted=True)
    trust.decide(project, "tests", "pytest", trusted=False)
    file = workspace_state_dir(project) / "trust.jsonl"
    file.write_text(file.read_text().replace('"trusted": false', '"trustee": false'))
    assert trust.decision(project, "tests", "pytest") is None


def test_a_damaged_checkpoint_is_named(project, model, invoke):
    model.replies(plan("a.py"))
    session = Session(Conversation.new(project), lambda event: None)
    session.send("set x to 2")
    file = Run(project, session.conversation.run_ids()[0]).checkpoints
    file.write_bytes(file.read_bytes().replace(b"channel_values", b"channel_valuez"))
    result = invoke("run", "--continue", "--yes")
    assert result.exit_code == 2 and f"Cannot use {file}" in result.output


def test_only_the_user_can_open_the_state_folder(project, model, invoke):
    state_dir().mkdir(mode=0o755)
    model.replies("Hello.")
    invoke("run", "hi")
    assert state_dir().stat().st_mode & 0o077 == 0
