"""Where a name stands in code, as opposed to in a comment or a string."""

import re

from tree_sitter import Node

from .languages import language_of, parse, source_bytes

_OTHER_NAMES = {"name", "constant", "shorthand_property_identifier_pattern"}
_STRING = re.compile(r"(template_|encapsed_)?string|(raw_)?string_literal|heredoc(_body)?|nowdoc")


def identifier_nodes(root: Node, name: str) -> list[Node]:
    """The nodes of a tree that are the identifier `name`."""
    matches = re.finditer(re.escape(source_bytes(name)), root.text or b"")
    spans = ((root.start_byte + match.start(), root.start_byte + match.end()) for match in matches)
    nodes = ((span, root.named_descendant_for_byte_range(*span)) for span in spans)
    return [node for span, node in nodes if node and node.byte_range == span and _is_name(node)]


def identifiers(path: str, text: str, name: str) -> list[int]:
    """The lines on which `name` stands as an identifier."""
    language = language_of(path)
    if language is None or not name or name not in text:
        return []
    return sorted(
        {node.start_point[0] + 1 for node in identifier_nodes(parse(language, text).root_node, name)}
    )


def _is_name(node: Node) -> bool:
    return node.type.endswith("identifier") or node.type in _OTHER_NAMES


def string_rows(path: str, text: str) -> set[int]:
    """The rows, from 0, that begin inside a string, where indentation is data. Docstrings do not count."""
    language = language_of(path)
    if language is None:
        return set()
    opening = "<?php " * (language == "php")
    source = source_bytes(opening + text)
    root = parse(language, opening + text).root_node
    rows = set()
    for row, line_break in enumerate(re.finditer(b"\n", source), 1):
        node = root.descendant_for_byte_range(*line_break.span())
        while node and not _STRING.fullmatch(node.type):
            node = node.parent
        if node and not (node.parent and node.parent.type == "expression_statement" and language == "python"):
            rows.add(row)
    return rows
