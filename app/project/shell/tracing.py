"""Whether the tracer can see what a command writes. Where it cannot, the project is copied beforehand."""

import functools
import os
import sys
import tempfile
from pathlib import Path

from ...core.settings import Settings
from ..tracer.launch import tracer_arguments
from ..workspace import Watch, Workspace
from . import system
from .background import in_background
from .sandbox import Sandbox, sandbox_in_use
from .sandbox.interface import Layout


def watch_for(settings: Settings, *, sandbox: bool) -> Watch:
    """`sandbox` is False for a command that is to run with none."""
    confining = sandbox_in_use(settings) if sandbox else None
    return Watch(is_traced=can_trace(confining), is_sandboxed=confining is not None)


def beyond_undo(workspace: Workspace, settings: Settings, command: str) -> str:
    """Why no copy would be kept of some files that the command changes. Empty if all are kept."""
    if can_trace(sandbox_in_use(settings)):
        return ""
    if in_background(command) and settings.sandbox != "off":
        return "On this system, no copy is kept of the files that a background process changes."
    return workspace.beyond_snapshot()


def can_trace(sandbox: Sandbox | None) -> bool:
    if sys.platform != "linux":
        return False
    # A traced program gains no privileges, so `sudo` and snaps fail. A sandbox or root loses nothing.
    return (sandbox is not None or os.geteuid() == 0) and _sees_a_write(sandbox)


@functools.cache
def _sees_a_write(sandbox: Sandbox | None) -> bool:
    try:
        with tempfile.TemporaryDirectory() as project, tempfile.TemporaryDirectory() as cache:
            root, logs = Path(project).resolve(), Path(cache).resolve()
            confining = sandbox.wrap(Layout(root, logs, [], [])).arguments if sandbox else []
            command = [*tracer_arguments(root, logs), *confining, "/bin/sh", "-c", ": > probe"]
            has_run = system.succeeds(command, root)
            return has_run and any('"probe"' in log.read_text() for log in logs.glob("*/log"))
    except OSError:
        return False
