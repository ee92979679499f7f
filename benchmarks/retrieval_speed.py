"""Our CPU time before a question's requests, in a large project and in one of a single file.

    python -m benchmarks.retrieval_speed FOLDER "A question about it"

FOLDER is copied. Each question is asked of `mini-cursor run` in a new process, with a scripted model.
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from statistics import median

import psutil

from tests.support.model_server import ModelServer

ROUNDS = 3
MAIN = Path(__file__).parents[1] / "main.py"
SETTLE_SECONDS = 2.1
"""Files fresher than this are read again on each refresh."""


def cpu_seconds(process: psutil.Process) -> float:
    """With its children, running or ended, so that the index's builder counts too."""
    return sum(sum(each.cpu_times()[:4]) for each in [process, *process.children(recursive=True)])


def ask(root: Path, question: str, server: ModelServer) -> list[float]:
    """CPU seconds spent when the route is asked for, and when the agent's loop sends its first request."""
    spent = []

    def answer(text: str) -> Callable[[object], str]:
        return lambda request: spent.append(cpu_seconds(psutil.Process(process.pid))) or text

    server.usual["route"] = answer(json.dumps({"task_type": "analysis"}))
    server.fallback = answer("It is so.")
    process = subprocess.Popen([sys.executable, MAIN, "run", question], cwd=root, stdout=subprocess.DEVNULL)
    if process.wait():
        raise SystemExit("The run failed.")
    return spent[:2]


def first_question(source: Path, question: str, server: ModelServer, scratch: Path) -> list[float]:
    """A new copy has no index."""
    root = Path(tempfile.mkdtemp(dir=scratch)) / "project"
    shutil.copytree(source, root, symlinks=True, ignore=shutil.ignore_patterns("chroma_db"))
    time.sleep(SETTLE_SECONDS)
    return ask(root, question, server)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("question")
    options, server = parser.parse_args(), ModelServer()
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as name:
        scratch = Path(name)
        os.environ.update(MINI_CURSOR_HOME=f"{scratch}/home", OLLAMA_HOST=server.url)
        (scratch / "one").mkdir()
        (scratch / "one" / "main.py").write_text("print(1)\n")
        print("| Project | Before the route | Before the loop's first request |\n|---|---|---|")
        for folder in (scratch / "one", options.folder):
            rounds = [first_question(folder, options.question, server, scratch) for _ in range(ROUNDS)]
            route, loop = map(median, zip(*rounds, strict=True))
            print(f"| {folder.name} | {route:.2f} s | {loop:.2f} s |", flush=True)
    server.close()


if __name__ == "__main__":
    main()
