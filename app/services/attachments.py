"""Shows the model the images that the user names, and those that a tool returns."""

import os
import re
from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path
from urllib.request import url2pathname

from ..core.errors import StorageError, ToolError
from ..core.images import SUFFIXES, pasted_folder, read_image, scaled
from ..core.llm import current_model
from ..core.models.image_marks import LEAST_TOKENS, MOST_TOKENS, PIXELS_PER_TOKEN, stored
from ..core.scope import current_scope, notify
from ..core.tokens import listed
from ..project.ignore import is_secret, walk
from ..project.workspace.paths import confine
from .mentions import own_words

MAX_IMAGES = 8
"""In one message."""
_END = re.compile(rf"\.(?:{'|'.join(SUFFIXES)})(?![\w/-]|\.\w)", re.IGNORECASE | re.ASCII)
_START = re.compile(
    r"(?<![\w@./\\~:-])(?:[@\uff20][\"']?|(?=file://|/|~/|\.\.?[/\\]|[A-Za-z]:[/\\]))", re.ASCII
)
"""Where a pin or a path begins. A bare name, as in "rename logo.png", asks for no image."""
_OTHER_NAME = re.compile(r"\.[A-Za-z]+[^\w./-]", re.ASCII)
"""The end of a file's name, where no space need follow it, as in Chinese."""
_LONGEST_PATH = 1000
_MOST_STARTS = 4
"""Tried for one name. More would make a pasted listing slow."""


def attached(root: Path, text: str, *, typed: str) -> str:
    """What the model is shown of the images that `text` names. The user is told what became of each.

    Only the words that the user has `typed` reach outside the workspace: a command's text is a repository's.
    """
    own = set(_named(root, own_words(typed)))
    names = list(dict.fromkeys(_named(root, own_words(text))))
    if len(names) > MAX_IMAGES:
        notify(f"Only the first {MAX_IMAGES} of {len(names)} images are attached.")
    names, lines = names[:MAX_IMAGES], []
    for name in names:
        label = Path(name).name
        try:
            mark = _mark(read_image(_allowed(root, name, is_typed=name in own)), len(names))
        except (ToolError, StorageError) as error:
            lines.append(_not_shown(label, error))
        else:
            notify(f"Attached the image {label}.")
            lines.append(f"Attached image {label}: {mark}")
    return "\n".join(lines)


def image_result(label: str, data: bytes) -> str:
    """For a tool's result: the image's mark, or why the model is not shown it."""
    if not current_scope().run_id:
        return f"({label} left out: only text can be read)"
    try:
        return f"{label}: {_mark(data)}"
    except (ToolError, StorageError) as error:
        return _not_shown(label, error)


def _not_shown(label: str, error: Exception) -> str:
    notify(text := f"The image {label} is left out: {str(error).rstrip('.')}.")
    return text


def _mark(data: bytes, together: int = 1) -> str:
    """An image gets an eighth of the window, and those of one message a quarter between them."""
    model = current_model()
    if not model.sees_images:
        raise ToolError(f"{model.name} cannot see images")
    tokens = min(max(model.window // 4 // max(together, 2), LEAST_TOKENS), MOST_TOKENS)
    return stored(current_scope().root, scaled(data, tokens * PIXELS_PER_TOKEN))


def _allowed(root: Path, name: str, *, is_typed: bool) -> Path:
    """A link in the workspace cannot lead out of it, even if the user has named the link."""
    file = _file(root, name)
    is_outside = not file.is_relative_to(root) or file.parent == pasted_folder()
    if not (is_typed and is_outside):
        file = root / (path := confine(root, name))
        if is_secret(name) or is_secret(path):
            raise ToolError("it may hold secrets")
    return file


def _named(root: Path, text: str) -> Iterator[str]:
    """A path may hold spaces, quoted or not, so the disk decides where it begins."""
    done, files = 0, cache(lambda: list(walk(root)))
    for end in _END.finditer(text):
        before = re.split(r"[\n\0]", text[max(done, end.end() - _LONGEST_PATH) : end.end()])[-1]
        written = [(start[0], before[start.end() :]) for start in _START.finditer(before)][-_MOST_STARTS:]
        readings = (name for _, words in written for name in _readings(words))
        if name := next((name for name in readings if os.path.isfile(_file(root, name))), ""):  # noqa: PTH113
            done = end.end()
            yield name
        elif written:
            yield from _not_found(*written[-1], files)


def _not_found(pin: str, words: str, files: Callable[[], list[str]]) -> Iterator[str]:
    """A pin may give only the end of a path. `/static/logo.png` is a web page's path, and no missing file."""
    closing = pin[1:] or " "
    name = _readings(words)[-1]
    if closing in words.replace("\\ ", "") or _OTHER_NAME.search(words):
        return  # That path or pin has ended before the image's name.
    if pin:
        known = sorted(path for path in files() if path.endswith(f"/{name}"))
        if len(known) > 1:
            notify(f"@{name} is not attached: it could be {listed(known)}.", once=True)
        else:
            yield known[0] if known else name
    elif (top := re.match(r"~/|/[^/]+/", name)) and os.path.isdir(_file(Path(), top[0])):  # noqa: PTH112
        yield name


def _readings(words: str) -> list[str]:
    """Terminals paste a dropped file as it is, as a URL, or with a shell's escapes."""
    if words.startswith("file://"):
        return [url2pathname(re.sub(r"^file://[^/]*", "", words))]
    unquoted = words.replace(r"'\''", "'").replace("'\"'\"'", "'")
    return [words, re.sub(r"\\(.)", r"\1", unquoted)]


def _file(root: Path, name: str) -> Path:
    return Path(os.path.normpath(root / os.path.expanduser(name)))  # noqa: PTH111 - Path's own may raise
