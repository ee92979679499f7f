"""A candidate repair and its tests. There may be dozens, so each is told in one row."""

from dataclasses import dataclass, field

from rich.text import Text

from ...schemas import events
from .diffs import lines_of
from .screen import printable

_ROW_WIDTH = 120


@dataclass
class Trial:
    number: int
    call: events.ToolCall
    diffs: list[str] = field(default_factory=list)
    checks: list[events.CheckRun] = field(default_factory=list)
    refusal: str = ""

    def take(self, event: events.Event) -> bool:
        """False if the event is no part of this trial."""
        if isinstance(event, events.Diff):
            self.diffs.append(event.diff)
        elif isinstance(event, events.CheckRun) and event.stage == "candidate":
            self.checks.append(event)
        elif isinstance(event, events.ToolFailure):
            self.refusal = event.content
        else:
            return isinstance(event, events.ToolResult)
        return True

    @property
    def passed(self) -> bool:
        return bool(self.checks) and all(check.ok for check in self.checks)

    def row(self, width: int | None, *, is_over: bool = True) -> Text:
        """With no `width`, it is kept to a length that suits a log."""
        width = width or _ROW_WIDTH
        result = "; ".join(check.summary for check in self.checks) or self.refusal or "not tested" * is_over
        result = _clipped(" ".join(printable(result).split()), width // 2)
        lead = f"try {self.number} "
        edit = _clipped(self._edit(), width - len(lead) - len(result) - 2)
        return Text.assemble(
            (lead, "yellow"), (f"{edit}  ", "dim"), (result, "green" if self.passed else "red")
        )

    def _edit(self) -> str:
        lines = [line for diff in self.diffs for line in lines_of(diff) if line.number is not None]
        changed = [line for sign in "+-" for line in lines if line.text.startswith(sign)]
        name = printable(str(self.call.arguments.get("path", "")).rpartition("/")[2])
        if not changed:
            return name
        first = changed[0]
        more = sum(line.text[0] == first.text[0] for line in changed) - 1
        text = f"{name}:{first.number} {first.text[0]}{' '.join(first.text[1:].split())}"
        return f"{text} (and {more} more)" if more else text


def _clipped(text: str, width: int) -> str:
    return text if len(text) <= width else f"{text[: max(width - 3, 0)]}..."
