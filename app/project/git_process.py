"""Runs git to read a repository, without running anything that the repository configures."""

import os
import subprocess
from pathlib import Path

from ..core.errors import SetupError

_SECONDS = 60
_MISLEADING = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_EXTERNAL_DIFF")
_QUIET = {"GIT_NO_LAZY_FETCH": "1", "GIT_OPTIONAL_LOCKS": "0", "GIT_TERMINAL_PROMPT": "0"}


def run_git(root: Path, *arguments: str, text: str = "") -> bytes | None:
    """Git's output, given `text` as its input. None if git refuses."""
    variables = {name: value for name, value in os.environ.items() if name not in _MISLEADING} | _QUIET
    command = ["git", "-c", "core.fsmonitor=false", *arguments]
    try:
        done = subprocess.run(
            command, cwd=root, env=variables, input=os.fsencode(text), capture_output=True, timeout=_SECONDS
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        raise SetupError(f"This needs git, which could not be run: {error}") from error
    return done.stdout if done.returncode == 0 else None


def git_output(root: Path, *arguments: str, text: str = "") -> str:
    """Git's output, decoded as file names are. Empty if git refuses."""
    return os.fsdecode(run_git(root, *arguments, text=text) or b"")


def object_id(root: Path, name: str) -> str:
    """The id of the commit or blob that `name` stands for. Empty if there is none."""
    return git_output(root, "rev-parse", "--verify", "--quiet", "--end-of-options", name).strip()
