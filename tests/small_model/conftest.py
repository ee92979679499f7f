import pytest

from tests.graph.conftest import broken, lexical_search_only, untested, working, workspace
from tests.support.script import SMALL

__all__ = ["broken", "lexical_search_only", "untested", "working", "workspace"]


@pytest.fixture
def model(model):
    model.capabilities, model.show = ["completion"], SMALL
    return model


@pytest.fixture
def no_line_guesses(monkeypatch):
    monkeypatch.setattr("app.small_model.moves.MAX_LINE_GUESSES", 0)
