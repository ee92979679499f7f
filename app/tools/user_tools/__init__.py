"""A user's own tools: each public, typed function of a Python file in a `tools` folder."""

from .files import RepositoryTools, repository_tools, user_tools

__all__ = ["RepositoryTools", "repository_tools", "user_tools"]
