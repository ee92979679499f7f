"""The tool that searches the web."""

from .search_providers import Page, search_web
from .tool import ToolContext, tool


@tool("reaches_out")
def web_search(context: ToolContext, query: str, num_results: int = 3) -> str:
    """Search the web."""
    pages = search_web(context.settings, query, num_results)
    return "\n\n".join(map(_describe, pages)) or "Nothing found. Try other words."


def _describe(page: Page) -> str:
    heading = f"{page.title} ({page.date})".strip() if page.date else page.title
    return "\n".join(filter(None, [heading, page.url, page.text]))
