"""Text as the page shows it, and the project's files."""

from typing import Annotated

from fastapi import APIRouter, HTTPException, Query

from ...project.ignore import is_secret
from ...project.workspace import Workspace
from ..paths import matching, mention_of, project_files
from .bodies import Code, FilePage, FoundFile, Markdown, Rendered
from .highlighting import Line, highlighted_pieces
from .hub import Root
from .markup import to_html

router = APIRouter()
_LONGEST_LINE = 2000


@router.post("/render")
def render_markdown(root: Root, body: Markdown) -> Rendered:
    """Markdown with code highlighted, the project's files linked, and HTML left as text."""
    return Rendered(html=to_html(body.text, root))


@router.post("/highlight")
def highlight(body: Code) -> list[list[Line]]:
    """For each piece its lines, and for each line its tokens, as a Pygments class and the text."""
    return highlighted_pieces(body.path, body.pieces)


@router.get("/files")
def find_files(root: Root, search: Annotated[str, Query(max_length=500)] = "") -> list[FoundFile]:
    """Up to 100 whose path holds `search`, the best first."""
    return [FoundFile(path=path, mention=mention_of(path)) for path in matching(project_files(root), search)]


@router.get("/file")
def read_file(
    root: Root,
    path: str,
    start_line: Annotated[int, Query(ge=1)] = 1,
    limit: Annotated[int, Query(ge=1, le=2000)] = 600,
) -> FilePage:
    """Some lines of a file, as it is now."""
    workspace = Workspace(root)
    real = workspace.relative(path)
    if is_secret(path) or is_secret(real):
        raise HTTPException(403, f"{path} may hold secrets, so it is not shown here.")
    lines = workspace.read_text(real).removesuffix("\n").split("\n")
    page = lines[start_line - 1 : start_line - 1 + limit]
    cut = [line if len(line) <= _LONGEST_LINE else f"{line[:_LONGEST_LINE]}…" for line in page]
    return FilePage(path=real, lines=cut, total_lines=len(lines))
