"""How Mini Cursor starts the tracer."""

import json
import sys
from collections.abc import Collection
from pathlib import Path

MAX_BYTES = 2_000_000_000
"""The most that is copied for one command."""
# The tracer is imported as a package of its own, because importing ours would be slow.
_START = "import sys; sys.path.append(sys.argv.pop(1)); from tracer.main import main; main()"


def tracer_arguments(
    root: Path,
    folder: Path,
    skipped: Collection[str] = (),
    *,
    outer: Collection[str] = (),
    may_lose: bool = False,
) -> list[str]:
    """What goes before a command's own arguments. The copies and the log go in a new folder in `folder`.

    `skipped` are folders of the project to leave out. With `may_lose`, a file with no copy may still change.
    `outer` are folders outside the project to watch too. Paths of both kinds start at `root`.
    """
    options = {"root": str(root), "folder": str(folder), "skipped": [*skipped], "outer": [*outer]}
    limits = {"room": MAX_BYTES, "may_lose": may_lose}
    package_folder = str(Path(__file__).parents[1])
    return [sys.executable, "-I", "-S", "-c", _START, package_folder, json.dumps(options | limits)]
