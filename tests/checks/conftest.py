import shutil

import pytest

from tests.support.files import write


@pytest.fixture
def project(tmp_path_factory, monkeypatch):
    """Fills a workspace. Its path and cache are the same in every test, so pytest is compiled only once."""
    base = tmp_path_factory.getbasetemp().resolve() / "checks"
    root = base / "project"
    shutil.rmtree(root, ignore_errors=True)
    shutil.rmtree(base / "home/state", ignore_errors=True)
    root.mkdir(parents=True)
    monkeypatch.chdir(root)
    monkeypatch.setenv("MINI_CURSOR_HOME", str(base / "home"))

    def fill(files):
        write(root, files)
        return root

    return fill
