"""Completion of `/commands` and `@paths`."""

import re
from collections.abc import Iterator, Mapping
from pathlib import Path

from prompt_toolkit.buffer import Buffer
from prompt_toolkit.completion import CompleteEvent, Completer, Completion
from prompt_toolkit.document import Document

from ..paths import matching, mention_of, project_files

_COMMAND = re.compile(r"/[\w -]*")
_MENTION = re.compile(r"(?<![\w@.])@([^\s@]*)\Z")


class Suggestions(Completer):
    def __init__(self, root: Path, commands: Mapping[str, str]) -> None:
        self._root, self._commands = root, commands
        self._files: list[str] | None = None

    def apply(self, buffer: Buffer) -> bool:
        """Whether the user is typing a command or a path."""
        typed = buffer.document.text_before_cursor
        return bool(_COMMAND.fullmatch(typed) or _MENTION.search(buffer.document.current_line_before_cursor))

    def forget(self) -> None:
        """A task may have made or removed files."""
        self._files = None

    def get_completions(self, document: Document, complete_event: CompleteEvent) -> Iterator[Completion]:
        typed = document.text_before_cursor
        if mention := _MENTION.search(document.current_line_before_cursor):
            self._files = self._files or project_files(self._root)
            for path in matching(self._files, mention[1]):
                yield Completion(mention_of(path), -len(mention[0]), display=path)
        else:
            for name, description in list(self._commands.items()):
                if name.startswith(typed.removeprefix("/")):
                    yield Completion(f"/{name}", -len(typed), display_meta=description)
