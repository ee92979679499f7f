"""Turns what the model asks for into changes. Nothing here writes; every refusal is a ToolError."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial

from ...core.errors import NothingToChange, ToolError
from ..ignore import is_secret
from . import disk, doubts, guards, matching, symbols
from .change import Change, compare, shown_diff
from .disk import Content
from .makefiles import with_recipe_tabs
from .paths import confine
from .placeholders import require_secrets_kept, revealed
from .readings import Reading, clean, versions_of
from .rename import plan_renaming
from .several_edits import combined
from .text import Document, Splice, decode, spliced
from .workspace import Workspace

MAX_UNREAD_LINES = 50
"""In a run, a longer file cannot be overwritten unless the model has read it."""


def replace_texts(
    workspace: Workspace, path: str, pairs: Sequence[tuple[str, str]], replace_all: bool = False
) -> list[Change]:
    """`pairs` are old and new text. All of them are replaced, or none."""
    content, document = _open(workspace, path)
    reveal = partial(revealed, workspace, document.path, document.text)
    pairs = [(reveal(clean(old)), reveal(clean(new))) for old, new in pairs]
    if document.text and not all(old for old, _ in pairs):
        raise ToolError("old_text is empty. Quote the text to replace, or the line to add to.")
    find = partial(matching.replacements_of_all if replace_all else matching.replacements, document.path)
    readings = find(document.text, *pairs[0]) if len(pairs) == 1 else [combined(find, document.text, pairs)]
    return [_edit(workspace, content, document, readings)]


def replace_symbol(workspace: Workspace, path: str, name: str, new_code: str) -> list[Change]:
    content, document = _open(workspace, path)
    _require_fresh(workspace, document.path, content)
    code = revealed(workspace, document.path, document.text, clean(new_code))
    if not new_code:
        return [_edit(workspace, content, document, [symbols.deletion(document.path, document.text, name)])]
    return [
        _rewrite(workspace, content, document, symbols.replacements(document.path, document.text, name, code))
    ]


def rename_symbol(workspace: Workspace, path: str, name: str, new_name: str) -> list[Change]:
    path, new_name = workspace.relative(path), new_name.strip()
    renaming = plan_renaming(workspace, path, name, new_name)
    changes = []
    for source, splices in renaming.splices:
        _require_writable(workspace, source.path)
        change = _edit(workspace, source.content, source.document, [Reading(splices)])
        if source.path == path and f"/{path}".endswith(f"/{renaming.name}.java"):
            # Java wants a public class in a file of its own name.
            new_path = path.removesuffix(f"{renaming.name}.java") + f"{new_name}.java"
            _require_room(workspace, new_path)
            changes += [
                _whole_file(workspace, path, change.old, None),
                _whole_file(workspace, new_path, None, change.new),
            ]
        else:
            changes.append(change)
    return [*changes[:-1], replace(changes[-1], note=renaming.note(), renames={renaming.name: new_name})]


def write(workspace: Workspace, path: str, content: str, append: bool = False) -> list[Change]:
    if path.endswith(("/", "\\")):
        raise ToolError(f"{path} names a folder. Give a file's path; its folders are made for it.")
    if not workspace.exists(path):
        return [_create(workspace, workspace.relative(path), content)]
    found, document = _open(workspace, path)
    if append:
        return [_append(workspace, found, document, content)]
    _require_fresh(workspace, document.path, found)
    _require_read(workspace, document)
    old = document.text
    readings = (
        Reading([Splice(0, len(old), new + "\n" * (old[-1:] == "\n" and new[-1:] not in "\n"))], note)
        for new, note in versions_of(document.path, revealed(workspace, document.path, old, clean(content)))
    )
    return [replace(_rewrite(workspace, found, document, readings), whole=True)]


def _append(workspace: Workspace, found: Content, document: Document, content: str) -> Change:
    old = document.text
    gap = "\n" * (old[-1:] not in "\n" and not content.startswith("\n"))
    versions = versions_of(document.path, revealed(workspace, document.path, old, clean(content)))
    readings = (Reading([Splice(len(old), len(old), gap + new)], note) for new, note in versions)
    return _edit(workspace, found, document, readings)


def reformat(workspace: Workspace, path: str, text: str) -> list[Change]:
    """`text` is a formatter's, and so needs none of the repairs that a model's does."""
    content, document = _open(workspace, path)
    return [_edit(workspace, content, document, [Reading([Splice(0, len(document.text), text)])])]


def delete(workspace: Workspace, path: str) -> list[Change]:
    path = confine(workspace.root, path, follow=False)
    content = _changeable(workspace, path)
    _require_fresh(workspace, path, content)
    return [_whole_file(workspace, path, content, None)]


def move(workspace: Workspace, path: str, new_path: str) -> list[Change]:
    path = confine(workspace.root, path, follow=False)
    content = _changeable(workspace, path)
    if new_path.endswith(("/", "\\")) or (
        workspace.exists(new_path) and (workspace.root / new_path).is_dir()
    ):
        new_path = f"{new_path}/{path.rpartition('/')[2]}"
    new_path = confine(workspace.root, new_path, follow=False)
    if is_secret(path) and not is_secret(new_path):
        raise ToolError(
            f"{path} may hold secrets, which would be shown and indexed under the name {new_path}."
        )
    _require_room(workspace, new_path)
    return [_whole_file(workspace, path, content, None), _whole_file(workspace, new_path, None, content)]


def _open(workspace: Workspace, path: str) -> tuple[Content, Document]:
    path = workspace.relative(path)
    content = _changeable(workspace, path)
    if content.is_link:
        raise ToolError(f"{path} is a link that leads nowhere.")
    return content, decode(workspace.root, path, content.data)


def _changeable(workspace: Workspace, path: str) -> Content:
    content = workspace.content(path)
    if not content.is_link:
        _require_writable(workspace, path)
    return content


def _require_writable(workspace: Workspace, path: str) -> None:
    if disk.is_read_only(workspace.root / path):
        raise ToolError(f"{path} is read-only. Only the user can make it writable.")


def _require_fresh(workspace: Workspace, path: str, content: Content) -> None:
    seen = workspace.seen(path)
    if seen and seen.digest != content.version.digest:
        raise ToolError(f"{path} has changed since it was read. Read it again first.")


def _require_read(workspace: Workspace, document: Document) -> None:
    seen, lines = workspace.seen(document.path), document.text.count("\n") + (document.text[-1:] not in "\n")
    if (0 < seen.unread <= lines) if seen else (workspace.run_id and lines > MAX_UNREAD_LINES):
        raise ToolError(
            f"{document.path} has not been read in full, so overwriting it would lose the rest. "
            "Use replace_in_file or replace_symbol, or read all of it first."
        )


def _require_room(workspace: Workspace, path: str) -> None:
    if disk.read(workspace.root, path):
        raise ToolError(f"{path} exists already.")
    if disk.is_obstructed(workspace.root, path, set()):
        raise ToolError(f"{path} cannot be created: one of its folders is a file.")


def _first_valid(
    workspace: Workspace, path: str, before: str | None, readings: Iterable[Reading]
) -> tuple[Reading, str]:
    """The first reading that leaves the file parsing. If none does, the first one's error is raised."""
    refused = []
    for given in readings:
        reading = with_recipe_tabs(path, before or "", given)
        for splice in reading.splices:
            guards.require_text(path, splice.new)
        after = spliced(before or "", reading.splices)
        try:
            guards.require_syntax(path, before, after)
            guards.require_no_fence(path, before or "", after)
        except ToolError as error:
            refused.append((reading, after, error))
        else:
            return reading, after
    reading, after, first_error = refused[0]
    if not doubts.may_be_valid(path, before or "", after):
        raise first_error
    if not doubts.is_insisted_on(workspace.root, path, after):
        raise ToolError(f"{first_error}\n{doubts.ADVICE}")
    return reading._replace(note=f"{reading.note} {doubts.NOTE}".strip()), after


def _edit(workspace: Workspace, content: Content, document: Document, readings: Iterable[Reading]) -> Change:
    path, before = document.path, document.text
    reading, after = _first_valid(workspace, path, before, readings)
    if after == before:
        raise NothingToChange(f"That would change nothing: {path} reads that way already.")
    for start, end, new in reading.splices:
        guards.require_complete(path, before[start:end], new)
    guards.require_same_notebook(path, before, after)
    data = document.encode(reading.splices)
    disk.require_size(path, len(data))
    diff = shown_diff(path, before, after)
    note = f"{reading.note} {document.encoding_note}".strip()
    return Change(path, before, after, diff, content, Content(data, content.mode), note)


def _rewrite(
    workspace: Workspace, content: Content, document: Document, readings: Iterable[Reading]
) -> Change:
    change = _edit(workspace, content, document, readings)
    require_secrets_kept(document.path, document.text, change.after or "")
    return change


def _create(workspace: Workspace, path: str, text: str) -> Change:
    _require_room(workspace, path)
    text = revealed(workspace, path, "", text)
    mark = "\ufeff" * text.startswith("\ufeff")
    readings = (
        Reading([Splice(0, 0, new)], note) for new, note in versions_of(path, text.removeprefix(mark))
    )
    reading, after = _first_valid(workspace, path, None, readings)
    change = _whole_file(workspace, path, None, Content(f"{mark}{after}".encode()))
    return replace(change, note=reading.note, whole=True)


def _whole_file(workspace: Workspace, path: str, old: Content | None, new: Content | None) -> Change:
    shown = compare(workspace.root, path, old.data if old else None, new.data if new else None)
    return Change(path, shown.before, shown.after, shown.diff, old, new)
