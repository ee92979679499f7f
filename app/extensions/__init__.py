"""Optional behaviour of the agent's loop. To add some, write an `Extension` and list it here."""

from .extension import Extension, Step
from .formatting import FORMATTING
from .instructions import INSTRUCTIONS

EXTENSIONS: list[Extension] = [INSTRUCTIONS, FORMATTING]
"""Their hooks fire in this order."""

__all__ = ["EXTENSIONS", "Extension", "Step"]
