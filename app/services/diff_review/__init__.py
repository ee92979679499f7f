"""A review of the user's own changes."""

from .reviewing import review_changes

__all__ = ["review_changes"]
