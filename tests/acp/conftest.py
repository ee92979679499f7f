from tests.cli.conftest import invoke, project, start, terminal

__all__ = ["invoke", "project", "start", "terminal"]
