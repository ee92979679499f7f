"""Shows events in a terminal or a pipe. It only ever appends, so scrollback stays whole."""

import json
import sys
import time

from rich.live import Live
from rich.spinner import Spinner

from ...core.tokens import shorten
from ...schemas import events
from ...schemas.plan import ExecutionPlan
from .screen import console, plain

_RESULT_LINES = 15
_STATUS_STYLES = {"answered": "green", "passed": "green", "unchecked": "yellow", "failed": "red"}
_DIFF_STYLES = {"+": "green", "-": "red", "@": "dim"}


def print_json(event: events.Event) -> None:
    sys.stdout.write(json.dumps(event.model_dump(mode="json", exclude_none=True)) + "\n")
    sys.stdout.flush()


class Renderer:
    def __init__(self) -> None:
        self._console = console()
        self._streaming = ""
        self._error = ""
        self._shown_diff = ""
        self._waiting: Live | None = None

    def __call__(self, event: events.Event) -> None:
        self.rest()
        if isinstance(event, events.Message | events.Thinking):
            self._stream(event.type, event.content)
            return
        self._stream("", "")
        self._show(event)
        if not isinstance(event, events.Approval | events.Done):
            self.wait()

    def wait(self) -> None:
        """Show that work is going on, until the next event."""
        if self._console.is_terminal and not self._waiting:
            began, spinner = time.monotonic(), Spinner("line", style="dim")

            def frame() -> Spinner:
                spinner.update(text=f"working, {time.monotonic() - began:.0f} s")
                return spinner

            self._waiting = Live(
                get_renderable=frame, console=self._console, transient=True, refresh_per_second=2
            )
            self._waiting.start()

    def rest(self) -> None:
        if self._waiting:
            self._waiting.stop()
            self._waiting = None

    def say(self, text: str, style: str | None = None) -> None:
        self._console.print(plain(text), style=style)

    def _stream(self, kind: str, text: str) -> None:
        if self._streaming and self._streaming != kind:
            self._console.print()
        if text:
            if kind == "thinking" and self._streaming != kind:
                text = f"thinking: {text}"
            self._console.print(plain(text), style="cyan" if kind == "message" else "dim italic", end="")
        self._streaming = kind

    def _show(self, event: events.Event) -> None:
        match event:
            case events.Route():
                self.say(f"{event.task_type}: {event.reasoning}", "dim")
            case events.Plan():
                self._plan(event.plan)
            case events.Approval():
                self._shown_diff = event.diff or ""
                self._diff(self._shown_diff)
                self.say(event.summary, "bold")
            case events.ToolCall():
                self.say(f"{event.name} {_main_arguments(event)}", "yellow")
            case events.ToolResult() if event.name == "run_terminal_command":
                self.say(_last_lines(event.content), "magenta")
            case events.ToolFailure():
                self.say(f"  {event.content}", "red")
            case events.Diff() if event.diff not in self._shown_diff:
                self._diff(event.diff)
            case events.CheckRun():
                self.say(f"{event.command} ({event.stage}): {event.summary}", "green" if event.ok else "red")
            case events.Review() if event.requires_changes:
                self.say(f"Review: {event.feedback}", "yellow")
            case events.Notice():
                self.say(event.content, "dim")
            case events.Error():
                # The receipt follows and names the cause, so it is said once.
                self._error = event.content
            case events.Done():
                self._receipt(event)

    def _plan(self, plan: ExecutionPlan) -> None:
        self.say(f"\nPlan: {plan.objective}", "bold")
        for number, step in enumerate(plan.steps, 1):
            self.say(f"  {number}. {step}")
        if plan.suspects:
            self.say(f"  Suspects: {', '.join(plan.suspects)}")
        for risk in plan.risks:
            self.say(f"  Risk: {risk}", "yellow")

    def _diff(self, diff: str) -> None:
        for line in diff.removesuffix("\n").split("\n") if diff else ():
            self.say(line, "bold" if line.startswith(("+++", "---")) else _DIFF_STYLES.get(line[:1]))

    def _receipt(self, done: events.Done) -> None:
        self._shown_diff = ""
        if done.summary == self._error and not done.elapsed:
            return  # The run never began. Its error is raised to the caller, who prints it.
        usage = done.usage
        self.say(
            f"\n{done.status}" + (f": {done.summary}" if done.summary else ""),
            f"bold {_STATUS_STYLES.get(done.status, '')}",
        )
        lines = [f"Changed: {', '.join(done.changed_files)}"] if done.changed_files else []
        lines += [f"Checked: {check}" for check in done.checks]
        lines += [f"Not checked: {gap}" for gap in done.not_checked]
        lines.append(
            f"{usage.calls} model call{'s' * (usage.calls != 1)}, {usage.input_tokens:,} tokens read, "
            f"{usage.output_tokens:,} written, {done.elapsed or usage.seconds:.0f} s"
        )
        self.say("\n".join(f"  {line}" for line in lines), "dim")


def _main_arguments(call: events.ToolCall) -> str:
    names = ("path", "name", "new_name", "new_path", "pattern", "query", "command")
    return shorten(" ".join(str(call.arguments[name]) for name in names if name in call.arguments), 100)


def _last_lines(text: str) -> str:
    lines = text.split("\n")
    hidden = len(lines) - _RESULT_LINES
    return "\n".join([f"({hidden} earlier lines)", *lines[hidden:]]) if hidden > 0 else text
