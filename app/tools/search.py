"""The tools that look for files and code. They see only what the ignore filter lets through."""

from ..core.errors import ToolError
from ..project.index import browse
from ..project.index.context import part_note
from ..project.index.fusion import Hit
from ..project.index.grep import around
from ..project.index.words import best_window
from ..services.codebase_indexer import search_hits
from .define import agent_tool, tool_workspace

HITS = 5
HIT_LINES = 12


@agent_tool
def list_files(path: str = ".") -> str:
    """List a folder."""
    return browse.list_folder(tool_workspace().root, path)


@agent_tool
def find_files(pattern: str) -> str:
    """Find files by glob or name."""
    return browse.find(tool_workspace().root, pattern)


@agent_tool
def grep(pattern: str, path: str = ".") -> str:
    """Find lines by text or regex."""
    return browse.grep(tool_workspace().root, pattern, path)


@agent_tool
def search_code(query: str) -> str:
    """Find code by description."""
    if not query.strip():
        raise ToolError("Give a query: a few words or names.")
    hits = search_hits(query, HITS, workspace=tool_workspace().root)
    return "\n\n".join(_describe(hit, query) for hit in hits) or "Nothing matches. Try other words, or grep."


def _describe(hit: Hit, query: str) -> str:
    lines = hit.text.split("\n")
    skipped = best_window(lines, query, HIT_LINES)
    shown, first = (
        [around(line, 0) for line in lines[skipped : skipped + HIT_LINES]],
        hit.start_line + skipped,
    )
    heading = f"{hit.path}:{first}-{first + len(shown) - 1} {hit.symbol}".rstrip()
    note = part_note(hit.start_line, hit.end_line) if len(shown) < len(lines) else ""
    return "\n".join([heading, *shown]) + note
