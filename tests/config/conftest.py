from tests.cli.conftest import invoke, project, terminal
from tests.tools.conftest import small

__all__ = ["invoke", "project", "small", "terminal"]
