"""A machine on which `mini-cursor setup --starter` installs a real Ollama with the smallest real model."""

import os
from pathlib import Path

import pytest

from app.setup import catalog, machine, server
from app.setup.catalog import HubFile, HubSource, Model, Pair

SMALLEST = HubSource(
    "HuggingFaceTB/SmolLM2-135M-Instruct",
    "12fd25f77366fa6b3b4b768ec3050bf629380bac",
    (
        HubFile("config.json", 861, "8eb740e8bbe4cff95ea7b4588d17a2432deb16e8075bc5828ff7ba9be94d982a"),
        HubFile(
            "tokenizer.json", 2104556, "9ca9acddb6525a194ec8ac7a87f24fbba7232a9a15ffa1af0c1224fcd888e47c"
        ),
        HubFile(
            "model.safetensors", 269060552, "5af571cbf074e6d21a03528d2330792e532ca608f24ac70a143f6b369968ab8c"
        ),
    ),
)


@pytest.fixture
def bare_machine(monkeypatch):
    """No Ollama on PATH, and a free port for the one that setup installs."""
    folders = [folder for folder in os.get_exec_path() if not list(Path(folder).glob("ollama*"))]
    monkeypatch.setenv("PATH", os.pathsep.join(folders))
    monkeypatch.setenv("OLLAMA_HOST", machine.free_address())
    pair = Pair(Model("smollm2-135m-instruct", 145_000_000, SMALLEST), catalog.STARTER.embed)
    monkeypatch.setattr(catalog, "STARTER", pair)
    yield
    server.stop_server()
