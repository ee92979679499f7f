"""Gives the model a folder's `AGENTS.md` once the work reaches that folder, and MCP servers' instructions."""

from ..core.tokens import shorten
from ..project.known_secrets import hide_output
from ..prompts.transcript import last_step, sections
from ..services.instructions import nested_instructions, untold
from ..services.mentions import paths_in
from ..services.planner import existing
from ..tools.mcp_servers import server_instructions
from .extension import Extension, Step


def _for_folders(step: Step) -> str:
    """The plan's files count from its approval on, which is before the model writes an edit."""
    workspace = step.context.workspace
    _, results = last_step(step.transcript)
    commands = "\n".join(str(each["call"]["args"].get("command", "")) for each in results)
    paths = [*step.permit["writable"], *existing(workspace, paths_in(commands))]
    return nested_instructions(workspace, step.context.window, step.transcript, paths)


def _of_servers(step: Step) -> str:
    context, texts = step.context, {}
    for name, text in server_instructions().items():
        safe = hide_output(text, context.workspace.root)
        texts[f"The MCP server {name} says of its tools"] = shorten(safe, context.window // 16)
    return sections(*untold(step.transcript, texts))


INSTRUCTIONS = Extension(before_model=lambda step: f"{_of_servers(step)}\n\n{_for_folders(step)}".strip())
