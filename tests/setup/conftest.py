import io
import shlex
import sys
from pathlib import Path
from types import SimpleNamespace

import psutil
import pytest

from app.core.models import ollama_facts
from app.frontends.cli.setup import setup
from app.setup import catalog, machine, offers, server
from tests.setup.mock_hub import MockHub
from tests.setup.mock_ollama import MockOllama


@pytest.fixture(autouse=True)
def computer(tmp_path, monkeypatch, home, silent_url):
    """A machine of a known size with no Ollama on PATH. A server that a test starts is stopped after it."""
    facts = SimpleNamespace(total=12_000_000_000, free=100_000_000_000, bin=tmp_path / "bin")
    facts.bin.mkdir()
    monkeypatch.setenv("HF_ENDPOINT", silent_url)
    monkeypatch.setenv("PATH", str(facts.bin))
    monkeypatch.setattr(psutil, "virtual_memory", lambda: facts)
    monkeypatch.setattr("app.core.models.window.OWN_CGROUPS", tmp_path / "no-cgroups")
    for module in machine, ollama_facts:
        monkeypatch.setattr(module, "gpu_memory", lambda: 0)
    monkeypatch.setattr(machine.shutil, "disk_usage", lambda _: facts)
    yield facts
    server.stop_server()


@pytest.fixture
def ollama(monkeypatch):
    with MockOllama().start() as mock:
        monkeypatch.setenv("OLLAMA_HOST", mock.url)
        yield mock
        mock.shutdown()


@pytest.fixture
def hub(monkeypatch):
    with MockHub() as mock:
        monkeypatch.setenv("HF_ENDPOINT", f"{mock.url}/")
        yield mock
        mock.shutdown()


@pytest.fixture
def starter(hub, monkeypatch):
    pair = hub.starter()
    monkeypatch.setattr(catalog, "STARTER", pair)
    monkeypatch.setattr(offers, "STARTER", pair)
    return pair


@pytest.fixture
def ollama_script():
    if sys.platform == "win32":
        pytest.skip("the stand-in for the ollama program is a shell script")
    command = shlex.join([sys.executable, "-IS", str(Path(__file__).with_name("mock_ollama.py"))])
    return f'#!/bin/sh\nexec {command} "$@"\n'


@pytest.fixture
def address(monkeypatch):
    """OLLAMA_HOST names a free port."""
    url = machine.free_address()
    monkeypatch.setenv("OLLAMA_HOST", url)
    return url


@pytest.fixture
def run_setup(workspace, monkeypatch, capsys):
    """Runs setup with these lines typed, and returns what it printed."""

    def run(*answers, model=None, **options):
        monkeypatch.setattr(sys, "stdin", io.StringIO("".join(f"{answer}\n" for answer in answers)))
        assert setup(workspace, {"model": model}, **options) == 0
        return capsys.readouterr().out

    return run
