"""The focused rewrite: show one function or small file, get its replacement as plain code."""

from .code_blocks import blocks_in
from .drafting import draft, guess_line
from .fixups import standard_import
from .flaws import flaws
from .functions import Edit
from .prose import printed_edit, prints_new_code
from .regions import Region, regions_to_edit, suspects
from .schedule import SUSPECTS, Move, moves

__all__ = [
    "SUSPECTS",
    "Edit",
    "Move",
    "Region",
    "blocks_in",
    "draft",
    "flaws",
    "guess_line",
    "moves",
    "printed_edit",
    "prints_new_code",
    "regions_to_edit",
    "standard_import",
    "suspects",
]
