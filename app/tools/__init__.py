"""What the model may call. Called directly, a tool works in the current folder and returns a refusal."""

from .files import (
    delete_file,
    move_file,
    read_file,
    rename_symbol,
    replace_in_file,
    replace_symbol,
    write_file,
)
from .search import find_files, grep, list_files, search_code
from .shell import run_terminal_command
from .web import web_search

__all__ = [
    "delete_file",
    "find_files",
    "grep",
    "list_files",
    "move_file",
    "read_file",
    "rename_symbol",
    "replace_in_file",
    "replace_symbol",
    "run_terminal_command",
    "search_code",
    "web_search",
    "write_file",
]
