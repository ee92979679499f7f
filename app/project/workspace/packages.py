"""Undo moves a lock file, and leaves the packages that were installed from it."""

from collections.abc import Collection, Iterable, Iterator
from pathlib import PurePosixPath

_LOCK_FILES = {
    "package-lock.json": ("package.json", "npm install"),
    "pnpm-lock.yaml": ("package.json", "pnpm install"),
    "yarn.lock": ("package.json", "yarn install"),
    "bun.lock": ("package.json", "bun install"),
    "uv.lock": ("pyproject.toml", "uv sync"),
    "poetry.lock": ("pyproject.toml", "poetry install"),
}
"""Each with its manifest, and the command that installs from them."""


def install_advice(moved: Iterable[str], removed: Collection[str]) -> str:
    """Empty if no lock file of a project that still exists has moved."""
    commands = ", and ".join(_installs(moved, removed))
    return f"The installed packages did not change. To match the files, run {commands}." if commands else ""


def _installs(moved: Iterable[str], removed: Collection[str]) -> Iterator[str]:
    for path in map(PurePosixPath, moved):
        if path.name in _LOCK_FILES:
            manifest, command = _LOCK_FILES[path.name]
            if str(path.with_name(manifest)) not in removed:
                yield f"`{command}` in {path.parent}" if path.parent.parts else f"`{command}`"
