import pytest

from tests.support.files import write
from tests.support.script import BUGGY, FIXED, TEST


@pytest.fixture
def workspace(warm_workspace):
    return warm_workspace


@pytest.fixture(autouse=True)
def lexical_search_only(monkeypatch):
    monkeypatch.setenv("MINI_CURSOR_EMBED_SECONDS", "0")


@pytest.fixture
def broken(workspace):
    write(workspace, {"calc.py": BUGGY, "test_calc.py": TEST})
    return workspace


@pytest.fixture
def working(workspace):
    write(workspace, {"calc.py": FIXED, "test_calc.py": TEST})
    return workspace


@pytest.fixture
def untested(workspace):
    write(workspace, {"a.py": "x = 1\n", "b.py": "y = 1\n"})
    return workspace
