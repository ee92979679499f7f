"""What the code in a file means, through tree-sitter grammars that are installed with us."""

from .comments import without_comments
from .definitions import Definition, definitions
from .languages import language_of, parse, source_bytes, text_of
from .names import identifier_nodes, identifiers, string_rows
from .sameness import same_code
from .unbound import unbound_names
from .validity import syntax_error

__all__ = [
    "Definition",
    "definitions",
    "identifier_nodes",
    "identifiers",
    "language_of",
    "parse",
    "same_code",
    "source_bytes",
    "string_rows",
    "syntax_error",
    "text_of",
    "unbound_names",
    "without_comments",
]
