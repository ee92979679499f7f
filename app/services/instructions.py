"""The project's own instructions for agents. They guide the model and grant nothing."""

from ..core.errors import ToolError
from ..core.scope import notify
from ..core.tokens import shorten
from ..project.ignore import is_secret
from ..project.workspace import Workspace

FILE = "AGENTS.md"


def project_instructions(workspace: Workspace, window: int) -> str:
    if not (workspace.root / FILE).is_file():
        return ""
    try:
        if is_secret(workspace.relative(FILE)):
            raise ToolError("It links to a file that may hold secrets.")
        text = workspace.read_for_model(FILE)
    except ToolError as error:
        notify(f"{FILE} is not used. {error}", once=True)
        return ""
    fitted = shorten(text, window // 8)
    if fitted != text:
        notify(f"{FILE} is too long for this model's window, so its middle is left out.", once=True)
    return fitted
