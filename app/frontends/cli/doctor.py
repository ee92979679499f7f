"""`mini-cursor doctor`: one line for each thing that a task depends on."""

from pathlib import Path
from typing import Any

from rich.text import Text

from ...core.scope import showing_notices
from ...setup.diagnosis import diagnose
from .screen import console, plain, say

_COLOURS = {"ok": "green", "warning": "yellow", "problem": "red"}


def doctor(root: Path, flags: dict[str, Any]) -> int:
    ready, later = True, []
    with showing_notices(root, flags, say) as scope:
        for finding in diagnose(scope):
            ready = ready and finding.level != "problem"
            level = (f"{finding.level:<8}", _COLOURS[finding.level])
            console().print(Text.assemble(level, f" {finding.topic:<11}", plain(finding.text)))
            if finding.details:
                later.append(finding)
    # The details are long, and would hide the warnings among them.
    for finding in later:
        console().print(f"\n{finding.topic}:")
        for line in finding.details:
            console().print(Text(f"  {plain(line)}"))
    console().print("A task can run." if ready else "A task cannot run until each problem above is solved.")
    return 0 if ready else 2
