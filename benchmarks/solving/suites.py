"""The tasks: which rows each suite takes, how one is laid out in a folder, and how it is judged."""

import shutil
import subprocess
import tarfile
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from .environments import Environments
from .real import RealTask, load_judge
from .rows import read_rows


@dataclass(frozen=True)
class Suite:
    title: str
    agents: tuple[str, ...] = ("mini-cursor",)
    cap_tokens: int = 2000
    """A task is stopped after the time that the machine takes to write this many."""


SUITES = {
    "real": Suite("Real tasks, told in words", ("mini-cursor", "aider", "pi"), cap_tokens=4000),
    "debugging": Suite("Debugging", ("mini-cursor", "aider")),
    "tools": Suite("Debugging, tool loop forced"),
    "editing": Suite("Editing", ("mini-cursor", "aider")),
    "seeded": Suite("Bugs seeded in real projects"),
    "tuning": Suite("Tuning tasks"),
}
JUDGE_SECONDS = 120


@dataclass(frozen=True)
class Exercise:
    """One file to change, judged by tests of which the agent sees some or none."""

    row: dict = field(repr=False)

    @contextmanager
    def laid_out(self, folder: Path, environments: Environments) -> Iterator[Path]:
        _write(folder, self.row["files"])
        yield environments.tests_python()

    def is_solved(self, folder: Path, environments: Environments) -> bool:
        if not (folder / "solution.py").is_file():
            return False
        with tempfile.TemporaryDirectory() as court:
            _write(Path(court), self.row["judge"])
            shutil.copy(folder / "solution.py", court)
            return tests_pass(Path(court), environments)


@dataclass(frozen=True)
class SeededBug:
    """A real project with one fault put in, judged by its own tests."""

    row: dict = field(repr=False)

    @contextmanager
    def laid_out(self, folder: Path, environments: Environments) -> Iterator[Path]:
        with tempfile.TemporaryDirectory() as unpacked:
            with tarfile.open(environments.source_archive(self.row["release"])) as archive:
                archive.extractall(unpacked, filter="data")
            shutil.copytree(next(Path(unpacked).iterdir()), folder, dirs_exist_ok=True)
        file = folder / self.row["path"]
        text, old, new = file.read_bytes(), self.row["old"].encode(), self.row["new"].encode()
        if text.count(old) != 1:
            raise SystemExit(f"The text to replace for {self.row['id']} is not in its file exactly once.")
        file.write_bytes(text.replace(old, new))
        yield environments.tests_python()

    def original(self, environments: Environments) -> bytes:
        """The file as it was released."""
        with tarfile.open(environments.source_archive(self.row["release"])) as archive:
            top = archive.getnames()[0].partition("/")[0]
            return archive.extractfile(f"{top}/{self.row['path']}").read()

    def is_solved(self, folder: Path, environments: Environments) -> bool:
        return tests_pass(folder, environments)


Task = Exercise | SeededBug | RealTask
"""`laid_out` fills a folder with one, and gives the Python that runs its tests."""


def tasks_of(suite: str, data: Path) -> list[Task]:
    """Rows are picked by their place alone, and no reported one is among those for tuning."""
    if suite == "real":
        rows, judge = _rows(data / "real.jsonl"), load_judge(data)
        return [RealTask(row, judge) for row in rows]
    debugging = [Exercise(row) for row in _rows(data / "debugging.jsonl")]
    editing = [Exercise(row) for row in _rows(data / "editing.jsonl")]
    seeded = [SeededBug(row) for row in _rows(Path(__file__).parents[1] / "seeded.jsonl")]
    return list(
        {
            "tuning": [*debugging[4::16][:5], *editing[::20], *seeded[:-10]],
            "debugging": debugging[1::4][:20],
            "tools": debugging[1::8][:10],
            "editing": editing[2::4][:12],
            "seeded": seeded[-10:],
        }[suite]
    )


def tests_pass(folder: Path, environments: Environments) -> bool:
    command = [environments.judge_python(), "-B", "-m", "pytest", "-qx", "-p", "no:cacheprovider"]
    for stale in folder.rglob("__pycache__"):
        shutil.rmtree(stale)
    try:
        ran = subprocess.run(
            [*command, "--timeout=20"], cwd=folder, capture_output=True, timeout=JUDGE_SECONDS
        )
    except subprocess.TimeoutExpired:
        return False
    return ran.returncode == 0


def test_files(folder: Path) -> dict[Path, bytes]:
    files = (path for path in folder.rglob("*.py") if "test" in str(path.relative_to(folder)))
    return {path: path.read_bytes() for path in files}


def _rows(path: Path) -> list[dict]:
    if not path.is_file():
        raise SystemExit(f"There is no {path}. Give the folder that holds it, or choose another --suite.")
    return read_rows(path)


def _write(folder: Path, files: dict[str, str]) -> None:
    for name, text in files.items():
        (folder / name).write_text(text, "utf-8")
