import pytest

from app.tools.mcp_servers import close_servers, save_server
from tests.cli.conftest import invoke, project, start
from tests.tools.support import SmallServer

__all__ = ["invoke", "project", "start"]


@pytest.fixture
def small(tmp_path):
    yield SmallServer(tmp_path / "server.log")
    close_servers()


@pytest.fixture
def server(small):
    """Saved as `s`."""
    save_server("s", small.entry())
    return small
