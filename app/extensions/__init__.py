"""Optional behaviour of the agent's loop. To add some, write an `Extension` and list it here."""

from .diagnostics import DIAGNOSTICS
from .extension import Extension, Step
from .formatting import FORMATTING

EXTENSIONS: list[Extension] = [DIAGNOSTICS, FORMATTING]
"""Their hooks fire in this order."""

__all__ = ["EXTENSIONS", "Extension", "Step"]
