"""A user's own tools: each public, typed function of a Python file in a `tools` folder."""

from .files import repository_tools, tools_trust, user_tools

__all__ = ["repository_tools", "tools_trust", "user_tools"]
