import os
import shutil
import signal
import socket
import sqlite3
from contextlib import suppress
from pathlib import Path

import pytest

from app.core import ahead
from app.core.config import VARIABLES
from app.core.paths import prompt_folders
from app.core.secrets import memory
from app.project import known_secrets
from app.project.index import background
from app.project.workspace.giving_way import make_way
from tests.support.commands import needs_tracer, untraced
from tests.support.in_process import answer_in_process
from tests.support.llama_server import LlamaServer
from tests.support.model_server import ModelServer

pytest_plugins = ["tests.support.tiers", "tests.support.real_ollama"]


def pytest_configure():
    # A shell's background job ignores Ctrl-C, and so would every program that a test starts.
    signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(scope="session")
def silent_url():
    """A loopback port that we hold and do not listen on."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{held.getsockname()[1]}"


@pytest.fixture(autouse=True)
def home(tmp_path_factory, monkeypatch, silent_url):
    """No test sees the developer's settings, stored data or model server."""
    for name in VARIABLES.keys() & os.environ.keys():
        monkeypatch.delenv(name)
    folder = tmp_path_factory.mktemp("home")
    monkeypatch.setenv("MINI_CURSOR_HOME", str(folder))
    monkeypatch.setenv("OLLAMA_HOST", silent_url)
    monkeypatch.setenv("MINI_CURSOR_LOCAL_SERVERS", silent_url)
    # Whether a dropped rehearsal had taken a reply from the script would depend on the machine's speed.
    monkeypatch.setenv("MINI_CURSOR_WORK_AHEAD", "false")
    # What a plan and an edit's result say would depend on the language servers on PATH.
    monkeypatch.setenv("MINI_CURSOR_DIAGNOSTICS", "false")
    # HOME stays, for the toolchains' caches, so the developer's `~/.agents` is left out by name.
    developers = Path.home() / ".agents"
    monkeypatch.setattr(
        "app.services.prompt_files.prompt_folders",
        lambda: [each for each in prompt_folders() if each != developers],
    )
    yield folder
    ahead.drop("", wait=True)


@pytest.fixture(autouse=True)
def no_secrets_known():
    """Each test begins as a new process would."""
    memory.cache_clear()
    known_secrets._watch_of.cache_clear()


@pytest.fixture(autouse=True)
def short_waits(monkeypatch):
    monkeypatch.setattr("app.core.exchange.BACKOFF_SECONDS", (0.01, 0.02))


@pytest.fixture(autouse=True)
def quick_checks(monkeypatch, request):
    """A project's pytest is most of what an everyday test waits for. Slow tests run it as users do."""
    if not request.node.get_closest_marker("slow"):
        monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
        monkeypatch.setattr("app.project.checks.comparing.MAX_REPEATS", 1)


@pytest.fixture(autouse=True)
def unsynced_databases(monkeypatch, request):
    """A run commits about a hundred times, and an everyday test need not wait for the disk."""
    connect = sqlite3.connect

    def unsynced(*arguments, **options):
        connection = connect(*arguments, **options)
        with suppress(sqlite3.DatabaseError):  # A damaged file is the product's to report.
            connection.execute("PRAGMA synchronous = OFF")
        return connection

    if not request.node.get_closest_marker("slow"):
        monkeypatch.setattr(sqlite3, "connect", unsynced)


@pytest.fixture
def workspace(tmp_path, monkeypatch):
    folder = (tmp_path / "project").resolve()
    folder.mkdir()
    monkeypatch.chdir(folder)
    return folder


@pytest.fixture(params=[pytest.param("traced", marks=needs_tracer), "untraced"])
def either_way(request, monkeypatch):
    """Both ways in which a command's writes are found."""
    if request.param == "untraced":
        untraced(monkeypatch)


@pytest.fixture
def model_over_http(monkeypatch):
    server = ModelServer()
    monkeypatch.setenv("OLLAMA_HOST", server.url)
    yield server
    server.close()


@pytest.fixture
def model(model_over_http, monkeypatch, request):
    """An everyday test is answered in its own process. Slow tests and other processes connect."""
    if not request.node.get_closest_marker("slow"):
        answer_in_process(model_over_http, monkeypatch)
    return model_over_http


@pytest.fixture
def llama(monkeypatch):
    server = LlamaServer()
    monkeypatch.setenv("OPENAI_BASE_URL", f"{server.url}/v1")
    monkeypatch.setenv("OPENAI_MODEL", "local")
    yield server
    server.close()


@pytest.fixture
def lm_studio():
    """Its list of models is shaped as in LM Studio's REST documentation, 1_developer/2_rest/list.md."""
    loaded = [{"id": "qwen/qwen3-8b", "config": {"context_length": 12000}}]
    models = [
        {"type": "llm", "key": "google/gemma-3-4b", "loaded_instances": [], "max_context_length": 131072},
        {"type": "llm", "key": "qwen/qwen3-8b", "loaded_instances": loaded, "max_context_length": 32768},
        {"type": "embedding", "key": "text-embedding-nomic", "loaded_instances": []},
    ]
    server = ModelServer()
    server.models = [model["key"] for model in models]
    server.pages = {"/api/v1/models": {"models": models}}
    yield server
    server.close()


@pytest.fixture
def warm_workspace(tmp_path_factory, monkeypatch):
    """Empty, but with the same path and cache in every test, so that pytest is compiled only once."""
    base = tmp_path_factory.getbasetemp().resolve() / "warm"
    for name in ("project", "home/state", "home/config"):
        shutil.rmtree(base / name, ignore_errors=True)
    (base / "project").mkdir(parents=True)
    monkeypatch.chdir(base / "project")
    monkeypatch.setenv("MINI_CURSOR_HOME", str(base / "home"))
    yield base / "project"
    # Work that is left in the background would write into the next test's folder.
    make_way(base / "project")
    background.stop(base / "project")
