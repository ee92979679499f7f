"""How long `--help` and the first prompt take, as shares of the time that importing LangGraph takes.

python -m benchmarks.startup
"""

import os
import statistics
import sys
import tempfile
import time
from pathlib import Path

import pexpect

from tests.support.model_server import ModelServer

MAIN = str(Path(__file__).parents[1] / "main.py")
ROUNDS = 11
BASELINE = "import langgraph.graph"
CASES = {
    BASELINE: (["-c", f"{BASELINE}; print('imported')"], "imported"),
    "--help": ([MAIN, "--help"], "doctor"),
    "first prompt": ([MAIN], r"\x1b\[\?2004h[^>]*>"),
}
"""Python's arguments, and the output at which the clock stops."""


def seconds_until(arguments: list[str], pattern: str, folder: str, variables: dict[str, str]) -> float:
    began = time.perf_counter()
    child = pexpect.spawn(sys.executable, arguments, cwd=folder, env=variables, encoding="utf-8")
    try:
        child.expect(pattern)
        return time.perf_counter() - began
    finally:
        child.close(force=True)


def main() -> None:
    model = ModelServer()
    times: dict[str, list[float]] = {name: [] for name in CASES}
    with tempfile.TemporaryDirectory() as folder:
        variables = {"PATH": os.environ["PATH"], "TERM": "xterm", "HOME": folder, "OLLAMA_HOST": model.url}
        for _ in range(ROUNDS + 1):
            for name, (arguments, pattern) in CASES.items():
                times[name].append(seconds_until(arguments, pattern, folder, variables))
    model.close()
    # The first round writes the bytecode.
    medians = {name: statistics.median(taken[1:]) for name, taken in times.items()}
    for name, median in medians.items():
        print(f"{name:<24}{median:6.3f} s {median / medians[BASELINE]:6.2f}")


if __name__ == "__main__":
    main()
