"""Offers `explore`, so that reading many files costs the main agent's window only a short report."""

from ..tools.explore import explore
from .extension import Extension

_LEAST_WINDOW = 8000
"""In a smaller window, the tools' schemas leave a sub-agent no room to read."""

SUBAGENT = Extension(tools=lambda context: [explore] if context.window >= _LEAST_WINDOW else [])
