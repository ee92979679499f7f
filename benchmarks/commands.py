"""The CPU time that Mini Cursor adds to a command, with its child processes, in a project of your choice.

python -m benchmarks.commands PROJECT [--repeats 20]
"""

import argparse
import os
import statistics
import tempfile
from pathlib import Path

from app.core.scope import Scope, entered
from app.project.workspace import Workspace, undo
from app.tools.shell import run_terminal_command
from app.tools.tool import ToolContext


def cpu_seconds(root: Path, number: int) -> float:
    """For one approved command that appends a line to a file: judging it, running it and recording it."""
    began, scope = sum(os.times()[:4]), Scope(root, run_id="benchmark")
    with entered(scope):
        context = ToolContext(Workspace(root, scope.run_id), scope.settings, step=str(number))
        arguments = {"command": f"echo {number} | tee -a benchmark.txt"}
        run_terminal_command.preview(context, arguments)
        assert run_terminal_command.run(context, arguments).ok
    return sum(os.times()[:4]) - began


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("project", type=Path)
    parser.add_argument("--repeats", type=int, default=20)
    options = parser.parse_args()
    root = options.project.resolve()
    with tempfile.TemporaryDirectory() as home:
        os.environ["MINI_CURSOR_HOME"] = home
        first, *later = [cpu_seconds(root, number) for number in range(options.repeats + 1)]
        undo(root)
    print(f"First command: {first:.2f} s. Later ones: {statistics.mean(later):.3f} s on average.")


if __name__ == "__main__":
    main()
