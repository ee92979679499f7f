"""The files in `format1` were written by commit b9044d3, and those in `format1/2f4e301` by that commit.

The conversation of b9044d3 is in graph/test_transcript.
"""

import gzip
import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from typer.testing import CliRunner

from app.core import trust
from app.core.config import load_settings, save_settings
from app.core.paths import config_file, workspace_state_dir
from app.frontends.cli.main import cli
from app.frontends.cli.prompt import _TypedBefore
from app.project.index.refresh import refresh
from app.project.index.store import DATABASE, open_store
from app.services.codebase_indexer import search_codebase
from app.session import Conversation, Session
from app.setup import server
from tests.support.files import write
from tests.support.script import DONE, plan, replace

FORMAT_1 = Path(__file__).with_name("format1")


def install(path):
    path.parent.mkdir(parents=True, exist_ok=True)
    shutil.copyfile(FORMAT_1 / path.name, path)


def test_the_config_gives_every_setting(workspace):
    install(config_file())
    settings = load_settings(workspace)
    assert (settings.model, settings.context_window) == ("smollm2-1.7b-instruct", 8192)
    assert settings.deny_commands == ("git push",)


def test_what_was_trusted_or_refused_still_is(workspace):
    install(workspace_state_dir(workspace) / "trust.jsonl")
    assert trust.decision(workspace, "check", "python -m pytest") is True
    assert trust.decision(workspace, "command", "make deploy") is False


def test_typed_lines_can_be_recalled(workspace):
    install(workspace_state_dir(workspace) / "typed.jsonl")
    recalled = list(_TypedBefore(workspace).load_history_strings())
    assert recalled == ["set x to 2\nand keep the spaces", "where is x set?"]


def test_the_server_that_setup_started_is_known():
    install(server.record_file())
    recorded = server.recorded()
    assert (recorded.url, recorded.private, recorded.pid) == ("http://127.0.0.1:11500", True, 4321)


@pytest.fixture
def indexed(workspace):
    files = {
        "shapes.py": "def area(width, height):\n    return width * height\n",
        "deploy.py": 'def deploy():\n    return connect(password="q7Lm2xVt9Rk4")\n',
    }
    write(workspace, files)
    with open_store(workspace) as store:
        database = store.folder / DATABASE
    database.write_bytes(gzip.decompress((FORMAT_1 / "lexical.sqlite3.gz").read_bytes()))
    return workspace


def test_the_index_is_kept_but_for_the_secret_that_it_held(indexed):
    with open_store(indexed) as store:
        assert refresh(store).updated == 1
    assert b"q7lm2xvt9rk4" not in (store.folder / DATABASE).read_bytes().lower()
    assert search_codebase("area")[0].metadata["source"] == "shapes.py"


@pytest.fixture
def config_with_removed_setting():
    write(config_file().parent, {config_file().name: (FORMAT_1 / "2f4e301/config.toml").read_text()})
    assert "max_line_guesses" in config_file().read_text()


def test_a_removed_setting_is_passed_over_and_goes_at_the_next_save(workspace, config_with_removed_setting):
    before = load_settings(workspace)
    assert (before.max_steps, before.deny_commands, before.strategy) == (60, ("git push",), "tools")
    save_settings({"max_steps": 60})
    assert ("max_line_guesses" in config_file().read_text(), load_settings(workspace)) == (False, before)


def test_a_removed_setting_can_be_unset_but_not_set(workspace, config_with_removed_setting):
    refused = CliRunner().invoke(cli, ["config", "set", "max_line_guesses", "3"])
    assert (refused.exit_code, "has been removed" in refused.output) == (2, True)
    unset = CliRunner().invoke(cli, ["config", "unset", "max_line_guesses"])
    assert (unset.exit_code, "max_line_guesses" in config_file().read_text()) == (0, False), unset.output


@pytest.fixture
def released(workspace, model, config_with_removed_setting):
    """A question, and then a change with feedback on its plan, two edits and a command."""
    write(workspace, {"a.py": "x = 2\n", "notes.txt": "x is 2\n", "made.log": "ran\n"})
    log = (FORMAT_1 / "2f4e301/conversation.jsonl").read_text()
    log, folder = log.replace('"WORKSPACE"', json.dumps(str(workspace))), workspace_state_dir(workspace)
    write(folder, {f"conversations/{json.loads(log.splitlines()[0])['id']}.jsonl": log})
    with closing(sqlite3.connect(folder / "journal.sqlite")) as journal:
        journal.executescript((FORMAT_1 / "2f4e301/journal.sql").read_text())
    flags = {"embed_seconds": 0}
    return Session(Conversation.latest(workspace), lambda event: None, flags=flags, yes=True, attended=False)


def test_a_conversation_goes_on_with_its_calls_and_both_releases_changes_are_undone(released, model):
    root = released.root
    model.replies(plan("a.py"), replace("a.py", "2", "3"), DONE)
    assert released.send("set x to 3").changed_files == ["a.py"]
    earlier = model.at("plan")[0]["messages"]
    called = [call["function"]["name"] for each in earlier for call in each.get("tool_calls") or ()]
    assert called == ["read_file", "replace_in_file", "write_file", "run_terminal_command"]
    assert called == [each["tool_name"] for each in earlier if each["role"] == "tool"]
    for part in ("It is set in a.py:1.", "keep the spaces", "Exit code 0."):
        assert part in model.prompt("plan")
    assert (released.undo().files, (root / "a.py").read_text()) == (["a.py"], "x = 2\n")
    assert released.undo().files == ["a.py", "made.log", "notes.txt"]
    assert {file.name: file.read_text() for file in root.glob("*.*")} == {"a.py": "x = 1\n"}
    released.redo()
    assert (root / "notes.txt").read_text() == "x is 2\n"


def test_a_conversation_is_listed_and_exported_whole(released):
    assert list(released.conversation.turns().values()) == ["Where is x set?", "set x to 2 and note it"]
    exported = CliRunner().invoke(cli, ["export"])
    examples = [json.loads(line)["messages"] for line in exported.stdout.splitlines()]
    assert [sum(turn["role"] == "tool" for turn in each) for each in examples] == [1, 3]
