"""The functions, methods and types that a file defines, and where each one stands."""

import re
from collections.abc import Collection
from dataclasses import dataclass
from functools import cache

from tree_sitter import Node, Query, QueryCursor

from ...core.memo import memoized
from .languages import grammar, language_of, parse, text_of
from .outline import only_around
from .queries import DEFINITIONS

_WRAPPERS = {"decorated_definition", "export_statement", "template_declaration", "ambient_declaration"}
_LISTS = {"lexical_declaration", "variable_declaration", "type_declaration"}
_DECORATORS = {"decorator", "attribute_item", "attribute_list", "annotation", "marker_annotation"}
_HAS_METHODS = {"class", "struct", "interface", "impl", "enum"}


@dataclass(frozen=True)
class Definition:
    name: str
    """Qualified by what encloses it, as in `Class.method`."""
    kind: str
    """function, method, class, struct, interface, enum, type, impl, module or macro."""
    start_line: int
    end_line: int
    depth: int
    start_byte: int
    end_byte: int
    """Both offsets count in `source_bytes(text)` and, like the lines, include decorators and `export`."""
    name_byte: int
    decorators_end_byte: int
    """Where the first word after the decorators starts."""

    @property
    def short_name(self) -> str:
        return self.name.rpartition(".")[2]

    def code_in(self, text: str) -> str:
        """The whole lines of the definition."""
        return "\n".join(text.split("\n")[self.start_line - 1 : self.end_line])


def definitions(path: str, text: str) -> list[Definition]:
    """Every definition in file order, nested ones too. A file in another language has none."""
    return list(_definitions(path, text))


def definitions_named(path: str, text: str, names: Collection[str]) -> list[Definition]:
    """The definitions with these short names. Of a large file, only the parts that have them are parsed."""
    if not names:
        return []
    # An overloaded operator is spelt in several ways, and begins with a word too.
    words = "|".join(re.escape(re.split(r"(?<=\w)\W", name)[0]) for name in names)
    places = [match.span() for match in re.finditer(rf"(?:{words})(?!\w)", text)]
    found = definitions(path, only_around(path, text, places)) if places else []
    return [each for each in found if each.short_name in names]


@memoized
def _definitions(path: str, text: str) -> list[Definition]:
    language = language_of(path)
    if language is None:
        return []
    found: list[Definition] = []
    enclosing: list[Definition] = []
    for node, kind, name in _matches(language, text):
        while enclosing and enclosing[-1].end_byte <= node.start_byte:
            enclosing.pop()
        definition = _describe(node, kind, name, enclosing[-1] if enclosing else None)
        found.append(definition)
        enclosing.append(definition)
    return found


@cache
def _query(language: str) -> Query:
    return Query(grammar(language), DEFINITIONS[language])


def _matches(language: str, text: str) -> list[tuple[Node, str, Node]]:
    found: dict[tuple[int, int], tuple[Node, str, Node]] = {}
    for _, captures in QueryCursor(_query(language)).matches(parse(language, text).root_node):
        name = captures.pop("name")[0]
        ((kind, (node,)),) = captures.items()
        found.setdefault((node.start_byte, -node.end_byte), (node, kind, _declared(name)))
    return [found[key] for key in sorted(found)]


def _declared(name: Node) -> Node:
    """The name inside a C declarator or a generic type."""
    while name.type.endswith("_declarator") or name.type in ("generic_type", "reference_type"):
        inner = name.child_by_field_name("declarator") or name.child_by_field_name("type")
        if inner is None and not name.named_children:
            break
        name = inner or name.named_children[-1]
    return name


def _describe(node: Node, kind: str, name: Node, parent: Definition | None) -> Definition:
    outer = _with_wrappers(node)
    first, last = _with_decorators(outer), _with_semicolon(outer)
    own_name = _receiver(node) + re.sub(r"(?<=\w)<.*?>", "", text_of(name)).replace("::", ".")
    if kind == "function" and ("." in own_name or (parent and parent.kind in _HAS_METHODS)):
        kind = "method"
    return Definition(
        name=f"{parent.name}.{own_name}" if parent else own_name,
        kind=kind,
        start_line=first.start_point[0] + 1,
        end_line=last.end_point[0] + 1,
        depth=parent.depth + 1 if parent else 0,
        start_byte=first.start_byte,
        end_byte=last.end_byte,
        name_byte=(name.child_by_field_name("name") or name).start_byte,
        decorators_end_byte=_first_word(outer).start_byte,
    )


def _receiver(node: Node) -> str:
    """Go names a method's type in its signature instead of nesting it."""
    receiver = node.child_by_field_name("receiver") if node.type == "method_declaration" else None
    words = re.findall(r"\w+", text_of(receiver).partition("[")[0])
    return f"{words[-1]}." if words else ""


def _with_wrappers(node: Node) -> Node:
    while (parent := node.parent) and (
        parent.type in _WRAPPERS or (parent.type in _LISTS and _holds_one(parent))
    ):
        node = parent
    return node


def _holds_one(declaration: Node) -> bool:
    return not any(child.type in (",", "(") for child in declaration.children)


def _with_decorators(node: Node) -> Node:
    """Rust's attributes and TypeScript's method decorators stand beside their definition, not in it."""
    first = node
    while (before := node.prev_sibling) and (before.type in _DECORATORS or before.is_extra):
        node = before
        if not before.is_extra:
            first = before
    return first


def _with_semicolon(node: Node) -> Node:
    needs_one = node.type.endswith(("_specifier", "field_definition"))
    return after if needs_one and (after := node.next_sibling) and after.type == ";" else node


def _first_word(node: Node) -> Node:
    for child in node.children:
        if child.type == "modifiers":
            if (word := _first_word(child)) != child:
                return word
        elif child.type not in _DECORATORS and not child.is_extra:
            return child
    return node
