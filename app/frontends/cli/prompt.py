"""Typing a task or an answer: line editing, history, paste and completion."""

import asyncio
import os
import textwrap
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from prompt_toolkit import PromptSession
from prompt_toolkit.application import get_app, run_in_terminal
from prompt_toolkit.completion import CompleteEvent
from prompt_toolkit.filters import Condition, has_completions, is_done, is_searching, to_filter
from prompt_toolkit.history import History
from prompt_toolkit.input.typeahead import clear_typeahead
from prompt_toolkit.key_binding import KeyBindings, KeyPressEvent
from prompt_toolkit.layout import ConditionalContainer, FormattedTextControl, HSplit, Window
from prompt_toolkit.output import Output, create_output
from prompt_toolkit.output.vt100 import Vt100_Output
from prompt_toolkit.utils import is_dumb_terminal

from ...core.errors import MiniCursorError, StorageError
from ...core.paths import workspace_state_dir
from ...core.secrets import hide_typed
from ...core.storage import append_record, read_records
from ...project.known_secrets import learn_secrets
from .badge import Badge
from .pasting import pasted_path
from .screen import ESCAPE_SECONDS, drop_typed_ahead, is_interactive, printable, read_line
from .suggestions import Suggestions
from .wrapping import CONTINUATION, WordWrap

HISTORY_FORMAT = 1
_RECALLED = 1000
_MENU_ROWS = 6
_ANSWER_COLUMNS = 15


def read_reply(prompt: str, badge: Badge | None = None) -> str | None:
    """As `read_line`, but a reply can be edited, and a paste of several lines is one reply.

    Esc raises KeyboardInterrupt, as Ctrl-C does.
    """
    if not is_interactive():
        return read_line(prompt)

    def lead() -> str:
        room = _columns() - 1
        return prompt if len(prompt) + _ANSWER_COLUMNS <= room else f"{textwrap.fill(prompt, room)}\n> "

    keys = _keys((), on_escape=lambda event: event.app.exit(exception=KeyboardInterrupt))
    session = _editor(lead, keys, badge, "Esc stops", message=lead)
    if badge:
        badge.refresh()
    drop_typed_ahead()
    clear_typeahead(session.input)
    try:
        return session.prompt()
    except EOFError:
        return None


class TaskPrompt:
    def __init__(self, root: Path, commands: Mapping[str, str], badge: Badge | None = None) -> None:
        """`commands` are completed after a slash, each beside its description."""
        self._suggestions, self._badge = Suggestions(root, commands), badge
        self._session: PromptSession[str] = _editor(
            lambda: "> ",
            _keys(commands, on_escape=lambda event: event.current_buffer.cancel_completion()),
            badge,
            message=[(_unless_no_color("bold"), "> ")],
            history=_TypedBefore(root),
            completer=self._suggestions,
            complete_in_thread=True,
            # While this holds, rows are kept free for the menu, which would scroll the last answer away.
            complete_while_typing=Condition(lambda: self._suggestions.apply(self._session.default_buffer)),
            reserve_space_for_menu=_MENU_ROWS,
            enable_open_in_editor=True,
            enable_suspend=True,
        )

    def read(self, is_amiss: Callable[[], object] | None = None, begun: str = "") -> str | None:
        """One task: "" after Ctrl-C, None at the end of input.

        `is_amiss` runs while the prompt waits. If it finds something, a still empty prompt gives way.
        """
        app = self._session.app

        def prepare() -> object:
            if self._badge:
                self._badge.refresh()
                app.invalidate()
            return is_amiss and is_amiss()

        async def watch() -> None:
            if await asyncio.to_thread(prepare) and not app.current_buffer.text and not app.is_done:
                app.exit(result="")

        def begin() -> None:
            if is_amiss:  # The first prompt does not wait for the badge's imports either.
                app.create_background_task(watch())
            else:
                prepare()

        self._suggestions.forget()
        print()
        try:
            return self._session.prompt(pre_run=begin, default=begun)
        except KeyboardInterrupt:
            return ""
        except EOFError:
            return None


def _editor(
    lead: Callable[[], str], keys: KeyBindings, badge: Badge | None, *hints: str, **options: Any
) -> "PromptSession[str]":
    """`lead` gives the prompt's text. The badge and `hints` stand below the input."""
    session: PromptSession[str] = PromptSession(
        multiline=True,
        prompt_continuation=CONTINUATION,
        input_processors=[WordWrap(lead)],
        key_bindings=keys,
        tempfile_suffix=".md",
        output=_output(),
        **options,
    )
    session.app.ttimeoutlen = ESCAPE_SECONDS
    _bind_ctrl_j(session, keys)
    if badge:
        # The library's own toolbar appears only once the terminal has reported the cursor's position.
        row = FormattedTextControl(lambda: badge.row(_columns() - 1, *hints))
        footer = ConditionalContainer(Window(row, height=1, style=_unless_no_color("dim")), ~is_done)
        session.layout.current_window.dont_extend_height = to_filter(True)
        session.layout.container = HSplit([session.layout.container, footer])

        @keys.add("s-tab", filter=~has_completions)
        def next_mode(event: KeyPressEvent) -> None:
            badge.next_mode()
            badge.commit()

    return session


def _bind_ctrl_j(session: "PromptSession[str]", keys: KeyBindings) -> None:
    """Ctrl+J adds a line to text that is on the screen.

    A line that arrives whole was typed before the prompt appeared, or by a script. Its line feed is Enter.
    """
    shown = ""

    def note_shown(_: object) -> None:
        nonlocal shown
        shown = session.default_buffer.text

    session.app.after_render += note_shown
    keys.add("c-j", filter=Condition(lambda: bool(shown)) & ~is_searching)(_new_line)


def _new_line(event: KeyPressEvent) -> None:
    event.current_buffer.insert_text("\n")


def _columns() -> int:
    return max(get_app().output.get_size().columns, 2)


def _unless_no_color(style: str) -> str:
    return "" if os.environ.get("NO_COLOR") else style


def _output() -> Output | None:
    if is_dumb_terminal():
        return None  # Left to choose, the library then moves no cursor.
    output = create_output()
    if isinstance(output, Vt100_Output):
        # Nothing here needs the cursor's position, and a terminal that does not report it is waited for.
        output.enable_cpr = False
    return output


def _keys(commands: Iterable[str], on_escape: Callable[[KeyPressEvent], None]) -> KeyBindings:
    keys = KeyBindings()
    # A key pressed with Alt arrives together with its escape code.
    is_alone = Condition(lambda: not get_app().key_processor.input_queue)
    keys.add("escape", filter=is_alone & ~is_searching, eager=True)(on_escape)
    keys.add("escape", "enter")(_new_line)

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

    @keys.add("c-g", filter=~is_searching)
    def open_editor(event: KeyPressEvent) -> None:
        event.current_buffer.open_in_editor()

    @keys.add("c-v", filter=~is_searching)
    def paste_image(event: KeyPressEvent) -> None:
        buffer = event.current_buffer
        try:
            buffer.insert_text(pasted_path(buffer.document.text_before_cursor))
        except MiniCursorError as error:
            run_in_terminal(partial(print, printable(str(error))))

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
