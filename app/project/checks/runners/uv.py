"""An environment for a uv project that has none yet, built from uv's cache with no network."""

import re
import shutil
from collections import defaultdict
from pathlib import Path

from ...shell import system
from ...shell.environment import find_program, private_cache
from ..projects import items, read_text, read_toml, table
from .job import CannotRun, Job

_SECONDS = 300
_INDEX_BUCKETS = ("wheels-v*", "simple-v*", "sdists-v*", "flat-index-v*")
_USUAL_BUILDERS = ("setuptools", "wheel", "editables")
"""A build asks for these without naming them in `pyproject.toml`."""
_ADVICE = "the project has a uv.lock and no environment; run `uv sync`"


def locked_environment(job: Job, top: Path) -> Path:
    """`top` holds the lock file. The environment is kept outside the project."""
    if not find_program("uv", job.root, job.folder):
        raise CannotRun(f"{_ADVICE} (uv is not on PATH)")
    place = private_cache(job.root) / "uv"
    environment = place / "environments" / top.relative_to(top.anchor) / "venv"
    variables = {"UV_CACHE_DIR": str(place / "cache"), "UV_PROJECT_ENVIRONMENT": str(environment)}
    sync = system.join(["uv", "sync", "--offline", "--frozen", "--quiet"])
    if job.run(sync, timeout=_SECONDS, variables=variables).exit_code != 0:
        theirs = job.run("uv cache dir", timeout=_SECONDS).output.strip().rpartition("\n")[2]
        _copy_cache(Path(theirs), place / "cache", job, top)
        if job.run(sync, timeout=_SECONDS, variables=variables).exit_code != 0:
            raise CannotRun(f"{_ADVICE} (uv could not build one from its cache)")
    return environment


def _copy_cache(theirs: Path, ours: Path, job: Job, top: Path) -> None:
    """uv must write to its cache, and the user's is read-only in the sandbox."""
    if not theirs.is_absolute() or theirs.is_relative_to(ours):
        return
    shutil.rmtree(ours, ignore_errors=True)
    buckets = [found for pattern in _INDEX_BUCKETS for found in theirs.glob(pattern)]
    for folder in (*buckets, *_needed_wheels(theirs, job, top)):
        skipped = shutil.ignore_patterns("src") if folder in buckets else None
        shutil.copytree(folder, ours / folder.relative_to(theirs), symlinks=True, ignore=skipped)


def _needed_wheels(cache: Path, job: Job, top: Path) -> set[Path]:
    """The unpacked wheels of the locked packages, and of those that build the project."""
    wheels: dict[str, list[Path]] = defaultdict(list)
    for metadata in cache.glob("archive-v*/*/*.dist-info"):
        wheels[_name(metadata.name.partition("-")[0])].append(metadata)
    needed, sources = set(), {job.folder}
    for package in map(table, items(read_toml(top / "uv.lock").get("package"))):
        ending = f"-{package.get('version')}.dist-info"
        needed |= {each for each in wheels[_name(package.get("name"))] if each.name.endswith(ending)}
        sources.add(top / str(table(package, "source").get("editable", ".")))
    settings = (table(read_toml(source / "pyproject.toml"), "build-system") for source in sources)
    builders = [*_USUAL_BUILDERS, *(line for each in settings for line in items(each.get("requires")))]
    while builders:
        for metadata in wheels.pop(_name(builders.pop()), []):
            needed.add(metadata)
            builders += re.findall(
                r"(?m)^Requires-Dist: (?!.*extra ==)(.*)", read_text(metadata / "METADATA")
            )
    return {metadata.parent for metadata in needed}


def _name(requirement: object) -> str:
    return re.sub(r"[-.]", "_", re.split(r"[^\w.-]", str(requirement))[0]).lower()
