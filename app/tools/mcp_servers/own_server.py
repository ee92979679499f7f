"""What `mini-cursor mcp` says of itself, by which our own client knows it."""

from pathlib import Path


def own_instructions(root: Path) -> str:
    folder = str(root).encode(errors="backslashreplace").decode()
    return (
        f"These tools search, edit and run the project in {folder}. Paths are relative to it. "
        "The user can take back each change with `mini-cursor undo`."
    )
