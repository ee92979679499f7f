"""The tool `explore`: a sub-agent reads in a context of its own, and only its report enters the window."""

from ..core.errors import ToolError
from ..core.tokens import shorten
from .errand import Errand
from .tool import ToolContext, tool

MOST_STEPS = 20
_TOOLS = ("read_file", "list_files", "find_files", "grep", "search_code", "run_terminal_command", "conclude")
_INSTRUCTION = (
    "You are a read-only sub-agent: read and search, but do not edit, plan, ask or explore. "
    "Then report what you found in under 200 words, with path:line."
)


@tool("reads")
def explore(context: ToolContext, question: str) -> str:
    """Have a sub-agent read many files and report briefly."""
    if not question.strip():
        raise ToolError("Give a question that stands alone.")
    if context.run_errand is None:
        raise ToolError("No sub-agent can start here.")
    request = shorten(question, context.window // 8)
    report = context.run_errand(Errand(context.step or "", request, _INSTRUCTION, _TOOLS, MOST_STEPS))
    return shorten(report, context.window // 16)
