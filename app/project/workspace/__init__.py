"""The user's files: edits that are exact, writes that are journalled, and undo."""

from . import edits
from .change import Change, FileChange, describe, diff_for_model
from .changed_parts import changed_parts, new_syntax_error
from .commands import Watch
from .fingerprint import fingerprint
from .history import Reverted, is_applied, last_run, last_undo, last_undone, redo, undo, undone_files
from .imports import with_imports
from .protected import protected, protected_in
from .touched import EVERYTHING
from .workspace import UNKNOWN, Workspace

__all__ = [
    "EVERYTHING",
    "UNKNOWN",
    "Change",
    "FileChange",
    "Reverted",
    "Watch",
    "Workspace",
    "changed_parts",
    "describe",
    "diff_for_model",
    "edits",
    "fingerprint",
    "is_applied",
    "last_run",
    "last_undo",
    "last_undone",
    "new_syntax_error",
    "protected",
    "protected_in",
    "redo",
    "undo",
    "undone_files",
    "with_imports",
]
