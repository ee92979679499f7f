"""The focused rewrite: show one function or small file, get its replacement as plain code."""

from .drafting import draft, guess_line
from .fixups import standard_import
from .flaws import flaws
from .functions import Edit
from .prose import printed_edit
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
    "printed_edit",
    "regions_to_edit",
    "standard_import",
    "suspects",
]
