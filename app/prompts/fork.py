"""Puts a question to the model after a transcript, which stays as it is."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from langchain_core.messages import BaseMessage, SystemMessage

from ..core.chat import Completion, Request, complete, prompt_tokens, with_system_prompt
from ..core.errors import ToolsUnsupported
from ..core.llm import give_up_tools
from ..core.models.counts import estimated_window
from ..core.models.profile import ModelProfile
from ..core.scope import current_scope, notify
from ..core.tokens import shorten
from ..schemas.transcript import Entry
from .shrinking import Fitted, fit
from .stages import SYSTEM
from .transcript import entry, sections, to_messages

_SHRUNK = (
    "The conversation has filled the model's window, so older tool output and turns were shortened. "
    "Your own words are the last to go."
)
_REMINDER_TOKENS = 100


@dataclass(frozen=True)
class Fork:
    model: ModelProfile
    transcript: Sequence[Entry]
    task: str
    notes: Sequence[str] = ()
    """What the user has added to the task."""
    tools: Sequence[dict[str, Any]] = ()
    """Sent even where no call is wanted, since the server's cache holds a prompt that begins with them."""
    is_narrow: bool = False
    """A prompt of its own: the rules are its system text, and the request is not in it."""

    def words(self) -> str:
        return "\n".join([self.task, *self.notes])

    def reminder(self) -> str:
        """The task, for the end of a prompt, where a model heeds it most."""
        task = self.task if self.is_narrow else shorten(self.task, _REMINDER_TOKENS)
        return sections(("Task", task), ("The user adds", "\n".join(self.notes)))

    def question(self, rules: str, *material: str) -> Entry:
        if self.is_narrow:
            return entry("instruction", *material)
        return entry("instruction", *material, rules, "Call no tool for this." if self.tools else "")

    def ask(self, request: Request, rules: str, *material: str) -> Completion:
        system = rules if self.is_narrow else SYSTEM
        if self.model.thinking_switch == "effort" and not self.is_narrow:
            # Such a model's template writes the effort at the very start, so another would lose the cache.
            request = replace(request, think=True)
        asked = [*self.transcript, self.question(rules, *material)]
        transcript = fitted(asked, self.tools, self.model.window).transcript
        try:
            return complete(prompt(transcript, self.tools, system), replace(request, tools=self.tools))
        except ToolsUnsupported:
            if not self.tools:
                raise
            give_up_tools()
            return replace(self, tools=()).ask(request, rules, *material)


def prompt(
    transcript: Sequence[Entry], tools: Sequence[dict[str, Any]], system: str = SYSTEM
) -> list[BaseMessage]:
    return [SystemMessage(system), *to_messages(transcript, tools=bool(tools))]


def fitted(transcript: Sequence[Entry], tools: Sequence[dict[str, Any]], window: int) -> Fitted:
    """The transcript within the window, with room for a reply. The user is told what was cut."""
    window = estimated_window(current_scope().settings, window)
    fixed = prompt_tokens(with_system_prompt(prompt([], tools)), tools)
    result = fit(transcript, window - fixed - window // 4)
    if result.transcript != list(transcript):
        notify(_SHRUNK, once=True)
    if names := dict.fromkeys(each["call"]["name"] for each in result.cut if each["kind"] == "result"):
        notify(f"The result of {', '.join(names)} was cut to fit the model's window.")
    if any(each["kind"] == "code" for each in result.cut):
        notify("The retrieved code was shortened to fit the model's window.", once=True)
    return result
