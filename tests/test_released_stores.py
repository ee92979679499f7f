"""The files in `format1` were written by commit b9044d3. Its conversation is in graph/test_transcript."""

import gzip
import shutil
from pathlib import Path

import pytest

from app.core import trust
from app.core.config import load_settings
from app.core.paths import config_file, workspace_state_dir
from app.frontends.cli.prompt import _TypedBefore
from app.project.index.refresh import refresh
from app.project.index.store import DATABASE, open_store
from app.services.codebase_indexer import search_codebase
from app.setup import server
from tests.support.files import write

FORMAT_1 = Path(__file__).with_name("format1")


def install(path):
    path.parent.mkdir(parents=True, exist_ok=True)
    shutil.copyfile(FORMAT_1 / path.name, path)


def test_the_config_gives_every_setting(workspace):
    install(config_file())
    settings = load_settings(workspace)
    assert (settings.model, settings.context_window) == ("smollm2-1.7b-instruct", 8192)
    assert (settings.deny_commands, settings.max_line_guesses) == (("git push",), 5)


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
