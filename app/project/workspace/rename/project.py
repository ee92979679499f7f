"""The files that a rename can reach, and the symbol that it is about."""

import json
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING

from ....core.errors import ToolError
from ....core.scope import check_cancelled
from ...ignore import walk
from ...syntax import Definition, definitions, identifier_nodes, language_of, parse
from ..disk import Content
from ..text import Document, decode
from ..workspace import Workspace

if TYPE_CHECKING:
    from tree_sitter import Node

_FAMILIES = {"typescript": "javascript", "tsx": "javascript", "cpp": "c"}


def family_of(path: str) -> str:
    """Files of one family can refer to each other's names."""
    language = language_of(path) or ""
    return _FAMILIES.get(language, language)


@dataclass
class Source:
    content: Content
    document: Document
    name: str
    """The name that is to change."""

    @property
    def path(self) -> str:
        return self.document.path

    @property
    def text(self) -> str:
        return self.document.text

    @cached_property
    def lines(self) -> list[str]:
        return self.text.split("\n")

    @cached_property
    def root(self) -> "Node":
        return parse(language_of(self.path) or "", self.text).root_node

    @cached_property
    def uses(self) -> list["Node"]:
        return identifier_nodes(self.root, self.name)

    @cached_property
    def definitions(self) -> list[Definition]:
        return definitions(self.path, self.text)


@dataclass
class Project:
    workspace: Workspace
    home: str
    """The file that defines the symbol."""
    name: str
    unreadable: list[str] = field(default_factory=list)
    _sources: dict[str, Source] = field(default_factory=dict)

    @cached_property
    def paths(self) -> set[str]:
        family = family_of(self.home)
        return {self.home, *(path for path in walk(self.workspace.root) if family_of(path) == family)}

    @cached_property
    def packages(self) -> dict[str, str]:
        """The workspace's own npm packages by name, each with its folder and a final slash."""
        found = {}
        for path in walk(self.workspace.root):
            if path.rpartition("/")[2] == "package.json":
                with suppress(ToolError, ValueError, KeyError, TypeError):
                    found[json.loads(self.workspace.read_text(path))["name"]] = path.removesuffix(
                        "package.json"
                    )
        return found

    def source(self, path: str) -> Source:
        if path not in self._sources:
            self._sources[path] = self._read(path)
        return self._sources[path]

    def _read(self, path: str) -> Source:
        content = self.workspace.content(path)
        return Source(content, decode(self.workspace.root, path, content.data), self.name)

    @cached_property
    def mentions(self) -> list[Source]:
        """The files in which the name occurs at all."""
        found = []
        for path in sorted(self.paths):
            check_cancelled()
            with suppress(ToolError):
                source = self._sources.get(path) or self._read(path)
                if self.name in source.text:
                    found.append(self._sources.setdefault(path, source))
                continue
            self.unreadable.append(path)
        return found
