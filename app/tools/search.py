"""The tools that look for files and code. They see only what the ignore filter lets through."""

from ..core.errors import ToolError
from ..project.index import browse
from ..project.index.context import part_note
from ..project.index.fusion import Hit
from ..project.index.grep import around
from ..project.index.words import best_window
from ..services.codebase_indexer import scale_warning, search_hits
from ..services.permissions import Preview
from .tool import ToolContext, tool

HITS = 5
HIT_LINES = 12


@tool("reads")
def list_files(context: ToolContext, path: str = ".") -> str:
    """List a folder."""
    return browse.list_folder(context.workspace.root, path)


@tool("reads")
def find_files(context: ToolContext, pattern: str) -> str:
    """Find files by glob or name."""
    return browse.find(context.workspace.root, pattern)


@tool("reads")
def grep(context: ToolContext, pattern: str, path: str = ".") -> str:
    """Find lines by text or regex."""
    return browse.grep(context.workspace.root, pattern, path)


def _first_search(context: ToolContext, query: str) -> Preview:
    """The first search builds the index."""
    warning = scale_warning(context.workspace.root) or ""
    return Preview("reads", about=f"Search: {query}", warning=warning)


@tool("reads", preview=_first_search)
def search_code(context: ToolContext, query: str) -> str:
    """Find code by description."""
    if not query.strip():
        raise ToolError("Give a query: a few words or names.")
    hits = search_hits(query, HITS, workspace=context.workspace.root)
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
