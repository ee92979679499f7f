import pytest

from tests.cli.conftest import invoke, start  # noqa: F401


@pytest.fixture
def workspace(warm_workspace, monkeypatch):
    monkeypatch.setenv("MINI_CURSOR_EMBED_SECONDS", "0")
    return warm_workspace
