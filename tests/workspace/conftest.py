import tempfile
from pathlib import Path

import pytest

from app.project.workspace import Workspace


@pytest.fixture
def run(workspace):
    return Workspace(workspace, "run-1")


@pytest.fixture
def in_memory(monkeypatch):
    """A folder that holds the state folder too, in memory if possible, where syncs cost nothing."""
    with tempfile.TemporaryDirectory(dir="/dev/shm" if Path("/dev/shm").is_dir() else None) as folder:
        monkeypatch.setenv("MINI_CURSOR_HOME", f"{folder}/home")
        yield Path(folder).resolve()
