"""The tool that searches the web."""

from .define import agent_tool
from .search_providers import Page, search_web


@agent_tool
def web_search(query: str, num_results: int = 3) -> str:
    """Search the web."""
    return "\n\n".join(map(_describe, search_web(query, num_results))) or "Nothing found. Try other words."


def _describe(page: Page) -> str:
    heading = f"{page.title} ({page.date})".strip() if page.date else page.title
    return "\n".join(filter(None, [heading, page.url, page.text]))
