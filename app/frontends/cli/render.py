"""Shows events in a terminal or a pipe. It only ever appends, so scrollback stays whole."""

import json
import sys
import time
from pathlib import Path

from rich.text import Text

from ...core.titles import counts_lines
from ...schemas import events
from . import wording
from .bell import ring_after
from .canvas import Canvas
from .diffs import diff_rows
from .prose import Prose
from .screen import printable
from .status import Status
from .trial import Trial
from .typeahead import Typeahead

_STREAM_STYLES = {"message": "cyan", "thinking": "bright_black italic"}


def print_json(event: events.Event) -> None:
    sys.stdout.write(json.dumps(event.model_dump(mode="json", exclude_none=True)) + "\n")
    sys.stdout.flush()


class Renderer:
    def __init__(
        self, root: Path | None = None, *, in_chat: bool = False, typeahead: Typeahead | None = None
    ) -> None:
        """The settings of `root` say whether the bell rings.

        `in_chat` names the chat's commands where a receipt names the program's.
        """
        self._root, self._in_chat = root, in_chat
        self._typeahead = typeahead or Typeahead()
        self._canvas = Canvas(self._foot, self._typeahead)
        self._busy_since: float | None = None
        self._edit: events.ToolCall | None = None
        """A call whose row waits for its diffs, to count their lines."""
        self._edit_diffs: list[str] = []
        self._streaming = ""
        self._prose: Prose | None = None
        self._trial: Trial | None = None
        self._forget_task()

    def __call__(self, event: events.Event) -> None:
        with self._canvas.lock:
            if isinstance(event, events.Progress) and event.check:
                self._status.update(event)
                return
            if self._trial and self._trial.take(event):
                return
            if self._edit and isinstance(event, events.Diff):
                self._edit_diffs.append(event.diff)
                return
            is_aside = isinstance(event, events.Progress | events.Notice | events.CheckRun)
            # A notice that follows an edit's diffs is about that edit, as a language server's errors are.
            if not is_aside or (self._edit_diffs and isinstance(event, events.Notice)):
                self._end_edit()
            if not isinstance(event, events.Notice):
                self._end_trial()
            if isinstance(event, events.Progress):
                self._status.update(event)
            elif isinstance(event, events.Message | events.Thinking):
                self._stream(event.type, event.content)
            else:
                self._end_stream()
                self._show(event)
            if isinstance(event, events.Approval | events.Done):
                self._ring(event)
                self.rest()
            else:
                self.wait()

    def wait(self) -> None:
        """Show that work is going on, until `rest`, a question or the end of the run."""
        self._busy_since = self._busy_since or time.monotonic()
        self._status.start()
        self._canvas.animate()

    def rest(self) -> None:
        """Finish what is being shown, and leave the terminal to others."""
        with self._canvas.lock:
            self._busy_since = None
            self._end_edit()
            self._end_trial()
            self._end_stream()
            self._status.pause()
            self._canvas.settle()

    def say(self, text: str, style: str | None = None) -> None:
        with self._canvas.lock:
            self._end_stream()
            lines = (Text(line, style or "") for line in printable(text).split("\n"))
            self._canvas.add(row for line in lines for row in self._canvas.wrapped(line))

    def diff(self, diff: str) -> None:
        self._canvas.add(diff_rows(diff))

    def _forget_task(self) -> None:
        self._status, self._tries = Status(), 0
        self._unshown: dict[str, list[str]] = {}
        """The diffs of candidates that did not pass, by call. One may be kept for having helped."""
        self._error = self._shown_diff = ""

    def _foot(self) -> list[Text]:
        rows = self._prose.preview() if self._prose else []
        rows += [self._trial.row(self._canvas.width, is_over=False)] if self._trial else []
        rows += [self._edit_row(self._edit)] if self._edit else []
        rows += self._status.check_rows(self._canvas.width)
        rows += self._typeahead.rows()
        return [*rows, self._status.row(self._canvas.width), self._typeahead.hint_row(self._canvas.width)]

    def _ring(self, event: events.Approval | events.Done) -> None:
        was_stopped = isinstance(event, events.Done) and event.status == "cancelled"
        if self._root and self._busy_since and not was_stopped:
            ring_after(time.monotonic() - self._busy_since, self._root)

    def _stream(self, kind: str, text: str) -> None:
        console, style = self._canvas.console, _STREAM_STYLES[kind]
        if kind != self._streaming:
            self._end_stream()
            self._canvas.gap()
            self._streaming, text = kind, f"thinking: {text.lstrip()}" if kind == "thinking" else text
            if self._canvas.is_live:
                self._prose = Prose(
                    self._canvas, style, markup=kind == "message" and bool(console.color_system)
                )
        if self._prose:
            self._prose.feed(text)
        else:
            console.print(printable(text), style=style, end="")

    def _end_stream(self) -> None:
        if self._prose:
            self._prose.end()
            self._canvas.gap()
        elif self._streaming:
            self._canvas.add([Text(), Text()])
        self._streaming, self._prose = "", None

    def _edit_row(self, call: events.ToolCall) -> Text:
        title = wording.tool_call(call.name, call.arguments, self._edit_diffs)
        return Text(printable(title).replace("\n", " "), "yellow")

    def _end_edit(self) -> None:
        if call := self._edit:
            row, diffs = self._edit_row(call), self._edit_diffs
            self._edit, self._edit_diffs = None, []
            self._canvas.add(self._canvas.wrapped(row))
            self._new_diffs(diffs, named=str(call.arguments.get("path")) if len(diffs) == 1 else "")

    def _end_trial(self) -> None:
        trial, self._trial = self._trial, None
        if trial:
            self._canvas.add([trial.row(self._canvas.width if self._canvas.is_live else None)])
            if trial.passed:
                self._new_diffs(trial.diffs)
            else:
                self._unshown[trial.call.id] = trial.diffs

    def _new_diffs(self, diffs: list[str], named: str = "") -> None:
        """Leaves out a diff that the user has just seen, and the heading of a file that was just `named`."""
        if new := "".join(diff for diff in diffs if diff not in self._shown_diff):
            self._canvas.add(diff_rows(new, named))
            self._shown_diff = new

    def _show(self, event: events.Event) -> None:
        match event:
            case events.ToolCall() if self._status.stage == "testing":
                self._tries += 1
                self._trial = Trial(self._tries, event)
            case events.ToolCall() if counts_lines(event.name):
                self._edit = event
            case events.Diff():
                self._new_diffs([event.diff])
            case events.Error():
                # The receipt follows and names the cause, so it is said once.
                self._error = event.content
            case events.Done():
                self._receipt(event)
            case events.Approval() if event.kind == "clarify" and "```" in event.summary:
                self._stream("message", event.summary)
            case events.Approval():
                self._shown_diff = event.diff or ""
                self.diff(self._shown_diff)
                self._tell(wording.question(event))
            case _:
                self._tell(wording.lines_for(event))

    def _receipt(self, done: events.Done) -> None:
        self._new_diffs([diff for call in done.kept_calls for diff in self._unshown.get(call, ())])
        # A run that never began has its error raised to the caller, who prints it.
        if done.elapsed or not self._error or done.summary != self._error:
            self._tell(wording.receipt(done, in_chat=self._in_chat))
        self._forget_task()

    def _tell(self, lines: wording.Lines) -> None:
        for text, style in lines:
            if text:
                self.say(text, style)
            else:
                self._canvas.gap()
