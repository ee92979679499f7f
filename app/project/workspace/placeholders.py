"""A model sees placeholders where a file holds secrets. An edit has the real bytes put back."""

import re
from collections.abc import Iterator
from contextlib import suppress

from ...core.errors import ToolError
from ...core.secrets import memory, placeholder, secrets_in
from ..ignore import is_test_path, walk
from .workspace import Workspace

_MARK = re.compile(r"(?i)hidden_secret_[0-9a-z]{0,8}")
"""A placeholder, or one that was copied wrongly."""


def revealed(workspace: Workspace, path: str, text: str, given: str) -> str:
    """`given`, with each placeholder replaced by a secret that the user typed, or that is in `text`."""
    # A password that the model made up comes back to it as a placeholder, and it may use that again.
    memory().allow_writing(secrets_in(given, path))
    for mark in dict.fromkeys(_MARK.findall(given)):
        if mark not in text:
            secret = memory().writable.get(mark) or next(
                (each for each in _secrets(workspace, path, text) if placeholder(each) == mark), None
            )
            if secret is None:
                raise ToolError(
                    f"{mark} stands for no secret in {path}. Only the user can copy one from elsewhere. "
                    "One that they typed is forgotten when Mini Cursor exits: ask them to type it again."
                )
            given = given.replace(mark, secret)
    return given


def require_secrets_kept(path: str, before: str, after: str) -> None:
    """For a rewrite, in which a model may drop or make up a value that it could not see."""
    if lost := next((secret for secret in secrets_in(before, path) if secret not in after), None):
        raise ToolError(
            f"That would lose the secret in {path} that is shown as {placeholder(lost)}. Keep that word. "
            "To remove the secret, quote it in replace_in_file."
        )


def _secrets(workspace: Workspace, path: str, text: str) -> Iterator[str]:
    yield from secrets_in(text, path)
    yield from secrets_in(text)  # As a command's output hides them.
    # A new test logs in as the old ones do.
    for other in filter(is_test_path, walk(workspace.root) if is_test_path(path) else ()):
        with suppress(ToolError):
            yield from secrets_in(workspace.read_text(other), other)
