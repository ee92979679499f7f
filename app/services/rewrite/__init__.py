"""The focused rewrite: show one function or small file, get its replacement as plain code."""

from .drafting import Edit, draft, guess_line
from .flaws import flaws
from .regions import Region, regions_to_edit, suspects
from .schedule import SUSPECTS, Move, moves

__all__ = [
    "SUSPECTS",
    "Edit",
    "Move",
    "Region",
    "draft",
    "flaws",
    "guess_line",
    "moves",
    "regions_to_edit",
    "suspects",
]
