"""`go test -coverprofile`."""

import re
from collections import defaultdict
from functools import partial
from pathlib import Path

from ...shell.environment import up_to
from ..projects import read_text
from ..runners.job import Job, Report
from .answers import Answer, Changed, Reader, nothing, unless_tests_failed
from .spots import Spot

_BLOCK = re.compile(r"(?m)^(.+):(\d+)\.(\d+),(\d+)\.(\d+) \d+ (\d+)$")
_ACTS_ON_IMPORT = re.compile(r"(?m)^(package main\b|func init\(\))|^(var |\t)\w+ += flag\.")
_Blocks = dict[tuple[tuple[int, int], tuple[int, int]], bool]
"""Whether each block ran, by the line and column of its start and of its end."""


def measure(job: Job, changed: Changed) -> Reader:
    module = _module_folder(job, job.folder)
    names = {
        path: _import_path(job, path) for path in changed if module == _module_folder(job, job.root / path)
    }
    if not module or not names:
        return nothing
    given = re.search(r"-coverprofile[= ](\S+)", " ".join(job.words))
    if given or any(word.lstrip("-").startswith("coverpkg") for word in job.words):
        return partial(_read, job.folder / given[1], names, False) if given else nothing
    # Before Go 1.20, `-coverpkg` links its packages into every test program, where they could break tests.
    sources = (file for path in names for file in (job.root / path).parent.glob("*.go"))
    is_safe = not any(
        _ACTS_ON_IMPORT.search(read_text(file)) for file in sources if file.stem[-5:] != "_test"
    )
    is_safe = is_safe or _links_only_imports(job)
    packages = ",".join(sorted({name.rpartition("/")[0] for name in names.values()}))
    profile = job.scratch / "cover.out"
    job.words[2:2] = [f"-coverprofile={profile}", *([f"-coverpkg={packages}"] if is_safe else [])]
    return partial(_read, profile, names, is_safe)


def _links_only_imports(job: Job) -> bool:
    version = re.search(r"go1\.(\d+)", job.run("go version", timeout=60).output)
    return version is not None and int(version[1]) >= 20


def _module_folder(job: Job, place: Path) -> Path | None:
    return next((folder for folder in up_to(job.root, place) if (folder / "go.mod").is_file()), None)


def _import_path(job: Job, path: str) -> str:
    folder = _module_folder(job, job.root / path) or job.root
    module = re.search(r'(?m)^module\s+"?([^\s"]+)', read_text(folder / "go.mod"))
    return f"{module[1] if module else '.'}/{(job.root / path).relative_to(folder).as_posix()}"


def _read(profile: Path, names: dict[str, str], is_complete: bool, report: Report) -> dict[str, Answer]:
    """`is_complete` says that the tests of other packages were measured too."""
    files: dict[str, _Blocks] = defaultdict(dict)
    for name, *numbers in _BLOCK.findall(read_text(profile)):
        line, column, last_line, last_column, count = map(int, numbers)
        span = (line, column), (last_line, last_column)
        files[name][span] = files[name].get(span, False) or count > 0
    used = {name.rpartition("/")[0] for name, blocks in files.items() if any(blocks.values())}

    def answer(name: str, spot: Spot) -> bool | None:
        if not spot.needs_call:
            # Go counts no declarations. They are in use when their package is.
            return True if name.rpartition("/")[0] in used else None
        around = [span for span in files[name] if span[0] <= (spot.line, spot.column + 1) <= span[1]]
        if around and files[name][max(around)]:
            return True
        return False if is_complete and files[name] else None

    return {path: unless_tests_failed(partial(answer, name), report) for path, name in names.items()}
