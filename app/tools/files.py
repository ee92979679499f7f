"""The tools that read and change files."""

from collections.abc import Callable

from ..core.errors import ToolError
from ..project.ignore import is_secret
from ..project.workspace import Change, describe, edits
from ..services.prompt_files import SKILL, read_skill
from .define import agent_tool, tool_workspace

PAGE_LINES = 200
PAGE_CHARACTERS = 12_000
LINE_CHARACTERS = 2_000

PROPOSALS: dict[str, Callable[..., list[Change]]] = {
    "replace_in_file": edits.replace_text,
    "replace_symbol": edits.replace_symbol,
    "rename_symbol": edits.rename_symbol,
    "write_file": edits.write,
    "delete_file": edits.delete,
    "move_file": edits.move,
}
"""What each writing tool would change, given a workspace and its own arguments."""


@agent_tool
def read_file(path: str, start_line: int = 1, end_line: int = 0) -> str:
    """Read a file, or a range of its lines."""
    workspace = tool_workspace()
    if path.startswith(SKILL):
        return read_skill(workspace.root, path)
    real_path = workspace.relative(path)
    if is_secret(path) or is_secret(real_path):
        raise ToolError(f"{path} may hold secrets, so it is not shown.")
    text = workspace.read_for_model(real_path)
    lines = text.removesuffix("\n").split("\n") if text else []
    if start_line < 0:  # As in other agents, it counts from the end.
        start_line += len(lines) + 1
    first, last = max(start_line, 1), min(end_line if end_line > 0 else len(lines), len(lines))
    if lines and first > last:
        raise ToolError(f"{real_path} has lines 1 to {len(lines)}; none lies in that range.")
    page = _page(lines, first, last)
    shown = range(first, first + len(page))
    is_cut = any(len(lines[number - 1]) > LINE_CHARACTERS for number in shown)
    workspace.mark_seen(real_path, not is_cut and len(page) == len(lines), range(0) if is_cut else shown)
    if shown.stop <= len(lines):
        page.append(f"({len(lines) - shown.stop + 1} more lines; read again from start_line={shown.stop})")
    return "\n".join(page) or f"({real_path} is empty)"


def fits_one_page(text: str) -> bool:
    return len(text) <= PAGE_CHARACTERS and text.count("\n") <= PAGE_LINES


def _page(lines: list[str], first: int, last: int) -> list[str]:
    page: list[str] = []
    room = PAGE_CHARACTERS
    for number, line in enumerate(lines[first - 1 : last][:PAGE_LINES], first):
        if len(line) > LINE_CHARACTERS:
            line = f"{line[:LINE_CHARACTERS]} ({len(line) - LINE_CHARACTERS} more characters)"
        if (room := room - len(line)) < 0:
            break
        page.append(f"{number}| {line}")
    return page


def _apply(tool: str, *arguments: str | bool) -> str:
    workspace = tool_workspace()
    changes = PROPOSALS[tool](workspace, *arguments)
    workspace.apply(changes)
    return describe(changes)


@agent_tool
def replace_in_file(path: str, old_text: str, new_text: str, replace_all: bool = False) -> str:
    """Replace text that occurs once, or all."""
    return _apply("replace_in_file", path, old_text, new_text, replace_all)


@agent_tool
def replace_symbol(path: str, name: str, new_code: str) -> str:
    """Replace a function, class or Class.method; empty deletes it."""
    return _apply("replace_symbol", path, name, new_code)


@agent_tool
def rename_symbol(path: str, name: str, new_name: str) -> str:
    """Rename what `path` defines, in all files."""
    return _apply("rename_symbol", path, name, new_name)


@agent_tool
def write_file(path: str, content: str, append: bool = False) -> str:
    """Create a file, or overwrite one read in full."""
    return _apply("write_file", path, content, append)


@agent_tool
def delete_file(path: str) -> str:
    """Delete a file."""
    return _apply("delete_file", path)


@agent_tool
def move_file(path: str, new_path: str) -> str:
    """Move or rename a file."""
    return _apply("move_file", path, new_path)
