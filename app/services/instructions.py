"""The `AGENTS.md` files of the user and of the project. They guide the model and grant nothing."""

import os
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path

from ..core.errors import ToolError
from ..core.paths import config_file
from ..core.scope import notify
from ..core.tokens import estimate_tokens, shorten
from ..project.git_layout import folders_from_top
from ..project.ignore import is_ignored, is_secret
from ..project.workspace import Workspace
from ..project.workspace.paths import folders_of
from ..prompts.transcript import contents, sections, split_last_turn
from ..schemas.transcript import Entry
from .prompt_files import read_prompt

_NAMES = ("agents.md", "claude.md")
"""A folder's instructions are in the first of these that it has, in any letter case."""
_USERS = "The user's own AGENTS.md"
_NESTED = "Instructions for the files in "


def project_instructions(workspace: Workspace, window: int) -> str:
    """The user's own file, and then each from the git root down to the workspace."""
    folders = folders_from_top(workspace.root)
    texts = {_USERS: _users_text()}
    for file in filter(None, map(_file_in, folders)):
        texts[os.path.relpath(file, workspace.root)] = _project_text(folders[0], file)
    texts = _fitted(texts, window // 4)
    if len(texts) < 2:
        return "".join(texts.values())
    return f"Where these differ, the later one holds.\n\n{sections(*texts.items())}"


def nested_instructions(
    workspace: Workspace, window: int, transcript: Sequence[Entry], paths: Iterable[str]
) -> str:
    """The instructions below the workspace for `paths` and for the files that the last turn shows.

    Instructions that the transcript holds already are left out.
    """
    root, (_, turn) = workspace.root, split_last_turn(transcript)
    paths = [*paths, *(path for each in turn for path in each.get("paths", ()))]
    given = "\n".join(text for text in contents(turn, "event") if _NESTED in text)
    texts = {}
    for folder in sorted({folder for path in paths for folder in folders_of(path)}):
        title = f"{_NESTED}{folder}/"
        if f"{title}:" not in given and (file := _file_in(root / folder)) and not is_ignored(root, folder):
            texts[title] = _project_text(root, file)
    room = max(window // 4 - estimate_tokens(given), window // 32)
    return sections(*untold(transcript, _fitted(texts, room)))


def untold(transcript: Sequence[Entry], texts: dict[str, str]) -> list[tuple[str, str]]:
    """The titles and texts that the model was never given, or has lost to shrinking."""
    told = "\n".join(contents(transcript, "event"))
    return [each for each in texts.items() if sections(each) not in told]


def _file_in(folder: Path) -> Path | None:
    with suppress(OSError):
        files = sorted(each for each in folder.iterdir() if each.name.lower() in _NAMES and each.is_file())
        return min(files, key=lambda file: _NAMES.index(file.name.lower()), default=None)
    return None


def _users_text() -> str:
    file = _file_in(config_file().parent)
    try:
        return read_prompt(file, within=None) if file else ""
    except ValueError as error:
        notify(f"{file} is not used: {error}.", once=True)
        return ""


def _project_text(top: Path, file: Path) -> str:
    """A link may not lead out of `top`."""
    project, path = Workspace(top), file.relative_to(top).as_posix()
    try:
        if is_secret(project.relative(path)):
            raise ToolError("It links to a file that may hold secrets.")
        return project.read_for_model(path)
    except ToolError as error:
        notify(f"{path} is not used. {error}", once=True)
        return ""


def _fitted(texts: dict[str, str], room: int) -> dict[str, str]:
    """The texts that are not empty, by title. Short ones stay whole, and the long share what is left."""
    fitted = {title: text for title, text in texts.items() if text.strip()}
    for done, title in enumerate(sorted(fitted, key=lambda title: estimate_tokens(texts[title]))):
        fitted[title] = shorten(texts[title], room // (len(fitted) - done))
        room -= estimate_tokens(fitted[title])
        if fitted[title] != texts[title]:
            notify(f"{title}: too long for this model's window, so the middle is left out.", once=True)
    return fitted
