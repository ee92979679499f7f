"""Names that a Python file uses and never defines."""

import builtins
import symtable
from collections.abc import Iterator

from .languages import language_of


def unbound_names(path: str, text: str) -> set[str]:
    """Empty for other languages, for a file that does not parse, and where `import *` may supply them."""
    if language_of(path) != "python" or "import *" in text:
        return set()
    try:
        module = symtable.symtable(text, path, "exec")
    except (SyntaxError, ValueError, RecursionError):
        return set()
    symbols = [
        symbol
        for table in _tables(module)
        for symbol in table.get_symbols()
        if table is module or symbol.is_global()
    ]
    bound = {each.get_name() for each in symbols if each.is_assigned() or each.is_imported()}
    used = {each.get_name() for each in symbols if each.is_referenced()}
    return {name for name in used - bound - set(dir(builtins)) if not name.startswith("__")}


def _tables(table: symtable.SymbolTable) -> Iterator[symtable.SymbolTable]:
    yield table
    for child in table.get_children():
        yield from _tables(child)
