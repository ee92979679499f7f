"""A private Ollama and real models, got the way `mini-cursor setup` gets them. Downloads about 400 MB."""

import os
from pathlib import Path

import pytest
from langchain_core.messages import HumanMessage

from app.core.chat import Request, complete
from app.core.config import load_settings
from app.core.models.ollama_api import OllamaApi
from app.frontends.cli.doctor import doctor
from app.frontends.cli.setup import setup
from app.graph.agent import graph
from app.services.codebase_indexer import index_codebase, index_status, search_codebase
from app.setup import catalog, machine, server
from app.setup.catalog import HubFile, HubSource, Model, Pair
from tests.support.files import write

pytestmark = pytest.mark.live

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
PROJECT = {
    "net.py": "MAX_RETRIES = 5\n\n\ndef fetch(url):\n    return download(url, MAX_RETRIES)\n",
    "pets.py": 'def feed_kitten(bowl):\n    """Give the cat its milk."""\n    bowl.fill("milk")\n',
    "bank.py": 'def pay_invoice(account, amount):\n    """Transfer money."""\n    account.debit(amount)\n',
}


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


def test_from_nothing_to_an_answer_and_a_search_by_meaning(bare_machine, workspace, monkeypatch):
    write(workspace, PROJECT)
    assert setup(workspace, {}, starter=True, yes=True) == 0
    monkeypatch.delenv("OLLAMA_HOST")
    api = OllamaApi(load_settings(workspace).base_url)

    # Only soundly converted weights, under a template that leaves the reply open, go on like this.
    request = Request(max_tokens=8, prefill="```python\ndef add(a, b):")
    assert "return a + b" in complete([HumanMessage("Write a function that adds two numbers.")], request).text

    index_codebase(workspace)
    status = index_status(workspace)
    assert status.embedded == status.chunks > 0
    # Neither query shares a word with the project.
    assert search_codebase("feline nutrition", k=1)[0].metadata["source"] == "pets.py"
    assert search_codebase("financial billing", k=1)[0].metadata["source"] == "bank.py"

    assert setup(workspace, {}, stop=True) == 0
    assert api.version() is None
    result = graph.invoke({"messages": "Where is the number of retries set?"})
    assert (result["status"], result["changed_files"]) == ("answered", [])
    assert result["messages"][-1].text.strip()

    assert doctor(workspace, {}) == 0
    assert setup(workspace, {}, remove=True, yes=True) == 0
    assert api.version() is None
