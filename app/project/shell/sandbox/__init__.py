"""Confines a command: no network, no credentials, and writes only in the workspace."""

from .choice import (
    blocked_by_sandbox,
    can_overlay,
    confinement,
    lacks_sandbox,
    sandbox_in_use,
    sandbox_problem,
)
from .interface import Link, Sandbox
from .places import cache_variables, layout_for

__all__ = [
    "Link",
    "Sandbox",
    "blocked_by_sandbox",
    "cache_variables",
    "can_overlay",
    "confinement",
    "lacks_sandbox",
    "layout_for",
    "sandbox_in_use",
    "sandbox_problem",
]
