import pytest

from app.core.scope import Scope, entered


@pytest.fixture
def model(model_over_http):
    """The clients themselves are tested here."""
    return model_over_http


@pytest.fixture(params=["ollama", "openai"])
def server(request, model, monkeypatch):
    if request.param == "openai":
        monkeypatch.setenv("OPENAI_BASE_URL", f"{model.url}/v1")
        monkeypatch.setenv("OPENAI_MODEL", "qwen3:8b")
    return model


@pytest.fixture
def shown(workspace):
    texts = {"message": "", "thinking": "", "notice": ""}

    def listen(event):
        texts[event.type] += event.content

    with entered(Scope(workspace, emit=listen)):
        yield texts
