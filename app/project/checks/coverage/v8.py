"""NODE_V8_COVERAGE, which makes every Node process write down what it ran."""

import os
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from itertools import accumulate
from pathlib import Path
from typing import Any
from urllib.parse import urlparse
from urllib.request import url2pathname

from ...contents import read_bytes
from ...ignore import is_test_path
from ..projects import read_json
from ..runners.job import Job, Report
from .answers import Answer, Changed, Reader, nothing, unless_tests_failed
from .source_maps import Places, places_of
from .spots import Spot

_VARIABLE = "NODE_V8_COVERAGE"


@dataclass
class _Script:
    """One load of a changed file, or of code that was compiled from it."""

    ranges: list[dict[str, int]]
    line_starts: list[int]
    places: Places | None = None
    """None if the file ran as it is written."""

    def ran(self, spot: Spot) -> bool:
        offset = self._offset(spot) if spot.line else None
        if offset is None:
            return not spot.needs_call
        around = [each for each in self.ranges if each["startOffset"] <= offset < each["endOffset"]]
        if not spot.needs_call:  # A function's range starts with its declaration, which runs without a call.
            around = [each for each in around if each["startOffset"] < offset] or self.ranges[:1]
        innermost = min(
            reversed(around), key=lambda each: each["endOffset"] - each["startOffset"], default=None
        )
        return innermost is not None and innermost["count"] > 0

    def _offset(self, spot: Spot) -> int | None:
        line, column = spot.line - 1, spot.column
        if self.places is not None:
            later = [place for place in self.places.get(line, ()) if place[0] >= column]
            if not later:
                return None
            _, line, column = min(later)
        return self.line_starts[line] + column if line < len(self.line_starts) else None


def measure(job: Job, changed: Changed) -> Reader:
    if _VARIABLE in os.environ | job.variables:
        return nothing
    job.variables[_VARIABLE] = str(job.scratch / "v8")
    return partial(_read, job, changed)


def _read(job: Job, changed: Changed, report: Report) -> dict[str, Answer]:
    scripts: dict[str, list[_Script]] = defaultdict(list)
    seen: set[str] = set()
    for file in (job.scratch / "v8").glob("*.json"):
        process = read_json(file)
        for entry in process.get("result", ()):
            if entry["url"].startswith("file:") and "/node_modules/" not in entry["url"]:
                compiled = process.get("source-map-cache", {}).get(entry["url"])
                for path, script in _scripts(job, entry, compiled, changed):
                    seen.add(path)
                    scripts[path] += [script] if script else []
    # Where even the tests are out of sight, as under a runner with a loader of its own, silence says nothing.
    visible = {_language(path) for path in seen if is_test_path(path)}

    def answer(path: str, spot: Spot) -> bool:
        return any(script.ran(spot) for script in scripts[path])

    known = [path for path in changed if scripts[path] or _language(path) in visible]
    return {path: unless_tests_failed(partial(answer, path), report) for path in known}


def _scripts(
    job: Job, entry: dict[str, Any], compiled: dict[str, Any] | None, changed: Changed
) -> Iterator[tuple[str, _Script | None]]:
    """The files that a script was made from. The script comes too, if it holds a change as it now stands."""
    ranges = [each for function in entry["functions"] for each in function["ranges"]]
    file = _file(entry["url"])
    source_map = compiled and compiled.get("data")
    if compiled and source_map:
        for index, source in enumerate(map(_file, source_map.get("sources", ()))):
            path = job.locator.relative(str(source))
            if path in changed and _is_current(file, source):
                starts = _line_starts(compiled["lineLengths"])
                yield path, _Script(ranges, starts, places_of(source_map["mappings"], index))
            else:
                yield path, None
    path = job.locator.relative(str(file))
    if (path in changed or is_test_path(path)) and (lengths := _lengths_as_run(file, entry["url"], ranges)):
        yield path, _Script(ranges, _line_starts(lengths)) if path in changed else None


def _is_current(script: Path, source: Path) -> bool:
    """Output that was compiled before the change says nothing about it."""
    try:
        return script == source or script.stat().st_mtime >= source.stat().st_mtime
    except OSError:
        return False


def _lengths_as_run(file: Path, url: str, ranges: list[dict[str, int]]) -> list[int]:
    """The lengths of the file's lines. Empty if a loader rewrote it, so that V8's offsets are of no use."""
    text = read_bytes(file).decode(errors="replace")
    lengths = [len(line.encode("utf-16-le")) // 2 for line in text.split("\n")]
    added = max((each["endOffset"] for each in ranges), default=0) - (sum(lengths) + len(lengths) - 1)
    # Node blanks TypeScript's types out, and appends the file's name.
    endings = [len(f"\n\n//# sourceURL={name}") for name in (url, file)]
    return lengths if added in (0, -text.startswith("\ufeff"), *endings) else []


def _line_starts(lengths: list[int]) -> list[int]:
    return [0, *accumulate(length + 1 for length in lengths)]


def _file(url: str) -> Path:
    return Path(url2pathname(urlparse(url).path))


def _language(path: str) -> str:
    return "typescript" if "ts" in Path(path).suffix else "javascript"
