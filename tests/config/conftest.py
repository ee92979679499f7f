from tests.cli.conftest import invoke, project, terminal, window
from tests.tools.conftest import small

__all__ = ["invoke", "project", "small", "terminal", "window"]
