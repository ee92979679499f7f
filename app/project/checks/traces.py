"""Stack traces and compiler output, cut down to the places in the workspace and what went wrong there."""

import os
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from pathlib import Path, PurePosixPath
from urllib.parse import unquote

from ..ignore import is_secret, walk
from ..shell.capture import without_escapes

MAX_FRAMES = 5
MAX_MESSAGE_LINES = 14
MAX_LINE = 300
_MAX_FILES = 50_000
_FOREIGN = re.compile(
    r"(^|/)(site-packages|dist-packages|node_modules|lib/python[\d.]*|rustc|\.cargo|pkg/mod"
    r"|go/src/(runtime|testing))/"
)
_PYTHON = re.compile(r'File "(?P<path>[^"]+)", line (?P<line>\d+)(?:, in (?P<function>\S+))?')
_JAVA = re.compile(
    r"at (?:\S*/)?(?P<owner>[\w.$]+)\.(?P<function>[\w$<>]+)"
    r"\((?P<path>\w+\.\w+):(?P<line>\d+)\)"
)
_SPACED = re.compile(r"at (?:(?:async )?(?P<function>\S+) \()?(?P<path>(?:file:)?/[^()]*?):(?P<line>\d+):\d+")
_PLAIN = re.compile(
    r"(?:at (?:async )?(?P<caller>\S+) \()?"
    r"(?<![\w./\\@+%~-])(?P<path>(?:[A-Za-z]:)?[\w./\\@+%~-]+\.[A-Za-z]\w*)"
    r"(?::\[?|\()(?P<line>\d+)(?:: in (?P<function>\S+))?"
)
_INNERMOST_FIRST = re.compile(r"\s*(at |\u276f )|\t\S+\.go:\d+")
_NOISE = re.compile(
    r"\s*(at \S.*|Use -v to get (more|the full) diff|Traceback \(most.*|[\^~]+|\.\.\. \d+ more"
    r"|note: run with .*"
    r"|\.\.\.Full output truncated.*|Node\.js v.*|node:internal.*|throw err;|\||)\s*"
)
_ERROR = re.compile(r"(?i)error|fail|panic|exception|assert|expected")


@dataclass(frozen=True)
class Frame:
    path: str
    line: int
    function: str = ""


@dataclass
class Locator:
    """Turns the paths that tools print, here or on another machine, into those of the workspace."""

    root: Path
    folder: str = "."

    @cached_property
    def _by_name(self) -> dict[str, list[str]]:
        found: dict[str, list[str]] = {}
        for path in islice(walk(self.root), _MAX_FILES):
            found.setdefault(PurePosixPath(path).name, []).append(path)
        return found

    def relative(self, printed: str) -> str:
        path = Path(os.path.normpath(self.root / self.folder / printed))
        return (path.relative_to(self.root) if path.is_relative_to(self.root) else path).as_posix()

    def find(self, printed: str) -> str | None:
        printed = printed.replace("\\", "/")
        if printed.startswith("file:"):
            printed = unquote(re.sub(r"^file://(/(?=\w:))?", "", printed))
        path = self.relative(printed)
        if _FOREIGN.search(path) or is_secret(path) or printed.startswith("<"):
            return None
        if os.path.isfile(self.root / path):  # noqa: PTH113
            return None if Path(path).is_absolute() else path
        tail = "/" + printed.removeprefix("./").lstrip("/")
        named = self._by_name.get(PurePosixPath(printed).name, [])
        if holding := [known for known in named if tail.endswith(f"/{known}")]:
            return max(holding, key=len)
        held = [known for known in named if f"/{known}".endswith(tail)]
        return held[0] if len(held) == 1 else None

    def frames(self, text: str) -> list[Frame]:
        lines = without_escapes(text).splitlines()
        found = [(frame, line) for line in lines for frame in self._frame_in(line[:1000])]
        ordered = [frame for frame, _ in found]
        if any(_INNERMOST_FIRST.match(line) for _, line in found):
            ordered.reverse()
        return _without_repeats(ordered)

    def _frame_in(self, line: str) -> Iterator[Frame]:
        match = _PYTHON.search(line) or _JAVA.search(line) or _SPACED.search(line) or _PLAIN.search(line)
        if match:
            parts = match.groupdict()
            package = (parts.get("owner") or "").split(".")[:-1]
            if path := self.find("/".join([*package, parts["path"]])):
                name = parts.get("function") or parts.get("caller") or ""
                yield Frame(path, int(parts["line"]), name)

    def explain(self, message: str, stack: Iterable[Frame]) -> str:
        """A failure for a model: each frame with its line of source, then what went wrong."""
        shown = _without_repeats(stack)
        shown = shown[:1] + shown[1:][-(MAX_FRAMES - 1) :]
        return "\n".join([*map(self._show, shown), *self._tidy(message)[:MAX_MESSAGE_LINES]])

    def explain_output(self, output: str) -> str:
        """The telling part of output that has no known shape."""
        if "Traceback (most recent call last):" in output:
            trace = output.rpartition("Traceback (most recent call last):")[2]
            message = re.search(r"(?ms)^\S.*", trace)
            return self.explain(message[0] if message else "", self.frames(trace))
        lines = self._tidy(output)
        first = next((index for index, line in enumerate(lines) if _ERROR.search(line)), len(lines))
        start = max(min(first - 2, len(lines) - MAX_MESSAGE_LINES), 0)
        return "\n".join(lines[start : start + MAX_MESSAGE_LINES])

    def _tidy(self, text: str) -> list[str]:
        text = without_escapes(text)  # A runner's report file may be in colour, as its output is.
        text = text.replace(f"{self.root.as_uri()}/", "").replace(f"{self.root}{os.sep}", "")
        text = re.sub(r"<function ([\w.<>]+) at 0x\w+>", r"\1", text)
        text = re.sub(r" at 0x[0-9a-fA-F]+>", ">", text)
        lines = (line.rstrip() for line in text.splitlines() if not _NOISE.fullmatch(line[:MAX_LINE]))
        return [line if len(line) <= MAX_LINE else f"{line[:200]} ... {line[-95:]}" for line in lines]

    def _show(self, frame: Frame) -> str:
        heading = f"{frame.path}:{frame.line}:" + (f" in {frame.function}" if frame.function else "")
        file = (self.root / frame.path).resolve()
        try:
            with file.open(encoding="utf-8", errors="replace") as lines:
                source = next(islice(lines, max(frame.line - 1, 0), None), "").strip()[:MAX_LINE]
        except OSError:
            return heading
        return f"{heading}\n    {source}" if source and file.is_relative_to(self.root) else heading


def frames(text: str, root: Path) -> list[Frame]:
    """The places in the workspace that a traceback or compiler message names, innermost last."""
    return Locator(root).frames(text)


def _without_repeats(stack: Iterable[Frame]) -> list[Frame]:
    return list(reversed(dict.fromkeys(reversed(list(stack)))))
