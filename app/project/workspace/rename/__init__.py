"""Renames a definition with its imports and references, and lists the uses that it cannot be sure of."""

from .renaming import Renaming, plan_renaming

__all__ = ["Renaming", "plan_renaming"]
