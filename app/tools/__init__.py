"""What the model may call. Called directly, a tool works in the current folder and returns a refusal."""

from typing import Any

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


def __getattr__(name: str) -> Any:
    """A tool is imported on first use, so that listing MCP servers does not load LangChain."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from .outside import langchain_tool

    return langchain_tool(name)


def __dir__() -> list[str]:
    return [*globals(), *__all__]
