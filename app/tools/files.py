"""The tools that read and change files."""

from collections.abc import Callable, Collection
from functools import wraps
from typing import Any

# Before Python 3.12, Pydantic makes a schema of no other TypedDict.
from typing_extensions import TypedDict

from ..core.errors import ToolError
from ..core.images import is_image, read_image
from ..core.tokens import BYTES_PER_TOKEN
from ..project.ignore import is_secret
from ..project.workspace import Change, describe
from ..project.workspace import edits as editing
from ..services.attachments import image_result
from ..services.permissions import Preview
from ..services.prompt_files import SKILL, read_skill
from .tool import Result, Tool, ToolContext, tool

LINE_CHARACTERS = 2_000
_USUAL_LINE_CHARACTERS = 60


class Edit(TypedDict):
    old_text: str
    new_text: str


@tool("reads")
def read_file(context: ToolContext, path: str, start_line: int = 1, end_line: int = 0) -> Result:
    """Read a file, or a range of its lines."""
    workspace = context.workspace
    if path.startswith(SKILL):
        return Result(read_skill(workspace.root, path))
    real_path = workspace.relative(path)
    if is_secret(path) or is_secret(real_path):
        raise ToolError(f"{path} may hold secrets, so it is not shown.")
    if is_image(real_path) and workspace.exists(real_path):
        return Result(image_result(real_path, read_image(workspace.root / real_path)))
    text = workspace.read_for_model(real_path)
    lines = text.removesuffix("\n").split("\n") if text else []
    if start_line < 0:  # As in other agents, it counts from the end.
        start_line += len(lines) + 1
    first, last = max(start_line, 1), min(end_line if end_line > 0 else len(lines), len(lines))
    if lines and first > last:
        raise ToolError(f"{real_path} has lines 1 to {len(lines)}; none lies in that range.")
    page = _page(lines, first, last, context.window // 4 * BYTES_PER_TOKEN)
    shown = range(first, first + len(page))
    is_cut = any(len(lines[number - 1]) > LINE_CHARACTERS for number in shown)
    workspace.mark_seen(real_path, not is_cut and len(page) == len(lines), range(0) if is_cut else shown)
    if shown.stop <= len(lines):
        page.append(f"({len(lines) - shown.stop + 1} more lines; read again from start_line={shown.stop})")
    if note := workspace.document(real_path).encoding_note:
        page.append(f"({note})")
    return Result("\n".join(page) or f"({real_path} is empty)", shown=f"{real_path}:{first}")


def _page(lines: list[str], first: int, last: int, room: int) -> list[str]:
    """`room` is in characters."""
    page: list[str] = []
    for number, line in enumerate(lines[first - 1 : last][: room // _USUAL_LINE_CHARACTERS], first):
        if len(line) > LINE_CHARACTERS:
            line = f"{line[:LINE_CHARACTERS]} ({len(line) - LINE_CHARACTERS} more characters)"
        if (room := room - len(line)) < 0 and page:
            break
        page.append(f"{number}| {line}")
    return page


def writing_tool(*, unlisted: Collection[str] = ()) -> Callable[[Callable[..., list[Change]]], Tool]:
    """Makes a tool of a function that returns the changes it would make. They are its preview too."""

    def define(propose: Callable[..., list[Change]]) -> Tool:
        def preview(context: ToolContext, **arguments: Any) -> Preview:
            return Preview("writes", changes=propose(context, **arguments))

        @wraps(propose)
        def write_once(context: ToolContext, **arguments: Any) -> str:
            with context.workspace.lock():
                earlier = context.workspace.outcome(context.step) if context.step else None
                return earlier or _apply(context, propose(context, **arguments))

        return tool("writes", preview=preview, unlisted=unlisted)(write_once)

    return define


def _apply(context: ToolContext, changes: list[Change]) -> str:
    paths = [change.path for change in changes]
    beyond = [] if context.writable is None else [path for path in paths if path not in context.writable]
    if beyond:
        raise ToolError(f"The files changed meanwhile, and this would now reach {', '.join(beyond)}.")
    context.workspace.apply(changes, step=context.step)
    return describe(changes)


@writing_tool()
def replace_in_file(
    context: ToolContext,
    path: str,
    old_text: str | None = None,
    new_text: str | None = None,
    replace_all: bool = False,
    edits: list[Edit] | None = None,
) -> list[Change]:
    """Replace text that occurs once, or all. For several places in the file, give edits."""
    pairs = [(each["old_text"], each["new_text"]) for each in edits or ()]
    if pairs and not (old_text or new_text):  # Some models fill in every argument.
        old_text = new_text = None
    if old_text is not None and new_text is not None:
        pairs.insert(0, (old_text, new_text))
    elif old_text is not None or new_text is not None or not pairs:
        raise ToolError("Give both old_text and new_text, or a list of them as edits.")
    return editing.replace_texts(context.workspace, path, pairs, replace_all)


@writing_tool()
def replace_symbol(context: ToolContext, path: str, name: str, new_code: str) -> list[Change]:
    """Replace a function, class or Class.method; empty deletes it."""
    return editing.replace_symbol(context.workspace, path, name, new_code)


@writing_tool()
def rename_symbol(context: ToolContext, path: str, name: str, new_name: str) -> list[Change]:
    """Rename what `path` defines, in all files."""
    return editing.rename_symbol(context.workspace, path, name, new_name)


@writing_tool(unlisted=["append"])
def write_file(context: ToolContext, path: str, content: str, append: bool = False) -> list[Change]:
    """Create a file, or overwrite one read in full."""
    return editing.write(context.workspace, path, content, append)


@writing_tool()
def delete_file(context: ToolContext, path: str) -> list[Change]:
    """Delete a file."""
    return editing.delete(context.workspace, path)


@writing_tool()
def move_file(context: ToolContext, path: str, new_path: str) -> list[Change]:
    """Move or rename a file."""
    return editing.move(context.workspace, path, new_path)
