"""Test code as statements that compare equal whatever their layout, quotes and comments."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

from tree_sitter import Node

from ..ignore import is_test_path
from ..syntax import language_of, parse, text_of

_BODIES = {
    *("block", "statement_block", "class_body", "declaration_list", "statement_list", "compound_statement"),
    *("body_statement", "constructor_body"),
}
_IMPORT = re.compile(r"(future_)?import_\w+|use_declaration|package_(clause|declaration)|preproc_include")
_REQUIRE = re.compile(r"(const|let|var) [^=]+= (await )?(require|import) \( \" \S* \" \)( \. \w+)*")
_FUNCTION = re.compile(r"function|method|func_literal|lambda|decorated_definition")
_SUITE = re.compile(r"(describe|suite|context)\b|(@.*)?\bclass \w+")
_CASE_LISTS = {"list", "array", "literal_value"}
_TABLE = re.compile(r"parametrize|\. each\b|\bstruct \{")


@dataclass(frozen=True)
class Piece:
    """One statement, or the head of a compound one."""

    scope: tuple[str, ...]
    """The heads of the statements around it."""
    text: str
    source: str = field(compare=False)
    line: int = field(compare=False)
    is_import: bool = field(compare=False)
    opens_scope: bool = field(compare=False)
    function: tuple[str, ...] | None = field(compare=False)
    """The scope of the outermost function around it."""


def pieces(path: str, text: str, renames: Mapping[str, str]) -> list[Piece]:
    """The statements of a test file. Of a Rust source file, only the statements of its tests."""
    language = language_of(path)
    found = list(_walk(parse(language, text).root_node, renames)) if language else []
    if is_test_path(path):
        return found
    return [
        piece
        for piece in found
        if re.search(r"# \[ (cfg \( test|(\w+ :: )?test\b)", (*piece.scope, piece.text)[0])
    ]


def _walk(top: Node, renames: Mapping[str, str]) -> Iterator[Piece]:
    pending: list[tuple[Node, tuple[str, ...], tuple[str, ...] | None]] = [(top, (), None)]
    while pending:
        body, scope, function = pending.pop()
        attributes: list[str] = []
        for node in body.named_children:
            if node.type in _BODIES:
                pending.append((node, scope, function))
                continue
            words, bodies = _head(node, renames)
            if node.type == "attribute_item":
                attributes += words
                continue
            if not words or node.type == "pass_statement" or _is_docstring(node):
                continue
            text, attributes = " ".join(attributes + words), []
            is_import = bool(_IMPORT.fullmatch(node.type) or _REQUIRE.fullmatch(text))
            lines = text_of(node).strip().splitlines()
            source = next((line for line in lines if not line.lstrip().startswith("@")), "").strip()[:80]
            yield Piece(scope, text, source, node.start_point.row + 1, is_import, bool(bodies), function)
            for index, inner in enumerate(bodies):
                inside = (*scope, text if index == 0 else f"{text} #{index}")
                starts = inner.parent and _FUNCTION.search(inner.parent.type) and not _SUITE.match(text)
                pending.append((inner, inside, function or (inside if starts else None)))


def _head(statement: Node, renames: Mapping[str, str]) -> tuple[list[str], list[Node]]:
    """A statement's tokens, and the blocks that were left out of them. A table of cases counts as a block."""
    words: list[str] = []
    bodies: list[Node] = []
    pending = [statement]
    while pending:
        node = pending.pop()
        if node.type in _BODIES or (_may_list_cases(node) and _TABLE.search(" ".join(words[-60:]))):
            bodies.append(node)
            words += ["{", "}"]
        elif node.type == "comment" and text_of(node).startswith(("//go:build", "// +build", "// Output:")):
            words.append(text_of(node))
        elif "comment" in node.type or node.type == ";":
            continue
        elif node.child_count and node.type != "string_content":
            pending += reversed(node.children)
        else:
            word = _token(node, renames)
            if word in (")", "]", "}") and words[-1:] == [","] and not _is_single(node.parent):
                words.pop()
            words.append(word)
    return words, bodies


def _may_list_cases(node: Node) -> bool:
    """A tuple that is a call's first argument names the table's columns."""
    if node.type != "tuple":
        return node.type in _CASE_LISTS
    is_argument = node.parent is not None and node.parent.type == "argument_list"
    return is_argument and node.prev_named_sibling is not None


def _token(node: Node, renames: Mapping[str, str]) -> str:
    text = text_of(node)
    if node.type in ("string_start", "string_end", "'"):
        return text.replace("'", '"')
    return renames.get(text, text) if "identifier" in node.type else text


def _is_single(node: Node | None) -> bool:
    """`(1,)` is not `(1)`."""
    return node is not None and "tuple" in node.type and node.named_child_count == 1


def _is_docstring(node: Node) -> bool:
    is_text = node.type == "expression_statement" and [child.type for child in node.children] == ["string"]
    return is_text and ">>>" not in text_of(node)
