"""What the secrets filter costs on real packages: the source lines that it changes, and indexing time.

python -m benchmarks.secrets_filter [--show]
"""

import argparse
import os
import shutil
import tempfile
import time
from pathlib import Path

from app.core.secrets import hide
from app.project.ignore import walk
from app.project.index.refresh import refresh
from app.project.index.store import open_store
from app.project.syntax import language_of
from app.project.workspace import Workspace
from benchmarks.retrieval import fetch

RELEASES = [
    *("requests==2.32.3", "httpx==0.28.1", "flask==3.1.0", "click==8.1.8", "rich==13.9.4"),
    *("paramiko==3.5.0", "pyjwt==2.10.1", "redis==5.2.1", "sqlalchemy==2.0.36", "django==5.1.4"),
]
"""Several deal in passwords, keys and tokens, where a filter is most likely to be wrong."""


def changed_lines(root: Path) -> tuple[list[str], int]:
    """The source lines that the filter changes, and how many source lines there are."""
    changed, total = [], 0
    for path in filter(language_of, walk(root)):
        text = Workspace(root).read_text(path)
        pairs = zip(text.split("\n"), hide(text, path).split("\n"), strict=True)
        changed += [f"{path}: {old.strip()[:120]}" for old, new in pairs if old != new]
        total += text.count("\n")
    return changed, total


def indexing_seconds(root: Path) -> tuple[float, float]:
    """CPU time of a first build of the lexical index, and of filtering the same files alone."""
    started = time.process_time()
    with open_store(root) as store:
        refresh(store)
        paths = [path for (path,) in store.db.execute("SELECT path FROM files WHERE skipped IS NULL")]
    whole = time.process_time() - started
    texts = {path: Workspace(root).read_text(path) for path in paths}
    started = time.process_time()
    for path, text in texts.items():
        hide(text, path)
    return whole, time.process_time() - started


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--show", action="store_true", help="print each changed line")
    parser.add_argument("--cache", type=Path, default=Path(tempfile.gettempdir()) / "mini-cursor-releases")
    options = parser.parse_args()
    rows = []
    print("| Release | Source lines | Changed | Added to indexing |\n|---|---|---|---|")
    for release in RELEASES:
        with tempfile.TemporaryDirectory() as folder:
            os.environ["MINI_CURSOR_HOME"] = str(Path(folder, "home"))
            root = Path(shutil.copytree(fetch(release, options.cache), Path(folder, "code"))).resolve()
            changed, total = changed_lines(root)
            rows.append((total, len(changed), *indexing_seconds(root)))
        report(release, *rows[-1])
        if options.show:
            print("\n".join(changed))
    report("All", *map(sum, zip(*rows, strict=True)))


def report(name: str, total: int, changed: int, whole: float, filtering: float) -> None:
    print(
        f"| {name} | {total:,} | {changed} ({changed / total:.3%}) | {filtering / (whole - filtering):.1%} |"
    )


if __name__ == "__main__":
    main()
