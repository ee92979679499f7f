"""Optional behaviour of the agent's loop. To add some, write an `Extension` and list it here."""

from .diagnostics import DIAGNOSTICS
from .extension import Extension, Step
from .formatting import FORMATTING
from .hooks import HOOKS
from .images import IMAGES
from .instructions import INSTRUCTIONS
from .subagent import SUBAGENT

EXTENSIONS: list[Extension] = [SUBAGENT, INSTRUCTIONS, IMAGES, DIAGNOSTICS, FORMATTING, HOOKS]
"""Their hooks fire in this order."""

__all__ = ["EXTENSIONS", "Extension", "Step"]
