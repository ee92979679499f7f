"""Runs tasks as one conversation of a checkout, in the current folder, and prints the events as JSON lines.

python -P driver.py CHECKOUT < JSON_LIST_OF_TASKS
"""

import json
import sys
import time
from pathlib import Path
from typing import Any


def emit(event: object) -> None:
    # One write for each line, because checks may run in another thread.
    sys.stdout.buffer.write(f"{json.dumps(event)}\n".encode())
    sys.stdout.buffer.flush()


def time_every_check() -> None:
    """The product's events leave some runs out, such as those on the old code. Every run is `run_check`."""
    from app.project.checks import run_check

    def timed(check: Any, *arguments: Any, **options: Any) -> Any:
        started = time.monotonic()
        try:
            return run_check(check, *arguments, **options)
        finally:
            emit({"type": "timed", "command": check.command, "seconds": time.monotonic() - started})

    for name, module in list(sys.modules.items()):
        if name.startswith("app.") and vars(module).get("run_check") is run_check:
            vars(module)["run_check"] = timed


def main() -> None:
    # PYTHONPATH would also reach the project's tests, where our `tests` and `app` could shadow its own.
    sys.path.insert(0, sys.argv[1])
    from app.session import Conversation, Session

    time_every_check()
    session = Session(Conversation.new(Path.cwd()), lambda event: emit(event.model_dump(mode="json")))
    for task in json.load(sys.stdin):
        outcome = session.send(task)
        while outcome.type == "approval":
            # A yes to "stuck" would let a run that goes in circles continue until the timeout.
            outcome = session.answer(outcome, "no" if outcome.kind == "stuck" else "yes")
    session.close()


if __name__ == "__main__":
    main()
