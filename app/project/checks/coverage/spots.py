"""The places in a changed file that a test must run, to have run the change."""

from dataclasses import dataclass, field, replace
from difflib import SequenceMatcher
from functools import lru_cache

from tree_sitter import Node

from ...syntax import language_of, parse, same_code, source_bytes, text_of
from ...workspace import FileChange

_BLOCKS = {"module", "program", "source_file", "block", "statement_block", "statement_list"}
_CLASS_BODIES = {"class_body", "declaration_list"}
_FUNCTIONS = {
    *("function_definition", "lambda", "function_declaration", "method_declaration", "func_literal"),
    *("function_expression", "arrow_function", "method_definition", "function_item", "method"),
    *("generator_function", "generator_function_declaration", "constructor_declaration"),
}
_BRANCHES = {
    *("else_clause", "except_clause", "catch_clause", "finally_clause", "case_clause", "switch_case"),
    *("switch_default", "expression_case", "type_case", "default_case", "communication_case"),
}
_TYPES = {
    *("type_annotation", "type_arguments", "type_parameters", "type_alias_declaration", "index_signature"),
    *("interface_declaration", "ambient_declaration", "function_signature", "method_signature"),
    *("abstract_method_signature", "implements_clause", "accessibility_modifier", "override_modifier"),
    *("type_predicate_annotation", "asserts_annotation"),
}
_LAYOUT = {",", ";", "{", "}", "\n", "line_continuation", "empty_statement"}
_NEVER_RUN = {"global_statement", "nonlocal_statement"}


@dataclass(frozen=True)
class Spot:
    """The start of a statement."""

    line: int
    column: int
    """In UTF-16 units, as JavaScript counts."""
    last_line: int
    """Where the statement ends, without the statements inside it."""
    needs_call: bool = False
    """The statement is inside a function, so loading the file does not run it."""
    shares_line: bool = False
    """The statement's function is defined on the same line."""
    is_changed: bool = True
    """False if it only stands for a change nearby, such as a deletion or a new parameter."""


LOADING = Spot(0, 0, 0, is_changed=False)
"""Run by whatever loads the file."""


@dataclass
class _Statement:
    spot: Spot
    parent: "_Statement | None"
    is_function: bool = False
    is_heading: bool = False
    """The statement counts as run only when its body is entered."""
    words: list[str] = field(default_factory=list)
    first: "_Statement | None" = None

    def key(self) -> tuple[str, ...]:
        """Includes the parent's first word, so that moving into or out of a block counts as a change."""
        return (*(self.parent.words[:1] if self.parent else ()), "", *self.words)

    def entry(self) -> Spot:
        if self.is_heading and self.first:
            return replace(self.first.entry(), is_changed=False)
        return self.spot


def changed_spots(change: FileChange) -> list[Spot]:
    """None for a deleted file, for one that is not code, and if only comments, layout or types differ."""
    return _spots(change.path, *change.parts) if change.after is not None else []


@lru_cache(maxsize=64)
def _spots(path: str, before: str, after: str) -> list[Spot]:
    language = language_of(path)
    if not language or path.endswith((".pyi", ".d.ts", ".d.mts", ".d.cts")) or same_code(path, before, after):
        return []
    old, new = _statements(language, before), _statements(language, after)
    matcher = SequenceMatcher(None, [each.key() for each in old], [each.key() for each in new])
    spots: list[Spot] = []
    for action, old_start, _, start, end in matcher.get_opcodes():
        if action == "delete":
            spots.append(_beside_deletion(old[old_start], new[max(start - 1, 0) : start + 1]))
        elif action != "equal":
            spots += [each.entry() for each in new[start:end]]
    # Python evaluates annotations as a file loads.
    return list(dict.fromkeys(spots)) or ([LOADING] if language == "python" else [])


def _beside_deletion(deleted: _Statement, neighbours: list[_Statement]) -> Spot:
    """The statement that runs in the deleted one's place, or else the one before it."""
    if not deleted.spot.needs_call or not deleted.parent:
        return LOADING
    inside = [each for each in reversed(neighbours) if each.spot.needs_call]
    siblings = [each for each in inside if each.parent and each.parent.words == deleted.parent.words]
    return replace((siblings or inside or neighbours)[0].entry(), is_changed=False) if neighbours else LOADING


def _statements(language: str, text: str) -> list[_Statement]:
    """The statements in file order. A statement's words do not include those of the statements inside it."""
    lines = source_bytes(text).split(b"\n")
    found: list[_Statement] = []
    root = parse(language, text).root_node
    waiting: list[tuple[Node, Node, _Statement | None]] = [(each, root, None) for each in root.children[::-1]]
    while waiting:
        node, parent, owner = waiting.pop()
        if _is_inert(node, parent, language):
            continue
        is_body = parent.type in _FUNCTIONS and node == parent.child_by_field_name("body")
        if owner is None or _starts_statement(node, parent, is_body):
            owner = _begin(node, owner, lines)
            found.append(owner)
        if node.type in _FUNCTIONS and node.child_by_field_name("body"):
            owner = _begin(node, owner, lines)
            owner.is_function = owner.is_heading = True
            found.append(owner)
        if not node.children or node.type in ("string_content", "string_literal"):
            owner.words.append(text_of(node))
            owner.spot = replace(owner.spot, last_line=node.end_point.row + 1)
        else:
            waiting += [(child, node, owner) for child in reversed(node.children)]
    return [each for each in found if each.words not in ([], ["export"])]


def _starts_statement(node: Node, parent: Node, is_body: bool) -> bool:
    if node.type in _BLOCKS or not node.is_named:
        return False
    is_listed = parent.type in _BLOCKS or parent.type in _CLASS_BODIES
    is_clause = node.type in _BRANCHES or node.type == "elif_clause"
    return is_listed or is_clause or is_body or node.type.endswith("_statement")


def _begin(node: Node, parent: _Statement | None, lines: list[bytes]) -> _Statement:
    row, offset = node.start_point
    column = len(lines[row][:offset].decode(errors="replace").encode("utf-16-le")) // 2
    needs_call = bool(parent and (parent.is_function or parent.spot.needs_call))
    shares_line = bool(parent and parent.is_function and parent.spot.last_line == row + 1)
    spot = Spot(row + 1, column, row + 1, needs_call, shares_line)
    statement = _Statement(spot, parent, is_heading=node.type in _BRANCHES)
    if node.type in _FUNCTIONS and parent and not parent.words:
        parent.is_heading = True
    if parent and not parent.first:
        parent.first = statement
    return statement


def _is_inert(node: Node, parent: Node, language: str) -> bool:
    """Whether nothing of it is left when the program runs."""
    if node.type.endswith("comment") or node.type in _LAYOUT or node.type in _NEVER_RUN:
        return True
    if language == "python":
        return _is_inert_in_python(node, parent)
    if language not in ("typescript", "tsx"):
        return False
    if node.type in ("import_statement", "export_statement"):
        return node.children[1].type == "type"
    is_cast = parent.type in ("as_expression", "satisfies_expression") and node != parent.children[0]
    return is_cast or node.type in _TYPES


def _is_inert_in_python(node: Node, parent: Node) -> bool:
    if node.type == "if_statement":
        is_for_types = text_of(node.child_by_field_name("condition")).endswith("TYPE_CHECKING")
        return is_for_types and node.children[1].type != "not_operator" and node.children[-1].type == "block"
    if node.type == "expression_statement":
        return node.children[0].type in ("string", "ellipsis")
    is_in_signature = parent.type in ("function_definition", "typed_parameter", "typed_default_parameter")
    return is_in_signature and node.type in ("type", ":", "->")
