"""Building the index of a workspace, and searching it."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING

from ..core.errors import SetupError
from ..core.paths import holds_home, workspace_root
from ..core.scope import Scope, current_scope, entered
from ..core.settings import Settings
from ..project.ignore import walk
from ..project.index import background, vectors
from ..project.index.embedder import Embedder
from ..project.index.fusion import Hit
from ..project.index.location import existing_folder
from ..project.index.refresh import Progress, no_progress, refresh
from ..project.index.search import search, vector_work
from ..project.index.store import DATABASE, FORMAT, Store, open_store, rebuilding

if TYPE_CHECKING:
    from langchain_core.documents import Document

MANY_FILES = 20_000


@dataclass(frozen=True)
class IndexStatus:
    folder: Path
    files: int
    chunks: int
    embedded: int
    """Chunks that have a vector."""


@dataclass(frozen=True)
class IndexResult(IndexStatus):
    updated: int
    """Files that were new, or whose content had changed."""
    removed: int
    skipped: dict[str, str]
    """The reason for each file that is left out, and for each `path:start-end` that has no vector."""
    embedding_problem: str | None
    """Why embedding could not start or finish. Search then works by words."""


def index_codebase(path: str | Path = ".", *, progress: Progress = no_progress) -> IndexResult:
    """Index what changed, and embed every chunk that has no vector yet."""
    with in_workspace(path) as scope:
        background.stop(scope.root)
        return rebuilding(lambda: _index(scope.root, scope.settings, progress))


def search_codebase(query: str, k: int = 5, *, workspace: str | Path = ".") -> list["Document"]:
    """The best `k` chunks. Their metadata has source, symbol, start_line, end_line and score."""
    from langchain_core.documents import Document

    return [
        Document(
            hit.text,
            metadata={
                "source": hit.path,
                "symbol": hit.symbol,
                "start_line": hit.start_line,
                "end_line": hit.end_line,
                "score": hit.score,
            },
        )
        for hit in search_hits(query, k, workspace=workspace)
    ]


def search_hits(query: str, k: int, *, workspace: str | Path) -> list[Hit]:
    require_count(k)
    with in_workspace(workspace) as scope:
        return search(scope.root, scope.settings, query, k).hits


def index_status(root: Path) -> IndexStatus | None:
    """None if there is no usable index. It creates nothing, and takes no lock."""
    folder = existing_folder(root)
    if folder is None:
        return None
    try:
        with closing(sqlite3.connect(f"{(folder / DATABASE).as_uri()}?mode=ro", uri=True)) as db:
            is_current = db.execute("PRAGMA user_version").fetchone()[0] == FORMAT
            return _status(Store(root, folder, db)) if is_current else None
    except (sqlite3.DatabaseError, UnicodeDecodeError):
        return None


@contextmanager
def in_workspace(folder: str | Path) -> Iterator[Scope]:
    """Use that folder's settings, and keep the caller's events and cancel token."""
    root, scope = workspace_root(folder), current_scope()
    with entered(scope if scope.root == root else replace(scope, root=root)) as inner:
        yield inner


def require_count(k: int) -> None:
    if k < 1:
        raise SetupError(f"k is {k}, and must be at least 1.")


def _index(root: Path, settings: Settings, progress: Progress) -> IndexResult:
    with open_store(root) as store:
        refreshed = refresh(store, progress)
        store.db.execute("DELETE FROM vectors WHERE refused IS NOT NULL")
    problem = vector_work(lambda: vectors.fill(root, Embedder.connect(settings), progress=progress))
    with open_store(root) as store:
        return IndexResult(
            **vars(_status(store)),
            updated=refreshed.updated,
            removed=refreshed.removed,
            skipped=_skipped(store) | dict.fromkeys(refreshed.badly_named, "its name is not valid Unicode"),
            embedding_problem=problem,
        )


def _status(store: Store) -> IndexStatus:
    files = store.count("files WHERE skipped IS NULL")
    return IndexStatus(store.folder, files, store.count("chunks"), store.count(vectors.EMBEDDED))


def _skipped(store: Store) -> dict[str, str]:
    select = """
        SELECT path, skipped FROM files WHERE skipped IS NOT NULL
        UNION ALL
        SELECT path || ':' || start_line || '-' || end_line, 'no vector: ' || refused
        FROM vectors JOIN chunks USING (digest) JOIN files ON files.id = file WHERE refused IS NOT NULL
    """
    return dict(store.db.execute(select))


def scale_warning(root: Path) -> str | None:
    """Why to ask before indexing this folder for the first time."""
    status = index_status(root)
    if status and status.files:
        return None
    if holds_home(root):
        return f"{root} is or holds your home folder, so indexing it would read your personal files."
    if next(islice(walk(root), MANY_FILES, None), None):
        return f"{root} has over {MANY_FILES:,} files, so indexing it may take minutes."
    return None
