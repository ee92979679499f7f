"""Starting a background process for the model, and reading, awaiting or stopping one."""

from pathlib import Path

from ..core.settings import Settings
from ..project.shell.background import Background, Process
from .shell import CommandOutcome

WAIT_SECONDS = 60
_WELL = ("running", "stopped", "ended with exit code 0")


def start_process(
    background: Background, root: Path, settings: Settings, command: str, *, sandbox: bool
) -> CommandOutcome:
    process = background.start(command, root, settings, sandbox=sandbox)
    process.settle()
    return CommandOutcome(_news(process), ok=process.state in _WELL)


def attend(background: Background, id: int, wait_for: str = "", stop: bool = False) -> CommandOutcome:
    process = background.process(id)
    is_missed = bool(wait_for) and not process.wait_for(wait_for, WAIT_SECONDS)
    if stop:
        process.stop()
    missed = f" The text `{wait_for}` has not come." if is_missed else ""
    return CommandOutcome(_news(process) + missed, ok=process.state in _WELL and not is_missed)


def _news(process: Process) -> str:
    state = process.state
    output = process.output(only_new=True).rstrip() or "(no new output)"
    return f"{output}\nBackground process {process.number}: {state}."
