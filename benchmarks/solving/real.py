"""Changes from real projects, told in words. The module that comes with the data lays out and judges them."""

import os
import runpy
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from .environments import Environments


def load_judge(data: Path) -> dict[str, Any]:
    places = [data / "real_tasks.py", data.resolve().parent / "tools" / "real_tasks.py"]
    for place in places:
        if place.is_file():
            return runpy.run_path(str(place))
    raise SystemExit(
        f"The real suite needs the module that comes with its data, at {places[0]} or {places[1]}."
    )


@dataclass(frozen=True)
class RealTask:
    row: dict = field(repr=False)
    judge: dict[str, Any] = field(repr=False)
    """The names of real_tasks.py."""

    @contextmanager
    def laid_out(self, folder: Path, environments: Environments) -> Iterator[Path]:
        self.judge["lay_out"](self.row, folder)
        python = self.judge["python_for"](self.row)
        # As an editable install would. PYTHONPATH would also put the project before an agent's own libraries.
        link = next(python.parents[1].glob("lib/*/site-packages")) / "project.pth"
        link.write_text(f"{(folder / self.row['source']).resolve()}\n")
        try:
            yield python
        finally:
            link.unlink()

    def is_solved(self, folder: Path, environments: Environments) -> bool:
        return self.judge["is_solved"](self.row, folder)

    def passes_on_new(self, test: str, code: str) -> bool:
        """Whether a test that was added to the old release passes on the real new one."""
        path, python = test.partition("::")[0], self.judge["python_for"](self.row)
        old = self._release("old") / path
        with tempfile.TemporaryDirectory() as scratch:
            new = shutil.copytree(self._release("new"), Path(scratch, "new"))
            (new / path).parent.mkdir(parents=True, exist_ok=True)
            (new / path).write_text(f"{old.read_text('utf-8') if old.exists() else ''}\n{code}\n", "utf-8")
            variables = os.environ | {"PYTHONPATH": str(new / self.row["source"])}
            variables["PATH"] = f"{python.parent}{os.pathsep}{os.defpath}"
            command = [str(python), "-m", "pytest", "-rp", test]
            with suppress(subprocess.TimeoutExpired):
                ran = subprocess.run(command, cwd=new, env=variables, capture_output=True, timeout=60)
                return b"PASSED" in ran.stdout
        return False

    def _release(self, which: str) -> Path:
        return self.judge["source_package"](self.row["package"], self.row[which])
