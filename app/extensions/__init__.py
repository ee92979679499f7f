"""Optional behaviour of the agent's loop. To add some, write an `Extension` and list it here."""

from .extension import Extension, Step
from .formatting import FORMATTING
from .subagent import SUBAGENT

EXTENSIONS: list[Extension] = [SUBAGENT, FORMATTING]
"""Their hooks fire in this order."""

__all__ = ["EXTENSIONS", "Extension", "Step"]
