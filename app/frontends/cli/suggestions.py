"""Completion of `/commands` and `@paths`."""

import re
from collections.abc import Iterator, Mapping
from itertools import islice
from pathlib import Path

from prompt_toolkit.buffer import Buffer
from prompt_toolkit.completion import CompleteEvent, Completer, Completion
from prompt_toolkit.document import Document

_COMMAND = re.compile(r"/[\w -]*")
_MENTION = re.compile(r"(?<![\w@.])@([^\s@]*)\Z")
_NEEDS_QUOTES = re.compile(r"[\s`@:,;?!]")
_MOST_FILES = 20_000
_MOST_OFFERED = 100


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
            for path in self._paths(mention[1].lower()):
                text = f'@"{path}"' if _NEEDS_QUOTES.search(path) else f"@{path}"
                yield Completion(text, -len(mention[0]), display=path)
        else:
            for name, description in list(self._commands.items()):
                if name.startswith(typed.removeprefix("/")):
                    yield Completion(f"/{name}", -len(typed), display_meta=description)

    def _paths(self, part: str) -> list[str]:
        """Those whose path or name begins with `part` come first."""
        from ...project.ignore import walk

        files = self._files or [path for path in islice(walk(self._root), _MOST_FILES) if path.isprintable()]
        self._files = files
        found = [path for path in files if part in path.lower()]
        found.sort(key=lambda path: (not path.lower().startswith(part), f"/{part}" not in path.lower()))
        return found[:_MOST_OFFERED]
