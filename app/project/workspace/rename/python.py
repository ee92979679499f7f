"""Asks jedi what each use of a name in Python refers to.

Its own search for references stops after 30 files, and leaves other files out for a name of two letters.
"""

import threading
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ....core.paths import cache_dir
from ....core.scope import check_cancelled
from ...syntax import source_bytes
from ...syntax.scopes import binds, is_declared_global, is_label, scopes
from .project import Project, Source
from .references import Verdict

if TYPE_CHECKING:
    from tree_sitter import Node

_JEDI = threading.Lock()
"""jedi is not thread-safe."""

Position = tuple[int, int]
"""A line from 1, and a column in characters from 0."""


@dataclass
class PythonUses:
    project: Project
    definition: "Node"

    def judge(self, source: Source) -> list[Verdict]:
        import jedi

        with _JEDI:
            jedi.settings.cache_directory = str(cache_dir() / "jedi")
            root = self.project.workspace.root
            script = jedi.Script(
                source.text,
                path=root / source.path,
                project=jedi.Project(root, sys_path=self._import_roots),
                # Any other environment would start the project's own interpreter, which is not trusted.
                environment=jedi.InterpreterEnvironment(),
            )
            return [self._verdict(script, source, node) for node in source.uses]

    def _verdict(self, script: Any, source: Source, node: "Node") -> Verdict:
        check_cancelled()
        if is_label(node):
            return Verdict.OTHER
        position = _position(source, node)
        if source.path == self.project.home and position in self._bindings:
            return Verdict.OURS
        home = self.project.workspace.root / self.project.home
        targets = script.goto(*position, follow_imports=True)
        are_ours = [
            each.module_path == home and (each.line, each.column) in self._bindings for each in targets
        ]
        return Verdict.OURS if targets and all(are_ours) else Verdict.DOUBTFUL

    @cached_property
    def _bindings(self) -> set[Position]:
        """The definition, and what binds the name again in its scope, such as an overload or a setter."""
        home = self.project.source(self.project.home)
        scope = _scope_bound(self.definition, home.name)
        nodes = [node for node in home.uses if binds(node) and _scope_bound(node, home.name) == scope]
        nodes += [
            node
            for node in home.uses
            if scope is None and node.parent and node.parent.type == "global_statement"
        ]
        return {_position(home, node) for node in (self.definition, *nodes)}

    @cached_property
    def _import_roots(self) -> list[str]:
        """The folders from which the symbol's module may be imported, such as `src`."""
        root = self.project.workspace.root
        folders = [root / folder for folder in reversed(Path(self.project.home).parents)]
        roots = [folder for folder in folders if not (folder / "__init__.py").exists()]
        return [str(folder) for folder in roots or [root.parent]]


def _scope_bound(node: "Node", name: str) -> "Node | None":
    """None for the module."""
    scope = next(iter(scopes(node)), None)
    return None if scope and is_declared_global(scope, name) else scope


def _position(source: Source, node: "Node") -> Position:
    row, byte = node.start_point
    return row + 1, len(source_bytes(source.lines[row])[:byte].decode())
