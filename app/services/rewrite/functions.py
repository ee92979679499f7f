"""A definition as the model is shown it, and the edit that replaces it."""

from dataclasses import dataclass
from typing import Any, NamedTuple

from ...core.errors import ToolError
from ...project.ignore import is_secret
from ...project.syntax import Definition, definitions
from ...project.workspace import Workspace
from .code_blocks import dedented
from .fixups import missing_imports
from .regions import Region, nearest_definition


class Edit(NamedTuple):
    """A call of one of the writing tools."""

    tool: str
    args: dict[str, Any]


@dataclass(frozen=True)
class Function:
    path: str
    text: str
    """The whole file."""
    definition: Definition
    code: str
    """Moved to the margin."""
    symbol: str
    """Its name for `replace_symbol`."""

    def edit(self, new: str) -> Edit:
        imports = missing_imports(self.path, self.code, new)
        needed = missing_imports(self.path, self.text, f"{self.text}\n{new}") if imports else []
        code = "\n".join([*needed, new])
        return Edit("replace_symbol", {"path": self.path, "name": self.symbol, "new_code": code})


def text_to_show(workspace: Workspace, region: Region) -> str:
    path = region["path"]
    if region["kind"] == "new":
        return ""
    if is_secret(path):
        raise ToolError(f"{path} may hold secrets, so it is not shown to the model.")
    # Marked before it is read, so that an edit of the user's from here on refuses the write.
    workspace.mark_seen(path, whole=region["kind"] in ("file", "append", "methods"))
    return workspace.read_for_model(path)


def function_in(region: Region, text: str) -> Function:
    path, found = region["path"], definitions(region["path"], text)
    target = nearest_definition(region, found)
    if target is None:
        raise ToolError(f"{path} no longer defines {region['name']}.")
    is_shared = sum(each.name == target.name for each in found) > 1
    symbol = f"{target.name}:{target.start_line}" if is_shared else target.name
    return Function(path, text, target, dedented(target.code_in(text)), symbol)
