"""`mini-cursor index` and `mini-cursor search`."""

import json
import re
import time
from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from datetime import timedelta
from pathlib import Path
from typing import Any

from ...core.errors import SetupError
from ...core.scope import notify, showing_notices
from ...core.tokens import listed
from ...project.index.fusion import Hit
from ...project.index.refresh import Progress
from ...services.codebase_indexer import index_codebase, scale_warning, search_hits
from ...setup import ensure_server
from .screen import console, is_interactive, is_yes, plain, read_line

EXCERPT_LINES = 8
LOG_SECONDS = 10
"""Between lines of progress, where there is no terminal to draw a bar on."""
_NAMED_SKIPS = 3
_DECLINED = 3


def index(root: Path, flags: Mapping[str, Any], *, yes: bool = False) -> int:
    with _prepared(root, flags):
        if not yes and not _may_index(root):
            return _DECLINED
        with _progress() as progress:
            result = index_codebase(root, progress=progress)
    lines = [
        f"Indexed {result.files:,} files in {result.chunks:,} chunks: {result.updated:,} updated, "
        f"{result.removed:,} removed. {result.embedded:,} chunks have vectors.",
        *_skips(result.skipped),
    ]
    console().print(plain("\n".join(lines)))
    return 0


def search(root: Path, flags: Mapping[str, Any], query: str, k: int = 5, as_json: bool = False) -> int:
    if not query.strip():
        raise SetupError("The query is empty. Give a few words or names to search for.")
    with _prepared(root, flags):
        if not _may_index(root):
            return _DECLINED
        hits = search_hits(query, k, workspace=root)
    if as_json:
        fields = ("path", "start_line", "end_line", "score", "symbol")
        print(json.dumps([{name: getattr(hit, name) for name in fields} for hit in hits]))
    elif not hits:
        console().print("Nothing matches.")
    else:
        for hit in hits:
            _show(hit, query)
    return 0


@contextmanager
def _prepared(root: Path, flags: Mapping[str, Any]) -> Iterator[None]:
    with showing_notices(root, flags, _tell) as scope:
        settings = scope.settings
        try:
            ensure_server(settings)
        except SetupError as error:
            notify(str(error))
        yield


def _tell(notice: str) -> None:
    console(stderr=True).print(plain(notice), style="yellow")


def _may_index(root: Path) -> bool:
    warning = scale_warning(root)
    if warning is None:
        return True
    if not is_interactive():
        notify(f"{warning} Choose a project with -C FOLDER, or run `mini-cursor index --yes`.")
        return False
    notify(warning)
    return is_yes(read_line("Index it? [y/N] "))


@contextmanager
def _progress() -> Iterator[Progress]:
    from rich import progress as bars

    screen = console(stderr=True)
    columns = (bars.BarColumn(), bars.MofNCompleteColumn(), bars.TimeRemainingColumn(), "left")
    display = bars.Progress(
        "{task.description}", *columns, console=screen, disable=not screen.is_terminal, transient=True
    )
    stages: dict[str, bars.TaskID] = {}
    logged = time.monotonic()

    def report(stage: str, done: int, total: int) -> None:
        nonlocal logged
        if stage not in stages:
            stages[stage] = display.add_task(stage)
        display.update(stages[stage], completed=done, total=total)
        if not screen.is_terminal and time.monotonic() - logged >= LOG_SECONDS:
            logged, left = time.monotonic(), display.tasks[stages[stage]].time_remaining
            screen.print(
                f"{stage}: {done:,} of {total:,}" + (f", {timedelta(seconds=left)} left" if left else "")
            )

    try:
        with display:
            yield report
    except KeyboardInterrupt:
        notify("Stopped. `mini-cursor index` goes on from here.")
        raise


def _skips(skipped: dict[str, str]) -> Iterator[str]:
    by_reason = defaultdict(list)
    for path, reason in sorted(skipped.items()):
        by_reason[reason.rstrip(".")].append(path)
    for reason, paths in by_reason.items():
        yield f"Skipped ({reason}): {listed(paths, _NAMED_SKIPS)}"


def _show(hit: Hit, query: str) -> None:
    """The heading, and the lines of the hit that hold the most of the query's words."""
    from rich.syntax import Syntax
    from rich.text import Text

    from ...project.index.grep import around
    from ...project.index.words import best_window, query_terms

    words = re.compile(
        "|".join(map(re.escape, sorted(query_terms(query), key=len, reverse=True))) or "$^", re.I
    )
    lines = [plain(around(line, 0)) for line in hit.text.split("\n")]
    first = best_window(lines, query, EXCERPT_LINES)
    code = Syntax("", Syntax.guess_lexer(hit.path), theme="ansi_dark").highlight("\n".join(lines))
    code.highlight_regex(words, "bold underline")
    screen = console()
    heading = (plain(f"{hit.path}:{hit.start_line}-{hit.end_line}"), "bold cyan")
    screen.print(Text.assemble(heading, plain(f"  {hit.symbol}".rstrip()), (f"  {hit.score:.2f}", "dim")))
    for number, line in list(enumerate(code.split("\n"), hit.start_line))[first : first + EXCERPT_LINES]:
        screen.print(Text.assemble((f"{number:>6}  ", "dim"), line))
    if len(lines) > EXCERPT_LINES:
        screen.print(f"        ({len(lines) - EXCERPT_LINES} more lines in this range)", style="dim")
    screen.print()
