"""Where a workspace's index lives.

It is a folder of `chroma_db/` with a random name that only our state folder knows. So a repository cannot
bring files that we would open, and another program's Chroma store never shares a file with ours.
"""

import os
import re
import secrets
import shutil
from pathlib import Path

from ...core.paths import workspace_state_dir
from ...core.scope import notify
from ...core.storage import write_private
from ..contents import read_bytes

_IGNORE_ALL = b"*\n"
_BEFORE_A_PROJECT = re.compile(r"\..*|chroma_db|LICENSE")


def existing_folder(root: Path) -> Path | None:
    name = _own_name(root)
    inside = [root / "chroma_db" / name] if name and not _obstacle(root, name) else []
    return next((folder for folder in (*inside, _in_state(root)) if folder.is_dir()), None)


def claim_folder(root: Path) -> Path:
    """Create the index's folder if need be. The caller holds the workspace's index lock."""
    name = _own_name(root) or _new_name(root)
    fallback = _in_state(root)
    if not _obstacle(root, name) and _awaits_a_project(root):
        shutil.rmtree(root / "chroma_db", ignore_errors=True)
        fallback.mkdir(exist_ok=True, mode=0o700)
        return fallback
    obstacle = _obstacle(root, name) or _create(root / "chroma_db" / name)
    if not obstacle:
        shutil.rmtree(fallback, ignore_errors=True)
        return root / "chroma_db" / name
    if not fallback.is_dir():
        fallback.mkdir(parents=True, mode=0o700)
        notify(f"{obstacle}, so the index is kept in {fallback}.")
    return fallback


def _awaits_a_project(root: Path) -> bool:
    """`npm create`, `git clone` and the like refuse a folder that holds anything of ours."""
    return all(_BEFORE_A_PROJECT.fullmatch(entry.name) for entry in root.iterdir())


def _in_state(root: Path) -> Path:
    return workspace_state_dir(root) / "index"


def _own_name(root: Path) -> str | None:
    name = read_bytes(workspace_state_dir(root) / "index.name").decode(errors="replace")
    return name if re.fullmatch(r"index-[0-9a-f]{24}", name) else None


def _new_name(root: Path) -> str:
    name = f"index-{secrets.token_hex(12)}"
    write_private(workspace_state_dir(root) / "index.name", name.encode())
    return name


def _obstacle(root: Path, name: str) -> str | None:
    """Why the index may not be in the workspace."""
    shared = root / "chroma_db"
    if not all(_writable(folder) for folder in (root, shared, shared / name) if os.path.isdir(folder)):  # noqa: PTH112
        return "The workspace is read-only"
    if not os.path.lexists(shared):
        return None
    if shared.is_symlink() or shared.resolve() != shared:  # The second finds a Windows junction.
        return "chroma_db is a link"
    try:
        ours = all(_expected(entry, name) for entry in shared.iterdir())
    except OSError:
        ours = False
    return None if ours else "chroma_db holds data that this installation did not write"


def _expected(entry: Path, name: str) -> bool:
    return not entry.is_symlink() and entry.name in (name, ".gitignore", ".DS_Store")


def _writable(folder: Path) -> bool:
    return os.access(folder, os.W_OK | os.X_OK) and bool(folder.stat().st_mode & 0o222)


def _create(folder: Path) -> str | None:
    try:
        folder.parent.mkdir(exist_ok=True)
        folder.mkdir(exist_ok=True, mode=0o700)
        # The inner one serves where the repository brought an outer one with other rules.
        for file in (folder.parent / ".gitignore", folder / ".gitignore"):
            if not file.exists():
                file.write_bytes(_IGNORE_ALL)
    except OSError as error:
        return f"chroma_db cannot be written ({error.strerror})"
    return None
