"""What the model may call. Called directly, a tool works in the current folder and returns a refusal."""

from importlib import import_module
from typing import Any

_MODULES = {
    "files": "read_file write_file replace_in_file replace_symbol rename_symbol delete_file move_file",
    "search": "list_files find_files grep search_code",
    "shell": "run_terminal_command",
    "web": "web_search",
}
_HOMES = {name: module for module, names in _MODULES.items() for name in names.split()}

__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    """A tool is imported on first use, so that listing MCP servers does not load LangChain."""
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f".{_HOMES[name]}", __name__), name)


def __dir__() -> list[str]:
    return [*globals(), *_HOMES]
