"""Runs one task through a checkout's graph, in the current folder, and prints the events as JSON lines.

python -P driver.py CHECKOUT < TASK
"""

import json
import sys
from typing import Any


def emit(event: object) -> None:
    # One write for each line, because the graph calls `approve` from another thread.
    sys.stdout.buffer.write(f"{json.dumps(event)}\n".encode())
    sys.stdout.buffer.flush()


def approve(question: dict[str, Any]) -> str:
    emit({"type": "asked", "kind": question["kind"]})
    # A yes to "stuck" would let a run that goes in circles continue until the timeout.
    return "no" if question["kind"] == "stuck" else "yes"


def main() -> None:
    # PYTHONPATH would also reach the project's tests, where our `tests` and `app` could shadow its own.
    sys.path.insert(0, sys.argv[1])
    from app.graph.agent import graph

    task = {"messages": sys.stdin.buffer.read().decode()}
    context: Any = {"approve": approve}
    for _, event in graph.stream(task, context=context, stream_mode="custom", subgraphs=True):
        emit(event)


if __name__ == "__main__":
    main()
