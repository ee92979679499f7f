"""The config files of package managers, each as a flat list of settings."""

import codecs
import os
import re
import tomllib
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import NamedTuple
from xml.etree import ElementTree

from ...contents import parsed_yaml, read_bytes

_MAX_SETTINGS = 20_000
"""A few aliases in YAML can stand for billions of values."""
_LINE = re.compile(r"""(?m)^[ \t]*["']?([^\s="'#;]+?)["']?(?::?[ \t]*=|:?[ \t]|:$)(.*(?:\n[ \t]+http.*)*)""")


class Setting(NamedTuple):
    key: str
    """In lower case, with dots between its levels. An entry of a list stands under its name."""
    value: str


@dataclass(frozen=True)
class Files:
    """Reads files. For those that this run has changed, `as_found` gives the earlier content."""

    root: Path
    as_found: Mapping[str, bytes | None]

    def text(self, file: Path) -> str:
        data = self._bytes(file)
        encoding = "utf-16" if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) else "utf-8-sig"
        return data.decode(encoding, errors="replace").replace("\r\n", "\n")

    def settings(self, file: Path) -> list[Setting]:
        """Empty if the file is absent or malformed."""
        text = self.text(file)
        try:
            return list(islice(_parsed(file, text), _MAX_SETTINGS)) if text else []
        except (ValueError, ElementTree.ParseError, RecursionError):
            return []

    def _bytes(self, file: Path) -> bytes:
        with suppress(OSError, ValueError):  # Such as a name with a null byte.
            for path in map(Path, (os.path.normpath(file), os.path.realpath(file))):
                name = path.relative_to(self.root).as_posix() if path.is_relative_to(self.root) else ""
                if name in self.as_found:
                    return self.as_found[name] or b""
        return read_bytes(file)


def _parsed(file: Path, text: str) -> Iterator[Setting]:
    if file.suffix == ".toml":
        return _flat(tomllib.loads(text))
    if file.suffix in (".yml", ".yaml"):
        return _flat(parsed_yaml(text))
    if file.suffix == ".xml":
        return _flat(_tree(ElementTree.fromstring(text.lstrip())))
    lines = _LINE.findall(re.sub(r"[ \t][#;].*", "", text))
    return (Setting(key.lower().lstrip("-"), value.strip().replace("\\:", ":")) for key, value in lines)


def _tree(element: ElementTree.Element) -> object:
    if len(element) == 0:
        return (element.text or "").strip()
    children: dict[str, list[object]] = {}
    for child in element:
        children.setdefault(child.tag.rpartition("}")[2], []).append(_tree(child))
    return children


def _flat(value: object, *keys: str) -> Iterator[Setting]:
    if isinstance(value, dict):
        for key, inner in value.items():
            yield from _flat(inner, *keys, str(key))
    elif isinstance(value, list):
        for number, inner in enumerate(value):
            name = [str(inner.get("name", number))] if isinstance(inner, dict) else []
            yield from _flat(inner, *keys, *name)
    else:
        yield Setting(".".join(keys).lower(), str(value))
