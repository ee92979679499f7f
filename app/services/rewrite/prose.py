"""An edit that a model printed in its reply, where it should have called a tool."""

from collections.abc import Iterator, Sequence
from contextlib import suppress

from ...core.errors import ToolError
from ...project.ignore import is_secret
from ...project.syntax import Definition, definitions, same_code
from ...project.workspace import Workspace
from .code_blocks import blocks_in, dedented, docstring_rows, without_extras
from .fixups import with_old_docstring
from .functions import Edit, Function


def printed_edit(workspace: Workspace, reply: str, paths: Sequence[str]) -> Edit | None:
    """A new version of one function in these files. None for anything else, which would be a guess."""
    blocks = [dedented(block) for block in blocks_in(reply)]
    edits = [edit for path, text in _texts(workspace, paths).items() for edit in _edits(path, text, blocks)]
    return edits[0] if len(edits) == 1 else None


def prints_new_code(workspace: Workspace, reply: str, paths: Sequence[str]) -> bool:
    """More than a quotation from these files."""
    known = "\n".join(_texts(workspace, paths).values())
    return any(line.strip() not in known for block in blocks_in(reply) for line in block.splitlines())


def _texts(workspace: Workspace, paths: Sequence[str]) -> dict[str, str]:
    texts = {}
    for path in (each for each in paths if not is_secret(each)):
        with suppress(ToolError):  # Such as a file that is yet to be made.
            texts[path] = workspace.read_for_model(path)
    return texts


def _edits(path: str, text: str, blocks: Sequence[str]) -> Iterator[Edit]:
    known = definitions(path, text)
    functions, taken = _functions(known), {each.short_name for each in known}
    found = [(block, each) for block in blocks for each in _functions(definitions(path, block))]
    for block, printed in found:
        same = [each for each in functions if f".{each.name}".endswith(f".{printed.name}")]
        if len(same) != 1:
            continue
        old = Function(path, text, same[0], dedented(same[0].code_in(text)), same[0].name)
        new = (
            dedented(printed.code_in(block))
            if printed.depth
            else without_extras(block, path, printed.name, taken)
        )
        if not docstring_rows(path, new):  # A model leaves it out to save words.
            new = with_old_docstring(path, old.code, new)
        if not same_code(path, old.code, new):
            yield old.edit(new)


def _functions(found: Sequence[Definition]) -> list[Definition]:
    """Without those inside another."""
    functions = [each for each in found if each.kind in ("function", "method")]
    return [
        each for each in functions if not any(each.name.startswith(f"{other.name}.") for other in functions)
    ]
