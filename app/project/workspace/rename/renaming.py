"""Finds the symbol, and turns the verdict on each use of its name into splices."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from ....core.errors import ToolError
from ....core.secrets import hide
from ...syntax import Definition, definitions, identifier_nodes, source_bytes, text_of
from ...syntax.scopes import ancestors, binds, is_label, qualifier, scopes
from ..symbols import ambiguous, find, not_found
from ..text import Splice
from ..workspace import Workspace
from .modules import is_export
from .project import Project, Source, family_of
from .python import PythonUses
from .references import Members, Names, Verdict

if TYPE_CHECKING:
    from tree_sitter import Node

_LISTED = 20
_SHORTHANDS = ("shorthand_property_identifier", "shorthand_field_initializer")


@dataclass
class Renaming:
    name: str
    splices: list[tuple[Source, list[Splice]]] = field(default_factory=list)
    doubtful: list[str] = field(default_factory=list)

    def note(self) -> str:
        done = f"Renamed {sum(len(splices) for _, splices in self.splices)} uses of {self.name}."
        if not self.doubtful:
            return done
        more = [f"({len(self.doubtful) - _LISTED} more; grep for {self.name})"] * (
            len(self.doubtful) > _LISTED
        )
        left = hide("\n".join([*self.doubtful[:_LISTED], *more]))
        return f"{done} These were left, and may mean it too:\n{left}"


def plan_renaming(workspace: Workspace, path: str, name: str, new_name: str) -> Renaming:
    target = _target(path, workspace.read_text(path), name)
    project = Project(workspace, path, target.short_name if target else name.strip())
    if not re.fullmatch(r"#?(?!\d)[\w$]+[?!]?", new_name) or new_name == project.name:
        raise ToolError(
            f"{new_name!r} will not do as the new name. Give one identifier that differs from the old."
        )
    judge = _judge(project, target, new_name)
    renaming = Renaming(project.name)
    for source in project.mentions:
        verdicts = list(zip(source.uses, judge.judge(source), strict=True))
        ours = [node for node, verdict in verdicts if verdict is Verdict.OURS]
        if not (target and _is_method(target)):
            _require_free(source, ours, new_name)
        places = {node.start_byte: _spelling(node, new_name) for node in ours}
        strings = dict(_strings(source))
        if any(qualifier(node) is None for node in ours):
            places |= {byte: new_name for byte, node in strings.items() if _is_code(node)}
        if places:
            renaming.splices.append((source, list(_splices(source, places))))
        unsure = [node for node, verdict in verdicts if verdict is Verdict.DOUBTFUL]
        unsure += [node for byte, node in strings.items() if byte not in places]
        renaming.doubtful += _lines(source, unsure)
    renaming.doubtful += [f"{path}: could not be read" for path in project.unreadable]
    return renaming


def _target(path: str, text: str, name: str) -> Definition | None:
    """Overloads share their name, so they are renamed together."""
    matches = find(path, definitions(path, text), name)
    if len({each.name for each in matches}) > 1:
        raise ambiguous(path, matches, name)
    return matches[0] if matches else None


def _judge(project: Project, target: Definition | None, new_name: str) -> Names | Members | PythonUses:
    home = project.source(project.home)
    if target and _is_method(target):
        taken = f"{target.name.rpartition('.')[0]}.{new_name}"
        if any(each.name == taken for each in home.definitions):
            raise ToolError(f"{home.path} defines {taken} already. Choose another name.")
    if family_of(home.path) == "python":
        return PythonUses(project, _definition_node(home, target))
    if target and _is_method(target):
        return Members(project, target)
    is_type = target is not None and target.kind not in ("function", "method")
    return Names(project, _definition_node(home, target), is_type)


def _is_method(target: Definition) -> bool:
    return target.kind == "method" and "." in target.name


def _definition_node(home: Source, target: Definition | None) -> "Node":
    """With no `target`, the name is that of a top-level constant."""
    if target:
        node = next((node for node in home.uses if node.start_byte == target.name_byte), None)
    else:
        node = next((node for node in home.uses if binds(node) and not scopes(node)), None)
    if node is None:
        raise not_found(home.path, home.definitions, home.name)
    return node


def _require_free(source: Source, ours: list["Node"], new_name: str) -> None:
    """The new name must not hide, or be hidden by, one that is in use."""
    bare = [node for node in ours if qualifier(node) is None]
    rivals = identifier_nodes(source.root, new_name) if bare else []
    rivals = [node for node in rivals if qualifier(node) is None and not is_label(node)]
    elsewhere = {scope for node in rivals if binds(node) for scope in scopes(node)[:1]}
    elsewhere -= {scope for node in bare for scope in scopes(node)}
    for node in rivals:
        if elsewhere.isdisjoint(scopes(node)):
            line = node.start_point[0] + 1
            raise ToolError(
                f"{source.path} uses the name {new_name} already, at line {line}. Choose another."
            )


def _strings(source: Source) -> Iterator[tuple[int, "Node"]]:
    """Strings and symbols that spell the name, as `getattr`, `mock.patch` and quoted types do."""
    name = re.escape(source.name)
    for match in re.finditer(source_bytes(rf"(?<!\w){name}(?!\w)"), source_bytes(source.text)):
        node = source.root.named_descendant_for_byte_range(*match.span())
        is_string = node and ("string" in node.type or "symbol" in node.type)
        if node and is_string and (_is_code(node) or re.fullmatch(rf"([\w.]*[.:])?{name}", text_of(node))):
            yield match.start(), node


def _is_code(string: "Node") -> bool:
    """Whether a Python string means a name of its own module: in a quoted type, or in `__all__`."""
    if string.type != "string_content" or "." in text_of(string):
        return False
    around = list(ancestors(string))
    types = [text_of(node) for node in around if node.type == "type"]
    targets = [node.child_by_field_name("left") for node in around if node.type.endswith("assignment")]
    is_type = bool(types) and not re.search(r"Literal|Annotated", types[-1])
    return is_type or "__all__" in map(text_of, targets)


def _spelling(node: "Node", new_name: str) -> str:
    """In `{ area }` the name is a key too, which other code relies on."""
    is_key = node.type in _SHORTHANDS or (node.parent is not None and node.parent.type in _SHORTHANDS)
    return f"{text_of(node)}: {new_name}" if is_key and not is_export(node) else new_name


def _splices(source: Source, places: dict[int, str]) -> Iterator[Splice]:
    data, done, position = source_bytes(source.text), 0, 0
    for byte, new in sorted(places.items()):
        position, done = position + len(data[done:byte].decode()), byte
        yield Splice(position, position + len(source.name), new)


def _lines(source: Source, nodes: list["Node"]) -> list[str]:
    rows = sorted({node.start_point[0] for node in nodes})
    return [f"{source.path}:{row + 1}: {source.lines[row].strip()[:100]}" for row in rows]
