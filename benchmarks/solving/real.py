"""Changes from real projects, told in words. The module that comes with the data lays out and judges them."""

import runpy
from collections.abc import Iterator
from contextlib import contextmanager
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
