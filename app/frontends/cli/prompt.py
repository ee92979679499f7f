"""Typing a task or an answer: line editing, history, paste and completion."""

import asyncio
import os
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from pathlib import Path

from prompt_toolkit import PromptSession
from prompt_toolkit.completion import CompleteEvent
from prompt_toolkit.filters import Condition
from prompt_toolkit.history import History
from prompt_toolkit.input.typeahead import clear_typeahead
from prompt_toolkit.key_binding import KeyBindings, KeyPressEvent
from prompt_toolkit.output import Output, create_output
from prompt_toolkit.output.vt100 import Vt100_Output
from prompt_toolkit.utils import is_dumb_terminal

from ...core.errors import StorageError
from ...core.paths import workspace_state_dir
from ...core.secrets import hide_typed
from ...core.storage import append_record, read_records
from ...project.known_secrets import learn_secrets
from .screen import drop_typed_ahead, is_interactive, read_line
from .suggestions import Suggestions

HISTORY_FORMAT = 1
_RECALLED = 1000
_MENU_ROWS = 6


def task_reader(root: Path, commands: Mapping[str, str] | None = None) -> Callable[[], str | None]:
    """Each call reads one task: "" after Ctrl-C, None at the end of input.

    `commands` are completed after a slash, each beside its description.
    """
    return TaskPrompt(root, commands or {}).read if is_interactive() else lambda: read_line("> ")


def read_reply(prompt: str) -> str | None:
    """As `read_line`, but a reply can be edited, and a paste of several lines is one reply."""
    if not is_interactive():
        return read_line(prompt)
    session: PromptSession[str] = PromptSession(prompt, key_bindings=_keys(()), output=_output())
    drop_typed_ahead()
    clear_typeahead(session.input)
    try:
        return session.prompt()
    except EOFError:
        return None


class TaskPrompt:
    def __init__(self, root: Path, commands: Mapping[str, str]) -> None:
        self._suggestions = Suggestions(root, commands)
        self._session: PromptSession[str] = PromptSession(
            [("" if os.environ.get("NO_COLOR") else "bold", "> ")],
            multiline=True,
            prompt_continuation="  ",
            history=_TypedBefore(root),
            completer=self._suggestions,
            complete_in_thread=True,
            # While this holds, rows are kept free for the menu, which would scroll the last answer away.
            complete_while_typing=Condition(lambda: self._suggestions.apply(self._session.default_buffer)),
            reserve_space_for_menu=_MENU_ROWS,
            key_bindings=_keys(commands),
            enable_open_in_editor=True,
            enable_suspend=True,
            output=_output(),
        )

    def read(self, is_amiss: Callable[[], object] | None = None, begun: str = "") -> str | None:
        """`is_amiss` runs while the prompt waits. If it finds something, a still empty prompt gives way."""
        app = self._session.app

        async def watch(check: Callable[[], object]) -> None:
            if await asyncio.to_thread(check) and not app.current_buffer.text and not app.is_done:
                app.exit(result="")

        def begin() -> None:
            if is_amiss:
                app.create_background_task(watch(is_amiss))

        self._suggestions.forget()
        print()
        try:
            return self._session.prompt(pre_run=begin, default=begun)
        except KeyboardInterrupt:
            return ""
        except EOFError:
            return None


def _output() -> Output | None:
    if is_dumb_terminal():
        return None  # Left to choose, the library then moves no cursor.
    output = create_output()
    if isinstance(output, Vt100_Output):
        # Nothing here needs the cursor's position, and a terminal that does not report it is waited for.
        output.enable_cpr = False
    return output


def _keys(commands: Iterable[str]) -> KeyBindings:
    keys = KeyBindings()

    @keys.add("enter")
    def send(event: KeyPressEvent) -> None:
        buffer = event.current_buffer
        chosen = buffer.complete_state and buffer.complete_state.current_completion
        # Where a terminal does not mark a paste, its lines can be told by arriving together.
        is_pasted = any(press.data.strip() for press in event.key_processor.input_queue)
        if chosen and chosen.text.startswith("@"):
            buffer.complete_state = None
            buffer.insert_text(" ")
        elif is_pasted and buffer.text.removeprefix("/") not in commands:
            buffer.insert_text("\n")
        elif buffer.document.char_before_cursor == "\\" and buffer.text:
            buffer.delete_before_cursor()
            buffer.insert_text("\n")
        else:
            buffer.validate_and_handle()

    @keys.add("tab")
    def complete(event: KeyPressEvent) -> None:
        # The library drops a Tab that comes while it is still filling the menu.
        buffer = event.current_buffer
        state = buffer.complete_state
        asked = CompleteEvent(completion_requested=True)
        found = state.completions if state else list(buffer.completer.get_completions(buffer.document, asked))
        if len(found) == 1:
            buffer.apply_completion(found[0])
            buffer.insert_text(" ")
        elif state:
            buffer.complete_next()
        else:
            buffer.start_completion()

    @keys.add("escape", "enter")
    def new_line(event: KeyPressEvent) -> None:
        event.current_buffer.insert_text("\n")

    return keys


class _TypedBefore(History):
    """Kept for each workspace, readable by its owner alone. A full disk does not stop anyone typing."""

    def __init__(self, root: Path) -> None:
        super().__init__()
        self._root = root
        self._file = workspace_state_dir(root) / "typed.jsonl"

    def load_history_strings(self) -> Iterable[str]:
        with suppress(StorageError):
            records = [each for each in read_records(self._file) if each.get("format") == HISTORY_FORMAT]
            yield from (str(each.get("text", "")) for each in reversed(records[-_RECALLED:]))

    def store_string(self, string: str) -> None:
        if not string.startswith(" "):
            learn_secrets(self._root)
            with suppress(StorageError):
                append_record(self._file, {"format": HISTORY_FORMAT, "text": hide_typed(string)}, sync=False)
