"""Which paths belong to the workspace."""

import os
import re
from pathlib import Path

from ...core.errors import ToolError
from ...core.paths import own_folders

_VERSION_CONTROL = {".git", ".hg", ".svn"}


def confine(root: Path, path: str, *, follow: bool = True) -> str:
    """`path` relative to `root`, with links resolved. Without `follow`, a final link stands for itself."""
    if re.search(r"[\x00-\x1f]", path):
        raise ToolError(f"{path[:200]!r} is not a file name: it holds a control character.")
    given = root / os.path.expanduser(path)  # noqa: PTH111 - Path's own raises for an unknown user
    try:
        is_link = not follow and given.is_symlink()
        real = given.parent.resolve() / given.name if is_link else given.resolve()
    except (OSError, RuntimeError, ValueError) as error:
        raise ToolError(f"{path[:200]} is not a usable path: {getattr(error, 'strerror', error)}.") from error
    if not real.is_relative_to(root):
        raise ToolError(f"{path} is outside the workspace. Use a path inside {root}.")
    relative = real.relative_to(root)
    # Windows ignores case and trailing dots.
    if any(part.lower().rstrip(". ") in _VERSION_CONTROL for part in relative.parts):
        raise ToolError(f"{path} belongs to version control and is off limits.")
    if any(folder.is_relative_to(root) and real.is_relative_to(folder) for folder in own_folders()):
        raise ToolError(f"{path} is one of Mini Cursor's own files and is off limits.")
    return relative.as_posix()


def is_outside(path: str) -> bool:
    """Whether a path from the root leads into the repository around the workspace, where git may write."""
    return f"{path}/".startswith("../")


def folders_of(path: str) -> list[str]:
    """The folders that lead to a path, innermost first, without the root."""
    parts = path.split("/")
    return ["/".join(parts[:length]) for length in range(len(parts) - 1, 0, -1)]
