"""A copy of a project, with a home folder and a scripted model of its own."""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import psutil

from tests.support.model_server import ModelServer
from tests.support.script import plan, replace, route

CHECKOUT = Path(__file__).parents[2]
MAIN = str(CHECKOUT / "main.py")
QUESTION = "Where is the default timeout set?"
TASK = "Raise the rate in bench_rates.py"
RATES = "def rate():\n    return {}\n"
SLOW_MARK = "__pycache__/slow"
"""While this file exists, the test takes a minute."""
_TIMES = "__pycache__/seconds"
_TEST = f"""import atexit, os, pathlib, time, unittest

import bench_rates


@atexit.register
def note_time():
    with open("{_TIMES}", "a") as file:
        print(time.process_time(), file=file)


class Rates(unittest.TestCase):
    def test_rate(self):
        if os.path.exists("{SLOW_MARK}"):
            pathlib.Path("{SLOW_MARK}").write_text("begun")
            time.sleep(60)
        self.assertGreater(bench_rates.rate(), 0)
"""
_NOT_COPIED = (".git", ".gitattributes", ".venv", "chroma_db", "uv.lock")
"""With a lock file and no environment, Mini Cursor would run no test."""
_GIT = ("git", "-c", "gc.auto=0", "-c", "user.name=benchmark", "-c", "user.email=benchmark@localhost")
_SETTLING_SECONDS = 2.1
"""Mini Cursor caches nothing about a file that is younger than two seconds."""

Figure = tuple[str, float]


@dataclass
class Bench:
    root: Path
    model: ModelServer
    variables: dict[str, str]
    rate: int = 1

    def start(self, *arguments: str, **options: Any) -> psutil.Popen:
        """`arguments` are Python's."""
        options = {"stdin": subprocess.DEVNULL, "stdout": subprocess.DEVNULL} | options
        return psutil.Popen([sys.executable, *arguments], cwd=self.root, env=self.variables, **options)

    def finish(self, process: psutil.Popen) -> tuple[float, float]:
        """Waits for the process. Returns its CPU seconds and its peak memory in MB."""
        _, status, usage = os.wait4(process.pid, 0)
        if status:
            raise RuntimeError(f"{process.args} ended with {os.waitstatus_to_exitcode(status)}")
        megabytes = usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e6 / 1024)
        return usage.ru_utime + usage.ru_stime - self.take_test_seconds(), megabytes

    def take_test_seconds(self) -> float:
        file = self.root / _TIMES
        seconds = sum(map(float, file.read_text().split()))
        file.write_text("")
        return seconds

    def expect_question(self) -> None:
        self.model.script = [route("analysis"), "In the settings."]

    def expect_edit(self, path: str, old: str, new: str) -> None:
        self.model.script = [route("editing"), plan(path), replace(path, old, new), "Done."]

    def expect_higher_rate(self) -> None:
        self.rate += 1
        self.expect_edit("bench_rates.py", f"return {self.rate - 1}", f"return {self.rate}")

    def has_higher_rate(self) -> bool:
        return (self.root / "bench_rates.py").read_text() == RATES.format(self.rate)


def seconds_so_far(process: psutil.Process) -> float:
    """CPU time, with that of the children that have ended."""
    return sum(process.cpu_times()[:4])


@contextmanager
def bench_in(project: Path) -> Iterator[Bench]:
    with tempfile.TemporaryDirectory() as folder, closing(ModelServer()) as model:
        root, home = Path(folder, "project").resolve(), Path(folder, "home")
        shutil.copytree(project, root, symlinks=True, ignore=shutil.ignore_patterns(*_NOT_COPIED))
        home.mkdir()
        (root / "bench_rates.py").write_text(RATES.format(1))
        (root / "test_bench_rates.py").write_text(_TEST)
        (root / _TIMES).parent.mkdir(exist_ok=True)
        (root / _TIMES).touch()
        (root / "__pycache__" / ".gitignore").write_text("*")
        variables = {
            "PATH": os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]]),
            "HOME": str(home),
            "OLLAMA_HOST": model.url,
            "MINI_CURSOR_TEST_COMMAND": "python -m unittest test_bench_rates",
            "MINI_CURSOR_TOKEN": os.urandom(16).hex(),
        }
        for command in ("init", "add --all", "commit --message Start"):
            subprocess.run(
                [*_GIT, *command.split()], cwd=root, env=variables, check=True, capture_output=True
            )
        model.usual["findings"] = {"findings": []}
        time.sleep(_SETTLING_SECONDS)
        yield Bench(root, model, variables)
