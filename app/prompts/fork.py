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
from .shrinking import Changed, Fitted, fit, size
from .stages import SYSTEM
from .transcript import entry, sections, split_last_turn, to_messages

_SHRUNK = (
    "The conversation has filled the model's window, so older tool output and turns were shortened. "
    "Your own words are the last to go."
)
_REMINDER_TOKENS = 100
_READ_DURING_A_THOUGHT = 3000
"""About as many tokens as a server reads in the time that a model takes to think about a review."""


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
        if self._must_keep_thinking_on():
            is_wanted = request.think or current_scope().settings.thinking == "on"
            request = replace(request, think=True, skips_thinking=not is_wanted)
        asked = [*self.transcript, self.question(rules, *material)]
        transcript = fitted(asked, self.tools, self.model.window).transcript
        try:
            return complete(prompt(transcript, self.tools, system), replace(request, tools=self.tools))
        except ToolsUnsupported:
            if not self.tools:
                raise
            give_up_tools()
            return replace(self, tools=()).ask(request, rules, *material)

    def ask_in_words(self, request: Request, rules: str, *material: str) -> Completion:
        """A model that gives no words is asked again without tools, which loses the server's cache."""
        reply = self.ask(request, rules, *material)
        if self.tools and (reply.calls or reply.bad_call or reply.is_empty):
            return replace(self, tools=()).ask(request, rules, *material)
        return reply

    def _must_keep_thinking_on(self) -> bool:
        """The loop thinks, and switching that off for one question would lose the server's cache."""
        if self.is_narrow or not self.model.thinks:
            return False
        if self.model.thinking_in_system or self.model.thinking_switch == "effort":
            return True
        # With thinking off, Ollama renders the steps of the task in hand differently for Qwen and GLM.
        steps = [each for each in split_last_turn(self.transcript)[1] if "call" in each or "calls" in each]
        return self.model.backend == "Ollama" and size(steps) > _READ_DURING_A_THOUGHT


def prompt(
    transcript: Sequence[Entry], tools: Sequence[dict[str, Any]], system: str = SYSTEM
) -> list[BaseMessage]:
    return [SystemMessage(system), *to_messages(transcript, tools=bool(tools))]


def fitted(
    transcript: Sequence[Entry], tools: Sequence[dict[str, Any]], window: int, changed: Changed = lambda: None
) -> Fitted:
    """The transcript within the window, with room for a reply. The user is told what was cut."""
    window = estimated_window(current_scope().settings, window)
    fixed = prompt_tokens(with_system_prompt(prompt([], tools)), tools)
    result = fit(transcript, window - fixed - window // 4, changed)
    if result.transcript != list(transcript):
        notify(_SHRUNK, once=True)
    if names := dict.fromkeys(each["call"]["name"] for each in result.cut if each["kind"] == "result"):
        notify(f"The result of {', '.join(names)} was cut to fit the model's window.")
    if any(each["kind"] == "code" for each in result.cut):
        notify("The retrieved code was shortened to fit the model's window.", once=True)
    return result
