"""The commands that `hooks.json` ties to the events of a task."""

from .events import HOOKS

__all__ = ["HOOKS"]
