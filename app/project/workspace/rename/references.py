"""Decides, for each use of the name, whether it is the symbol's. Python has its own module."""

import re
from dataclasses import dataclass
from enum import Enum, auto
from functools import cached_property
from pathlib import PurePosixPath
from typing import TYPE_CHECKING

from ...syntax import Definition, text_of
from ...syntax.scopes import (
    CLASSES,
    FUNCTIONS,
    ancestors,
    binds,
    is_label,
    qualifier,
    scopes,
)
from ..imports import is_import
from .modules import ScriptModules, is_export
from .project import Project, Source, family_of

if TYPE_CHECKING:
    from tree_sitter import Node

_SELF = {"self", "this", "$this", "Self", "static", "self.class"}
_IMPLICIT_SELF = {"java", "c", "ruby"}
"""In these families a bare name can mean a member of the enclosing class."""


class Verdict(Enum):
    OURS = auto()
    DOUBTFUL = auto()
    OTHER = auto()


def _sure(is_ours: object) -> Verdict:
    return Verdict.OURS if is_ours else Verdict.DOUBTFUL


@dataclass
class Names:
    """The uses of a function, class or constant, which scopes and imports decide."""

    project: Project
    definition: "Node"
    is_type: bool

    @cached_property
    def _family(self) -> str:
        return family_of(self.project.home)

    @cached_property
    def _modules(self) -> ScriptModules | None:
        return ScriptModules(self.project) if self._family == "javascript" else None

    def judge(self, source: Source) -> list[Verdict]:
        bindings = self._bindings(source)
        return [self._use(source, node, bindings) for node in source.uses]

    def _bindings(self, source: Source) -> dict["Node | None", bool]:
        """For each scope that binds the name, whether it binds it to the symbol. None is the file's own."""
        found: dict[Node | None, bool] = {}
        for node in source.uses:
            scope = next(iter(scopes(node)), None)
            if imported := self._imported(source, node):
                if imported[1]:
                    found[scope] = found.get(scope, True) and imported[0]
            elif self._shadows(source, node, scope):
                found[scope] = False
        if source.path == self.project.home:
            found[next(iter(scopes(self.definition)), None)] = True
        elif None not in found:
            found[None] = self._is_visible(source)
        return found

    def _shadows(self, source: Source, node: "Node", scope: "Node | None") -> bool:
        if not binds(node) or is_label(node):
            return False
        # In C and C++, prototypes and constructors repeat the name.
        return self._family != "c" or not (scope is None or (self.is_type and scope.type in CLASSES))

    def _imported(self, source: Source, node: "Node") -> tuple[bool, bool] | None:
        if self._modules:
            return self._modules.imported(source, node)
        statement = next(filter(is_import, ancestors(node)), None)
        if statement is None:
            return None
        words = re.findall(r"\w+", text_of(statement).rpartition(source.name)[0])
        return (self._is_unique and not self._home_names.isdisjoint(words), True)

    def _use(self, source: Source, node: "Node", bindings: dict["Node | None", bool]) -> Verdict:
        if node == self.definition:
            return Verdict.OURS
        if imported := self._imported(source, node):
            return _sure(imported[0])
        if (before := qualifier(node)) is not None:
            return _sure(self._is_home(source, before))
        if is_label(node):
            return _sure(bindings.get(None)) if is_export(node) else Verdict.OTHER
        for index, scope in enumerate(scopes(node)):
            hidden = index and scope.type in CLASSES and self._family not in _IMPLICIT_SELF
            if scope in bindings and not hidden:
                return _sure(bindings[scope])
        return _sure(bindings.get(None))

    def _is_home(self, source: Source, expression: str) -> bool:
        if self._modules and self._namespace:
            return self._modules.is_namespace(source, expression, self._namespace)
        if self._modules:
            return not scopes(self.definition) and self._modules.provides(
                self._modules.module_named(source, expression)
            )
        last = re.split(r"\W+", expression)[-1]
        return self._is_unique and (last in self._home_names or (self.is_type and last == source.name))

    @cached_property
    def _namespace(self) -> str | None:
        """The top-level namespace that holds the symbol directly."""
        start, found = self.definition.start_byte, self.project.source(self.project.home).definitions
        around = [
            each for each in found if each.start_byte < start < each.end_byte and each.name_byte != start
        ]
        return around[0].name if [each.kind for each in around] == ["module"] else None

    def _is_visible(self, source: Source) -> bool:
        """Whether another file can use the bare name without importing it."""
        if any(scope.type in FUNCTIONS for scope in scopes(self.definition)):
            return False
        if self._modules:
            return False
        home = self.project.source(self.project.home)
        if self._family == "go":
            return PurePosixPath(source.path).parent == PurePosixPath(home.path).parent
        line = home.text.split("\n")[self.definition.start_point[0]]
        is_private = self._family == "c" and line.startswith("static ") and ".h" not in home.path
        return self._is_unique and not is_private

    @cached_property
    def _is_unique(self) -> bool:
        """Whether no other file defines the name, as anything but a method."""
        others = (source for source in self.project.mentions if source.path != self.project.home)
        found = (each for source in others for each in source.definitions)
        return not any(d.short_name == self.project.name and d.kind not in ("method", "impl") for d in found)

    @cached_property
    def _home_names(self) -> set[str]:
        """The words by which other code can point at the symbol's file, package or namespace."""
        home = self.project.source(self.project.home)
        path, start = PurePosixPath(home.path), self.definition.start_byte
        names = {each.short_name for each in home.definitions if each.start_byte < start < each.end_byte}
        names.update(re.findall(r"(?m)^(?:package|namespace)\s+(?:\w+[.\\])*(\w+)", home.text))
        if self._family == "rust":
            names |= {"crate", "super", path.parent.name if path.stem == "mod" else path.stem}
        return names - {home.name}


@dataclass
class Members:
    """The uses of a method. Without types, only those whose receiver is plainly of its class are certain."""

    project: Project
    method: Definition

    @property
    def _owner(self) -> str:
        return self.method.name.split(".")[-2]

    def judge(self, source: Source) -> list[Verdict]:
        return [self._use(source, node) for node in source.uses]

    def _use(self, source: Source, node: "Node") -> Verdict:
        if source.path != self.project.home and not self._is_unique:
            return Verdict.DOUBTFUL
        if named := next((each for each in source.definitions if each.name_byte == node.start_byte), None):
            return _sure(named.name.split(".")[-2:] == [self._owner, source.name])
        is_inside = self._owner == _enclosing_class(source, node)
        receiver = qualifier(node)
        if receiver is not None:
            return _sure(is_inside if receiver in _SELF else self._is_instance(source, node, receiver))
        if node.parent and node.parent.type in ("variable_name", "keyword_argument", "pair"):
            return Verdict.OTHER
        return _sure(is_inside and self._is_member(source, node))

    def _is_member(self, source: Source, node: "Node") -> bool:
        """Whether a bare name inside the class means the method."""
        if family_of(source.path) not in _IMPLICIT_SELF:
            return False
        is_called = bool(node.next_sibling) and text_of(node.next_sibling).startswith("(")
        local = (scopes(use)[:1] for use in source.uses if binds(use) and use != node)
        return is_called or (family_of(source.path) == "ruby" and scopes(node)[:1] not in local)

    def _is_instance(self, source: Source, node: "Node", receiver: str) -> bool:
        owner = rf"(?:\w+(?:\.|::))*{re.escape(self._owner)}\b"
        made = rf"\(?(?:new\s+|&)?{owner}(?:(?:\.|::)new\b)?(?:<[^<>]*>)?(?:\([^()]*\)|\{{[^{{}}]*\}})?\)?"
        if re.fullmatch(made, receiver):
            return True
        name = rf"(?<![\w.$]){re.escape(receiver)}(?!\w)"
        declared = (
            rf"{name}(?:\s*:\s*(?:&(?:mut\s)?)?|\s+\*?){owner}(?=\s*[,)=;])|(?<![\w<]){owner}[\s*&]+{name}"
        )
        for scope in (*scopes(node), source.root):
            code = text_of(scope)
            if re.search(declared, code):
                return True
            if values := re.findall(rf"{name}\s*:?=(?!=)\s*(.*?);?$", code, re.MULTILINE):
                return all(re.fullmatch(made, value) for value in values)
            parameters = scope.child_by_field_name("parameters") or scope.child_by_field_name("parameter")
            if re.search(name, text_of(parameters)) or re.search(rf"\bfor\b.*{name}.*\b(?:in|of)\b", code):
                return False
        return False

    @cached_property
    def _is_unique(self) -> bool:
        """Whether no other file has a class of the same name."""
        others = (source for source in self.project.mentions if source.path != self.project.home)
        found = (each for source in others for each in source.definitions if each.kind != "impl")
        return family_of(self.project.home) in ("c", "go") or all(d.short_name != self._owner for d in found)


def _enclosing_class(source: Source, node: "Node") -> str | None:
    for each in reversed(source.definitions):
        if each.start_byte <= node.start_byte < each.end_byte and each.kind != "function":
            return each.name.split(".")[-2:][0] if each.kind == "method" else each.short_name
    return None
