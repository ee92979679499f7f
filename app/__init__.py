"""Mini Cursor: a coding agent for local models."""

__version__ = "0.1.0"
