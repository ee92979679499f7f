"""What the code in a file means, through tree-sitter grammars that are installed with us."""

from .comments import without_comments
from .definitions import Definition, definitions, definitions_named
from .languages import language_of, parse, source_bytes, text_of
from .names import identifier_nodes, identifiers, string_rows
from .outline import only_around
from .sameness import same_code
from .unbound import unbound_names
from .validity import syntax_error

__all__ = [
    "Definition",
    "definitions",
    "definitions_named",
    "identifier_nodes",
    "identifiers",
    "language_of",
    "only_around",
    "parse",
    "same_code",
    "source_bytes",
    "string_rows",
    "syntax_error",
    "text_of",
    "unbound_names",
    "without_comments",
]
