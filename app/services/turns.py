"""What the transcript gains between two turns: the project's own texts, receipts, undos and redos."""

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path

from ..core.errors import StorageError, ToolError
from ..core.output import essentials
from ..core.paths import holds_home
from ..core.tokens import listed, shorten
from ..project.ignore import walk
from ..project.workspace import Workspace, is_applied, undone_files
from ..prompts.transcript import PROJECT, contents, entry, split_last_turn
from ..schemas.events import Done
from ..schemas.transcript import Entry
from .instructions import project_instructions
from .prompt_files import skill_list

_REQUEST_TOKENS = 60
_MAP_NAMES = 40
_MAP_FILES = 5000
"""Counting more would make a huge project slow to start."""


def opened_turn(
    workspace: Workspace, window: int, transcript: Sequence[Entry], request: str, *, uses_tools: bool
) -> list[Entry]:
    """The conversation, the request, and what the user has given with it."""
    earlier, (_, *given) = split_last_turn(transcript)
    room = window // 4 // max(len(contents(given, "output")), 1)
    given = [
        entry("output", essentials(each["content"], room)) if each["kind"] == "output" else each
        for each in given
    ]
    return [
        *_before_turn(workspace, window, earlier, uses_tools=uses_tools),
        entry("request", request),
        *given,
    ]


def _before_turn(
    workspace: Workspace, window: int, earlier: Sequence[Entry], *, uses_tools: bool
) -> list[Entry]:
    """All that the model reads before a new request."""
    root = workspace.root
    turns = [each for each in earlier if each["kind"] not in PROJECT]
    turns += _undos_and_redos(root, turns)
    # The first map stays, since a new one would have the server read the whole conversation again.
    files = next(iter(contents(earlier, "map")), "") or (_project_map(root) if uses_tools else "")
    head = [entry("agents_md", project_instructions(workspace, window)), entry("map", files)]
    if uses_tools:
        head.append(entry("skills", shorten(skill_list(root), window // 8)))
    return [*(each for each in head if each["content"]), *turns]


def forget_cut_files(workspace: Workspace, transcript: Sequence[Entry], kept: Sequence[Entry]) -> None:
    """A file whose latest showing was cut must be read again before it is overwritten."""
    latest = {path: each for each in transcript for path in each.get("paths", ())}
    for path in (path for path, each in latest.items() if each not in kept):
        with suppress(ToolError):
            workspace.mark_unread(path)


def receipt_entry(workspace: Workspace, done: Done) -> Entry:
    run_id, receipt = workspace.run_id, entry("receipt", done.as_text())
    with suppress(StorageError):
        if run_id and (applied := is_applied(workspace.root, run_id)) is not None:
            return receipt | {"run_id": run_id, "is_applied": applied}
    return receipt


def runs_in(turns: Sequence[Entry]) -> dict[str, tuple[str, bool]]:
    """For each run that changed files: its request in brief, and whether the model takes it as applied."""
    request, runs = "", dict[str, tuple[str, bool]]()
    for each in turns:
        if each["kind"] == "request":
            request = shorten(each["content"], _REQUEST_TOKENS)
        if run := each.get("run_id"):
            asked = runs[run][0] if run in runs else each.get("request", request)
            runs[run] = asked, each["is_applied"]
    return runs


def _undos_and_redos(root: Path, turns: Sequence[Entry]) -> list[Entry]:
    """Read from the journal, since an undo may come from any front end or process."""
    events = []
    with suppress(StorageError):
        for run, (request, was_applied) in runs_in(turns).items():
            applied = is_applied(root, run)
            if applied is not None and applied != was_applied:
                act = "applied again" if applied else "undid"
                text = f"The user {act} the changes for this request: {request}"
                events.append(Entry(kind="event", content=text, run_id=run, is_applied=applied))
            about = f"The user has taken these files out of the changes for: {request}\n"
            last = [text for text in contents(turns, "event") if text.startswith(about)][-1:]
            files = ", ".join(undone_files(root, run))
            if (files or last) and last != [now := about + (files or "none any more")]:
                events.append(entry("event", now))
    return events


def _project_map(root: Path) -> str:
    """Every file of a small project. Of a larger one, the top files and the folders."""
    if holds_home(root):
        return ""
    paths = list(islice(walk(root), _MAP_FILES))
    if len(paths) <= _MAP_NAMES:
        return ", ".join(paths)
    folders = Counter("/".join(path.split("/")[:-1][:2]) for path in paths if "/" in path)
    names = [f"{folder}/ ({count})" for folder, count in folders.most_common()]
    top = [path for path in paths if "/" not in path]
    return "\n".join(filter(None, [listed(names, _MAP_NAMES // 2), listed(top, _MAP_NAMES // 2)]))
