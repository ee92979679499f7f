"""A private Ollama and real models, got the way `mini-cursor setup` gets them. Downloads about 400 MB."""

import pytest
from langchain_core.messages import HumanMessage

from app.core.chat import Request, complete
from app.core.config import load_settings
from app.core.models.ollama_api import OllamaApi
from app.frontends.cli.doctor import doctor
from app.frontends.cli.setup import setup
from app.graph.agent import graph
from app.services.codebase_indexer import index_codebase, index_status, search_codebase
from tests.support.files import write

pytestmark = pytest.mark.live

PROJECT = {
    "net.py": "MAX_RETRIES = 5\n\n\ndef fetch(url):\n    return download(url, MAX_RETRIES)\n",
    "pets.py": 'def feed_kitten(bowl):\n    """Give the cat its milk."""\n    bowl.fill("milk")\n',
    "bank.py": 'def pay_invoice(account, amount):\n    """Transfer money."""\n    account.debit(amount)\n',
}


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
