"""Tells the filter the secrets in the environment, in our own settings and in the project's secret files."""

import json
import os
import re
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import islice
from pathlib import Path

from ..core.decoding import decode_bytes
from ..core.known_values import Holders
from ..core.paths import config_file, servers_file
from ..core.secret_settings import is_plain, secrets_of_setting, secrets_of_variable
from ..core.secrets import hide, is_distinct, know, placeholder, secrets_by_rules
from .ignore import is_secret, scan

_MOST_FILES = 20_000
_MOST_FOLDERS = 200
_MOST_BYTES = 100_000
_MOST_PER_FILE = 300
_SHORTEST = 4
_WALK_SECONDS = 300
_CLOCK_TICK_NS = 2_000_000_000
_SETTING = re.compile(
    r"""(?x) (?:\#\s*)? (?:export\s+|-\s+)? ["']?(?P<name>[\w./:-]+?)["']? \s*(?:=(?!=|$)|:\s)\s*
    (?: "(?P<double>(?:[^"\\]|\\.)*)" | '(?P<single>[^']*)' | ["']?(?P<bare>.*?),?(?=\s+\#|$) )"""
)
_JSON_FIELD = re.compile(r'"(?P<name>[\w.-]+)"\s*:\s*"(?P<double>(?:[^"\\]|\\.)*)"')
_HAS_PLAIN_SETTINGS = re.compile(r"\.env|\.vars|\.tf|rc$|config|mcp\.json$")


def learn_secrets(root: Path, *, walk: bool = False) -> None:
    """Cheap enough for every step: without `walk`, it reads only the files and folders that changed."""
    for name, value in list(os.environ.items()):
        know(secrets_of_variable(name, value))
    watch = _watch_of(root)
    if walk or time.monotonic() > watch.next_walk:
        watch.walk()
    for file in watch.changed_files():
        with suppress(OSError), open(file, "rb") as handle:  # noqa: PTH123
            if decoded := decode_bytes(handle.read(_MOST_BYTES)):
                know(_secrets_of_file(file, decoded.text))


def hide_output(text: str, root: Path) -> str:
    """Hides the secrets in a program's uncut output, including any that it has just written to a file."""
    learn_secrets(root)
    return hide(text)


def masked_versions(path: str, before: str | None, after: str | None) -> list[str | None]:
    """Both sides of a change to a secret file. Of the lines that were there, only names and switches show."""
    for text in filter(None, (before, after)):
        know(_secrets_of_file(path, text[:_MOST_BYTES]))
    old = {line: _masked(line) for line in (before or "").split("\n")}
    return [
        text and "\n".join(old.get(line) or hide(line, path) for line in text.split("\n"))
        for text in (before, after)
    ]


def _masked(line: str) -> str:
    setting = _SETTING.match(line.strip())
    value = line.strip()[setting.start(setting.lastgroup or 0) :] if setting else line.strip()
    return line if is_plain(value) else placeholder(value).join(line.rsplit(value, 1))


@dataclass
class _Watch:
    """The secret files of one project, and the folders in which a new one is likely to appear."""

    root: Path
    next_walk: float = 0
    files: set[str] = field(default_factory=set)
    folders: set[str] = field(default_factory=set)
    stamps: dict[str, tuple[int, int]] = field(default_factory=dict)

    def walk(self) -> None:
        paths = [path for path, _ in islice(scan(self.root, with_secrets=True), _MOST_FILES)]
        secret = [path for path in paths if _is_watched(path)]
        by_depth = sorted({path.rpartition("/")[0] for path in paths}, key=lambda it: (it.count("/"), it))
        folders = {"", *by_depth[:_MOST_FOLDERS], *(path.rpartition("/")[0] for path in secret)}
        self.folders = folders
        self.files = self.files | {f"{self.root}/{path}" for path in secret}
        self.next_walk = time.monotonic() + _WALK_SECONDS

    def changed_files(self) -> list[str]:
        for folder in self.folders:
            if self._has_changed(place := f"{self.root}/{folder}".rstrip("/")):
                with suppress(OSError):
                    names = [name for name in os.listdir(place) if _is_watched(f"{folder}/{name}")]  # noqa: PTH208
                    self.files = self.files | {f"{place}/{name}" for name in names}
        files = sorted({*self.files, str(config_file()), str(servers_file())})
        return [file for file in files if self._has_changed(file) and Path(file).is_file()]

    def _has_changed(self, path: str) -> bool:
        try:
            status = os.stat(path)  # noqa: PTH116 - making a Path would take longer than the call
        except OSError:
            return False
        stamp = (status.st_size, status.st_ctime_ns)
        is_same = self.stamps.get(path) == stamp
        # A file this fresh could change again and keep its stamp.
        if time.time_ns() - status.st_ctime_ns > _CLOCK_TICK_NS:
            self.stamps[path] = stamp
        return not is_same


@lru_cache(maxsize=32)
def _watch_of(root: Path) -> _Watch:
    return _Watch(root)


def _is_watched(path: str) -> bool:
    return is_secret(path) or path.endswith("mcp.json")


@lru_cache(maxsize=64)
def _secrets_of_file(path: str, text: str) -> Holders:
    name = Path(path).name
    holders = {secret: secret for secret in secrets_by_rules(text) if is_distinct(secret)}
    is_certificate = "-----BEGIN CERTIFICATE" in text and not _HAS_PLAIN_SETTINGS.search(name)
    if not (is_certificate or name.endswith("_history")):
        for found in _by_line(text, is_all_secret=not _HAS_PLAIN_SETTINGS.search(name)):
            holders |= found
    return dict(islice(holders.items(), _MOST_PER_FILE))


def _by_line(text: str, *, is_all_secret: bool) -> Iterator[Holders]:
    for line in map(str.strip, text.splitlines()):
        settings = list(_JSON_FIELD.finditer(line)) or list(filter(None, [_SETTING.match(line)]))
        for setting in settings:
            value = setting[setting.lastgroup or 0]
            for spelling in {value, _unescaped(value)}:
                yield secrets_of_setting(setting[0], setting["name"], spelling)
            if is_all_secret and len(value) >= _SHORTEST and not is_plain(value):
                yield {setting[0]: value}
        if not settings and _is_value(line):
            yield secrets_of_setting(line, "", line.strip("\"',"))
            if is_all_secret:
                yield {line if is_distinct(line) else f"\n{line}\n": line}


def _is_value(line: str) -> bool:
    is_layout = line.startswith(("#", "-----", "[")) or line.endswith((":", "{", "[", "|", "-"))
    return len(line) >= _SHORTEST and not is_layout


def _unescaped(value: str) -> str:
    try:
        return str(json.loads(f'"{value}"'))
    except ValueError:
        return value
